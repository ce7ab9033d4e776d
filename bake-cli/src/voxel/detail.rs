//! Chooses how fine the field must be near each edge and face.
//!
//! Every surface is kept to within the same tolerance. A sheet does that for flat and gently curved ones with
//! wide voxels; sharp and open edges need bricks, down to the finest.

use super::crease::Crease;

/// A level that cannot afford edge voxels this small spends them on its small things, where players are, and
/// gives broad ones, such as hills and clouds, up to [`MAX_COARSENING`] times as much.
pub const STARVED_METRES: f64 = 0.08;
const MAX_COARSENING: f32 = 8.0;
/// How far a sheet may stray from its triangles, in edge voxels. A ray's lift must clear it twice over.
pub const SHEET_TOLERANCE_VOXELS: f32 = 0.25;
/// A sheet's heights step by 1/1024 of its voxel, so that may be at most this many doublings of the edge voxel.
const MAX_SHEET_DOUBLINGS: u8 = 8;
/// About 60°. No sheet holds a sharper crease.
const SHARP_BEND: f32 = 1.0;

/// How many times the top voxel is halved near a triangle.
#[derive(Clone, Copy, Default)]
pub struct Depths {
    /// All of it needs bricks down to here.
    pub face: u8,
    /// Each edge needs bricks down to here.
    pub edges: [u8; 3],
    /// Where no sheet fits, bricks stop here.
    pub finest: u8,
    /// False if its voxel size was given, so that its edges were not looked at.
    pub suits_sheets: bool,
}

impl Depths {
    pub fn given(depth: u8) -> Self {
        Self { face: depth, finest: depth, ..Self::default() }
    }

    pub fn bits(self) -> u64 {
        let [a, b, c] = self.edges;
        u64::from_le_bytes([self.face, a, b, c, self.finest, self.suits_sheets.into(), 0, 0])
    }
}

/// The voxel sizes of a volume: `edge_voxel`, which sharp edges get, is the top voxel halved `edge_depth` times.
#[derive(Clone, Copy)]
pub struct VoxelSizes {
    pub edge_voxel: f64,
    pub edge_depth: u8,
    pub starved: bool,
}

impl VoxelSizes {
    pub fn voxel(self, depth: u8) -> f64 {
        self.edge_voxel * (1u64 << self.edge_depth) as f64 / (1u64 << depth) as f64
    }

    /// The first depth whose voxel is no larger than `voxel`.
    pub fn depth_for(self, voxel: f64) -> u8 {
        (0..60).find(|&depth| self.voxel(depth) <= voxel * (1.0 + 1e-9)).unwrap_or(60)
    }

    pub fn depths(self, creases: &[Crease; 3]) -> Depths {
        let spacing = creases.iter().fold(f32::INFINITY, |least, crease| least.min(crease.spacing));
        let breadth =
            if self.starved { (spacing / self.edge_voxel as f32).sqrt().clamp(1.0, MAX_COARSENING) } else { 1.0 };
        let finest = self.edge_depth.saturating_sub((breadth as u32).ilog2() as u8);
        let face = self.edge_depth.saturating_sub(MAX_SHEET_DOUBLINGS + 1);
        Depths { face, edges: creases.map(|crease| self.crease_depth(crease).min(finest)), finest, suits_sheets: true }
    }

    /// The deepest level at which a sheet would stray too far from a crease.
    fn crease_depth(self, Crease { bend, spacing }: Crease) -> u8 {
        let spacing = spacing / self.edge_voxel as f32;
        // A chord across one crease misses it by a quarter of length × bend; across several, as across an arc.
        let error = |voxel: f32| bend * voxel / 4.0 * (voxel / (2.0 * spacing)).max(1.0);
        let (mut depth, mut voxel) = (self.edge_depth, 1.0);
        while depth > 0 && bend < SHARP_BEND && error(voxel) <= SHEET_TOLERANCE_VOXELS {
            (depth, voxel) = (depth - 1, 2.0 * voxel);
        }
        depth
    }
}
