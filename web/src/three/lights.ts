// Chooses the lights that we shade, and puts our shadow in place of each one's own.

import { pointShadow, renderGroup, shadow, uniform } from "three/tsl";
import * as THREE from "three/webgpu";
import { type Lamp, MAX_LAMPS, MAX_SUNS, type Style, type Sun } from "../index.ts";
import type { Masks } from "./masks.ts";

/** A shader may sample 16 textures, and its material needs some. */
const MAX_JOINED_MAPS = 6;
/** The range of a lamp whose `distance` is 0, which to three means no end. */
const ENDLESS_RANGE = 1e9;

export type ShadowLight = THREE.DirectionalLight | THREE.PointLight | THREE.SpotLight;

/** What three's lights do not say. */
export interface LightSettings extends Pick<Style, "bands" | "dither" | "quality"> {
  /** A sun's angular diameter. The default is 3. */
  degrees?: number;
  /** The radius of a lamp's glowing sphere. Nothing inside it casts. The default is 0. */
  radius?: number;
}

export function isShadowLight(object: THREE.Object3D): object is ShadowLight {
  const isLamp = object instanceof THREE.PointLight || object instanceof THREE.SpotLight;
  return object.castShadow && (isLamp || object instanceof THREE.DirectionalLight);
}

function positionOf(object: THREE.Object3D): THREE.Vector3 {
  return new THREE.Vector3().setFromMatrixPosition(object.matrixWorld);
}

function rangeOf(light: ShadowLight): number {
  return ("distance" in light && light.distance) || ENDLESS_RANGE;
}

/** A light's shadow: its layer of the masks, joined with three's own map of the moving meshes if it has one. */
class JoinedShadow extends THREE.Node<"float"> {
  readonly layer = uniform(0).setGroup(renderGroup);
  /** 1 while its map has nothing to draw, and so is neither drawn nor believed. */
  readonly isIdle = uniform(1).setGroup(renderGroup);
  readonly map: THREE.ShadowNode | undefined;
  readonly #masks: Masks;

  constructor(masks: Masks, map: THREE.ShadowNode | undefined) {
    super("float");
    this.#masks = masks;
    this.map = map;
  }

  /** Transparent materials read other masks than opaque ones. */
  override isCacheable(): boolean {
    return false;
  }

  override setup({ material }: THREE.NodeBuilder): THREE.Node {
    const baked = this.#masks.read(material!, this.layer);
    return this.map ? baked.min(this.isIdle.max(this.map as unknown as THREE.Node<"float">)) : baked;
  }

  override dispose(): void {
    this.map?.dispose();
    super.dispose();
  }
}

export class Lights {
  readonly settings = new WeakMap<THREE.Light, LightSettings>();
  readonly #masks: Masks;
  readonly #isBaked: (mesh: THREE.Object3D) => boolean;
  readonly #shadows = new Map<ShadowLight, JoinedShadow>();

  constructor(masks: Masks, isBaked: (mesh: THREE.Object3D) => boolean) {
    this.#masks = masks;
    this.#isBaked = isBaked;
  }

  /** Takes over as many of these lights as can be shaded, and gives any others back to three. */
  choose(lights: ShadowLight[], eye: THREE.Vector3, movers: THREE.Sphere[]): { suns: Sun[]; lamps: Lamp[] } {
    const gap = (lamp: ShadowLight): number => positionOf(lamp).distanceTo(eye) - rangeOf(lamp);
    const allSuns = lights.filter((light) => light instanceof THREE.DirectionalLight);
    const allLamps = lights.filter((light) => !(light instanceof THREE.DirectionalLight));
    // Streaming favours what lies toward the first sun.
    const suns = allSuns.sort((a, b) => b.intensity - a.intensity).slice(0, MAX_SUNS);
    const lamps = allLamps.sort((a, b) => gap(a) - gap(b)).slice(0, MAX_LAMPS);
    const chosen = [...suns, ...lamps];
    for (const light of this.#shadows.keys().filter((each) => !chosen.includes(each))) {
      this.#replaceShadow(light, undefined);
    }

    const reaches = (light: ShadowLight): boolean => {
      const reach = new THREE.Sphere(positionOf(light), rangeOf(light));
      return movers.some((mover) => mover.intersectsSphere(reach));
    };
    const busy = chosen.filter(reaches).slice(0, MAX_JOINED_MAPS);
    // Adding or dropping a map rebuilds every shader, so an idle one stays until its room is needed.
    const idle = chosen.filter((light) => this.#shadows.get(light)?.map && !busy.includes(light));
    const mapped = [...busy, ...idle].slice(0, MAX_JOINED_MAPS);
    for (const [layer, light] of chosen.entries()) {
      const joined = this.#shadowOf(light, mapped.includes(light));
      joined.layer.value = layer;
      joined.isIdle.value = Number(!busy.includes(light));
    }
    return { suns: suns.map((sun) => this.#describeSun(sun)), lamps: lamps.map((lamp) => this.#describeLamp(lamp)) };
  }

  #shadowOf(light: ShadowLight, hasMap: boolean): JoinedShadow {
    let joined = this.#shadows.get(light);
    if (!joined || Boolean(joined.map) !== hasMap) {
      joined = new JoinedShadow(this.#masks, hasMap ? this.#mapOfMovers(light) : undefined);
      this.#replaceShadow(light, joined);
    }
    return joined;
  }

  #replaceShadow(light: ShadowLight, joined: JoinedShadow | undefined): void {
    // This is how three learns that a light's shadow node has changed.
    light.dispose();
    Object.assign(light.shadow, { shadowNode: joined ?? null, map: null });
    if (joined) {
      this.#shadows.set(light, joined);
    } else {
      this.#shadows.delete(light);
    }
  }

  #mapOfMovers(light: ShadowLight): THREE.ShadowNode {
    const map = light instanceof THREE.PointLight ? pointShadow(light) : shadow(light);
    const drawAll = map.getShadowRenderObjectFunction.bind(map);
    map.getShadowRenderObjectFunction = (...settings) => {
      const draw = drawAll(...settings);
      return (object, ...rest) => (this.#isBaked(object) ? undefined : draw(object, ...rest));
    };
    const update = map.updateShadow.bind(map);
    map.updateShadow = (frame) => (this.#shadows.get(light)?.isIdle.value ? undefined : update(frame));
    return map;
  }

  #styleOf(light: ShadowLight): Style {
    const { degrees, radius: _radius, ...style } = this.settings.get(light) ?? {};
    return { ...style, strength: light.shadow.intensity, ...(degrees !== undefined && { softness: { degrees } }) };
  }

  #describeSun(sun: THREE.DirectionalLight): Sun {
    return { toward: positionOf(sun).sub(positionOf(sun.target)).toArray(), style: this.#styleOf(sun) };
  }

  #describeLamp(light: ShadowLight): Lamp {
    const lamp: Lamp = {
      position: positionOf(light).toArray(),
      range: rangeOf(light),
      radius: this.settings.get(light)?.radius ?? 0,
      style: this.#styleOf(light),
    };
    if (light instanceof THREE.SpotLight) {
      const direction = positionOf(light.target).sub(positionOf(light)).toArray();
      // A projector's corners lie outside its angle.
      lamp.spot = { direction, halfAngleRadians: light instanceof THREE.ProjectorLight ? Math.PI / 2 : light.angle };
    }
    return lamp;
  }
}
