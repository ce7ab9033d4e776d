// Makes the masks for a camera, and gives materials a node that reads them.
//
// A mask knows one surface in each pixel, so there are three: for the opaque surfaces, for the nearest transparent
// ones, and for those behind them. A fragment reads the texel whose depth is nearest to its own.

import {
  Fn,
  If,
  Loop,
  int,
  ivec2,
  mix,
  renderGroup,
  screenCoordinate,
  step,
  textureLoad,
  uniform,
  vec3,
} from "three/tsl";
import * as THREE from "three/webgpu";
import type { Mask, Shadows, View } from "../index.ts";
import { fragmentDepth, isTransparent } from "./fragments.ts";
import { Prepass, type Surfaces } from "./prepass.ts";

/** The textures of one kind of surface, at the size of one render target. */
class Textures {
  readonly prepass = Prepass.createTarget();
  layers = arrayTexture(null);

  fit(device: GPUDevice, { x: width, y: height }: THREE.Vector2, lights: number): GPUTexture {
    this.prepass.setSize(width, height);
    const kept = this.layers.sourceTexture as GPUTexture | null;
    if (kept?.width === width && kept.height === height && kept.depthOrArrayLayers === lights) {
      return kept;
    }
    this.#disposeLayers();
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.TEXTURE_BINDING;
    const layers = device.createTexture({ size: [width, height, lights], format: "r8unorm", usage });
    // Three notices only a new texture, and not a new source.
    this.layers = arrayTexture(layers);
    return layers;
  }

  dispose(): void {
    this.prepass.dispose();
    this.#disposeLayers();
  }

  #disposeLayers(): void {
    (this.layers.sourceTexture as GPUTexture | null)?.destroy();
    this.layers.dispose();
  }
}

function arrayTexture(source: GPUTexture | null): THREE.ExternalTexture {
  return Object.assign(new THREE.ExternalTexture(source), { isArrayTexture: true });
}

/** What one call to `renderer.render` will draw. */
export interface Picture {
  renderer: THREE.WebGPURenderer;
  scene: THREE.Scene;
  camera: THREE.Camera;
  lights: number;
  hasTransparentReceivers: boolean;
}

class SurfaceMask {
  readonly #shadows: Shadows;
  readonly #prepass: Prepass;
  readonly #textures = new Map<THREE.RenderTarget | null, Textures>();
  readonly #masks = new WeakMap<THREE.Camera, Mask>();
  readonly #depth = textureLoad(new THREE.DepthTexture(1, 1));
  readonly #layers = textureLoad(arrayTexture(null));
  /** The texel that shows a fragment's surface, and how far its depth is from the fragment's. */
  readonly texel: THREE.Node<"vec3">;

  constructor(shadows: Shadows, surfaces: Surfaces) {
    this.#shadows = shadows;
    this.#prepass = new Prepass(surfaces);
    this.texel = this.#findTexel().toVar();
  }

  /** With MSAA, a fragment may miss its pixel's centre. It then takes a neighbour on its own surface. */
  #findTexel(): THREE.Node<"vec3"> {
    const gapAt = (pixel: THREE.Node<"vec2">): THREE.Node<"float"> =>
      this.#depth.load(ivec2(pixel)).x.sub(fragmentDepth()).abs();
    return Fn(({ renderer }) => {
      const best = vec3(screenCoordinate, gapAt(screenCoordinate)).toVar();
      if (renderer.currentSamples > 1) {
        If(best.z.greaterThan(0), () => {
          Loop(9, ({ i }) => {
            const beside = screenCoordinate
              .add(ivec2(i.mod(3), i.div(3)).sub(1).toVec2())
              .max(0.5)
              .toVar();
            const gap = gapAt(beside).toVar();
            If(gap.lessThan(best.z), () => void best.assign(vec3(beside, gap)));
          });
        });
      }
      return best;
    })();
  }

  read(layer: THREE.Node<"float">): THREE.Node<"float"> {
    return this.#layers.load(ivec2(this.texel.xy)).depth(int(layer)).x;
  }

  maskOf(camera: THREE.Camera | undefined): Mask | undefined {
    return camera && this.#masks.get(camera);
  }

  /** Gives the target that it drew, for the next prepass. */
  record({ renderer, scene, camera, lights }: Picture, nearest?: THREE.RenderTarget): THREE.RenderTarget {
    const target = renderer.getRenderTarget();
    const textures = this.#texturesFor(target);
    const { size, viewport } = measure(renderer);
    const layers = textures.fit(this.#shadows.device, size, lights);
    textures.prepass.viewport.copy(viewport);
    this.#prepass.draw(renderer, scene, camera, textures.prepass, nearest);

    const depthTexture = textures.prepass.depthTexture!;
    const depth = rawTexture(renderer, depthTexture);
    const normals = rawTexture(renderer, textures.prepass.texture);
    const mask = this.#masks.get(camera) ?? this.#shadows.createMask();
    this.#masks.set(camera, mask);
    mask.record({ ...describe(camera), depth, normals, viewport: viewport.toArray() }, layers);
    this.#depth.value = depthTexture;
    this.#layers.value = textures.layers;
    return textures.prepass;
  }

  #texturesFor(target: THREE.RenderTarget | null): Textures {
    let textures = this.#textures.get(target);
    if (!textures) {
      textures = new Textures();
      this.#textures.set(target, textures);
      // A target also sends this when it is resized.
      const forget = (): void => {
        target?.removeEventListener("dispose", forget);
        this.#textures.get(target)?.dispose();
        this.#textures.delete(target);
      };
      target?.addEventListener("dispose", forget);
    }
    return textures;
  }
}

