// What the package ships.

import assert from "node:assert/strict";
import { globSync, mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { ROOT, WEB, run } from "../scripts/system.ts";
import { call, folder, withPage } from "./harness.ts";

void test("Tint accepts every variant of every shader", async () => {
  // With the whole workspace's features, this reuses what the Rust tests built.
  run("cargo", ["build", "--quiet", "--locked", "--workspace", "--example", "variants"]);
  run(join(ROOT, "target/debug/examples/variants"), [folder]);
  const sources = globSync(join(folder, "*.wgsl")).map((path) => readFileSync(path, "utf8"));
  assert.ok(sources.length > 300);
  await withPage(async (page) => {
    assert.equal(((await call(page, "plain", "compile", ["const a = 1u >> 1u & 1u;"])) as string[]).length, 1);
    assert.deepEqual(await call(page, "plain", "compile", sources), []);
  });
});

void test("the manual's samples have the right types", () => {
  using samples = mkdtempDisposableSync(join(WEB, "samples-"));
  const manual = readFileSync(join(ROOT, "docs/web.md"), "utf8");
  const sources = [...manual.matchAll(/```ts\n(.*?)```/gs)].map(([, source]) => source!);
  assert.ok(sources.length > 0);
  for (const [number, source] of sources.entries()) {
    writeFileSync(join(samples.path, `${number}.ts`), source);
  }
  writeFileSync(join(samples.path, "tsconfig.json"), JSON.stringify({ extends: "../tsconfig.json", include: ["."] }));
  run(join(WEB, "node_modules/.bin/tsc"), ["-p", samples.path]);
});

void test("the wasm and the JavaScript fit in 350 kB when gzipped", () => {
  const files = globSync(join(WEB, "dist/**/*.{js,wasm}"));
  assert.ok(files.some((path) => path.endsWith(".wasm")));
  const bytes = files.reduce((sum, path) => sum + gzipSync(readFileSync(path)).length, 0);
  assert.ok(bytes <= 350_000, `${bytes} bytes`);
});
