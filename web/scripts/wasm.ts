// Builds the runtime as wasm, with its bindings, into dist/wasm.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { WEB, ensureCommands, run } from "./system.ts";

const TARGET = "wasm32-unknown-unknown";
const crate = join(WEB, "wasm");

// They compile zstd's decoder.
ensureCommands({ clang: "clang", "llvm-ar": "llvm" });
const sysroot = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
if (!existsSync(join(sysroot, "lib/rustlib", TARGET))) {
  run("rustup", ["target", "add", TARGET]);
}

const shared = ["--locked", "--manifest-path", join(crate, "Cargo.toml"), "--target-dir", join(crate, "target")];
run("cargo", ["build", ...shared, "--release", "--target", TARGET]);
const wasm = join(crate, "target", TARGET, "release/shadowbake_wasm.wasm");
run("cargo", ["run", ...shared, "--package", "shadowbake-bindgen", wasm, join(WEB, "dist/wasm")]);
