//! The WGSL of shadowbake's passes and of its library for hosts. Each file in `wgsl/` has one job, and a shader is
//! some of them joined, after a few constants.

macro_rules! wgsl {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../wgsl/", $name, ".wgsl")), "\n"),*)
    };
}

/// The pixels of a tile, across and down. Lamps are culled by tile, and a workgroup shades one.
pub const TILE: [u32; 2] = [16, 16];

/// The pixels along a side of a cell. Rays are first marched only at the corners of cells.
pub const CELL: u32 = 4;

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

fn march(group: u32, cones: bool, host_field: Option<&str>) -> String {
    let [across, down] = TILE;
    let files = wgsl!("style", "scene", "field", "penumbra", "march", "light");
    let host_field = host_field.unwrap_or(NO_HOST_FIELD);
    format!(
        "const SB_GROUP = {group}u;\nconst SB_TILE = vec2({across}u, {down}u);\nconst SB_HAS_CONES = {cones};\n\
         {files}{host_field}\n"
    )
}

/// The functions for a host's own shaders, with their bindings in `group`. `host_field` is WGSL that defines
/// `shadow_host_distance`.
pub fn library(group: u32, host_field: Option<&str>) -> String {
    march(group, true, host_field) + wgsl!("library")
}

/// One pass.
pub fn pass(pass: Pass, variant: Variant, host_field: Option<&str>) -> String {
    let Variant { lamps, multisampled, normals, contact, cones } = variant;
    let texture = |multisampled: bool| if multisampled { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    let (has_normals, many_normals) = (normals.is_some(), normals == Some(true));
    let (depth_texture, normal_texture) = (texture(multisampled), texture(many_normals));
    let constants = format!(
        "const SB_CELL = {CELL};\nalias SbDepthTexture = {depth_texture};\nalias SbNormalTexture = {normal_texture};\n\
         const SB_MULTISAMPLED = {multisampled};\nconst SB_HAS_NORMALS = {has_normals};\n\
         const SB_NORMALS_MULTISAMPLED = {many_normals};\nconst SB_LAMPS = {lamps};\nconst SB_CONTACT = {contact};\n"
    );
    let files = match pass {
        Pass::Corners => wgsl!("depth", "screen", "shade", "corners"),
        Pass::Infer => wgsl!("depth", "screen", "shade", "join", "infer"),
        Pass::Refine => wgsl!("depth", "screen", "shade", "join", "refine"),
        Pass::LampTiles => wgsl!("depth", "cull", "lamp_tiles"),
    };
    constants + &march(0, cones, host_field) + files
}
