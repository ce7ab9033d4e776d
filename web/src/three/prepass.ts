// Draws the depth and normals that masks are made from, with each mesh's own material, so that cut-outs, skins and
// displacement are as in the picture.

import { Fn, diffuseColor, ivec2, mrt, normalWorldGeometry, screenCoordinate, textureLoad, vec4 } from "three/tsl";
import * as THREE from "three/webgpu";
import { fragmentDepth, isTransparent } from "./fragments.ts";

/** A fragment that is clearer than this shows too little to need a shadow, and must not hide one that does. */
const LEAST_ALPHA = 0.02;

/** Which surfaces a prepass keeps. */
export type Surfaces = "opaque" | "nearest transparent" | "next transparent";

export class Prepass {
  readonly #surfaces: Surfaces;
  readonly #outputs: THREE.MRTNode;
  /** For the next transparent surfaces: the depth of the nearest. */
  readonly #nearestDepth = textureLoad(new THREE.DepthTexture(1, 1), ivec2(screenCoordinate));

  constructor(surfaces: Surfaces) {
    this.#surfaces = surfaces;
    const normal = Fn(({ renderer }) => {
      if (surfaces !== "opaque") {
        diffuseColor.a.lessThan(LEAST_ALPHA).discard();
      }
      if (surfaces === "next transparent") {
        const behind = fragmentDepth().sub(this.#nearestDepth.x);
        (renderer.reversedDepthBuffer ? behind.greaterThanEqual(0) : behind.lessThanEqual(0)).discard();
      }
      return vec4(normalWorldGeometry, 1);
    });
    this.#outputs = mrt({ normals: normal() });
  }

  static createTarget(): THREE.RenderTarget {
    const depthTexture = new THREE.DepthTexture(1, 1, THREE.FloatType);
    const target = new THREE.RenderTarget(1, 1, { type: THREE.HalfFloatType, depthTexture });
    target.texture.name = "normals";
    return target;
  }

  /** `nearest` is the target of the prepass before this one. */
  draw(
    renderer: THREE.WebGPURenderer,
    scene: THREE.Scene,
    camera: THREE.Camera,
    target: THREE.RenderTarget,
    nearest: THREE.RenderTarget | undefined,
  ): void {
    if (nearest?.depthTexture) {
      this.#nearestDepth.value = nearest.depthTexture;
    }
    const rendererState = THREE.RendererUtils.resetRendererState(renderer, {} as never);
    const sceneState = THREE.RendererUtils.resetSceneState(scene, {} as never);
    const { lighting, logarithmicDepthBuffer } = renderer;
    const isLit = lighting.enabled;
    lighting.enabled = false;
    // A mask needs the projection's own depth.
    Object.assign(renderer, { logarithmicDepthBuffer: false });
    renderer.setRenderTarget(target);
    renderer.setMRT(this.#outputs);
    renderer.setRenderObjectFunction((...draw) => this.#drawObject(renderer, draw));
    try {
      renderer.render(scene, camera);
    } finally {
      lighting.enabled = isLit;
      Object.assign(renderer, { logarithmicDepthBuffer });
      THREE.RendererUtils.restoreRendererState(renderer, rendererState);
      THREE.RendererUtils.restoreSceneState(scene, sceneState);
    }
  }

  #drawObject(renderer: THREE.WebGPURenderer, draw: Parameters<THREE.WebGPURenderer["renderObject"]>): void {
    const [object, , , , material] = draw;
    const isOpaque = this.#surfaces === "opaque";
    const isKept = isOpaque ? !isTransparent(material) : isTransparent(material) && object.receiveShadow;
    if (!isKept || !(object instanceof THREE.Mesh)) {
      return;
    }
    const { depthWrite } = material;
    material.depthWrite ||= !isOpaque;
    renderer.renderObject(...draw);
    material.depthWrite = depthWrite;
  }
}
