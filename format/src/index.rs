//! The index: a pack's entries and volumes.

use std::ops::Range;

use glam::{DAffine3, DVec3, UVec3};

use crate::bytes::{Parsed, Record, record};
use crate::{Bounds, Key, Link, Summary, Totals, brick};

/// The most times that a volume's top voxel is halved.
pub const MAX_DEPTH: u8 = 15;
/// The most bricks in a volume's top grid.
pub const MAX_TOP_BRICKS: usize = 32_768;
/// A fetched pack's length is only what its index says. Up to this, no count or size that follows from it overflows.
pub(crate) const MAX_PACK_BYTES: u64 = 1 << 40;

/// The reason in [`Entry::skipped`] for what moves. An engine's own shadow maps should cast for that.
pub const ANIMATED: &str = "animated, so give it proxies";

/// The bake of one key.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// What was baked.
    pub key: Key,
    /// A hash of the geometry, settings and baker that made it.
    pub source: u128,
    /// Source triangles that cast, with copies counted.
    pub triangles: u64,
    /// The tight box around them.
    pub bounds: Bounds,
    /// Where its volumes stand.
    pub placements: Vec<Placement>,
    /// What does not cast, and why.
    pub skipped: Vec<Note>,
    /// The meshes that cost the most, costliest first; amounts are millionths of the entry's bricks.
    pub costs: Vec<Note>,
    /// Subtrees of a finer bake that was too large, which the baker need not make again to know that.
    #[doc(hidden)]
    pub rejected: Vec<Summary>,
}
record!(Entry: key, source, triangles, bounds, placements, skipped, costs, rejected);

/// A remark for people about a part of the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// The node or mesh.
    pub subject: String,
    /// The remark.
    pub text: String,
    /// How many, or how much.
    pub amount: u64,
}
record!(Note: subject, text, amount);

/// One copy of a volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// A position in [`Pack::volumes`](crate::Pack::volumes).
    pub volume: u32,
    /// From the volume's space to the entry's.
    pub transform: DAffine3,
    /// The name of a part that the game may move; otherwise empty.
    pub name: String,
}
record!(Placement: volume, transform, name);

/// The dense grid of a volume's coarsest bricks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Its lowest corner.
    pub origin: DVec3,
    /// The size of its voxels.
    pub voxel: f64,
    /// Its bricks along each axis.
    pub size: UVec3,
}
record!(Grid: origin, voxel, size);

impl Grid {
    /// The side of one top brick.
    pub fn brick_side(&self) -> f64 {
        self.voxel * f64::from(brick::VOXELS)
    }

    /// From a position counted in top bricks to the volume's space.
    pub fn to_volume(&self) -> DAffine3 {
        DAffine3::from_translation(self.origin) * DAffine3::from_scale(DVec3::splat(self.brick_side()))
    }

    /// The number of top bricks.
    pub fn bricks(&self) -> usize {
        self.size.element_product() as usize
    }
}

/// What a volume's samples mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VolumeKind {
    /// Unsigned distances to surfaces that block light.
    Solid,
    /// The same, and the next volume of the pack is its veil.
    Veiled,
    /// The density of what is thinner than a voxel, such as wire. It stands wherever the volume before it does.
    Veil,
}

impl Record for VolumeKind {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }
    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        let kinds = [Self::Solid, Self::Veiled, Self::Veil];
        kinds.get(usize::from(u8::take(bytes)?)).copied().ok_or("a volume's kind is unknown")
    }
}

/// An unsigned distance field, or the veil of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// A hash of the triangles and voxel sizes that made it.
    pub source: u128,
    /// What its samples mean.
    pub kind: VolumeKind,
    /// Its coarsest level.
    pub grid: Grid,
    /// How many times the top voxel is halved, at most.
    pub depth: u8,
    /// The tight box around its surfaces.
    pub bounds: Bounds,
    /// The voxel size that its sheets are as good as.
    pub sheet_voxel: f64,
    /// What all its chunks hold.
    pub totals: Totals,
    /// Its base chunk.
    #[doc(hidden)]
    pub base: Link,
}
record!(Volume: source, grid, depth, bounds, sheet_voxel, totals, base; kind: VolumeKind::Solid);

