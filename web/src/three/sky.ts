// Dims three's ambient and environment light by the sky's visibility.

import { renderGroup, uniform } from "three/tsl";
import * as THREE from "three/webgpu";
import type { Masks } from "./masks.ts";

class SkyNode extends THREE.LightingNode {
  readonly light: SkyLight;

  constructor(light: SkyLight) {
    super();
    this.light = light;
  }

  override setup(builder: THREE.NodeBuilder): null {
    if (builder.object?.receiveShadow) {
      const { ambientOcclusion } = builder.context as { ambientOcclusion: THREE.Node<"float"> };
      ambientOcclusion.mulAssign(this.light.masks.read(builder.material!, this.light.layer));
    }
    return null;
  }
}

/** It gives no light. Being one is how it reaches every lit material of one scene, and of no other. */
class SkyLight extends THREE.Light {
  readonly layer = uniform(0).setGroup(renderGroup);
  readonly masks: Masks;
  readonly _lightNode = SkyNode;

  constructor(masks: Masks) {
    super();
    this.name = "shadowbake sky";
    this.masks = masks;
    this.layers.enableAll();
  }

  /** A copy of the scene has no masks. */
  override clone(): this {
    return new THREE.Object3D() as this;
  }
}

export class SkyLights {
  readonly #masks: Masks;
  readonly #lights = new WeakMap<THREE.Scene, SkyLight>();

  constructor(masks: Masks) {
    this.#masks = masks;
  }

  /** Makes a scene read the sky from a layer of the masks, or from none. */
  setLayer(scene: THREE.Scene, layer: number | undefined): void {
    if (layer === undefined) {
      this.#lights.get(scene)?.removeFromParent();
      return;
    }
    const light = this.#lights.get(scene) ?? new SkyLight(this.#masks);
    this.#lights.set(scene, light);
    light.layer.value = layer;
    if (light.parent !== scene) {
      scene.add(light);
    }
  }
}
