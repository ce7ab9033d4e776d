// One browser and one server for a file of tests.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after } from "node:test";
import type { Page } from "playwright-core";
import { shadowbake } from "../scripts/system.ts";
import { launch } from "../shot/browser.ts";
import { sendRange, serve } from "../shot/server.ts";

export const server = await serve();
export const browser = await launch();
export const folder = mkdtempSync(join(tmpdir(), "shadowbake-"));
/** By the name that a page gave when it posted the level. */
export const packs = new Map<string, Buffer>();

after(async () => {
  await browser.close();
  server[Symbol.dispose]();
  rmSync(folder, { recursive: true });
});

server.routes.set("/bake", async (request, response) => {
  const name = new URL(request.url!, server.url).searchParams.get("name")!;
  const level = join(folder, `${name}.glb`);
  writeFileSync(level, await buffer(request));
  shadowbake([level, "--voxel=0.04"]);
  const pack = readFileSync(join(folder, `${name}.sdfv`));
  packs.set(name, pack);
  server.routes.set(`/${name}.sdfv`, (...exchange) => sendRange(...exchange, pack));
  response.end();
});

/** Fails the test if the page throws, or if it or WebGPU complains on the console. */
export async function withPage(use: (page: Page) => Promise<void>, path = "/"): Promise<void> {
  await using page = await browser.newPage({ viewport: { width: 960, height: 720 } });
  const complaints: string[] = [];
  page.setDefaultTimeout(480_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    const isExpected = /^Failed to load resource|WebGPU is not available|No available adapters/.test(message.text());
    if (message.type() === "error" && !isExpected) {
      complaints.push(message.text());
    }
  });
  await page.goto(server.url + path);
  await use(page).catch((cause: unknown) => complaints.push(String(cause)));
  assert.deepEqual(complaints.slice(0, 3), []);
}

/** Calls a function of a module in `in-page`. */
export function call(page: Page, module: string, name: string, ...args: unknown[]): Promise<unknown> {
  return page.evaluate(
    async (job) =>
      ((await import(job.path)) as Record<string, (...args: unknown[]) => unknown>)[job.name]!(...job.args),
    { path: `/tests/in-page/${module}.ts`, name, args },
  );
}
