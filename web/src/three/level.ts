// An object whose shadow comes from a pack.

import * as THREE from "three/webgpu";
import type { Asset, Instance, Pack } from "../index.ts";

/** A node that was baked as a part of its own, such as a door. */
interface Part {
  instance: Instance;
  /** From the part's space to its node's. It undoes the scale that was baked in. */
  toNode: THREE.Matrix4;
}

const scratch = new THREE.Matrix4();

/** The loader keeps a node's own name aside, since it takes some letters out of `name`. */
function nameOf(node: THREE.Object3D): string {
  return String(node.userData["name"] ?? node.name);
}

function isRigid(mesh: THREE.Mesh): boolean {
  return !(mesh instanceof THREE.SkinnedMesh) && !mesh.morphTargetInfluences;
}

export class Level {
  readonly #pack: Pack;
  readonly #root: THREE.Object3D;
  readonly #asset: Asset;
  /** One, or as many as an `InstancedMesh` has. */
  readonly #copies: Instance[];
  readonly #parts = new Map<THREE.Object3D, Part>();
  /** The baked nodes that should stand still, and how they stood. */
  readonly #poses = new Map<THREE.Object3D, THREE.Matrix4>();
  readonly #baked: WeakSet<THREE.Object3D>;

  /** It keeps its meshes in `baked` for as long as they are where they were baked. */
  constructor(root: THREE.Object3D, pack: Pack, asset: string | undefined, baked: WeakSet<THREE.Object3D>) {
    const named = pack.assets.find(({ name }) => name === (asset ?? nameOf(root)));
    root.updateWorldMatrix(true, true);
    // It fails if the pack has no such asset, or if there is no name to choose by.
    this.#copies = [pack.place(root.matrixWorld.elements, asset ?? named?.name)];
    this.#pack = pack;
    this.#root = root;
    this.#asset = named ?? pack.assets[0]!;
    this.#baked = baked;
    if (!(root instanceof THREE.InstancedMesh)) {
      this.#findParts();
    }
    this.#markBaked(root, new Set(this.#asset.animated));
  }

  /** Each part takes the nearest node that has its name. */
  #findParts(): void {
    const wanted = new Set(this.#asset.parts);
    const free = new Set<THREE.Object3D>();
    this.#root.traverse((node) => {
      if (wanted.has(nameOf(node))) {
        free.add(node);
      }
    });
    for (const name of this.#asset.parts) {
      const namesakes = free
        .values()
        .filter((node) => nameOf(node) === name)
        .toArray();
      if (namesakes.length > 0) {
        const instance = this.#copies[0]!.detach(name);
        const placed = new THREE.Matrix4().fromArray(instance.transform);
        const origin = new THREE.Vector3().setFromMatrixPosition(placed);
        const gap = (node: THREE.Object3D): number => node.getWorldPosition(new THREE.Vector3()).distanceTo(origin);
        const node = namesakes.reduce((nearest, other) => (gap(other) < gap(nearest) ? other : nearest));
        free.delete(node);
        this.#parts.set(node, { instance, toNode: node.matrixWorld.clone().invert().multiply(placed) });
      }
    }
  }

  #markBaked(node: THREE.Object3D, animated: Set<string>): void {
    if (node instanceof THREE.Mesh && isRigid(node as THREE.Mesh)) {
      this.#baked.add(node);
    }
    for (const child of node.children) {
      const isPart = this.#parts.has(child);
      if (isPart || !animated.has(nameOf(child))) {
        this.#markBaked(child, animated);
      }
      if (!isPart) {
        this.#poses.set(child, child.matrix.clone());
      }
    }
  }

  /** `drawn` has the objects that are visible in the scene. */
  follow(drawn: Set<THREE.Object3D>): void {
    const root = this.#root;
    const casts = drawn.has(root) && root.castShadow;
    const count = root instanceof THREE.InstancedMesh ? root.count : 1;
    while (this.#copies.length < count) {
      this.#copies.push(this.#pack.place(undefined, this.#asset.name));
    }
    for (const [index, copy] of this.#copies.entries()) {
      copy.setCasts(casts && index < count);
      scratch.identity();
      if (root instanceof THREE.InstancedMesh && index < count) {
        root.getMatrixAt(index, scratch);
      }
      copy.setTransform(scratch.premultiply(root.matrixWorld).elements);
    }
    for (const [node, { instance, toNode }] of this.#parts) {
      instance.setCasts(casts && drawn.has(node) && node.castShadow);
      instance.setTransform(scratch.multiplyMatrices(node.matrixWorld, toNode).elements);
    }
    for (const [node, pose] of this.#poses) {
      if (!node.matrix.equals(pose)) {
        this.#leaveToMaps(node);
      }
    }
  }

  #leaveToMaps(moved: THREE.Object3D): void {
    this.#poses.delete(moved);
    this.#baked.delete(moved);
    for (const child of moved.children.filter((each) => this.#poses.has(each))) {
      this.#leaveToMaps(child);
    }
  }

  remove(): void {
    this.#root.traverse((node) => void this.#baked.delete(node));
    for (const instance of [...this.#copies, ...this.#parts.values().map((part) => part.instance)]) {
      instance.remove();
    }
  }
}
