//! Settings that serialize. Any field may be left out.

use serde::{Deserialize, Serialize};
use shadowbake_shaders::debug;

/// Memory and streaming limits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The most GPU memory for bricks and their tables. Only what the loaded packs need is allocated.
    pub vram_bytes: u64,
    /// The most that streaming uploads in a frame. A chunk that is larger, up to 0.5 MB, goes alone; 0 stops it.
    /// The frame in which a volume starts to cast near a camera may upload twice as much.
    pub upload_bytes_per_frame: u64,
    /// Reads chunks and compiles passes on other threads. Without them, call [`Shadows::pump`](crate::Shadows::pump).
    pub threads: bool,
    /// The host's units in a metre. It scales every setting that is in metres.
    pub units_per_metre: f32,
    /// Past this many proxies, the nearest win.
    pub max_proxies: usize,
    /// Measures each pass, if the device has `TIMESTAMP_QUERY`.
    pub timing: bool,
}

impl Default for Options {
    fn default() -> Self {
        let threads = cfg!(not(target_family = "wasm"));
        Self {
            vram_bytes: 256 << 20,
            upload_bytes_per_frame: 4 << 20,
            threads,
            units_per_metre: 1.0,
            max_proxies: 4096,
            timing: false,
        }
    }
}

/// How wide a sun's penumbrae are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Softness {
    /// From 0, a sun 0.9° wide, to 1, a sun 29° wide. Each step of 0.2 doubles the width.
    Amount(f32),
    /// The sun's angular diameter; 0 is razor hard.
    Degrees(f32),
}

impl Softness {
    /// The sun's angular diameter.
    pub fn radians(self) -> f32 {
        match self {
            Self::Amount(amount) => 32f32.powf(amount.clamp(0.0, 1.0)) / 64.0,
            Self::Degrees(degrees) => degrees.clamp(0.0, 90.0).to_radians(),
        }
    }
}

/// How a penumbra is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    /// One cone. The penumbra lies outside the true edge, so shadows swell and small casters are too dark.
    Fast,
    /// The mean of rays to the light's whole disc, as with an area light.
    #[default]
    High,
}

/// How a light's shadows look. The styled term is `mix(1, tint, strength · (1 − visibility))`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Style {
    /// For suns; a lamp's softness comes from its radius.
    pub softness: Softness,
    /// From 0, no shadow, to 1.
    pub strength: f32,
    /// The light's linear colour factor in full shadow.
    pub tint: [f32; 3],
    /// Rounds visibility to 2, 3 or 4 levels.
    pub bands: Option<u8>,
    /// Rounds the bands by a 4×4 Bayer pattern.
    pub dither: bool,
    /// How the penumbra is found.
    pub quality: Quality,
}

impl Style {
    const PLAIN: Self = Self {
        softness: Softness::Amount(0.35),
        strength: 1.0,
        tint: [0.0; 3],
        bands: None,
        dither: false,
        quality: Quality::High,
    };
    /// Fairly hard, in two dithered bands.
    pub const PS1: Self = Self { softness: Softness::Amount(0.2), bands: Some(2), dither: true, ..Self::PLAIN };
    /// Very soft.
    pub const N64_BLOB: Self = Self { softness: Softness::Amount(0.9), ..Self::PLAIN };
    /// Soft, weak and warm.
    pub const COZY: Self =
        Self { softness: Softness::Amount(0.7), strength: 0.6, tint: [0.35, 0.18, 0.12], ..Self::PLAIN };
    /// Three flat bands.
    pub const TOON: Self = Self { softness: Softness::Amount(0.5), bands: Some(3), ..Self::PLAIN };
    /// The default and each preset, with a name for menus.
    pub const PRESETS: [(&str, Self); 5] = [
        ("plain", Self::PLAIN),
        ("ps1", Self::PS1),
        ("n64", Self::N64_BLOB),
        ("cozy", Self::COZY),
        ("toon", Self::TOON),
    ];
}

impl Default for Style {
    fn default() -> Self {
        Self::PLAIN
    }
}

/// A short trace toward each light against the depth buffer, for gaps that are under a voxel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contact {
    /// How far the trace goes.
    pub reach_metres: f32,
    /// How many samples it takes.
    pub steps: u32,
    /// How dark a hit is.
    pub strength: f32,
}

impl Default for Contact {
    fn default() -> Self {
        Self { reach_metres: 0.35, steps: 12, strength: 0.9 }
    }
}

/// What masks hold besides the frame's lights.
#[derive(Clone, Copy, Default)]
pub(crate) struct ExtraLayers {
    pub sky: Option<Sky>,
    pub debug_view: Option<DebugView>,
}

/// How much of the sky each pixel sees, for ambient light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sky {
    /// Nothing further than this hides the sky. A metre or two gives ambient occlusion, which leaves rooms lit.
    pub reach_metres: f32,
    /// The most rays that one view traces in a frame. More show finer detail, up to one for each pixel.
    pub rays: u32,
}

impl Default for Sky {
    fn default() -> Self {
        Self { reach_metres: 30.0, rays: 150_000 }
    }
}

/// A picture that helps to tell why a shadow is wrong. Each has its legend in a corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DebugView {
    /// What casts, as rays meet it, in place of what is drawn.
    Field,
    /// The size of the resident voxels at each surface.
    Voxels,
    /// Where the pack has finer voxels than those that are resident.
    Resident,
    /// The most steps that a ray to any light takes.
    Steps,
    /// Where a ray runs out of steps.
    OutOfSteps,
    /// Where the drawn surface is off the baked one.
    Mismatch,
}

impl DebugView {
    /// Every view, for menus.
    pub const ALL: &[Self] =
        &[Self::Field, Self::Voxels, Self::Resident, Self::Steps, Self::OutOfSteps, Self::Mismatch];

    /// Each colour of the view, as sRGB, and what it means. Surfaces are shaded darker than that.
    pub fn legend(self) -> &'static [([u8; 3], &'static str)] {
        self.in_shader().legend
    }

    pub(crate) fn in_shader(self) -> debug::View {
        match self {
            Self::Field => debug::FIELD,
            Self::Voxels => debug::VOXELS,
            Self::Resident => debug::RESIDENT,
            Self::Steps => debug::STEPS,
            Self::OutOfSteps => debug::OUT_OF_STEPS,
            Self::Mismatch => debug::MISMATCH,
        }
    }
}
