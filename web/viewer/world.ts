// A scene with its level, its sky and its lights. The viewer has two, to compare our shadows with three's.

import * as THREE from "three/webgpu";
import { fitMap } from "./own-maps.ts";

const NIGHT = new THREE.Color(0x0a0e1c);
const DUSK = new THREE.Color(0xd99a78);
const DAY = new THREE.Color(0x9cc2f0);
const LOW_SUN = new THREE.Color(0xff8a3c);
const HIGH_SUN = new THREE.Color(0xfff3df);
const LAMP = new THREE.Color(0xffbf73);

export class World {
  readonly scene = new THREE.Scene();
  readonly sun = new THREE.DirectionalLight();
  readonly box = new THREE.Box3(new THREE.Vector3(-1, -1, -1), new THREE.Vector3(1, 1, 1));
  readonly lamps = new THREE.Group();
  level = new THREE.Object3D();
  readonly #sky = new THREE.Color();
  readonly #skyLight = new THREE.HemisphereLight(0xbcd4ff, 0x8a7660);

  constructor() {
    this.sun.castShadow = true;
    this.scene.background = this.#sky;
    this.scene.add(this.sun, this.sun.target, this.#skyLight, this.lamps);
  }

  setLevel(level: THREE.Object3D): void {
    this.scene.remove(this.level).add(level);
    this.level = level;
    level.traverse((node) => Object.assign(node, { castShadow: !(node instanceof THREE.Light), receiveShadow: true }));
    this.box.setFromObject(level);
    this.clearLamps();
    fitMap(this.sun, this.box);
  }

  setSun(toward: THREE.Vector3): void {
    const { smoothstep } = THREE.MathUtils;
    this.sun.position.copy(toward).add(this.sun.target.position);
    fitMap(this.sun, this.box);
    this.sun.intensity = 3.4 * smoothstep(toward.y, 0, 0.1);
    this.sun.color.lerpColors(LOW_SUN, HIGH_SUN, smoothstep(toward.y, 0, 0.5));
    const daylight = smoothstep(toward.y, -0.2, 0.1);
    this.#sky.lerpColors(DUSK, DAY, smoothstep(toward.y, 0, 0.35)).lerp(NIGHT, 1 - daylight);
    this.#skyLight.intensity = 0.06 + 1.1 * daylight;
  }

  addLamp(position: THREE.Vector3, range: number, radius: number): THREE.PointLight {
    const lamp = new THREE.PointLight(LAMP, 0.12 * range ** 2, range);
    lamp.position.copy(position);
    lamp.castShadow = true;
    lamp.shadow.camera.near = radius;
    lamp.shadow.normalBias = radius / 4;
    const bulb = new THREE.Mesh(new THREE.SphereGeometry(radius), new THREE.MeshBasicMaterial({ color: LAMP }));
    this.lamps.add(lamp.add(bulb));
    return lamp;
  }

  clearLamps(): void {
    release(this.lamps);
    this.lamps.clear();
  }
}

/** Frees the GPU memory of all that is under an object. */
export function release(object: THREE.Object3D): void {
  object.traverse((node) => {
    if (node instanceof THREE.Light) {
      node.dispose();
    } else if (node instanceof THREE.Mesh) {
      const { geometry, material } = node as THREE.Mesh;
      const materials = [material].flat();
      const textures = materials.flatMap(Object.values).filter((value) => value instanceof THREE.Texture);
      for (const resource of [geometry, ...materials, ...textures]) {
        resource.dispose();
      }
    }
  });
}
