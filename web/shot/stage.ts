// Runs in the page: draws a three.js scene to a texture, and reads the light back. The tests share it.

import { ThreeShadows } from "shadowbake/three";
import * as THREE from "three/webgpu";

/** Bright enough that a lamp's last light is far from the least that a half float holds. */
const CANDELAS = 2000;

export class Stage {
  readonly scene = new THREE.Scene();
  readonly target = new THREE.RenderTarget(1, 1, { type: THREE.HalfFloatType });
  camera: THREE.Camera = new THREE.PerspectiveCamera();
  readonly shadows: ThreeShadows;
  readonly renderer: THREE.WebGPURenderer;
  /** The messages that `onError` has been given. */
  readonly errors: string[];

  private constructor(shadows: ThreeShadows, renderer: THREE.WebGPURenderer, errors: string[]) {
    this.shadows = shadows;
    this.renderer = renderer;
    this.errors = errors;
  }

  /** A software adapter is slow to compile the passes, so a stage can take over the device of an `earlier` one. */
  static async create(settings: THREE.WebGPURendererParameters = {}, earlier?: Stage): Promise<Stage> {
    const errors = earlier?.errors ?? [];
    const onError = (error: Error): void => void errors.push(error.message);
    const shadows = earlier?.shadows ?? (await ThreeShadows.create({ onError, uploadBytesPerFrame: 64 << 20 }));
    const renderer = new THREE.WebGPURenderer({ ...settings, device: shadows.device });
    await renderer.init();
    return new Stage(shadows, renderer, errors);
  }

  addSun(toward: THREE.Vector3Like, degrees: number): THREE.DirectionalLight {
    const sun = new THREE.DirectionalLight(0xffffff, 3);
    sun.position.copy(toward);
    sun.castShadow = true;
    this.shadows.configure(sun, { degrees });
    this.scene.add(sun, sun.target);
    return sun;
  }

  addLamp(position: THREE.Vector3Like, range: number, radius: number): THREE.PointLight {
    const lamp = new THREE.PointLight(0xffffff, CANDELAS, range);
    lamp.position.copy(position);
    lamp.castShadow = true;
    this.shadows.configure(lamp, { radius });
    this.scene.add(lamp);
    return lamp;
  }

  /** Streams in all that the camera wants, with a frame that has nothing to draw. */
  async settle(): Promise<void> {
    const { mask } = this.camera.layers;
    this.camera.layers.disableAll();
    this.renderer.setRenderTarget(this.target);
    this.shadows.update(this.renderer, this.scene, this.camera);
    this.camera.layers.mask = mask;
    await this.shadows.core?.settle();
  }

  /** The linear colour of each pixel, row by row from the top. */
  async picture(): Promise<THREE.Color[]> {
    // Three draws a light's map once in each of its own frames.
    await new Promise(requestAnimationFrame);
    this.renderer.setRenderTarget(this.target);
    this.shadows.update(this.renderer, this.scene, this.camera);
    return this.#draw(this.scene);
  }

  /** The same with no shadows. It draws a copy of the scene, so that the real lights stay as they are. */
  unshadowed(): Promise<THREE.Color[]> {
    const copy = this.scene.clone();
    copy.traverse((object) => {
      object.castShadow = false;
    });
    return this.#draw(copy);
  }

  /** The share of light that each pixel gets: the lit picture, over the unshadowed one. */
  async visibility(channel: "r" | "g" | "b" = "g"): Promise<number[]> {
    await this.settle();
    const shadowed = await this.picture();
    const unshadowed = await this.unshadowed();
    const share = (some: number, all: number): number => (all > 0 ? Math.min(some / all, 1) : 0);
    return shadowed.map((some, pixel) => share(some[channel], unshadowed[pixel]![channel]));
  }

  async #draw(scene: THREE.Scene): Promise<THREE.Color[]> {
    const { width, height } = this.target;
    this.renderer.render(scene, this.camera);
    this.shadows.drawDebugView(this.renderer);
    const halves = await this.renderer.readRenderTargetPixelsAsync(this.target, 0, 0, width, height);
    // Every row but the last is padded.
    const stride = (halves.length - 4 * width) / Math.max(height - 1, 1);
    return Array.from({ length: width * height }, (_, pixel) => {
      const first = Math.floor(pixel / width) * stride + (pixel % width) * 4;
      return new THREE.Color().fromArray([0, 1, 2].map((at) => THREE.DataUtils.fromHalfFloat(halves[first + at]!)));
    });
  }
}
