// One walk over a scene, for all that a frame needs to know of it.

import * as THREE from "three/webgpu";
import { isTransparent } from "./fragments.ts";
import { type ShadowLight, isShadowLight } from "./lights.ts";

export interface Survey {
  drawn: Set<THREE.Object3D>;
  lights: ShadowLight[];
  /** The bounds of each mesh that casts and is not baked. */
  movers: THREE.Sphere[];
  hasTransparentReceivers: boolean;
}

export function survey(scene: THREE.Scene, baked: WeakSet<THREE.Object3D>): Survey {
  const found: Survey = { drawn: new Set(), lights: [], movers: [], hasTransparentReceivers: false };
  scene.traverseVisible((object) => {
    found.drawn.add(object);
    if (isShadowLight(object)) {
      found.lights.push(object);
    } else if (object instanceof THREE.Mesh) {
      const mesh = object as THREE.Mesh;
      found.hasTransparentReceivers ||= mesh.receiveShadow && [mesh.material].flat().some(isTransparent);
      if (mesh.castShadow && !baked.has(mesh)) {
        found.movers.push(boundsOf(mesh));
      }
    }
  });
  return found;
}

/** The sphere that three culls a mesh by. Skinned, instanced and batched meshes have one of their own. */
function boundsOf(mesh: THREE.Mesh): THREE.Sphere {
  const owner = ("boundingSphere" in mesh ? mesh : mesh.geometry) as THREE.BufferGeometry;
  if (!owner.boundingSphere) {
    owner.computeBoundingSphere();
  }
  const bounds = owner.boundingSphere!.clone().applyMatrix4(mesh.matrixWorld);
  return mesh.frustumCulled ? bounds : bounds.set(bounds.center, Infinity);
}
