// The scene that most tests share: a floor, and a block that floats over it. Three's ray caster gives the truth.

import { GLTFExporter } from "three/addons/exporters/GLTFExporter.js";
import * as THREE from "three/webgpu";
import { Stage } from "../../shot/stage.ts";

export const SUN = new THREE.Vector3(0.5, 1, 0.3);
/** A pixel is judged if the rays from this far to each side of it agree. */
const MARGIN = 0.12;

export function check(isTrue: boolean, message: unknown): void {
  if (!isTrue) {
    throw new Error(JSON.stringify(message));
  }
}

export function block(x = 0, z = 0): THREE.Mesh {
  const mesh = new THREE.Mesh(new THREE.BoxGeometry(1, 0.4, 1.2), new THREE.MeshStandardMaterial());
  mesh.position.set(x, 1.7, z);
  mesh.updateMatrixWorld();
  return mesh;
}

export function plate(height: number, settings: THREE.MeshStandardMaterialParameters = {}, side = 30): THREE.Mesh {
  const geometry = new THREE.PlaneGeometry(side, side).rotateX(-Math.PI / 2);
  const mesh = new THREE.Mesh(geometry, new THREE.MeshStandardMaterial(settings));
  mesh.position.y = height;
  mesh.receiveShadow = true;
  return mesh;
}

/** Gives the pack's URL. */
export async function bake(
  name: string,
  level: THREE.Object3D,
  animations: THREE.AnimationClip[] = [],
): Promise<string> {
  const body = (await new GLTFExporter().parseAsync(level, { binary: true, animations })) as ArrayBuffer;
  const response = await fetch(`/bake?name=${name}`, { method: "POST", body });
  check(response.ok, await response.text());
  return `/${name}.sdfv`;
}

let lastStage: Stage | undefined;

/** A floor, seen from straight above by a camera that is under the block. */
export async function floorStage(settings: THREE.WebGPURendererParameters = {}): Promise<Stage> {
  for (const object of lastStage?.scene.children ?? []) {
    lastStage?.shadows.remove(object);
  }
  const stage = await Stage.create(settings, lastStage?.shadows.core?.isLost ? undefined : lastStage);
  lastStage = stage;
  stage.target.setSize(96, 80);
  stage.camera = new THREE.OrthographicCamera(-3, 3, 2.5, -2.5, 0, 50);
  stage.camera.position.y = 1.2;
  stage.camera.rotation.x = -Math.PI / 2;
  stage.scene.add(plate(0));
  return stage;
}

/** The same with a sun, and the block as a pack with no mesh, so that any shadow must be ours. */
export async function sunnyStage(settings: THREE.WebGPURendererParameters = {}): Promise<[Stage, THREE.Object3D]> {
  const stage = await floorStage(settings);
  stage.addSun(SUN.clone().multiplyScalar(10), 0.5);
  const caster = new THREE.Object3D();
  stage.scene.add(caster);
  await stage.shadows.add(caster, await bake("block", block()));
  return [stage, caster];
}

export function lookFromTheSide(stage: Stage): void {
  stage.camera = new THREE.PerspectiveCamera(50, stage.target.width / stage.target.height, 0.1, 100);
  stage.camera.position.set(0.5, 1.4, 1.8);
  stage.camera.lookAt(-0.7, 0, -0.3);
}

export interface Truth {
  casters: THREE.Object3D[];
  /** The default is the sun. */
  lamp?: THREE.Vector3;
  /** Of the level plane that the camera sees. */
  height?: number;
}

export function checkPicture(shares: number[], [width, rows]: number[], camera: THREE.Camera, truth: Truth): void {
  const { casters, lamp, height = 0 } = truth;
  const raycaster = new THREE.Raycaster();
  const isLit = (point: THREE.Vector3): boolean => {
    raycaster.set(point, (lamp?.clone().sub(point) ?? SUN.clone()).normalize());
    return raycaster.intersectObjects(casters).length === 0;
  };
  const counts = { dark: 0, lit: 0, wrong: 0 };
  for (const [pixel, share] of shares.entries()) {
    const across = ((pixel % width!) + 0.5) / width!;
    const down = (Math.floor(pixel / width!) + 0.5) / rows!;
    raycaster.setFromCamera(new THREE.Vector2(2 * across - 1, 1 - 2 * down), camera);
    const point = raycaster.ray.intersectPlane(
      new THREE.Plane(new THREE.Vector3(0, 1, 0), -height),
      new THREE.Vector3(),
    );
    if (point && point.length() < 6) {
      const around = [-MARGIN, MARGIN].flatMap((x) => [-MARGIN, MARGIN].map((z) => new THREE.Vector3(x, 0, z)));
      const expected = isLit(point);
      if (around.every((offset) => isLit(offset.add(point)) === expected)) {
        counts[expected ? "lit" : "dark"] += 1;
        counts.wrong += Number(Math.abs(share - Number(expected)) > 0.12);
      }
    }
  }
  check(counts.wrong === 0 && counts.lit > 50 && counts.dark > 15 === casters.length > 0, counts);
}

export async function checkShadows(stage: Stage, truth: Truth, channel?: "r" | "g" | "b"): Promise<void> {
  checkPicture(await stage.visibility(channel), [stage.target.width, stage.target.height], stage.camera, truth);
}
