// Headless Chromium, with WebGPU on its software adapter.

import { type Browser, chromium } from "playwright-core";
import { ensureCommands, findCommand } from "../scripts/system.ts";

const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  // A software adapter may take longer over a frame than the watchdog allows a GPU.
  "--disable-gpu-watchdog",
];

/** The variable `CHROMIUM` can name the program. */
export function launch(): Promise<Browser> {
  if (!process.env["CHROMIUM"]) {
    ensureCommands({ chromium: "chromium" });
  }
  const executablePath = process.env["CHROMIUM"] ?? findCommand("chromium")!;
  return chromium.launch({ executablePath, args: [...SOFTWARE_WEBGPU, "--disable-quic"] });
}
