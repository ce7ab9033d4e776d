//! Decides which levels of which chunks should be resident.

use glam::{Affine3A, Vec3A};
use shadowbake_format::CHUNK_LEVELS;
use shadowbake_format::brick::VOXELS;

/// What is resident counts as this much more needed, so that a camera on a boundary does not thrash.
const LOYALTY: f32 = 1.3;
/// Distance toward the sun counts this much, because what is there casts into view.
const SUNWARD_SHARE: f32 = 0.35;
/// Priorities are ranked by the top bits of their floats: 32 ranks to each doubling, from 2⁻³² to 1.
const RANK_SHIFT: u32 = 23 - 5;
const RANKS: usize = 32 * 32;

/// Where the camera is, as one placement of a volume sees it.
#[derive(Clone, Copy, Default)]
pub struct Viewpoint {
    eye: Vec3A,
    toward_sun: Vec3A,
}

impl Viewpoint {
    /// `to_local` takes positions relative to the eye to the volume's top bricks.
    pub fn new(to_local: Affine3A, toward_sun: Vec3A) -> Self {
        Self { eye: to_local.translation, toward_sun: to_local.transform_vector3a(toward_sun).normalize_or_zero() }
    }

    fn distance(&self, centre: Vec3A) -> f32 {
        let offset = centre - self.eye;
        (offset - self.toward_sun * (1.0 - SUNWARD_SHARE) * offset.dot(self.toward_sun).max(0.0)).length()
    }
}

/// Ranks each level of a chunk by how large the voxels that it would replace look. No level outranks the one
/// above it, in this chunk or in its parent. Rank 0 is never wanted.
pub fn ranks(corner: Vec3A, depth: usize, resident_levels: usize, viewpoints: &[Viewpoint]) -> [u16; CHUNK_LEVELS] {
    let side = 1.0 / (1 << depth) as f32;
    let Some(nearest) = viewpoints.iter().map(|from| from.distance(corner + side / 2.0)).reduce(f32::min) else {
        return [0; CHUNK_LEVELS];
    };
    let gap = (nearest - side * 0.867).max(0.0);
    std::array::from_fn(|level| {
        let brick = side / (1 << level) as f32;
        let priority = brick / VOXELS / (gap + brick) * if level < resident_levels { LOYALTY } else { 1.0 };
        ((priority.to_bits() >> RANK_SHIFT) as i32 - (1f32.to_bits() >> RANK_SHIFT) as i32 + RANKS as i32)
            .clamp(1, RANKS as i32 - 1) as u16
    })
}

/// The lowest rank that fits in `room` along with all above it, given each thing's rank and cost.
pub fn cutoff(things: impl Iterator<Item = (u16, usize)>, room: usize) -> u16 {
    let (mut costs, mut total) = ([0; RANKS], 0);
    things.for_each(|(rank, cost)| costs[usize::from(rank)] += cost);
    let overflows = |&rank: &usize| {
        total += costs[rank];
        total > room
    };
    (1..RANKS).rev().find(overflows).map_or(1, |rank| rank as u16 + 1)
}
