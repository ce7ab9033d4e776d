// Draws a level through three.js with a stock material, given the arguments of `shadowbake preview`.

import { main } from "./shot/main.ts";

await main().catch((/** @type {Error} */ error) => {
  console.error(error.message);
  process.exitCode = 1;
});
