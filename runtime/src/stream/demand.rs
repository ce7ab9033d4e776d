//! Decides which levels of which chunks should be resident.
//!
//! Each level of each known chunk gets a rank, from how large the voxels that it would replace look to the nearest
//! viewpoint. The highest ranks that fit are wanted. A histogram finds where to cut, so a plan takes linear time.

use glam::Vec3A;
use shadowbake_format::CHUNK_LEVELS;
use shadowbake_format::brick::VOXELS;
use slotmap::SecondaryMap;

use super::budget::Capacity;
use super::residency::{ChunkId, KnownChunk, Residency};
use crate::scene::{Viewpoint, VolumeId};

/// What is resident counts as this much more needed, so that a camera on a boundary does not thrash.
const HYSTERESIS: f32 = 1.3;
/// Distance toward the sun counts this much, because what is there casts into view.
const SUNWARD_SHARE: f32 = 0.35;
/// From a cube's centre to its corners, in sides.
const HALF_DIAGONAL: f32 = 0.867;

/// Ranks are the top bits of a float: 32 to each doubling, from 2⁻³² radians to 1.
pub type Rank = u16;
const RANK_SHIFT: u32 = 23 - 5;
const RANKS: usize = 32 * 32;
const UNWANTED: Rank = 0;
/// For what is resident of a volume that does not cast. It stays until the room is needed.
const SPARE: Rank = 1;

/// The rank of a voxel that looks this many radians wide.
pub const fn rank_of(radians: f32) -> Rank {
    let below_one = (1f32.to_bits() >> RANK_SHIFT) as i32 - (radians.to_bits() >> RANK_SHIFT) as i32;
    let rank = RANKS as i32 - below_one;
    if rank <= SPARE as i32 {
        SPARE + 1
    } else if rank >= RANKS as i32 {
        RANKS as Rank - 1
    } else {
        rank as Rank
    }
}

/// A chunk that has fewer levels resident than are wanted.
#[derive(Clone, Copy)]
pub struct Missing {
    /// That of its first missing level.
    pub rank: Rank,
    pub id: ChunkId,
}

pub struct Eviction {
    pub id: ChunkId,
    pub levels_kept: u8,
}

#[derive(Default)]
pub struct Demand {
    viewpoints: SecondaryMap<VolumeId, Vec<Viewpoint>>,
    /// The last plan.
    missing: Vec<Missing>,
    wanted_levels: SecondaryMap<ChunkId, u8>,
    evictions: Vec<Eviction>,
    is_short_of_room: bool,
    /// Scratch space: the ranks of each chunk's levels, in the order of [`Residency::chunks`].
    ranks: Vec<[Rank; CHUNK_LEVELS]>,
}

impl Demand {
    pub fn set_viewpoints(&mut self, all: &[(VolumeId, Viewpoint)]) {
        for viewpoints in self.viewpoints.values_mut() {
            viewpoints.clear();
        }
        for &(volume, viewpoint) in all {
            if let Some(entry) = self.viewpoints.entry(volume) {
                entry.or_default().push(viewpoint);
            }
        }
    }

    pub fn is_casting(&self, volume: VolumeId) -> bool {
        !self.viewpoints_of(volume).is_empty()
    }

    pub fn missing(&self) -> &[Missing] {
        &self.missing
    }

    /// How many levels of a chunk are wanted, if that was more than it had at the last plan.
    pub fn wanted_levels(&self, id: ChunkId) -> Option<u8> {
        self.wanted_levels.get(id).copied()
    }

    /// Whether the last plan left out something that a view could use.
    pub fn is_short_of_room(&self) -> bool {
        self.is_short_of_room
    }

