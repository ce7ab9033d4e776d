// Takes the arguments of `shadowbake preview`, and has a page draw that picture.

import { existsSync, mkdtempDisposableSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PNG } from "pngjs";
import { shadowbake } from "../scripts/system.ts";
import { DEFAULT_BIASES } from "../viewer/own-maps.ts";
import { launch } from "./browser.ts";
import type { Shot, draw } from "./draw.ts";
import { type Handler, rangeOf, sendRange, serve } from "./server.ts";

const USAGE = `node web/shot.mjs LEVEL.glb -o OUT.png [--pack PACK] [--eye=X,Y,Z] [--target=X,Y,Z] [--fov=DEG]
  [--size=WxH] [--sun=X,Y,Z] [--sun-size=DEG] [--lamp=X,Y,Z,RANGE,RADIUS]... [--show=sun|lamp]
  --own-maps             use three's own maps, and no pack
  --biases=DEPTH,NORMAL  their biases, in texels
  --fetch-limit=BYTES    draw what has come when this much of the pack has been fetched`;

const options = {
  output: { type: "string", short: "o" },
  pack: { type: "string" },
  eye: { type: "string", default: "12,8,14" },
  target: { type: "string", default: "0,0,0" },
  fov: { type: "string", default: "60" },
  size: { type: "string", default: "1280x720" },
  sun: { type: "string", default: "-0.45,0.7,0.55" },
  "sun-size": { type: "string", default: "3" },
  lamp: { type: "string", multiple: true },
  show: { type: "string", default: "shaded" },
  "own-maps": { type: "boolean" },
  biases: { type: "string", default: `${DEFAULT_BIASES.depth},${DEFAULT_BIASES.normal}` },
  "fetch-limit": { type: "string" },
} as const;

function numbers(text: string, count: number): number[] {
  const found = text.split(/[,x]/).map(Number);
  if (found.length !== count || !found.every(Number.isFinite)) {
    throw new Error(`"${text}" should be ${count} numbers`);
  }
  return found;
}

/** Refuses whatever would take it past the limit. */
function serveUpTo(path: string, limit: number): Handler {
  const file = readFileSync(path);
  let sent = 0;
  return (request, response) => {
    sent += rangeOf(request, file).bytes.length;
    if (sent > limit) {
      response.writeHead(503).end();
    } else {
      sendRange(request, response, file);
    }
  };
}

export async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [level] = positionals;
  const { output, show } = values;
  if (!level || !output || (show !== "shaded" && show !== "sun" && show !== "lamp")) {
    throw new Error(USAGE);
  }
  if (!(existsSync(output) ? realpathSync(output) : output).endsWith(".png")) {
    throw new Error(`${output}: name a .png file`);
  }
  const [depth = 0, normal = 0] = numbers(values.biases, 2);
  const shot: Shot = {
    level: "/level.glb",
    pack: values["own-maps"] ? undefined : "/level.sdfv",
    biases: { depth, normal },
    eye: numbers(values.eye, 3),
    target: numbers(values.target, 3),
    fov: numbers(values.fov, 1)[0]!,
    size: numbers(values.size, 2),
    sun: numbers(values.sun, 3),
    sunSize: numbers(values["sun-size"], 1)[0]!,
    lamps: (values.lamp ?? []).map((lamp) => numbers(lamp, 5)),
    show,
  };

  using server = await serve();
  using folder = mkdtempDisposableSync(join(tmpdir(), "shadowbake-"));
  server.routes.set(shot.level, serveUpTo(level, Infinity));
  if (shot.pack) {
    const pack = values.pack ?? join(folder.path, "level.sdfv");
    if (!values.pack) {
      shadowbake([realpathSync(level), "-o", pack]);
    }
    server.routes.set(shot.pack, serveUpTo(pack, Number(values["fetch-limit"] ?? Infinity)));
  }

  await using browser = await launch();
  const page = await browser.newPage();
  await page.goto(server.url);
  const { pixels, errors } = await page.evaluate(
    async ([module, given]) => ((await import(module)) as { draw: typeof draw }).draw(given),
    ["/shot/draw.ts", shot] as const,
  );
  const unexpected = errors.filter((error) => !(values["fetch-limit"] && error.includes("503")));
  if (unexpected.length > 0) {
    throw new Error(unexpected.join("\n"));
  }
  const [width, height] = shot.size;
  const picture = { width, height, data: Buffer.from(pixels, "base64") } as PNG;
  writeFileSync(output, PNG.sync.write(picture, { inputColorType: 2, inputHasAlpha: false, colorType: 2 }));
}
