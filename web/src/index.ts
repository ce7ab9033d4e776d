// The plain WebGPU entry.

import init, { FetchedPack, type Read, Runtime } from "#runtime";
import { Mask, Pack } from "./handles.ts";
import { fromJson, toJson } from "./json.ts";
import { messageOf, openSource } from "./source.ts";
import type { Asset, Counters, Frame, Options } from "./types.ts";

export type { Instance, Mask, Pack } from "./handles.ts";
export type * from "./types.ts";

/** Suns past this many get no shadows. */
export const MAX_SUNS = 4;
/** Lamps past this many get no shadows. */
export const MAX_LAMPS = 64;
/** A chunk that comes uncovers finer ones, which may be needed sooner than the rest. So little is asked for at first. */
const FIRST_BYTES_IN_FLIGHT = 64 << 10;
/** Later, this share of what has come may be in flight, which soon keeps a connection busy. */
const SHARE_IN_FLIGHT = 0.25;

let wasm: Promise<unknown> | undefined;

/** A WebGPU device, the packs that are loaded on it, and their streaming. */
export class Shadows {
  /** Draw with this device. */
  readonly device: GPUDevice;
  readonly #runtime: Runtime;
  readonly #report: (error: Error) => void;
  readonly #packs = new Set<Pack>();
  readonly #reads = new Set<Promise<void>>();
  #bytesInFlight = 0;
  #lastFrame = toJson({});
  #isLost = false;

  private constructor(runtime: Runtime, report: (error: Error) => void) {
    this.#runtime = runtime;
    this.#report = report;
    this.device = runtime.device();
    void this.device.lost.then((loss) => {
      if (!this.#isLost) {
        this.#isLost = true;
        report(new Error(`shadowbake: the GPU device was lost (${loss.message || loss.reason}); reload the page`));
      }
    });
  }

  /** Fails if the browser has no WebGPU. */
  static async create({ onError = console.error, ...options }: Options = {}): Promise<Shadows> {
    if (!("gpu" in navigator && (await navigator.gpu.requestAdapter()))) {
      throw new Error("shadowbake needs WebGPU, which this browser does not offer here (a page must use HTTPS)");
    }
    await (wasm ??= init());
    return new Shadows(await Runtime.create(toJson(options)), onError);
  }

  /** Whether the device is gone, so that nothing more can be drawn. */
  get isLost(): boolean {
    return this.#isLost;
  }

  get counters(): Counters {
    return fromJson(this.#runtime.counters()) as Counters;
  }

  /** Fetches a pack's coarsest levels. The rest streams in as cameras need it. */
  async load(place: string | URL | Blob): Promise<Pack> {
    const source = openSource(place);
    const read = (start: number, end: number): Promise<Uint8Array> =>
      source.read(start, end).catch((cause: unknown) => Promise.reject(messageOf(cause)));
    const fetched = await FetchedPack.fetch(source.name, read);
    const assets = fromJson(fetched.assets()) as Asset[];
    const pack = new Pack(this.#runtime, this.#runtime.load(fetched), source, assets);
    this.#packs.add(pack);
    return pack;
  }

  /** Unloads a pack, and removes its instances. */
  unload(pack: Pack): void {
    this.#runtime.unload(pack.handle);
    this.#packs.delete(pack);
  }

  createMask(): Mask {
    return new Mask(this.#runtime);
  }

  /** Takes in one frame, and streams. Call it before recording any mask. */
  update(frame: Frame): void {
    this.#lastFrame = toJson(frame);
    this.#stream();
  }

  /** Streams in all the detail that the last frame wants, without drawing, as behind a loading screen. */
  async settle(): Promise<void> {
    do {
      // The first keeps uploads from piling up, and gives the page a turn.
      await Promise.all([this.device.queue.onSubmittedWorkDone(), ...this.#reads]);
      this.#stream();
    } while (this.counters.pendingChunks > 0 && !this.#isLost);
  }

  /** Destroys the device. */
  dispose(): void {
    this.#isLost = true;
    this.device.destroy();
  }

  #stream(): void {
    if (this.#isLost) {
      return;
    }
    for (const message of this.#runtime.update(this.#lastFrame)) {
      this.#report(new Error(message));
    }
    const bytesRead = this.#packs.values().reduce((sum, pack) => sum + pack.bytesRead, 0);
    const room = Math.max(FIRST_BYTES_IN_FLIGHT, SHARE_IN_FLIGHT * bytesRead) - this.#bytesInFlight;
    for (const read of this.#runtime.reads(room)) {
      const task = this.#answer(read).finally(() => this.#reads.delete(task));
      this.#reads.add(task);
    }
  }

  async #answer(read: Read): Promise<void> {
    const pack = this.#packs.values().find((each) => read.is_of(each.handle))!;
    const length = read.end() - read.start();
    this.#bytesInFlight += length;
    await pack.source.read(read.start(), read.end()).then(
      (bytes) => read.answer(bytes),
      (cause: unknown) => read.fail(messageOf(cause)),
    );
    this.#bytesInFlight -= length;
  }
}
