// The plain entry, on a depth buffer that shows a floor from straight above.

import { type Mask, Shadows } from "shadowbake";
import * as THREE from "three/webgpu";
import { SUN, bake, block, checkPicture } from "./floor.ts";

const WIDTH = 256;
const HEIGHT = 64;
const camera = new THREE.OrthographicCamera(-3, 3, 2.5, -2.5, 0, 2);
camera.coordinateSystem = THREE.WebGPUCoordinateSystem;
camera.position.y = 1;
camera.rotation.x = -Math.PI / 2;
camera.updateProjectionMatrix();
camera.updateMatrixWorld();

export async function bakeBlocks(): Promise<void> {
  await bake("first", block());
  await bake("second", block(1.5).rotateY(0.3));
}

async function shade({ device }: Shadows, mask: Mask): Promise<number[]> {
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.TEXTURE_BINDING | GPUTextureUsage.COPY_SRC;
  const size = [WIDTH, HEIGHT];
  const depth = device.createTexture({ size, format: "depth32float", usage });
  const layers = device.createTexture({ size, format: "r8unorm", usage });
  const drawing = device.createCommandEncoder();
  const floor = { view: depth, depthClearValue: 0.5, depthLoadOp: "clear", depthStoreOp: "store" } as const;
  drawing.beginRenderPass({ colorAttachments: [], depthStencilAttachment: floor }).end();
  device.queue.submit([drawing.finish()]);

  const clipFromEye = camera.matrixWorldInverse.clone().setPosition(0, 0, 0).premultiply(camera.projectionMatrix);
  mask.record({ eye: [0, 1, 0], clipFromEye: Float32Array.from(clipFromEye.elements), depth }, layers);

  const buffer = device.createBuffer({
    size: WIDTH * HEIGHT,
    usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ,
  });
  const copying = device.createCommandEncoder();
  copying.copyTextureToBuffer({ texture: layers }, { buffer, bytesPerRow: WIDTH }, size);
  device.queue.submit([copying.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  return Array.from(new Uint8Array(buffer.getMappedRange()), (byte) => byte / 255);
}

export interface Outcome {
  errors: string[];
  /** Whether the shadows are those of the first block, in all their detail. */
  isRight: boolean;
  /** How dark it is where only the second block would cast. */
  ofSecond: number;
}

let shadows: Shadows | undefined;
const errors: string[] = [];

/** Streams a pack for as many frames as a failed read takes to be tried again. */
export async function stream(url: string): Promise<Outcome> {
  shadows ??= await Shadows.create({ onError: (error) => errors.push(error.message) });
  const pack = await shadows.load(url).catch((error: Error) => void errors.push(error.message));
  pack?.place();
  for (let frame = 0; frame < 70; frame++) {
    shadows.update({ eye: [0, 1, 0], suns: [{ toward: SUN.toArray(), style: { softness: { degrees: 0 } } }] });
    await shadows.settle();
  }
  const shares = await shade(shadows, shadows.createMask());
  let isRight = true;
  try {
    checkPicture(shares, [WIDTH, HEIGHT], camera, { casters: [block()] });
  } catch {
    isRight = false;
  }
  if (pack) {
    shadows.unload(pack);
    shadows.update({ eye: [0, 1, 0] });
  }
  const { x, y } = new THREE.Vector3(0.9, 0, -0.5).project(camera);
  const pixel = Math.floor(((1 - y) / 2) * HEIGHT) * WIDTH + Math.floor(((1 + x) / 2) * WIDTH);
  return { errors: errors.splice(0), isRight, ofSecond: 1 - shares[pixel]! };
}

/** Gives Tint's complaints. */
export async function compile(sources: string[]): Promise<string[]> {
  const device = await (await navigator.gpu.requestAdapter())!.requestDevice();
  device.pushErrorScope("validation");
  const reports = await Promise.all(sources.map((code) => device.createShaderModule({ code }).getCompilationInfo()));
  await device.popErrorScope();
  return reports.flatMap(({ messages }) => messages.map(({ message }) => message));
}
