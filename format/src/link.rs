//! Links find chunks, and totals count what lies below them.

use crate::bytes::{Parsed, record};
use crate::sheet::LAYERS_PER_PAGE;
use crate::{CHUNK_LEVELS, brick};

/// The size of a stored link.
pub const LINK_BYTES: usize = 38;
/// The runtime's table is made of pages of this many 32-bit words.
pub const PAGE_WORDS: usize = 512;

/// Finds and checks a chunk, which its descendants follow in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// Which brick the chunk refines, in its parent's finest grid.
    pub cell: u16,
    /// How many of the chunk's bricks its first one, two and three levels use.
    pub bricks: [u16; CHUNK_LEVELS],
    /// How many layers its sheets have.
    pub layers: u16,
    /// The length of the chunk's own frame.
    pub frame_bytes: u32,
    /// The length of that frame and of all its descendants.
    pub subtree_bytes: u64,
    /// XXH3-64 of the frame.
    pub checksum: u64,
    /// A hash of all that the subtree was baked from.
    pub source: u64,
    /// Where the frame starts. Not stored: it follows from the lengths before it.
    pub offset: u64,
}
record!(Link: cell, bricks, layers, frame_bytes, subtree_bytes, checksum, source; offset: 0);

impl Link {
    /// Where the chunk's own frame is in the file.
    pub fn frame(&self) -> std::ops::Range<u64> {
        self.offset..self.offset + u64::from(self.frame_bytes)
    }

    /// What this chunk alone holds, if it is not a base.
    pub fn totals(&self) -> Totals {
        let pages = 1 + usize::from(self.layers).div_ceil(LAYERS_PER_PAGE) as u64;
        Totals { chunks: 1, bricks: self.bricks[CHUNK_LEVELS - 1].into(), pages }
    }

    /// What this chunk alone holds, as the base of a grid of `top_bricks`.
    pub fn base_totals(&self, top_bricks: usize) -> Totals {
        Totals { pages: top_bricks.div_ceil(PAGE_WORDS) as u64, ..self.totals() }
    }
}

/// Gives consecutive subtrees their offsets, and checks that they fill `start..end` exactly.
pub(crate) fn lay_out<'a>(links: impl Iterator<Item = &'a mut Link>, mut start: u64, end: u64) -> Parsed<()> {
    for link in links {
        if !link.bricks.is_sorted() || link.frame_bytes == 0 || u64::from(link.frame_bytes) > link.subtree_bytes {
            return Err("a link's sizes disagree");
        }
        link.offset = start;
        start = start.saturating_add(link.subtree_bytes);
    }
    if start == end { Ok(()) } else { Err("the lengths of its chunks do not add up") }
}

/// How much some chunks hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// The chunks themselves.
    pub chunks: u64,
    /// The bricks that they store.
    pub bricks: u64,
    /// The pages that their cells and sheets fill in the runtime's table.
    pub pages: u64,
}
record!(Totals: chunks, bricks, pages);

impl Totals {
    /// The GPU memory that they take.
    pub fn gpu_bytes(self) -> u64 {
        self.bricks * brick::SAMPLES as u64 + self.pages * 4 * PAGE_WORDS as u64
    }
}

impl std::ops::Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { chunks: self.chunks + other.chunks, bricks: self.bricks + other.bricks, pages: self.pages + other.pages }
    }
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), std::ops::Add::add)
    }
}

/// The size of a subtree, without its frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Its lengths and its source.
    pub link: Link,
    /// What all its chunks hold.
    pub totals: Totals,
}
record!(Summary: link; totals: Totals::default());

/// An encoded chunk followed by its descendants. It can be copied to any place in any pack.
#[derive(Clone, Debug, Default)]
pub struct Subtree {
    /// Describes `bytes`.
    pub link: Link,
    /// The frames.
    pub bytes: Vec<u8>,
}
