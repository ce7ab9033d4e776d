// Orbits or flies.

import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import * as THREE from "three/webgpu";
import { element, setText } from "./page.ts";

const HINTS = { orbit: "Drag to turn, and scroll to zoom.", fly: "Drag to look. WASD, Q and E move." };
const RADIANS_PER_PIXEL = 0.003;
/** Flying as far as the point that was last orbited takes this long. A level's size says little, as its ground may be vast. */
const APPROACH_SECONDS = 3;

export class CameraRig {
  readonly camera = new THREE.PerspectiveCamera(55);
  readonly #orbit: OrbitControls;
  readonly #keys = new Set<string>();
  #orbitDistance = 1;

  constructor(canvas: HTMLElement, onChange: () => void) {
    this.#orbit = new OrbitControls(this.camera, canvas);
    this.#orbit.zoomToCursor = true;
    this.#orbit.addEventListener("change", () => {
      this.#orbitDistance = this.#orbit.getDistance();
      onChange();
    });
    element("orbit").onclick = () => this.#setMode("orbit");
    element("fly").onclick = () => this.#setMode("fly");
    addEventListener("keydown", (event) => this.#keys.add(event.code));
    addEventListener("keyup", (event) => this.#keys.delete(event.code));
    addEventListener("blur", () => this.#keys.clear());
    canvas.addEventListener("pointermove", (event) => {
      if (!this.#orbit.enabled && event.buttons !== 0) {
        const turn = this.camera.rotation.reorder("YXZ");
        turn.y -= event.movementX * RADIANS_PER_PIXEL;
        turn.x = THREE.MathUtils.clamp(turn.x - event.movementY * RADIANS_PER_PIXEL, -1.5, 1.5);
        onChange();
      }
    });
    this.#setMode("orbit");
  }

  #setMode(mode: keyof typeof HINTS): void {
    if (mode === "orbit" && !this.#orbit.enabled) {
      this.camera.getWorldDirection(this.#orbit.target).setLength(this.#orbitDistance).add(this.camera.position);
    }
    this.#orbit.enabled = mode === "orbit";
    for (const each of Object.keys(HINTS)) {
      element(each).ariaPressed = String(each === mode);
    }
    setText("camera-hint", HINTS[mode]);
  }

  /** Without an eye, it steps back to see all of the box. */
  frame(box: THREE.Box3, target = box.getCenter(new THREE.Vector3()), eye?: THREE.Vector3): void {
    const levelWidth = box.getSize(new THREE.Vector3()).length() || 1;
    this.camera.near = levelWidth / 5000;
    this.camera.far = levelWidth * 100;
    this.camera.position.copy(eye ?? new THREE.Vector3(0.45, 0.4, 0.55).multiplyScalar(levelWidth).add(target));
    this.#orbit.target.copy(target);
    this.#orbit.update();
  }

  /** Gives whether it moved. */
  fly(seconds: number): boolean {
    const axis = (more: string, less: string): number => Number(this.#keys.has(more)) - Number(this.#keys.has(less));
    const way = new THREE.Vector3(axis("KeyD", "KeyA"), 0, axis("KeyS", "KeyW")).applyEuler(this.camera.rotation);
    way.y += axis("KeyE", "KeyQ");
    if (this.#orbit.enabled || way.lengthSq() === 0) {
      return false;
    }
    this.camera.position.add(way.setLength((seconds * this.#orbitDistance) / APPROACH_SECONDS));
    return true;
  }
}
