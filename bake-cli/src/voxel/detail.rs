//! Chooses how fine the field must be near each edge and face.
//!
//! Every surface is kept to within the same tolerance. A sheet does that for flat and gently curved ones with
//! wide voxels; sharp and open edges need bricks, down to the finest.

use glam::Vec3A;

use super::crease::Crease;
use crate::import::Triangle;
use crate::rounding;

/// Beyond this many voxels along a side, `f32` positions on the GPU are off by over a thirtieth of a voxel.
pub const MAX_VOXELS_ALONG: f64 = (1 << 19) as f64;
/// The most that the voxels of a landscape's broad triangles may be enlarged.
const MAX_BROAD_COARSENING: f32 = 8.0;
/// A triangle of the outskirts needs no more voxels than this along its longest edge,
const OUTSKIRTS_VOXELS_ALONG: f32 = 4096.0;
/// and a piece of a spike no more than this.
pub const SPIKE_VOXELS_ALONG: f32 = 512.0;
/// How far a sheet may stray from its triangles, in edge voxels. A ray's lift must clear it twice over.
const SHEET_TOLERANCE_VOXELS: f32 = 0.25;
/// A sheet's heights step by 1/1024 of its voxel, so that may be at most this many doublings of the edge voxel.
const MAX_SHEET_DOUBLINGS: u8 = 8;

/// What a volume is to its asset.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Geometry that is placed once.
    Level,
    /// A mesh that is placed many times, or a part that moves.
    Prop,
    /// What lies far outside the rest, or is far larger: an ocean, a backdrop.
    Outskirts,
    /// A length of some long, thin triangles, such as those to a stray vertex.
    Spike,
}

/// Which of a soup's two volumes is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Solid,
    Veil,
}

/// How finely to bake an asset. This is what the budget chooses.
#[derive(Clone, Copy, PartialEq)]
pub struct Detail {
    /// The voxel size that sharp edges get.
    pub edge_voxel: f64,
    /// A small volume gets finer voxels, so as to have this many along its longest side.
    pub min_voxels_along: f64,
    /// Whether broad triangles, such as those of hills and clouds, get coarser voxels, so that small things can have finer ones.
    pub coarsen_broad: bool,
}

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
    /// Whether rounding hides how it bends, so that a sheet must check its own curvature.
    pub has_noisy_creases: bool,
}

impl Depths {
    /// For a triangle whose voxel size was given.
    pub fn given(depth: u8) -> Self {
        Self { face: depth, finest: depth, ..Self::default() }
    }

    pub fn bits(self) -> u64 {
        let [a, b, c] = self.edges;
        u64::from_le_bytes([
            self.face,
            a,
            b,
            c,
            self.finest,
            self.suits_sheets.into(),
            self.has_noisy_creases.into(),
            0,
        ])
    }
}

/// The voxel sizes of a volume: `edge_voxel`, which sharp edges get, is the top voxel halved `edge_depth` times.
#[derive(Clone, Copy)]
pub struct VoxelSizes {
    pub edge_voxel: f64,
    pub edge_depth: u8,
    pub coarsen_broad: bool,
    pub role: Role,
}

impl VoxelSizes {
    pub fn voxel(self, depth: u8) -> f64 {
        self.edge_voxel * (1u64 << self.edge_depth) as f64 / (1u64 << depth) as f64
    }

    /// The first depth whose voxel is no larger than `voxel`.
    pub fn depth_for(self, voxel: f64) -> u8 {
        (0..60).find(|&depth| self.voxel(depth) <= voxel * (1.0 + 1e-9)).unwrap_or(60)
    }

    /// How far a sheet may stray from its triangles.
    pub fn sheet_tolerance(self) -> f32 {
        SHEET_TOLERANCE_VOXELS * self.edge_voxel as f32
    }

    #[inline]
    pub fn depths(self, triangle: &Triangle, creases: &[Crease; 3], is_cut_out: bool) -> Depths {
        let doublings = (self.coarsening(triangle, creases, is_cut_out).max(1.0) as u32).ilog2() as u8;
        let finest = self.edge_depth.saturating_sub(doublings.min(MAX_SHEET_DOUBLINGS));
        let size = |corner: usize| Vec3A::from(triangle[corner]).abs();
        let largest_coordinate = size(0).max(size(1)).max(size(2)).max_element();
        let face = self.edge_depth.saturating_sub(MAX_SHEET_DOUBLINGS + 1);
        let mut depths = Depths { face, finest, suits_sheets: true, ..Depths::default() };
        let levels_that_fit = self.levels_that_fit(creases);
        for (edge, crease) in creases.iter().enumerate() {
            let is_noise = crease.is_lost_in_noise(largest_coordinate);
            let sheet_levels = if crease.is_sharp() { 0 } else { levels_that_fit[edge] };
            let depth = self.edge_depth.saturating_sub(sheet_levels);
            depths.has_noisy_creases |= is_noise;
            depths.edges[edge] = if is_noise { 0 } else { depth.min(finest) };
        }
        depths
    }

    /// How many times as large as the edge voxel a triangle's finest voxels may be.
    #[inline]
    fn coarsening(self, &[a, b, c]: &Triangle, creases: &[Crease; 3], is_cut_out: bool) -> f32 {
        let edge_voxel = self.edge_voxel as f32;
        let longest = || a.distance(b).max(b.distance(c)).max(c.distance(a));
        match self.role {
            Role::Outskirts => longest() / OUTSKIRTS_VOXELS_ALONG / edge_voxel,
            Role::Spike => longest() / SPIKE_VOXELS_ALONG / edge_voxel,
            _ if self.coarsen_broad && !is_cut_out => {
                let spacing = creases.iter().fold(f32::INFINITY, |least, crease| least.min(crease.spacing));
                (spacing / edge_voxel).sqrt().min(MAX_BROAD_COARSENING)
            }
            _ => 1.0,
        }
    }

    /// For each crease, at how many of the finest levels a sheet would keep near enough to it.
    #[inline(always)]
    fn levels_that_fit(self, [a, b, c]: &[Crease; 3]) -> [u8; 3] {
        // A chord across one crease misses it by a quarter of length × bend; across several, as across an arc. Each
        // gives a limit to the square of a sheet's voxel, in edge voxels.
        let across_one = 4.0 * SHEET_TOLERANCE_VOXELS / Vec3A::new(a.bend, b.bend, c.bend);
        let across_several = across_one * Vec3A::new(a.spacing, b.spacing, c.spacing) * (2.0 / self.edge_voxel as f32);
        let squared = across_one * across_one;
        // An infinity times zero is not a number, and sets no limit.
        let limits = Vec3A::select(across_several.cmplt(squared), across_several, squared);
        let levels = |limit: f32| (rounding::exponent(limit).div_euclid(2) + 1).max(0) as u8;
        [levels(limits.x), levels(limits.y), levels(limits.z)]
    }
}
