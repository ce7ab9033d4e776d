// Draws the level, with our shadows to the left of the divider and three's to the right.

import type { Pack } from "shadowbake";
import type { PackPlace, ThreeShadows } from "shadowbake/three";
import { clone } from "three/addons/utils/SkeletonUtils.js";
import * as THREE from "three/webgpu";
import { CameraRig } from "./camera.ts";
import { findMismatch } from "./levels.ts";
import { LEAST_SCALE, Pacer } from "./pacer.ts";
import { element, setText, showMessage, showProgress } from "./page.ts";
import type { SunState } from "./sun.ts";
import { World, release } from "./world.ts";

/** Each of three's lamps takes one of a shader's 16 textures. */
const MAX_LAMPS = 8;
const SLOW_FRAME_MILLISECONDS = 200;

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

export class Viewer {
  readonly rig: CameraRig;
  readonly ours = new World();
  readonly #theirs = new World();
  readonly #shadows: ThreeShadows;
  readonly #renderer: THREE.WebGPURenderer;
  readonly #pacer = new Pacer();
  #levelName = "";
  #pack: Pack | undefined;
  #split = 1;
  #isStale = true;
  /** The most chunks that have been waited for at once, since there were none. */
  #mostPending = 0;

  constructor(shadows: ThreeShadows, renderer: THREE.WebGPURenderer) {
    this.#shadows = shadows;
    this.#renderer = renderer;
    this.rig = new CameraRig(renderer.domElement, () => this.#invalidate());
    addEventListener("resize", () => this.#invalidate());
    if (shadows.device?.adapterInfo.isFallbackAdapter) {
      this.#pacer.scale = LEAST_SCALE;
    }
  }

  #invalidate(): void {
    this.#isStale = true;
  }

  setLevel(level: THREE.Object3D, name: string): void {
    this.#shadows.remove(this.ours.level);
    release(this.ours.level);
    this.#pack = undefined;
    this.#levelName = name;
    level.name = name.replace(/\.glb$/i, "");
    this.ours.setLevel(level);
    this.#theirs.setLevel(clone(level));
    this.rig.frame(this.ours.box);
    setText("level-name", name);
    this.#invalidate();
  }

  async setPack(place: PackPlace, packName: string): Promise<void> {
    const { level } = this.ours;
    const pack = await this.#shadows.add(level, place);
    const asset = pack && (pack.assets.find((each) => each.name === level.name) ?? pack.assets[0]);
    const mismatch = asset && findMismatch(level, asset);
    if (mismatch) {
      this.#shadows.remove(level);
      showMessage(`${packName} was not baked from this level: ${mismatch}. Run: shadowbake ${this.#levelName}`);
    }
    this.#pack = mismatch ? undefined : pack;
    this.#invalidate();
  }

  setSun({ toward, degrees }: SunState): void {
    this.ours.setSun(toward);
    this.#theirs.setSun(toward);
    this.#shadows.configure(this.ours.sun, { degrees });
    this.#invalidate();
  }

  setExtras(changes: ThreeShadows["extras"]): void {
    Object.assign(this.#shadows.extras, changes);
    this.#invalidate();
  }

  setSplit(share: number): void {
    this.#split = share;
    element("divider").hidden = share === 1;
    element("divider").style.left = `${100 * share}%`;
    this.#invalidate();
  }

  /** Hangs a lamp off the surface at a point of the screen, which runs from -1 to 1. */
  addLamp(point: THREE.Vector2): void {
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(point, this.rig.camera);
    const [hit] = raycaster.intersectObject(this.ours.level);
    if (!hit?.face || this.ours.lamps.children.length === MAX_LAMPS) {
      showMessage(hit ? `This viewer takes ${MAX_LAMPS} lamps.` : "Point at a surface to add a lamp there.");
      return;
    }
    const normal = hit.face.normal.clone().transformDirection(hit.object.matrixWorld);
    const side = -Math.sign(normal.dot(raycaster.ray.direction));
    // It is in proportion to the view, since a level may be in any unit.
    const position = hit.point.addScaledVector(normal, 0.1 * side * hit.distance);
    const range = 1.2 * hit.distance;
    const radius = 0.006 * hit.distance;
    this.#shadows.configure(this.ours.addLamp(position, range, radius), { radius });
    this.#theirs.addLamp(position, range, radius);
    this.#invalidate();
  }

  clearLamps(): void {
    this.ours.clearLamps();
    this.#theirs.clearLamps();
    this.#invalidate();
  }

  /** Draws whenever something has changed, one frame at a time, so that a slow adapter never falls behind. */
  async run(): Promise<void> {
    let last = performance.now();
    while (!this.#shadows.core?.isLost) {
      const now = await new Promise<number>(requestAnimationFrame);
      const hasMoved = this.rig.fly(Math.min(now - last, 200) / 1000);
      last = now;
      if (hasMoved || this.#isStale) {
        this.#isStale = false;
        this.#draw();
        const submitted = performance.now();
        await this.#shadows.device?.queue.onSubmittedWorkDone();
        const milliseconds = performance.now() - submitted;
        const isStreaming = this.#report();
        this.#isStale = this.#pacer.note(milliseconds) || isStreaming || this.#isStale;
        if (isStreaming && milliseconds > SLOW_FRAME_MILLISECONDS) {
          // Streaming takes one step in each frame, so it is given as long again to go on without frames.
          await Promise.race([this.#shadows.core?.settle(), new Promise((done) => setTimeout(done, milliseconds))]);
        }
      }
    }
  }

  #draw(): void {
    const renderer = this.#renderer;
    const { camera } = this.rig;
    const [width, height] = [innerWidth, innerHeight].map((side) =>
      Math.ceil(side * devicePixelRatio * this.#pacer.scale),
    ) as [number, number];
    if (renderer.domElement.width !== width || renderer.domElement.height !== height) {
      renderer.setSize(width, height, false);
    }
    camera.aspect = width / height;
    camera.updateProjectionMatrix();

    const divider = Math.round(this.#split * width);
    this.#shadows.update(renderer, this.ours.scene, camera);
    renderer.setScissorTest(divider < width);
    renderer.setScissor(0, 0, divider, height);
    renderer.render(this.ours.scene, camera);
    if (divider < width) {
      renderer.setScissor(divider, 0, width - divider, height);
      renderer.render(this.#theirs.scene, camera);
    }
    this.#shadows.drawDebugView(renderer);
  }

  /** Gives whether chunks are still to come. */
  #report(): boolean {
    const { pendingChunks = 0, allocatedBytes = 0 } = this.#shadows.core?.counters ?? {};
    const { milliseconds } = this.#shadows;
    const { width, height } = this.#renderer.domElement;
    this.#mostPending = pendingChunks > 0 ? Math.max(this.#mostPending, pendingChunks) : 0;
    showProgress(pendingChunks > 0 ? 1 - pendingChunks / this.#mostPending : "done");
    setText("gpu-time", this.#pack && milliseconds > 0 ? `${milliseconds.toFixed(2)} ms` : "–");
    setText("gpu-memory", megabytes(allocatedBytes));
    setText("pack-read", this.#pack ? megabytes(this.#pack.bytesRead) : "–");
    setText("resolution", `${width} × ${height}`);
    return pendingChunks > 0;
  }
}