    /// Chooses what the chunks should have of `room`, and returns what must go for that.
    pub fn plan(&mut self, residency: &Residency, room: Capacity) -> &[Eviction] {
        let chunks = residency.chunks();
        let mut ranks = std::mem::take(&mut self.ranks);
        ranks.clear();
        ranks.extend(chunks.values().map(|chunk| rank_levels(chunk, self.viewpoints_of(chunk.volume))));

        // A chunk's first level takes all of its pages. When those run out, the chunks that have them still deepen.
        let mut page_costs = Histogram::default();
        for (chunk, ranks) in chunks.values().zip(&ranks) {
            page_costs.add(ranks[0], chunk.size_at(1).pages);
        }
        let mut page_cutoff = page_costs.cutoff(room.pages);
        let mut brick_costs = Histogram::default();
        for (chunk, ranks) in chunks.values().zip(&mut ranks) {
            if page_cutoff.admits(ranks[0], chunk.size_at(1).pages) {
                for (rank, bricks) in ranks.iter().zip(bricks_by_level(chunk)) {
                    brick_costs.add(*rank, bricks);
                }
            } else {
                *ranks = [UNWANTED; CHUNK_LEVELS];
            }
        }
        let mut brick_cutoff = brick_costs.cutoff(room.bricks);
        self.is_short_of_room = page_cutoff.rank > SPARE || brick_cutoff.rank > SPARE;

        self.missing.clear();
        self.wanted_levels.clear();
        self.evictions.clear();
        for ((id, chunk), ranks) in chunks.iter().zip(&ranks) {
            let levels = ranks.iter().zip(bricks_by_level(chunk));
            let wanted = levels.take_while(|&(&rank, bricks)| brick_cutoff.admits(rank, bricks)).count() as u8;
            if wanted < chunk.levels {
                self.evictions.push(Eviction { id, levels_kept: wanted });
            } else if wanted > chunk.levels {
                self.wanted_levels.insert(id, wanted);
                self.missing.push(Missing { rank: ranks[usize::from(chunk.levels)], id });
            }
        }
        self.ranks = ranks;
        &self.evictions
    }

    fn viewpoints_of(&self, volume: VolumeId) -> &[Viewpoint] {
        self.viewpoints.get(volume).map_or(&[], Vec::as_slice)
    }
}

fn bricks_by_level(chunk: &KnownChunk) -> [usize; CHUNK_LEVELS] {
    let [first, second, third] = chunk.link.bricks.map(usize::from);
    [first, second - first, third - second]
}

fn distance_squared(from: &Viewpoint, point: Vec3A) -> f32 {
    let offset = point - from.eye;
    let sunward = offset.dot(from.toward_sun).max(0.0);
    (offset - from.toward_sun * (1.0 - SUNWARD_SHARE) * sunward).length_squared()
}

/// No level outranks the one above it, in this chunk or in its parent.
fn rank_levels(chunk: &KnownChunk, viewpoints: &[Viewpoint]) -> [Rank; CHUNK_LEVELS] {
    let is_resident = |level: usize| level < usize::from(chunk.levels);
    let side = 1.0 / (1 << chunk.depth) as f32;
    let centre = Vec3A::from(chunk.corner) + side / 2.0;
    let Some(nearest) = viewpoints.iter().map(|from| distance_squared(from, centre)).reduce(f32::min) else {
        return std::array::from_fn(|level| if is_resident(level) { SPARE } else { UNWANTED });
    };
    let gap = (nearest.sqrt() - side * HALF_DIAGONAL).max(0.0);
    std::array::from_fn(|level| {
        let brick_side = side / (1 << level) as f32;
        let radians = brick_side / VOXELS / (gap + brick_side);
        rank_of(if is_resident(level) { HYSTERESIS * radians } else { radians })
    })
}

/// What everything of each rank costs together.
struct Histogram([usize; RANKS]);

impl Default for Histogram {
    fn default() -> Self {
        Self([0; RANKS])
    }
}

impl Histogram {
    fn add(&mut self, rank: Rank, cost: usize) {
        self.0[usize::from(rank)] += cost;
    }

    fn cutoff(&self, mut room: usize) -> Cutoff {
        for rank in (SPARE..RANKS as Rank).rev() {
            match room.checked_sub(self.0[usize::from(rank)]) {
                Some(left) => room = left,
                None => return Cutoff { rank, room },
            }
        }
        Cutoff { rank: UNWANTED, room: 0 }
    }
}

/// The highest rank that does not wholly fit. From far away nearly everything has the same rank, so the room that
/// is left goes to whatever of that rank asks first.
struct Cutoff {
    rank: Rank,
    room: usize,
}

impl Cutoff {
    fn admits(&mut self, rank: Rank, cost: usize) -> bool {
        if rank == self.rank && rank != UNWANTED && cost <= self.room {
            self.room -= cost;
            return true;
        }
        rank > self.rank
    }
}
