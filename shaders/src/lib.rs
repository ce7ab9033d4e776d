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
pub mod debug;
pub mod flat;
pub mod maps;

/// The pixels of a tile, across and down. Lamps are culled by tile, and a workgroup shades one.
pub const TILE: [u32; 2] = [16, 16];

/// The pixels along a side of a cell. Rays are first marched only at the corners of cells.
pub const CELL: u32 = 4;

/// The side of a workgroup of the passes that probe corners and plan cells.
pub const GROUP_SIDE: u32 = 8;

/// The directions of the rays to the sky repeat after this many sites, each way.
pub const SKY_PERIOD: u32 = 8;

/// A view of more pixels than this reuses its last frame, and takes fewer rays for each pixel. Its pixels count once for
/// every four lamps.
const LARGE_VIEW_PIXELS: u32 = 1_000_000;

/// Such a view traces every pixel again once in this many frames.
pub const RENEWAL_FRAMES: u32 = 16;

/// The casters that have moved since the last frame are held in at most this many boxes.
pub const MOVED_BOXES: usize = 16;

const NO_HOST_FIELD: &str = "fn shadow_host_distance(point: vec3<f32>) -> f32 { return 1e30; }";

/// Whether a view of this size reuses its last frame, for this many suns or lamps. In a smaller one, pixels are large
/// enough for reprojection's blur to show, and there is little time to save unless it has many lamps.
pub fn suits_reuse([width, height]: [u32; 2], lights: u32) -> bool {
    width * height > LARGE_VIEW_PIXELS / lights.div_ceil(4).max(1)
}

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
    /// The view may reuse its last frame. Such a pass also serves one that does not, but takes longer to compile.
    pub reuses: bool,
}

/// An axis of the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// From left to right.
    Across,
    /// From top to bottom.
    Down,
}

/// The compute passes. Each has the entry point `main`, the scene in group 0 and the view in group 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Lists the lamps that reach each tile.
    LampTiles,
    /// Fills the mask from the last frame's, and finds what must be traced again.
    Reproject,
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
    /// Joins shadow maps and contact shadows to the mask.
    Join,
    /// Traces one ray to the sky from each site.
    TraceSky,
    /// Averages the rays of a period of sites.
    FilterSky(Axis),
    /// Blurs the grain that is left.
    SmoothSky(Axis),
    /// Writes the sky's layer of the mask.
    WriteSky,
    /// Paints a debug view.
    DebugView,
}

impl Pass {
    /// The passes of the lamps, in the order that they run.
    pub const OF_LAMPS: &[Self] = &[
        Self::LampTiles,
        Self::Reproject,
        Self::Probe,
        Self::PlanCorners,
        Self::PlanPixels,
        Self::Trace,
        Self::FilterCorners,
        Self::WriteMask,
        Self::LeftOvers,
        Self::Join,
    ];
    /// Those of the suns, which reach every tile.
    pub const OF_SUNS: &[Self] = Self::OF_LAMPS.split_at(1).1;
    /// Those of the sky.
    pub const OF_SKY: &[Self] = &[
        Self::TraceSky,
        Self::FilterSky(Axis::Across),
        Self::FilterSky(Axis::Down),
        Self::SmoothSky(Axis::Across),
        Self::SmoothSky(Axis::Down),
        Self::WriteSky,
    ];

