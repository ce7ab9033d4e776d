// The sun's controls: a dial that shows the sky from above, the time of day, and the size.

import { Vector3 } from "three/webgpu";
import { element, input, setText } from "./page.ts";

export interface SunState {
  toward: Vector3;
  degrees: number;
}

/** The sun's path at middle latitudes. */
function towardSunAt(hours: number): Vector3 {
  const angle = ((hours - 12) / 12) * Math.PI;
  return new Vector3(-Math.sin(angle), 0.8 * Math.cos(angle), 0.6 * Math.cos(angle));
}

/** Calls `change` now, and whenever the user moves the sun. */
export function controlSun(change: (sun: SunState) => void): void {
  const dial = element("dial");
  const hours = input("hours");
  const degrees = input("degrees");
  let toward = towardSunAt(hours.valueAsNumber);

  const show = (): void => {
    const { style } = element("dial-sun");
    style.left = `${50 + 50 * toward.x}%`;
    style.top = `${50 + 50 * toward.z}%`;
    style.opacity = toward.y > 0 ? "1" : "0.2";
    const time = new Date(hours.valueAsNumber * 3_600_000).toISOString();
    setText("hours-value", time.slice(11, 16));
    setText("degrees-value", `${degrees.valueAsNumber.toFixed(1)}°`);
    change({ toward, degrees: degrees.valueAsNumber });
  };
  const drag = (event: PointerEvent): void => {
    if (event.buttons !== 0) {
      dial.setPointerCapture(event.pointerId);
      const fromCentre = (offset: number): number => (2 * offset) / dial.clientWidth - 1;
      toward = new Vector3(fromCentre(event.offsetX), 0, fromCentre(event.offsetY)).clampLength(0, 0.999);
      toward.y = Math.sqrt(1 - toward.lengthSq());
      show();
    }
  };
  dial.onpointerdown = drag;
  dial.onpointermove = drag;
  degrees.oninput = show;
  hours.oninput = () => {
    toward = towardSunAt(hours.valueAsNumber);
    show();
  };
  show();
}
