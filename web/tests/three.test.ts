// Makes a test of each function in `in-page/three.ts`.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, withPage } from "./harness.ts";

void test("with three.js", (context) =>
  withPage(async (page) => {
    const source = readFileSync(join(import.meta.dirname, "in-page/three.ts"), "utf8");
    for (const [, name] of source.matchAll(/^export async function (\w+)/gm)) {
      const sentence = name!.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
      await context.test(sentence, async () => {
        await call(page, "three", name!);
      });
    }
  }));