function rawTexture(renderer: THREE.WebGPURenderer, texture: THREE.Texture): GPUTexture {
  return (renderer.backend as unknown as { get(texture: THREE.Texture): { texture: GPUTexture } }).get(texture).texture;
}

/** The size of what the renderer draws to, and its viewport, in pixels. */
function measure(renderer: THREE.WebGPURenderer): { size: THREE.Vector2; viewport: THREE.Vector4 } {
  const target = renderer.getRenderTarget();
  if (target) {
    return { size: new THREE.Vector2(target.width, target.height), viewport: target.viewport.clone().floor() };
  }
  const viewport = renderer.getViewport(new THREE.Vector4()).multiplyScalar(renderer.getPixelRatio()).floor();
  return { size: renderer.getDrawingBufferSize(new THREE.Vector2()), viewport };
}

/** Call it after the camera has drawn, since the renderer gives a camera its conventions then. */
function describe(camera: THREE.Camera): Pick<View, "eye" | "clipFromEye" | "reversedDepth"> {
  const viewFromEye = camera.matrixWorldInverse.clone().setPosition(0, 0, 0);
  return {
    eye: new THREE.Vector3().setFromMatrixPosition(camera.matrixWorld).toArray(),
    clipFromEye: viewFromEye.premultiply(camera.projectionMatrix).elements,
    reversedDepth: camera.reversedDepth,
  };
}

export class Masks {
  readonly #opaque: SurfaceMask;
  readonly #nearest: SurfaceMask;
  readonly #next: SurfaceMask;
  #camera: THREE.Camera | undefined;
  /** 0 while another camera draws, as a mirror's does, since the masks are not its own. */
  readonly #isMasked = uniform(0)
    .setGroup(renderGroup)
    .onRenderUpdate(({ camera }) => Number(camera === this.#camera));

  constructor(shadows: Shadows) {
    this.#opaque = new SurfaceMask(shadows, "opaque");
    this.#nearest = new SurfaceMask(shadows, "nearest transparent");
    this.#next = new SurfaceMask(shadows, "next transparent");
  }

  /** The GPU time of the last camera's opaque mask. */
  get milliseconds(): number {
    return this.#opaque.maskOf(this.#camera)?.milliseconds ?? 0;
  }

  /** Draws the last camera's debug view over what the renderer draws to. */
  drawDebugView(renderer: THREE.WebGPURenderer): void {
    const target = renderer.getRenderTarget();
    const canvas = (): GPUTexture => (renderer.getContext() as unknown as GPUCanvasContext).getCurrentTexture();
    this.#opaque.maskOf(this.#camera)?.drawDebugView(target ? rawTexture(renderer, target.texture) : canvas());
  }

  record(picture: Picture): void {
    this.#opaque.record(picture);
    if (picture.hasTransparentReceivers) {
      this.#next.record(picture, this.#nearest.record(picture));
    }
    this.#camera = picture.camera;
  }

  /** A light's factor at a fragment of this material. */
  read(material: THREE.Material, layer: THREE.Node<"float">): THREE.Node<"float"> {
    const factor = isTransparent(material) ? this.#readTransparent(layer) : this.#opaque.read(layer);
    return factor.max(this.#isMasked.oneMinus());
  }

  #readTransparent(layer: THREE.Node<"float">): THREE.Node<"float"> {
    const isNearest = step(this.#nearest.texel.z, this.#next.texel.z);
    return mix(this.#next.read(layer), this.#nearest.read(layer), isNearest);
  }
}
