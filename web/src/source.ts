// Where a pack's bytes come from. The runtime checks each chunk against a checksum, so no reply can mix two packs.

/** A pack's header has the checksum of its index, so it changes whenever the pack does. */
const HEADER_BYTES = 28;
/** A range that takes longer than this is given up, and asked for again later. */
const TIMEOUT_MILLISECONDS = 60_000;

export interface Source {
  /** What errors call it. */
  readonly name: string;
  /** How much has been read of it. */
  readonly bytesRead: number;
  /** Gives fewer bytes only if the file ends before `end`. */
  read(start: number, end: number): Promise<Uint8Array>;
}

export function openSource(place: string | URL | Blob): Source {
  return place instanceof Blob ? new BlobSource(place) : new HttpSource(String(place));
}

class BlobSource implements Source {
  readonly name: string;
  bytesRead = 0;
  readonly #blob: Blob;

  constructor(blob: Blob) {
    this.name = blob instanceof File ? blob.name : "pack in memory";
    this.#blob = blob;
  }

  async read(start: number, end: number): Promise<Uint8Array> {
    this.bytesRead += end - start;
    return this.#blob.slice(start, end).bytes();
  }
}

interface Reply {
  bytes: Uint8Array;
  /** What the server's headers say of the file. */
  version: string;
}

class HttpSource implements Source {
  readonly name: string;
  bytesRead = 0;
  /** All of the file, from a server whose ranges cannot be used. */
  #whole: Promise<Blob> | undefined;
  #header: string | undefined;
  /** The versions that are known to be the pack that was opened. */
  readonly #versions = new Set<string>();
  #wasReplaced = false;

  constructor(url: string) {
    this.name = new URL(url, location.href).href;
  }

  async read(start: number, end: number): Promise<Uint8Array> {
    const { bytes, version } = await this.#readAnyhow(start, end);
    if (!this.#versions.has(version)) {
      // Mirrors may give one file different dates and tags, so only its header can say that it was replaced.
      const header = start === 0 ? bytes : (await this.#readAnyhow(0, HEADER_BYTES)).bytes;
      const text = String(header.subarray(0, HEADER_BYTES));
      this.#header ??= text;
      this.#wasReplaced ||= text !== this.#header;
      this.#refuseIfReplaced();
      this.#versions.add(version);
    }
    return bytes;
  }

  #refuseIfReplaced(): void {
    if (this.#wasReplaced) {
      throw new Error("it was replaced while it streamed");
    }
  }

  async #readAnyhow(start: number, end: number): Promise<Reply> {
    this.#refuseIfReplaced();
    const range = this.#whole ? undefined : await this.#readRange(start, end);
    return range ?? { bytes: await (await this.#readWhole()).slice(start, end).bytes(), version: "whole" };
  }

  /** Gives nothing if the server's ranges cannot be used. */
  async #readRange(start: number, end: number): Promise<Reply | undefined> {
    // A browser refuses a compressed range just as it reports a dropped one, so a second failure is taken for that.
    for (let tries = 0; tries < 2; tries++) {
      try {
        return await this.#requestRange(start, end);
      } catch (cause) {
        if (!(cause instanceof TypeError)) {
          throw cause;
        }
      }
    }
    return undefined;
  }

  async #requestRange(start: number, end: number): Promise<Reply | undefined> {
    const headers = { Range: `bytes=${start}-${end - 1}` };
    const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
    // A browser's cache would serve the ranges of one file one after another.
    const response = await fetch(this.name, { headers, cache: "no-store", signal });
    const version = `${response.headers.get("ETag")} ${response.headers.get("Last-Modified")}`;
    if (response.status === 416) {
      return { bytes: new Uint8Array(), version };
    }
    if (refuseFailure(response).status !== 206 || response.headers.has("Content-Encoding")) {
      await response.body?.cancel();
      return undefined;
    }
    const bytes = await response.bytes();
    this.bytesRead += bytes.length;
    return { bytes, version };
  }

  #readWhole(): Promise<Blob> {
    this.#whole ??= this.#download().catch((cause: unknown) => {
      this.#whole = undefined;
      throw cause;
    });
    return this.#whole;
  }

  async #download(): Promise<Blob> {
    const response = refuseFailure(await fetch(this.name, { cache: "no-cache" }));
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, output) => {
        this.bytesRead += bytes.length;
        output.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(counter)).blob();
  }
}

function refuseFailure(response: Response): Response {
  if (!response.ok) {
    throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  }
  return response;
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}
