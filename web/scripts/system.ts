// Runs other programs, and installs those that are missing.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

export const WEB = dirname(import.meta.dirname);
export const ROOT = dirname(WEB);

export function run(command: string, args: string[]): void {
  execFileSync(command, args, { stdio: "inherit", cwd: ROOT });
}

export function findCommand(name: string): string | undefined {
  const folders = (process.env["PATH"] ?? "").split(delimiter);
  return folders.flatMap((folder) => [join(folder, name), join(folder, `${name}.exe`)]).find(existsSync);
}

/** Takes the Debian package of each command. */
export function ensureCommands(packages: Record<string, string>): void {
  const missing = Object.entries(packages).filter(([command]) => !findCommand(command));
  if (missing.length === 0) {
    return;
  }
  if (!findCommand("apt-get")) {
    throw new Error(`install ${missing.map(([command]) => command).join(" and ")}, and run this again`);
  }
  const asRoot = process.getuid?.() === 0 ? "env" : "sudo";
  run(asRoot, ["apt-get", "update", "-qq"]);
  const install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", ...missing.map(([, name]) => name)];
  run(asRoot, ["DEBIAN_FRONTEND=noninteractive", ...install]);
}

/** Runs `shadowbake`: the one that the variable `SHADOWBAKE` names, or else this checkout's. */
export function shadowbake(args: string[]): void {
  const built = process.env["SHADOWBAKE"];
  const cargo = ["run", "--quiet", "--locked", "--no-default-features", "--features", "cli", "--"];
  run(built ?? "cargo", built ? args : [...cargo, ...args]);
}
