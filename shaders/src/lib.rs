//! The WGSL of shadowbake's passes and of its library for hosts. Each file in `wgsl/` has one job, and a shader is
//! some of them joined, after a few constants.
//!
//! This crate serves `shadowbake-runtime`, and may change in any release. Hosts get the library from there.

macro_rules! wgsl {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("../wgsl/", $name, ".wgsl")), "\n"),*)
    };
}

pub mod codes;
pub mod flat;
pub mod maps;

/// The pixels of a tile, across and down. Lamps are culled by tile, and a workgroup shades one.
pub const TILE: [u32; 2] = [16, 16];

/// The pixels along a side of a cell. Rays are first marched only at the corners of cells.
pub const CELL: u32 = 4;

/// The side of a workgroup of the passes that probe corners and plan cells.
pub const GROUP_SIDE: u32 = 8;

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
    /// Contact shadows are on, or a lamp traces the depth buffer.
    pub screen_traces: bool,
    /// Some light's penumbra comes from a soft cone.
    pub soft_cones: bool,
    /// Shadow maps are bound, in group 3.
    pub maps: bool,
}

/// The compute passes, in the order that they run. Each has the entry point `main`, the scene in group 0 and the view
/// in group 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Lists the lamps that reach each tile.
    LampTiles,
    /// Traces one ray from each corner of the cells.
    Probe,
    /// Finds the corners that are in a penumbra, and lists their rays.
    PlanCorners,
    /// Finds the pixels that cannot be interpolated, and lists their rays.
    PlanPixels,
    /// Traces the listed rays.
    Trace,
    /// Averages the rays of neighbouring corners.
    FilterCorners,
    /// Writes the mask.
    WriteMask,
    /// Traces what the list had no room for.
    LeftOvers,
}

impl Pass {
    /// Every pass.
    pub const ALL: [Self; 8] = [
        Self::LampTiles,
        Self::Probe,
        Self::PlanCorners,
        Self::PlanPixels,
        Self::Trace,
        Self::FilterCorners,
        Self::WriteMask,
        Self::LeftOvers,
    ];

    /// `variant` without what makes no difference to this pass, so that it is compiled less often.
    pub fn narrow(self, variant: Variant) -> Variant {
        let marches = matches!(self, Self::Probe | Self::Trace | Self::LeftOvers);
        let writes_mask = matches!(self, Self::WriteMask | Self::LeftOvers);
        Variant {
            screen_traces: variant.screen_traces && writes_mask,
            soft_cones: variant.soft_cones && marches,
            maps: variant.maps && (marches || writes_mask),
            ..variant
        }
    }

    fn files(self) -> &'static str {
        match self {
            Self::LampTiles => wgsl!("cull", "passes/lamp_tiles"),
            Self::Probe => wgsl!("passes/shade", "passes/probe"),
            Self::PlanCorners => wgsl!("passes/neighbours", "passes/plan_corners"),
            Self::PlanPixels => wgsl!("passes/plan_pixels"),
            Self::Trace => wgsl!("passes/shade", "passes/trace"),
            Self::FilterCorners => wgsl!("passes/neighbours", "passes/filter", "passes/filter_corners"),
            Self::WriteMask => {
                wgsl!("passes/neighbours", "passes/filter", "passes/screen", "passes/resolve", "passes/write_mask")
            }
            Self::LeftOvers => {
                wgsl!(
                    "passes/shade",
                    "passes/neighbours",
                    "passes/filter",
                    "passes/screen",
                    "passes/resolve",
                    "passes/left_overs"
                )
            }
        }
    }
}

/// What a march is compiled to do. Leaving out what is not needed saves registers.
struct Abilities {
    probes: bool,
    soft_cones: bool,
    lamps: bool,
}

fn march(group: u32, abilities: Abilities, host_field: Option<&str>) -> String {
    let Abilities { probes, soft_cones, lamps } = abilities;
    let [across, down] = TILE;
    let has_host = host_field.is_some();
    let constants = format!(
        "const SB_GROUP = {group}u;
const SB_TILE = vec2({across}u, {down}u);
const SB_HAS_HOST = {has_host};
const SB_PROBES = {probes};
const SB_SOFT_CONES = {soft_cones};
const SB_BULBS = {lamps};
"
    );
    let field = wgsl!("style", "penumbra", "march/scene", "march/field", "march/ray", "march/start");
    let shapes = wgsl!("march/path", "march/volume", "march/veil", "march/proxy", "march/traversal");
    let lights = wgsl!("march/light", "march/estimators");
    constants + &codes::wgsl() + field + shapes + lights + host_field.unwrap_or(NO_HOST_FIELD) + "\n"
}

/// The functions for a host's own shaders, with their bindings in `group`. `host_field` is WGSL that defines
/// `shadow_host_distance`.
pub fn library(group: u32, host_field: Option<&str>) -> String {
    march(group, Abilities { probes: true, soft_cones: true, lamps: true }, host_field) + wgsl!("library")
}

/// Resolves a mask to plain layers: entry points `vertex` and `fragment`, with the library's bindings in group 0.
pub fn layers() -> String {
    library(0, None) + wgsl!("passes/layers")
}

/// One pass.
pub fn pass(pass: Pass, variant: Variant, host_field: Option<&str>) -> String {
    let Variant { lamps, multisampled, normals, screen_traces, soft_cones, maps } = variant;
    let has_normals = normals.is_some();
    let normals_multisampled = normals == Some(true);
    let normal_texture = if normals_multisampled { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    let constants = format!(
        "alias SbNormalTexture = {normal_texture};
const SB_CELL = {CELL};
const SB_GROUP_SIDE = {GROUP_SIDE}u;
const SB_MULTISAMPLED = {multisampled};
const SB_HAS_NORMALS = {has_normals};
const SB_NORMALS_MULTISAMPLED = {normals_multisampled};
const SB_LAMPS = {lamps};
const SB_SCREEN_TRACES = {screen_traces};
const SB_MAPS = {maps};
"
    );
    let march = march(0, Abilities { probes: pass == Pass::Probe, soft_cones, lamps }, host_field);
    let view = wgsl!("passes/depth", "passes/surface", "passes/records", "passes/list", "passes/sharing");
    let maps = if maps { maps::sampling() } else { wgsl!("passes/no_maps").into() };
    let samples = if multisampled { wgsl!("passes/multisampled") } else { wgsl!("passes/single_sampled") };
    constants + &march + view + samples + &maps + pass.files()
}