impl Volume {
    /// The size of its smallest voxels.
    pub fn finest_voxel(&self) -> f64 {
        self.grid.voxel / f64::from(1 << self.depth)
    }

    /// The numbers of itself and of any veil, given its own.
    pub(crate) fn numbers(&self, own: u32) -> Range<usize> {
        let first = own as usize;
        first..first + 1 + usize::from(self.kind == VolumeKind::Veiled)
    }

    fn is_valid(&self) -> bool {
        let Grid { origin, voxel, size } = self.grid;
        let Totals { chunks, bricks, pages } = self.totals;
        let top_bricks = size.as_dvec3().element_product();
        (1.0..=MAX_TOP_BRICKS as f64).contains(&top_bricks)
            && origin.is_finite()
            && (1e-30..1e30).contains(&voxel)
            && self.depth <= MAX_DEPTH
            && self.bounds.is_valid()
            && self.sheet_voxel > 0.0
            && self.sheet_voxel <= voxel
            && self.base.subtree_bytes <= MAX_PACK_BYTES
            && chunks <= self.base.subtree_bytes
            && bricks.max(pages) <= top_bricks as u64 + crate::CHUNK_CELLS as u64 * chunks
            && bricks >= self.base.bricks[2].into()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    pub volumes: Vec<Volume>,
    pub entries: Vec<Entry>,
}

impl Index {
    pub fn put(&self, out: &mut Vec<u8>) {
        self.volumes.put(out);
        self.entries.put(out);
        for volume in &self.volumes {
            volume.kind.put(out);
        }
        for entry in &self.entries {
            entry.rejected.iter().map(|rejected| rejected.totals).collect::<Vec<_>>().put(out);
        }
    }

    pub fn take(bytes: &mut &[u8], version: u32) -> Parsed<Self> {
        let mut index = Self { volumes: Record::take(bytes)?, entries: Record::take(bytes)? };
        // In version 1 every volume is solid.
        if version > 1 {
            for volume in &mut index.volumes {
                volume.kind = Record::take(bytes)?;
            }
        }
        if version > 2 {
            for entry in &mut index.entries {
                let totals = Vec::<Totals>::take(bytes)?;
                if totals.len() != entry.rejected.len() {
                    return Err("an entry's links and their totals differ in number");
                }
                for (rejected, totals) in entry.rejected.iter_mut().zip(totals) {
                    rejected.totals = totals;
                }
            }
        }
        if !bytes.is_empty() {
            return Err("the index has bytes left over");
        }
        Ok(index)
    }

    /// Whether veils follow the volumes that have them, and no others.
    fn veils_are_paired(&self) -> bool {
        let mut expects_veil = false;
        for volume in &self.volumes {
            if expects_veil != (volume.kind == VolumeKind::Veil) {
                return false;
            }
            expects_veil = volume.kind == VolumeKind::Veiled;
        }
        !expects_veil
    }

    pub fn validate(&self) -> Parsed<()> {
        let placed = |placement: &Placement| {
            self.volumes.get(placement.volume as usize).is_some_and(|volume| volume.kind != VolumeKind::Veil)
                && placement.transform.is_finite()
                && placement.transform.matrix3.determinant().is_normal()
        };
        let sound =
            |entry: &Entry| entry.key.is_valid() && entry.bounds.is_valid() && entry.placements.iter().all(placed);
        if !self.volumes.iter().all(Volume::is_valid) {
            Err("a volume's sizes are impossible")
        } else if !self.veils_are_paired() {
            Err("a veil does not follow its volume")
        } else if !self.entries.iter().all(sound) {
            Err("an entry's key, bounds or placements are impossible")
        } else if !self.entries.is_sorted_by(|a, b| a.key < b.key) {
            Err("the keys are out of order")
        } else {
            Ok(())
        }
    }
}
