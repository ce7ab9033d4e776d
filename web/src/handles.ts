// What a page holds of the runtime: packs, their instances, and a mask for each view.

import { type InstanceHandle, type PackHandle, type Runtime, ViewMask } from "#runtime";
import { toJson } from "./json.ts";
import type { Source } from "./source.ts";
import type { Asset, Mat4, View } from "./types.ts";

const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** A loaded pack. */
export class Pack {
  /** What it holds. */
  readonly assets: readonly Asset[];
  /** @internal */
  readonly handle: PackHandle;
  /** @internal */
  readonly source: Source;
  readonly #runtime: Runtime;

  /** @internal */
  constructor(runtime: Runtime, handle: PackHandle, source: Source, assets: Asset[]) {
    this.#runtime = runtime;
    this.handle = handle;
    this.source = source;
    this.assets = assets;
  }

  /** How much of its file has come so far. */
  get bytesRead(): number {
    return this.source.bytesRead;
  }

  /** Makes an asset cast from where you draw it. A pack of one asset needs no name. */
  place(transform: Mat4 = IDENTITY, asset?: string): Instance {
    return new Instance(this.#runtime, this.#runtime.place(this.handle, asset, Float64Array.from(transform)));
  }
}

/** A placed asset, or a part of one. Changes show after the next update, and one that changes nothing is cheap. */
export class Instance {
  readonly #runtime: Runtime;
  readonly #handle: InstanceHandle;

  /** @internal */
  constructor(runtime: Runtime, handle: InstanceHandle) {
    this.#runtime = runtime;
    this.#handle = handle;
  }

  get transform(): Float64Array {
    return this.#runtime.transform(this.#handle);
  }

  setTransform(transform: Mat4): void {
    this.#runtime.set_transform(this.#handle, Float64Array.from(transform));
  }

  setCasts(casts: boolean): void {
    this.#runtime.set_casts(this.#handle, casts);
  }

  /** Makes a named part, such as a door, an instance of its own, with its pivot at the node's origin. */
  detach(part: string): Instance {
    return new Instance(this.#runtime, this.#runtime.detach(this.#handle, part));
  }

  remove(): void {
    this.#runtime.remove(this.#handle);
  }
}

/** One view's shadows. Keep one for each camera. */
export class Mask {
  readonly #runtime: Runtime;
  readonly #mask = new ViewMask();

  /** @internal */
  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** The GPU time of its passes a few frames ago, with the option `timing`. */
  get milliseconds(): number {
    return this.#mask.milliseconds();
  }

  /**
   * Shades a view whose depth pass has been submitted. `layers` is a 2D array the size of the depth buffer, with
   * `RENDER_ATTACHMENT`. It gets the factor for each of the frame's suns, then for each lamp, and then for any sky.
   */
  record({ depth, normals, ...camera }: View, layers: GPUTexture): void {
    const viewport = camera.viewport ?? [0, 0, depth.width, depth.height];
    this.#runtime.record(this.#mask, toJson({ ...camera, viewport }), depth, normals, layers);
  }

  /** Draws the frame's `debugView`, if it has one, over a texture the size of the depth buffer, such as the canvas's. */
  drawDebugView(target: GPUTexture): void {
    this.#runtime.draw_debug_view(this.#mask, target);
  }

  /** Frees its GPU memory. */
  dispose(): void {
    this.#mask.free();
  }
}
