// What the prepasses and the lit pass must agree on.

import { Fn, expression } from "three/tsl";
import type { Material, Node } from "three/webgpu";

/** Whether what lies behind a material shows through it, or draws over it. */
export function isTransparent(material: Material): boolean {
  const transmits = "transmission" in material && Number(material.transmission) > 0;
  return material.transparent || transmits || !material.depthWrite;
}

/** The rasteriser's own depth, which is the same to the bit in each pass. TSL has only the x and y that go with it. */
export const fragmentDepth = Fn((builder): Node<"float"> => {
  const position = (builder as unknown as { getFragCoord(): string }).getFragCoord();
  return expression(position.replace(".xy", ".z"), "float") as unknown as Node<"float">;
});
