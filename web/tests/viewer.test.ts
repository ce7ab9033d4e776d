// The viewer's built files, used as a visitor would.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { PNG } from "pngjs";
import { ROOT, WEB } from "../scripts/system.ts";
import { withPage } from "./harness.ts";

/** The mean brightness of the picture beside the panel, once it is what `isWanted` waits for. */
async function brightness(page: Page, isWanted: (brightness: number) => boolean): Promise<number> {
  let mean = NaN;
  for (let tries = 0; tries < 600 && !isWanted(mean); tries++) {
    const { data } = PNG.sync.read(await page.screenshot({ clip: { x: 300, y: 200, width: 600, height: 500 } }));
    mean = data.reduce((sum, byte, at) => sum + (at % 4 === 1 ? byte : 0), 0) / (data.length / 4);
    await page.waitForTimeout(500);
  }
  assert.ok(isWanted(mean), `the brightness stayed at ${mean}`);
  return mean;
}

async function messageAfterOpening(page: Page, files: Record<string, Buffer>, pattern: RegExp): Promise<void> {
  const payloads = Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: "" }));
  await page.setInputFiles("#files", payloads);
  await page.locator("#message").getByText(pattern).waitFor();
}

void test("it opens on the demo, follows its controls and explains wrong files", () =>
  withPage(async (page) => {
    await page.locator("#gpu-time").getByText("ms").waitFor();
    await page
      .locator("#gpu-memory")
      .getByText(/^[1-9]/)
      .waitFor();
    assert.ok(await page.locator("#message").isHidden());
    assert.ok(parseInt((await page.textContent("#resolution"))!) < 960, "a software adapter gets fewer pixels");

    const day = await brightness(page, (mean) => mean > 60);
    await page.fill("#hours", "23");
    const night = await brightness(page, (mean) => mean < day / 3);
    await page.selectOption("#debug", "out-of-steps");
    await brightness(page, (mean) => mean > day / 2);
    await page.selectOption("#debug", "");
    await brightness(page, (mean) => mean < day / 3);
    await page.click("#add-lamp");
    await brightness(page, (mean) => mean > night + 10);

    const level = readFileSync(join(ROOT, "fixtures/demo.glb"));
    const pack = readFileSync(join(WEB, "viewer/dist/demo.sdfv"));
    const otherPack = readFileSync(join(ROOT, "fixtures/version-2.sdfv"));
    await messageAfterOpening(page, { "notes.txt": level }, /notes\.txt is neither/);
    await messageAfterOpening(page, { "town.glb": pack }, /town\.glb cannot be read/);
    await messageAfterOpening(page, { "town.sdfv": level }, /town\.sdfv: not a shadowbake pack/);
    await messageAfterOpening(page, { "town.glb": level, "town.sdfv": otherPack }, /not baked from this level/);
    await page.setInputFiles("#files", { name: "town.sdfv", buffer: pack, mimeType: "" });
    await page.locator("#pack-read").getByText("MB").waitFor();
    assert.ok(await page.locator("#message").isHidden());
  }, "/viewer/dist/index.html"));
