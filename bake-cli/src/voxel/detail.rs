//! Chooses the voxel size for each edge and face.
//!
//! A voxel thickens an occluder, which moves its shadow's outline. An edge is an outline for a share of all
//! light directions that follows its bend. So the least error for a number of bricks comes from keeping
//! voxel² × bend the same everywhere, and a flat face needs nothing but its edges.

use std::f32::consts::SQRT_2;

use shadowbake_format::brick::VOXELS;

use super::BAND_VOXELS;
use super::crease::Crease;

/// The side, in voxels, of the space whose triangles a brick sees.
pub const SEEN_VOXELS: f32 = VOXELS + 2.0 * BAND_VOXELS;
pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name).ok().map_or(default, |v| v.parse().unwrap())
}
static BROAD_VOXELS: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| knob("BROAD", 64.0));
static CROSS: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| knob("CROSS", 0.5));
static SHARP: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| knob("SHARP", SQRT_2));
/// Layers get voxels of at most this many edge voxels, which bounds the gap that a ray's lift could jump.
const LAYERED_HALVINGS: u8 = 3;

/// How many times the top voxel must be halved near a triangle.
#[derive(Clone, Copy, Default)]
pub struct Depths {
    pub face: u8,
    pub edges: [u8; 3],
    /// Where another surface passes through it.
    pub crossing: u8,
    /// Where another surface runs beside it.
    pub layered: u8,
}

impl Depths {
    pub fn bits(self) -> u64 {
        u64::from_le_bytes([self.face, self.edges[0], self.edges[1], self.edges[2], self.crossing, self.layered, 0, 0])
    }

    pub fn deepest(self) -> u8 {
        self.bits().to_le_bytes().into_iter().max().unwrap_or(0)
    }
}

/// The voxel sizes of a volume: `edge_voxel`, which a square edge gets, is the top voxel halved `edge_depth` times.
#[derive(Clone, Copy)]
pub struct Ladder {
    pub edge_voxel: f64,
    pub edge_depth: u8,
}

impl Ladder {
    pub fn voxel(self, depth: u8) -> f64 {
        self.edge_voxel * (1u64 << self.edge_depth) as f64 / (1u64 << depth) as f64
    }

    /// The first depth whose voxel is no larger than `voxel`.
    pub fn depth_for(self, voxel: f64) -> u8 {
        (0..60).find(|&depth| self.voxel(depth) <= voxel * (1.0 + 1e-9)).unwrap_or(60)
    }

    pub fn depths(self, creases: &[Crease; 3]) -> Depths {
        let spacing = creases.iter().fold(f32::INFINITY, |least, crease| least.min(crease.spacing));
        Depths {
            face: 0,
            edges: creases.map(|crease| self.crease_depth(crease)),
            crossing: self.crease_depth(Crease { bend: *CROSS, spacing }),
            layered: self.edge_depth.saturating_sub(LAYERED_HALVINGS),
        }
    }

    fn crease_depth(self, Crease { bend, spacing }: Crease) -> u8 {
        let spacing = spacing / self.edge_voxel as f32;
        let allowed = 2.0 * SQRT_2 * (spacing / *BROAD_VOXELS).max(1.0);
        let (mut depth, mut voxel) = (self.edge_depth, 2.0);
        // The creases of a curved surface add up across a brick.
        while depth > 0 && voxel * voxel * (bend * (SEEN_VOXELS * voxel / spacing).max(1.0)).min(*SHARP) <= allowed {
            (depth, voxel) = (depth - 1, 2.0 * voxel);
        }
        depth
    }
}
