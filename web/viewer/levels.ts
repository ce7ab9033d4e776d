// Reads levels, and tells whether a pack was baked from one.

import type { Asset } from "shadowbake";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { DRACOLoader } from "three/addons/loaders/DRACOLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";
import * as THREE from "three/webgpu";

export function createLoader(renderer: THREE.WebGPURenderer): GLTFLoader {
  const loader = new GLTFLoader().setDRACOLoader(new DRACOLoader()).setMeshoptDecoder(MeshoptDecoder);
  return loader.setKTX2Loader(new KTX2Loader().detectSupport(renderer));
}

function countTriangles(level: THREE.Object3D): number {
  let triangles = 0;
  level.traverse((node) => {
    if (node instanceof THREE.Mesh) {
      const { geometry, count } = node as THREE.Mesh;
      triangles += (count * (geometry.index ?? geometry.getAttribute("position")).count) / 3;
    }
  });
  return triangles;
}

/** A pack may have less than its level, such as no sky. It cannot have more, and seldom has another name as well. */
export function findMismatch(level: THREE.Object3D, asset: Asset): string | undefined {
  const drawn = new THREE.Box3().setFromObject(level);
  const slack = 0.02 * drawn.getSize(new THREE.Vector3()).length();
  const baked = new THREE.Box3(new THREE.Vector3(...asset.min), new THREE.Vector3(...asset.max));
  const triangles = countTriangles(level);
  if (!drawn.expandByScalar(slack).containsBox(baked)) {
    return "its shadows reach outside the level";
  }
  if (asset.triangles > triangles || (asset.triangles < triangles && asset.name.split("/").pop() !== level.name)) {
    return `it has ${asset.triangles} triangles of "${asset.name}", and the level has ${triangles}`;
  }
  return undefined;
}
