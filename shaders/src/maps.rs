//! The shaders that draw and sample shadow maps, and the numbers that they share with the runtime.

/// Defines `shadow_wind`.
pub const WIND: &str = include_str!("../wgsl/wind.wgsl");

/// Past this many, lamps that ask for a map get none.
pub const MAX_LAMPS: usize = 8;
/// A lamp has a map for each face of a cube: +X, −X, +Y, −Y, +Z and −Z.
pub const FACES: usize = 6;
/// A sun's square fades over this outer share of it.
pub const FADE_BAND: f64 = 0.1;

/// The layer of the sun's array that has the moving casters, and the place of its matrix.
pub const DYNAMIC_LAYER: usize = 0;
/// The same for the still casters.
pub const STATIC_LAYER: usize = 1;
/// The layer that has what lies behind the static one. The two share a matrix.
pub const PEEL_LAYER: usize = 2;
/// The matrices of the lamps' faces start here.
pub const FIRST_FACE_MATRIX: usize = 2;
/// The sun's and the lamps' together.
pub const MATRICES: usize = FIRST_FACE_MATRIX + FACES * MAX_LAMPS;

/// The bits of a sun's `map`.
pub mod sun_bits {
    /// It has a map.
    pub const HAS_MAP: u32 = 1;
    /// Inside the map, no volume or proxy is marched.
    pub const REPLACES_FIELD: u32 = 2;
    /// The static layer was drawn.
    pub const HAS_STATIC_LAYER: u32 = 4;
    /// The peel layer was drawn.
    pub const HAS_PEEL_LAYER: u32 = 8;
    /// The dynamic layer was drawn.
    pub const HAS_DYNAMIC_LAYER: u32 = 16;
}

const IDENTITY: &str = "mat4x4(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)";
const BLENDED_JOINTS: &str = "sb_palette[a.joints.x] * a.weights.x + sb_palette[a.joints.y] * a.weights.y \
    + sb_palette[a.joints.z] * a.weights.z + sb_palette[a.joints.w] * a.weights.w";

/// What a caster has besides its position, which is at location 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// UVs, at location 1.
    pub cutout: bool,
    /// Joints and weights, at 2 and 3.
    pub skin: bool,
    /// A matrix for each copy, at 4 to 7.
    pub copies: bool,
}

impl Attributes {
    /// Every attribute.
    pub const ALL: Self = Self { cutout: true, skin: true, copies: true };
}

/// Draws a caster into a shadow map.
pub fn caster(attributes: Attributes) -> String {
    let mut fields = String::from("@location(0) position: vec3<f32>,");
    let mut uv = "vec2(0.0)";
    let mut skin = IDENTITY;
    let mut copy = IDENTITY;
    if attributes.cutout {
        fields += "@location(1) uv: vec2<f32>,";
        uv = "a.uv";
    }
    if attributes.skin {
        fields += "@location(2) joints: vec4<u32>, @location(3) weights: vec4<f32>,";
        skin = BLENDED_JOINTS;
    }
    if attributes.copies {
        fields += "@location(4) x: vec4<f32>, @location(5) y: vec4<f32>,";
        fields += "@location(6) z: vec4<f32>, @location(7) w: vec4<f32>,";
        copy = "mat4x4(a.x, a.y, a.z, a.w)";
    }
    let inputs = format!(
        "struct SbAttributes {{ {fields} }}
fn sb_inputs(a: SbAttributes) -> SbInputs {{ return SbInputs({uv}, {skin}, {copy}); }}
"
    );
    inputs + wgsl!("wind", "caster")
}

/// The part of a pass that samples the maps.
pub(crate) fn sampling() -> String {
    use sun_bits::{HAS_DYNAMIC_LAYER, HAS_PEEL_LAYER, HAS_STATIC_LAYER, REPLACES_FIELD};
    let constants = format!(
        "const SB_MAP_REPLACES_FIELD = {REPLACES_FIELD}u;
const SB_MAP_STATIC = {HAS_STATIC_LAYER}u;
const SB_MAP_PEEL = {HAS_PEEL_LAYER}u;
const SB_MAP_DYNAMIC = {HAS_DYNAMIC_LAYER}u;
const SB_MAP_BAND = {FADE_BAND:?};
const SB_DYNAMIC_SQUARE = {DYNAMIC_LAYER}u;
const SB_STATIC_SQUARE = {STATIC_LAYER}u;
const SB_FIRST_FACE_MATRIX = {FIRST_FACE_MATRIX}u;
const SB_MAP_MATRICES = {MATRICES}u;
"
    );
    constants + wgsl!("passes/maps")
}
