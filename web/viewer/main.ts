// Starts the viewer on the demo level, and connects its controls.

import type { DebugView } from "shadowbake";
import { ThreeShadows } from "shadowbake/three";
import * as THREE from "three/webgpu";
import { createLoader } from "./levels.ts";
import { element, input, onFiles, setText, showMessage, showProgress } from "./page.ts";
import { controlSun } from "./sun.ts";
import { Viewer } from "./viewer.ts";

const SKY_REACHES_METRES = [0, 0.5, 1, 2, 4, 8, 15, 30, 60];

const canvas = element("view") as HTMLCanvasElement;
const shadows = await ThreeShadows.create({ timing: true, onError: (error) => showMessage(error.message) });
const renderer = new THREE.WebGPURenderer({ canvas, device: shadows.device, antialias: true });
renderer.toneMapping = THREE.NeutralToneMapping;
await renderer.init();
const loader = createLoader(renderer);
const viewer = new Viewer(shadows, renderer);

async function openDemo(): Promise<void> {
  const { scene } = await loader.loadAsync("demo.glb", ({ loaded, total }) => showProgress(loaded / (total || loaded)));
  viewer.setLevel(scene, "demo.glb");
  viewer.rig.frame(viewer.ours.box, new THREE.Vector3(-1, 1, -1), new THREE.Vector3(10, 2.4, 4.5));
  await viewer.setPack("demo.sdfv", "demo.sdfv");
}

/** The level and its pack may come together, or one after the other. */
async function openFiles(files: File[]): Promise<void> {
  const level = files.find((file) => /\.glb$/i.test(file.name));
  const pack = files.find((file) => /\.sdfv$/i.test(file.name));
  showMessage("");
  if (!level && !pack) {
    showMessage(`${files[0]?.name ?? "That"} is neither a .glb level nor a .sdfv pack. Export the level as a .glb.`);
    return;
  }
  showProgress("unknown");
  if (level) {
    const { scene } = await loader.parseAsync(await level.arrayBuffer(), "").catch((cause: unknown) => {
      throw new Error(`${level.name} cannot be read as a .glb (${String(cause)}). Export it again.`);
    });
    viewer.setLevel(scene, level.name);
  }
  if (pack) {
    await viewer.setPack(pack, pack.name);
  } else {
    showMessage(`These are three's own shadows. Add the pack that this makes: shadowbake ${level?.name}`);
  }
}

function showFailure(error: Error): void {
  showMessage(error.message);
  showProgress("done");
}

controlSun((sun) => viewer.setSun(sun));
onFiles((files) => void openFiles(files).catch(showFailure));
input("split").oninput = () => viewer.setSplit(input("split").valueAsNumber);
function setSkyReach(): void {
  const metres = SKY_REACHES_METRES[input("sky").valueAsNumber]!;
  setText("sky-value", metres > 0 ? `${metres} m` : "off");
  viewer.setExtras({ sky: metres > 0 ? { reachMetres: metres } : undefined });
}
setSkyReach();
input("sky").oninput = setSkyReach;
input("debug").onchange = () =>
  viewer.setExtras({ debugView: (input("debug").value || undefined) as DebugView | undefined });
element("add-lamp").onclick = () => viewer.addLamp(new THREE.Vector2(0, -0.2));
element("clear-lamps").onclick = () => viewer.clearLamps();
canvas.ondblclick = ({ clientX, clientY }) =>
  viewer.addLamp(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight));

await openDemo().catch(showFailure);
await viewer.run();
