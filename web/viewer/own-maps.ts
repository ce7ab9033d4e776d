// Three's own shadow maps, set up as well as a level allows, to compare ours with.

import * as THREE from "three/webgpu";

const MAP_SIDE = 2048;

/** In the map's texels. */
export interface Biases {
  depth: number;
  normal: number;
}

/** Of nine pairs, these gave the fewest wrong pixels on the levels that the manual's figures are from. */
export const DEFAULT_BIASES: Biases = { depth: 3, normal: 0 };

/** Fits a sun's map around a box, and keeps its direction. */
export function fitMap(sun: THREE.DirectionalLight, box: THREE.Box3, biases: Biases = DEFAULT_BIASES): void {
  const { center, radius } = box.getBoundingSphere(new THREE.Sphere());
  sun.position.sub(sun.target.position).setLength(radius).add(center);
  sun.target.position.copy(center);
  const { camera } = sun.shadow;
  camera.position.copy(sun.position);
  camera.lookAt(center);
  camera.updateMatrixWorld();
  const { min, max } = box.clone().applyMatrix4(camera.matrixWorldInverse);
  Object.assign(camera, { left: min.x, right: max.x, bottom: min.y, top: max.y, near: -max.z, far: -min.z });
  camera.updateProjectionMatrix();

  const texel = Math.max(max.x - min.x, max.y - min.y) / MAP_SIDE;
  sun.shadow.mapSize.setScalar(MAP_SIDE);
  sun.shadow.bias = (-biases.depth * texel) / (max.z - min.z);
  sun.shadow.normalBias = biases.normal * texel;
}
