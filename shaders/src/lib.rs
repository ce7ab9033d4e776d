//! The WGSL of shadowbake's passes and of its library for hosts. Each file in `wgsl/` has one job, and a shader is
//! some of them joined, after a few constants.
//!
//! This crate serves `shadowbake-runtime`, and may change in any release. Hosts get the library from there.

macro_rules! wgsl {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../wgsl/", $name, ".wgsl")), "\n"),*)
    };
}

pub mod flat;

/// The pixels of a tile, across and down. Lamps are culled by tile, and a workgroup shades one.
pub const TILE: [u32; 2] = [16, 16];

/// The pixels along a side of a cell. Rays are first marched only at the corners of cells.
pub const CELL: u32 = 4;

/// The cones that stand for the disc of a light of high quality.
pub const CONES: u32 = 3;

const NO_HOST_FIELD: &str = "fn shadow_host_distance(point: vec3<f32>) -> f32 { return 1e30; }";

/// What a pass is compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// It shades the lamps, not the suns.
    pub lamps: bool,
    /// The depth buffer has several samples a pixel.
    pub multisampled: bool,
    /// There is a buffer of normals, and whether it has several samples a pixel.
    pub normals: Option<bool>,
    /// Contact shadows are on.
    pub contact: bool,
    /// Some light is sampled with several cones.
    pub cones: bool,
    /// Shadow maps are bound, in group 3.
    pub maps: bool,
}

impl Variant {
    /// The corners that a workgroup marches, across and down. It marches as many listed pixels.
    pub fn corners(self) -> [u32; 2] {
        if self.cones { [8, 4] } else { [8, 8] }
    }
}

/// The compute passes. Each has the entry point `main`, the scene in group 0 and the view in group 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Lists the lamps that reach each tile.
    LampTiles,
    /// Marches rays at the corners of cells.
    Corners,
    /// Fills the pixels that their corners settle, and lists the rest.
    Infer,
    /// Marches the listed pixels.
    Refine,
}

fn march(group: u32, host_field: Option<&str>) -> String {
    let [across, down] = TILE;
    let files = wgsl!("style", "scene", "field", "penumbra", "march", "light");
    let (has_host, host_field) = (host_field.is_some(), host_field.unwrap_or(NO_HOST_FIELD));
    format!(
        "const SB_GROUP = {group}u;\nconst SB_TILE = vec2({across}u, {down}u);\n\
         const SB_HAS_HOST = {has_host};\n{files}{host_field}\n"
    )
}

/// The functions for a host's own shaders, with their bindings in `group`. `host_field` is WGSL that defines
/// `shadow_host_distance`.
pub fn library(group: u32, host_field: Option<&str>) -> String {
    march(group, host_field) + "const SB_ONE_TRACE = false;\n" + wgsl!("library")
}

/// One pass.
pub fn pass(pass: Pass, variant: Variant, host_field: Option<&str>) -> String {
    let Variant { lamps, multisampled, normals, contact, cones, maps } = variant;
    let texture = |multisampled: bool| if multisampled { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    let (has_normals, many_normals) = (normals.is_some(), normals == Some(true));
    let (depth_texture, normal_texture) = (texture(multisampled), texture(many_normals));
    let ([across, down], team) = (variant.corners(), if cones { CONES } else { 1 });
    let constants = format!(
        "const SB_CORNERS = vec2({across}u, {down}u);\nconst SB_TEAM = {team}u;\n\
         const SB_CELL = {CELL};\nconst SB_MAPS = {maps};\nalias SbDepthTexture = {depth_texture};\nalias SbNormalTexture = {normal_texture};\n\
         const SB_MULTISAMPLED = {multisampled};\nconst SB_HAS_NORMALS = {has_normals};\n\
         const SB_NORMALS_MULTISAMPLED = {many_normals};\nconst SB_LAMPS = {lamps};\nconst SB_CONTACT = {contact};\n"
    );
    let files = match pass {
        Pass::Corners => wgsl!("depth", "screen", "shade", "corners"),
        Pass::Infer => wgsl!("depth", "screen", "shade", "join", "infer"),
        Pass::Refine => wgsl!("depth", "screen", "shade", "join", "refine"),
        Pass::LampTiles => wgsl!("depth", "cull", "lamp_tiles"),
    };
    constants + &march(0, host_field) + files + if maps { wgsl!("maps") } else { wgsl!("no_maps") }
}

/// Defines `shadow_wind`.
pub const WIND: &str = wgsl!("wind");

/// Draws a caster into a shadow map. Its attributes are a position at 0; UVs at 1; joints and weights at 2 and 3;
/// and a matrix for each copy at 4 to 7.
pub fn caster(cutout: bool, skinned: bool, copies: bool) -> String {
    const IDENTITY: &str = "mat4x4(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)";
    let (uv_field, uv) = if cutout { ("@location(1) uv: vec2<f32>,", "a.uv") } else { ("", "vec2(0.0)") };
    let (skin_fields, skin) = match skinned {
        true => (
            "@location(2) joints: vec4<u32>, @location(3) weights: vec4<f32>,",
            ["x", "y", "z", "w"].map(|at| format!("sb_palette[a.joints.{at}] * a.weights.{at}")).join(" + "),
        ),
        false => ("", IDENTITY.into()),
    };
    let (copy_fields, copy) = match copies {
        true => {
            ((4..8).map(|at| format!("@location({at}) c{at}: vec4<f32>,")).collect(), "mat4x4(a.c4, a.c5, a.c6, a.c7)")
        }
        false => (String::new(), IDENTITY),
    };
    format!(
        "struct SbAttributes {{ @location(0) position: vec3<f32>, {uv_field} {skin_fields} {copy_fields} }}\n\
         fn sb_inputs(a: SbAttributes) -> SbInputs {{ return SbInputs({uv}, {skin}, {copy}); }}\n{}",
        wgsl!("wind", "caster"),
    )
}