    /// Every pass.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::OF_LAMPS.iter().chain(Self::OF_SKY).chain(&[Self::DebugView]).copied()
    }

    /// `variant` without what makes no difference to this pass, so that it is compiled less often.
    pub fn narrow(self, variant: Variant) -> Variant {
        let marches = matches!(self, Self::Probe | Self::Trace | Self::LeftOvers);
        let joins = self == Self::Join;
        Variant {
            // A debug view looks at the suns and the lamps together.
            lamps: self == Self::DebugView || (variant.lamps && Self::OF_LAMPS.contains(&self)),
            screen_traces: variant.screen_traces && joins,
            soft_cones: variant.soft_cones && marches,
            maps: variant.maps && (marches || joins),
            reuses: variant.reuses && !self.reuse_files().is_empty(),
            ..variant
        }
    }

    /// Declares what only this pass needs.
    fn constants(self) -> String {
        match self {
            Self::FilterSky(Axis::Across) | Self::SmoothSky(Axis::Across) => "const SB_SKY_AXIS = vec2(1, 0);\n".into(),
            Self::FilterSky(Axis::Down) | Self::SmoothSky(Axis::Down) => "const SB_SKY_AXIS = vec2(0, 1);\n".into(),
            Self::DebugView => debug::wgsl(),
            _ => String::new(),
        }
    }

    /// What it reads of the last frame.
    fn reuse_files(self) -> &'static str {
        match self {
            Self::Probe | Self::PlanCorners | Self::PlanPixels => {
                wgsl!("passes/reuse/history", "passes/reuse/doubts", "passes/reuse/cells")
            }
            Self::FilterCorners => wgsl!("passes/reuse/history", "passes/reuse/doubts"),
            Self::Reproject | Self::WriteMask | Self::LeftOvers => {
                wgsl!("passes/reuse/history", "passes/reuse/doubts", "passes/reuse/recall")
            }
            _ => "",
        }
    }

    fn files(self) -> &'static str {
        match self {
            Self::LampTiles => wgsl!("cull", "passes/lamp_tiles"),
            Self::Reproject => wgsl!("passes/reuse/quad", "passes/reuse/reproject"),
            Self::Probe => wgsl!("cull", "passes/region", "passes/shade", "passes/probe"),
            Self::PlanCorners => wgsl!("cull", "passes/region", "passes/neighbours", "passes/plan_corners"),
            Self::PlanPixels => wgsl!("cull", "passes/region", "passes/plan_pixels"),
            Self::Trace => wgsl!("passes/shade", "passes/trace"),
            Self::FilterCorners => {
                wgsl!("cull", "passes/region", "passes/neighbours", "passes/filter", "passes/filter_corners")
            }
            Self::WriteMask => {
                wgsl!("cull", "passes/neighbours", "passes/filter", "passes/resolve", "passes/write_mask")
            }
            Self::LeftOvers => {
                wgsl!("passes/shade", "passes/neighbours", "passes/filter", "passes/resolve", "passes/left_overs")
            }
            Self::Join => wgsl!("passes/screen", "passes/join"),
            Self::TraceSky => wgsl!("march/sky", "passes/sky/sites", "passes/sky/trace"),
            Self::FilterSky(_) => wgsl!("passes/sky/sites", "passes/sky/filter"),
            Self::SmoothSky(_) => wgsl!("passes/sky/sites", "passes/sky/smooth"),
            Self::WriteSky => wgsl!("passes/sky/sites", "passes/sky/write_mask"),
            Self::DebugView => wgsl!("march/closest", "passes/shade", "passes/debug_view"),
        }
    }
}

/// What a march is compiled to do. Leaving out what is not needed saves registers.
struct Abilities {
    probes: bool,
    soft_cones: bool,
    lamps: bool,
    /// Rays may start in the air.
    air: bool,
}

fn march(group: u32, abilities: Abilities, host_field: Option<&str>) -> String {
    let Abilities { probes, soft_cones, lamps, air } = abilities;
    let [across, down] = TILE;
    let has_host = host_field.is_some();
    let constants = format!(
        "const SB_GROUP = {group}u;
const SB_TILE = vec2({across}u, {down}u);
const SB_HAS_HOST = {has_host};
const SB_PROBES = {probes};
const SB_SOFT_CONES = {soft_cones};
const SB_BULBS = {lamps};
const SB_AIR = {air};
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
    let abilities = Abilities { probes: true, soft_cones: true, lamps: true, air: true };
    march(group, abilities, host_field) + wgsl!("march/sky", "march/closest", "library")
}

/// Draws from a mask, with the library's bindings in group 0. The entry points are `vertex`; `fragment` for plain layers;
/// and `debug_view` and `linear_debug_view`.
pub fn layers() -> String {
    library(0, None) + wgsl!("passes/layers")
}

/// One pass.
pub fn pass(pass: Pass, variant: Variant, host_field: Option<&str>) -> String {
    let Variant { lamps, multisampled, normals, screen_traces, soft_cones, maps, reuses } = variant;
    let has_normals = normals.is_some();
    let normals_multisampled = normals == Some(true);
    let normal_texture = if normals_multisampled { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    let constants = format!(
        "alias SbNormalTexture = {normal_texture};
const SB_CELL = {CELL};
const SB_GROUP_SIDE = {GROUP_SIDE}u;
const SB_SKY_PERIOD = {SKY_PERIOD}u;
const SB_LARGE_VIEW_PIXELS = {LARGE_VIEW_PIXELS};
const SB_MOVED_BOXES = {MOVED_BOXES};
const SB_MULTISAMPLED = {multisampled};
const SB_HAS_NORMALS = {has_normals};
const SB_NORMALS_MULTISAMPLED = {normals_multisampled};
const SB_LAMPS = {lamps};
const SB_SCREEN_TRACES = {screen_traces};
const SB_MAPS = {maps};
const SB_REUSES = {reuses};
"
    );
    let abilities = Abilities { probes: pass == Pass::Probe, soft_cones, lamps, air: pass == Pass::DebugView };
    let march = march(0, abilities, host_field);
    let view = wgsl!("passes/depth", "passes/surface", "passes/records", "passes/list", "passes/sharing");
    let maps = if maps { maps::sampling() } else { wgsl!("passes/no_maps").into() };
    let samples = if multisampled { wgsl!("passes/multisampled") } else { wgsl!("passes/single_sampled") };
    constants + &pass.constants() + &march + view + samples + &maps + pass.reuse_files() + pass.files()
}
