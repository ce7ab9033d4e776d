import type { UserConfig } from "vite";

// With relative paths, the built files work from any folder of any server. Most of their size is three.js.
export default { base: "./", build: { chunkSizeWarningLimit: 2000 } } satisfies UserConfig;
