// Puts the demo level and its pack where the viewer serves them from.

import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT, WEB, shadowbake } from "./system.ts";

const folder = join(WEB, "viewer/public");
mkdirSync(folder, { recursive: true });
copyFileSync(join(ROOT, "fixtures/demo.glb"), join(folder, "demo.glb"));
shadowbake([join(folder, "demo.glb")]);
