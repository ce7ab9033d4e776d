// The adapter for three.js's WebGPURenderer.

import * as THREE from "three/webgpu";
import { type Frame, type Options, type Pack, Shadows } from "../index.ts";
import { messageOf } from "../source.ts";
import { Level } from "./level.ts";
import { type LightSettings, Lights } from "./lights.ts";
import { Masks } from "./masks.ts";
import { SkyLights } from "./sky.ts";
import { survey } from "./survey.ts";

export type { LightSettings } from "./lights.ts";

/** A pack's URL, or its file. */
export type PackPlace = string | URL | Blob;

/** Shades every light that has `castShadow` from packs. Where it cannot, three's own shadows stay on. */
export class ThreeShadows {
  /** Switch it off to get three's own shadows. */
  enabled = true;
  /** Proxies, contact shadows, sky visibility, a debug view and places to prefetch, for each frame. */
  extras: Pick<Frame, "proxies" | "contact" | "sky" | "debugView" | "prefetch"> = {};
  /** The plain entry's object, or nothing without WebGPU. */
  readonly core: Shadows | undefined;
  readonly #report: (error: Error) => void;
  readonly #shading: { masks: Masks; lights: Lights; skies: SkyLights } | undefined;
  readonly #packs = new Map<string | Blob, Promise<Pack | undefined>>();
  readonly #levels = new Map<THREE.Object3D, Level>();
  /** What each object was last added with, to tell a load that has been overtaken. */
  readonly #wanted = new Map<THREE.Object3D, Promise<Pack | undefined>>();
  readonly #baked = new WeakSet<THREE.Object3D>();

  private constructor(core: Shadows | undefined, report: (error: Error) => void) {
    this.core = core;
    this.#report = report;
    if (core) {
      const masks = new Masks(core);
      this.#shading = {
        masks,
        lights: new Lights(masks, (mesh) => this.#baked.has(mesh)),
        skies: new SkyLights(masks),
      };
    }
  }

  /** It never fails. Without WebGPU it says so once, through `onError`. */
  static async create({ onError = console.error, ...options }: Options = {}): Promise<ThreeShadows> {
    const core = await Shadows.create({ ...options, onError }).catch((cause: unknown) => {
      onError(new Error(`${messageOf(cause)}; three's own shadows are used`, { cause }));
      return undefined;
    });
    return new ThreeShadows(core, onError);
  }

  /** Give this to `new WebGPURenderer({ device })`. */
  get device(): GPUDevice | undefined {
    return this.core?.device;
  }

  /** The GPU time of the opaque surfaces' mask a few frames ago, with the option `timing`. */
  get milliseconds(): number {
    return this.#shading?.masks.milliseconds ?? 0;
  }

  /**
   * Makes a level or a prop cast from its pack, and switches on `castShadow` and `receiveShadow` throughout it. Objects
   * may share a pack. If it has several assets, name one, or else the object's own name is used. If the pack cannot be
   * used, `onError` is told why, and this gives nothing.
   */
  async add(object: THREE.Object3D, place: PackPlace, asset?: string): Promise<Pack | undefined> {
    object.traverse((node) => {
      if (!(node instanceof THREE.Light)) {
        node.castShadow = true;
        node.receiveShadow = true;
      }
    });
    this.remove(object);
    const key = place instanceof Blob ? place : String(place);
    const loading = this.#packs.get(key) ?? this.#load(key);
    this.#wanted.set(object, loading);
    const pack = await loading;
    if (!pack || this.#wanted.get(object) !== loading) {
      return undefined;
    }
    try {
      this.#levels.get(object)?.remove();
      this.#levels.set(object, new Level(object, pack, asset, this.#baked));
      return pack;
    } catch (cause) {
      this.#report(new Error(messageOf(cause), { cause }));
      return undefined;
    }
  }

  #load(key: string | Blob): Promise<Pack | undefined> {
    const loading = Promise.resolve(this.core?.load(key)).catch((cause: unknown) => {
      this.#packs.delete(key);
      this.#report(new Error(messageOf(cause), { cause }));
      return undefined;
    });
    this.#packs.set(key, loading);
    return loading;
  }

  /** Gives an object back to three's maps. A pack is unloaded with its last object. */
  remove(object: THREE.Object3D): void {
    this.#levels.get(object)?.remove();
    this.#levels.delete(object);
    this.#wanted.delete(object);
    const inUse = new Set(this.#wanted.values());
    for (const [key, loading] of this.#packs.entries().filter(([, each]) => !inUse.has(each))) {
      this.#packs.delete(key);
      void loading.then((pack) => pack && this.core?.unload(pack));
    }
  }

  /** Sets a light's size and the look of its shadows. Their strength is three's `light.shadow.intensity`. */
  configure(light: THREE.Light, settings: LightSettings): void {
    this.#shading?.lights.settings.set(light, settings);
  }

  /** Call it before each `renderer.render(scene, camera)`, once the render target and the viewport are set. */
  update(renderer: THREE.WebGPURenderer, scene: THREE.Scene, camera: THREE.Camera): void {
    renderer.shadowMap.enabled = true;
    if (!this.core || !this.#shading || this.core.isLost) {
      return;
    }
    if ((renderer.backend as { device?: unknown }).device !== this.core.device) {
      throw new Error("shadowbake: make the renderer with `{ device: shadows.device }`, and await its `init()`");
    }
    scene.updateMatrixWorld();
    const { drawn, lights, movers, hasTransparentReceivers } = survey(scene, this.#baked);
    for (const level of this.#levels.values()) {
      level.follow(drawn);
    }
    const eye = camera.getWorldPosition(new THREE.Vector3());
    const isShading = this.enabled && this.#levels.size + (this.extras.proxies?.length ?? 0) > 0;
    const { suns, lamps } = this.#shading.lights.choose(isShading ? lights : [], eye, movers);
    const extras = isShading ? this.extras : { ...this.extras, sky: undefined, debugView: undefined };
    this.core.update({ ...extras, eye: eye.toArray(), suns, lamps });
    const lightCount = suns.length + lamps.length;
    this.#shading.skies.setLayer(scene, extras.sky && lightCount);
    const layers = lightCount + Number(extras.sky !== undefined);
    if (layers > 0 || extras.debugView) {
      this.#shading.masks.record({ renderer, scene, camera, lights: Math.max(layers, 1), hasTransparentReceivers });
    }
  }

  /** Call it after `renderer.render`, to draw `extras.debugView` over the picture. With none, it does nothing. */
  drawDebugView(renderer: THREE.WebGPURenderer): void {
    if (this.extras.debugView && !this.core?.isLost) {
      this.#shading?.masks.drawDebugView(renderer);
    }
  }
}
