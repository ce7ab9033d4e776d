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

/// All that a plan needs to know of a chunk. It is small, because a plan goes over thousands of them three times.
struct Bid {
    ranks: [Rank; CHUNK_LEVELS],
    /// What each level adds.
    bricks: [u16; CHUNK_LEVELS],
    /// The first level takes all of these.
    pages: u16,
    resident_levels: u8,
}

impl Bid {
    fn new(chunk: &KnownChunk, viewpoints: &[Viewpoint]) -> Self {
        let [first, second, third] = chunk.link.bricks;
        Self {
            ranks: rank_levels(chunk, viewpoints),
            bricks: [first, second - first, third - second],
            pages: chunk.size_at(1).pages as u16,
            resident_levels: chunk.levels,
        }
    }

    /// Each level's rank and bricks.
    fn levels(&self) -> impl Iterator<Item = (Rank, usize)> {
        self.ranks.into_iter().zip(self.bricks.map(usize::from))
    }
}

#[derive(Default)]
pub struct Demand {
    viewpoints: SecondaryMap<VolumeId, Vec<Viewpoint>>,
    /// The last plan.
    missing: Vec<Missing>,
    wanted_levels: SecondaryMap<ChunkId, u8>,
    evictions: Vec<Eviction>,
    is_short_of_room: bool,
    /// Scratch space, in the order of [`Residency::chunks`].
    bids: Vec<Bid>,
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
        let (ids, chunks) = residency.chunks().as_slices();
        let mut bids = std::mem::take(&mut self.bids);
        bids.clear();
        bids.extend(chunks.iter().map(|chunk| Bid::new(chunk, self.viewpoints_of(chunk.volume))));
        let mut brick_cutoff = self.share_out(&mut bids, room);

        self.missing.clear();
        self.wanted_levels.clear();
        self.evictions.clear();
        for (&id, bid) in ids.iter().zip(&bids) {
            let wanted = bid.levels().take_while(|&(rank, bricks)| brick_cutoff.admits(rank, bricks)).count() as u8;
            if wanted < bid.resident_levels {
                self.evictions.push(Eviction { id, levels_kept: wanted });
            } else if wanted > bid.resident_levels {
                self.wanted_levels.insert(id, wanted);
                self.missing.push(Missing { rank: bid.ranks[usize::from(bid.resident_levels)], id });
            }
        }
        self.bids = bids;
        &self.evictions
    }

    /// Withdraws the bids that get no pages, and finds where the bricks run out for the rest. So when pages run out
    /// first, the chunks that have them still deepen.
    fn share_out(&mut self, bids: &mut [Bid], room: Capacity) -> Cutoff {
        let mut page_costs = Histogram::default();
        for bid in bids.iter() {
            page_costs.add(bid.ranks[0], bid.pages.into());
        }
        let mut page_cutoff = page_costs.cutoff(room.pages);
        let mut brick_costs = Histogram::default();
        for bid in bids {
            if page_cutoff.admits(bid.ranks[0], bid.pages.into()) {
                for (rank, bricks) in bid.levels() {
                    brick_costs.add(rank, bricks);
                }
            } else {
                bid.ranks = [UNWANTED; CHUNK_LEVELS];
            }
        }
        let brick_cutoff = brick_costs.cutoff(room.bricks);
        self.is_short_of_room = page_cutoff.rank > SPARE || brick_cutoff.rank > SPARE;
        brick_cutoff
    }

    fn viewpoints_of(&self, volume: VolumeId) -> &[Viewpoint] {
        self.viewpoints.get(volume).map_or(&[], Vec::as_slice)
    }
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
