// Plain data. Each type mirrors the Rust runtime's of the same name, and a field that is left out takes its default.

export type Vec3 = readonly [x: number, y: number, z: number];
/** Sixteen numbers, column by column. */
export type Mat4 = readonly number[] | Float32Array | Float64Array;

export interface Options {
  /** The most GPU memory for packs. Only what they need is allocated. */
  vramBytes?: number;
  /** The most that streaming uploads in a frame. */
  uploadBytesPerFrame?: number;
  /** How many of your units make a metre. */
  unitsPerMetre?: number;
  /** Past this many proxies, the nearest win. */
  maxProxies?: number;
  /** Times the passes, for `Mask.milliseconds`. */
  timing?: boolean;
  /** Told once of each thing that goes wrong in the background. The default writes to the console. */
  onError?: (error: Error) => void;
}

/** How a light's shadows look. */
export interface Style {
  /** A sun's angular diameter, or a slider from 0 to 1. */
  softness?: { degrees: number } | { amount: number };
  /** From 0, no shadow, to 1. */
  strength?: number;
  /** The light's linear colour factor in full shadow. It needs `rgba8unorm` layers. */
  tint?: Vec3;
  /** Rounds the penumbra to this many levels. */
  bands?: 2 | 3 | 4;
  /** Rounds the bands by a 4×4 Bayer pattern. */
  dither?: boolean;
  /** `fast` traces one cone, whose penumbra lies outside the true edge. */
  quality?: "high" | "fast";
}

export interface Sun {
  /** The direction to the sun, of any length. */
  toward: Vec3;
  style?: Style;
  /** Nothing further than this casts. */
  rayMetres?: number;
  /** The most samples of one volume on a ray. */
  steps?: number;
  /** Gives a face that is turned from the sun the visibility of its far side, not 0. */
  backFaces?: boolean;
}

export interface Lamp {
  position: Vec3;
  /** Where its light ends. */
  range: number;
  /** The radius of the glowing sphere, which softens its shadows. Nothing inside it casts. */
  radius?: number;
  spot?: { direction: Vec3; halfAngleRadians: number };
  style?: Style;
  /** Switches its shadows off without renumbering the others. */
  casts?: boolean;
  backFaces?: boolean;
}

/** A shape that casts for a moving body. */
export type Proxy =
  | { sphere: { centre: Vec3; radius: number } }
  | { capsule: { from: Vec3; to: Vec3; radius: number } }
  | { cuboid: { centre: Vec3; rotation: readonly [x: number, y: number, z: number, w: number]; halfSides: Vec3 } };

/** A short trace of the depth buffer toward each light, for gaps that are under a voxel. */
export interface Contact {
  reachMetres?: number;
  steps?: number;
  strength?: number;
}

/** How much of the sky each pixel sees, for ambient light. */
export interface Sky {
  /** Nothing further than this hides the sky. The default is 30; 1 or 2 gives ambient occlusion. */
  reachMetres?: number;
  /** The most rays that one view traces in a frame. More show finer detail. */
  rays?: number;
}

/** A picture that helps to tell why a shadow is wrong. Each has its legend in a corner. */
export type DebugView = "field" | "voxels" | "resident" | "steps" | "out-of-steps" | "mismatch";

export interface Frame {
  /** The main camera's position. Detail streams in around it, and around every view that is recorded. */
  eye: Vec3;
  suns?: readonly Sun[];
  lamps?: readonly Lamp[];
  proxies?: readonly Proxy[];
  contact?: Contact;
  sky?: Sky | undefined;
  /** What `drawDebugView` draws. */
  debugView?: DebugView | undefined;
  /** More places to stream in, as before a cut. */
  prefetch?: readonly Vec3[];
}

/** What the page drew for one camera. */
export interface View {
  /** The camera's position. */
  eye: Vec3;
  /** The projection times the view matrix without its translation. */
  clipFromEye: Mat4;
  /** Whether near is 1 and far is 0. */
  reversedDepth?: boolean;
  /** With `TEXTURE_BINDING`. It may be multisampled. */
  depth: GPUTexture;
  /** In world space, without bump maps. Unorm formats hold `normal / 2 + 0.5`. */
  normals?: GPUTexture;
  /** The part of the textures that the view fills, if not all. */
  viewport?: readonly [x: number, y: number, width: number, height: number];
}

/** One of a pack's assets. */
export interface Asset {
  name: string;
  /** How many cast. */
  triangles: number;
  /** The corners of their box. */
  min: Vec3;
  max: Vec3;
  /** The nodes that can be detached. */
  parts: string[];
  /** The nodes that were left out because they move. */
  animated: string[];
}

export interface Counters {
  /** The GPU memory that packs take. */
  allocatedBytes: number;
  /** The chunks that have yet to stream in. Shadows have all their detail when this is 0. */
  pendingChunks: number;
  instances: number;
}
