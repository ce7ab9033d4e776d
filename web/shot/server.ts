// A local server for headless pages. It serves this folder's TypeScript as modules, and files by ranges.

import { readFile } from "node:fs/promises";
import { type IncomingMessage, type ServerResponse, createServer } from "node:http";
import { stripTypeScriptTypes } from "node:module";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { WEB } from "../scripts/system.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

const imports = {
  three: "/node_modules/three/build/three.webgpu.js",
  "three/webgpu": "/node_modules/three/build/three.webgpu.js",
  "three/tsl": "/node_modules/three/build/three.tsl.js",
  "three/addons/": "/node_modules/three/examples/jsm/",
  shadowbake: "/dist/index.js",
  "shadowbake/three": "/dist/three/index.js",
  "#runtime": "/dist/wasm/runtime.js",
};
const BLANK_PAGE = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script>`;
const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".ts": "text/javascript",
  ".wasm": "application/wasm",
};

export interface Server extends Disposable {
  url: string;
  /** Paths that are answered by a function. */
  routes: Map<string, Handler>;
}

export async function serve(): Promise<Server> {
  const routes = new Map<string, Handler>();
  routes.set("/", (_request, response) => void response.setHeader("Content-Type", "text/html").end(BLANK_PAGE));
  const answer: Handler = async (request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    try {
      await (routes.get(pathname) ?? fileOfPackage(pathname))(request, response);
    } catch (cause) {
      response.writeHead(404).end(String(cause));
    }
  };
  const server = createServer((request, response) => void answer(request, response));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, routes, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

function fileOfPackage(path: string): Handler {
  return async (request, response) => {
    const file = await readFile(join(WEB, path));
    response.setHeader("Content-Type", MEDIA_TYPES[extname(path)] ?? "application/octet-stream");
    sendRange(request, response, path.endsWith(".ts") ? Buffer.from(stripTypeScriptTypes(String(file))) : file);
  };
}

/** The part of a file that a request asks for. */
export function rangeOf(request: IncomingMessage, file: Buffer): { bytes: Buffer; contentRange?: string } {
  const [, first, last] = /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? "") ?? [];
  if (first === undefined) {
    return { bytes: file };
  }
  const bytes = file.subarray(Number(first), Number(last) + 1);
  return { bytes, contentRange: `bytes ${first}-${Number(first) + bytes.length - 1}/${file.length}` };
}

export function sendRange(request: IncomingMessage, response: ServerResponse, file: Buffer): void {
  const { bytes, contentRange } = rangeOf(request, file);
  if (contentRange) {
    response.writeHead(bytes.length > 0 ? 206 : 416, { "Content-Range": contentRange });
  }
  response.end(bytes);
}
