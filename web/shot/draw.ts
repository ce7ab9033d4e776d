// Runs in the page: draws a level with a stock material.

import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import * as THREE from "three/webgpu";
import { type Biases, fitMap } from "../viewer/own-maps.ts";
import { Stage } from "./stage.ts";

const NEAR_METRES = 0.05;

export interface Shot {
  level: string;
  /** Nothing for three's own maps. */
  pack: string | undefined;
  biases: Biases;
  eye: number[];
  target: number[];
  fov: number;
  size: number[];
  sun: number[];
  sunSize: number;
  lamps: number[][];
  show: "shaded" | "sun" | "lamp";
}

function vector(numbers: number[]): THREE.Vector3 {
  return new THREE.Vector3().fromArray(numbers);
}

/** It keeps only what is cut out, by the baker's rule. */
function matteLike({ alphaTest, transparent, map, opacity }: THREE.MeshStandardMaterial): THREE.Material {
  const cutoff = transparent ? 0.5 : alphaTest;
  const cutout = cutoff > 0 ? { alphaTest: cutoff, map, opacity } : {};
  return new THREE.MeshStandardMaterial({ side: THREE.DoubleSide, ...cutout });
}

async function loadLevel(url: string): Promise<THREE.Object3D> {
  const { scene } = await new GLTFLoader().loadAsync(url);
  scene.traverse((node) => {
    if (node instanceof THREE.Mesh) {
      const material = matteLike(node.material as THREE.MeshStandardMaterial);
      Object.assign(node, { material, castShadow: true, receiveShadow: true });
    }
  });
  return scene;
}

async function shaded(stage: Stage): Promise<number[]> {
  stage.scene.add(new THREE.HemisphereLight(0x99bbff, 0x554433, 1));
  stage.scene.background = new THREE.Color(0x99bbff);
  await stage.settle();
  const colours = await stage.picture();
  return colours.flatMap((colour) => colour.convertLinearToSRGB().toArray());
}

/** Gives the picture's RGB bytes in base 64, and any errors. */
export async function draw(shot: Shot): Promise<{ pixels: string; errors: string[] }> {
  const [width = 1, height = 1] = shot.size;
  const stage = await Stage.create({ reversedDepthBuffer: true });
  stage.target.depthTexture = new THREE.DepthTexture(1, 1, THREE.FloatType);
  stage.target.setSize(width, height);
  stage.camera = new THREE.PerspectiveCamera(shot.fov, width / height, NEAR_METRES, 1e9);
  stage.camera.position.copy(vector(shot.eye));
  stage.camera.lookAt(vector(shot.target));

  const level = await loadLevel(shot.level);
  stage.scene.add(level);
  if (shot.pack) {
    await stage.shadows.add(level, shot.pack);
  }
  if (shot.show !== "lamp") {
    fitMap(stage.addSun(vector(shot.sun), shot.sunSize), new THREE.Box3().setFromObject(level), shot.biases);
  }
  for (const lamp of shot.show === "sun" ? [] : shot.lamps) {
    stage.addLamp(vector(lamp), lamp[3]!, lamp[4]!);
  }

  const grey = async (): Promise<number[]> => (await stage.visibility()).flatMap((share) => [share, share, share]);
  const rgb = await (shot.show === "shaded" ? shaded(stage) : grey());
  const bytes = Uint8ClampedArray.from(rgb, (share) => 255 * share);
  return { pixels: new Uint8Array(bytes.buffer).toBase64(), errors: stage.errors };
}
