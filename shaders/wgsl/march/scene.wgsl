// What casts, and the lights. Positions are relative to an anchor near the camera.

const SB_SUNS = 4u;
const SB_LIGHTS = 68u;

struct SbLight {
    // Toward a sun, or a lamp's position.
    place: vec3<f32>,
    // The length of a sun's rays, or a lamp's range. Zero when the light does not cast.
    reach: f32,
    // Where a spot light points.
    axis: vec3<f32>,
    cone_cosine: f32,
    // A sun's angular diameter in radians, or a lamp's radius.
    size: f32,
    steps: u32,
    quality: u32,
    // 0 without a shadow map. Otherwise a sun's has bits for its layers, and a lamp's is 1 + its first face.
    map: u32,
    style: SbStyle,
    // Samples of the depth buffer on the way to a lamp; 0 for none.
    depth_steps: u32,
    // Not 0 if a face that is turned from the light is shaded from its far side.
    back_faces: u32,
}

struct SbFrame {
    eye: vec3<f32>,
    // A lift from missing detail stops here, so that it cannot jump a roof.
    max_lift: f32,
    // The first node and the node count of each tree: proxies, still instances and moving ones.
    trees: array<vec4<u32>, 3>,
    atlas_texel: vec3<f32>,
    lamp_count: u32,
    contact_reach: f32,
    contact_steps: u32,
    contact_strength: f32,
    sun_count: u32,
    // The layer of the mask that has the colour that glass gives the mapped sun, or 0.
    glass_layer: u32,
    // How far a drawn surface may be under its baked one.
    max_mismatch: f32,
    // The host's units in a metre.
    metre: f32,
    // The length of rays to the sky, and its layer of the mask. Both are 0 if the frame has no sky.
    sky_reach: f32,
    sky_layer: u32,
    // Which debug view is painted, and in which layer. That is 0 if there is none.
    debug_view: u32,
    debug_layer: u32,
    // The most rays to the sky in one view.
    sky_rays: u32,
    lights: array<SbLight, SB_LIGHTS>,
    // The centre and the radius of the sphere around each lamp's light. Culling reads them all, so they lie close together.
    lamp_spheres: array<vec4<f32>, SB_LIGHTS - SB_SUNS>,
}

// A tree in depth-first order: a ray that misses a box goes on at `skip`.
struct SbNode {
    low: vec3<f32>,
    skip: u32,
    high: vec3<f32>,
    shape: u32,
}

// A volume's own space counts top bricks from its grid's corner.
struct SbShape {
    to_local: mat3x4<f32>,
    // A volume's grid, or the half-sides of a proxy's core.
    size: vec3<f32>,
    // `SB_PROXY`, `SB_HOST` or `SB_REMOVED`; or where a volume's top grid starts, plus `SB_VEIL` if it is one.
    kind: u32,
    low: vec3<f32>,
    // The voxel size that sheets, a proxy or the host's field are as good as.
    voxel: f32,
    high: vec3<f32>,
    // A volume's finest voxel, or how far a proxy extends around its core.
    extent: f32,
}

@group(SB_GROUP) @binding(0) var<uniform> sb_frame: SbFrame;
@group(SB_GROUP) @binding(1) var sb_atlas: texture_3d<f32>;
@group(SB_GROUP) @binding(2) var sb_filter: sampler;
@group(SB_GROUP) @binding(3) var<storage> sb_tops: array<u32>;
@group(SB_GROUP) @binding(4) var<storage> sb_pages: array<u32>;
@group(SB_GROUP) @binding(5) var<storage> sb_nodes: array<SbNode>;
@group(SB_GROUP) @binding(6) var<storage> sb_shapes: array<SbShape>;
