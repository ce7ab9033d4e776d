//! A chunk: one zstd frame of bricks, and links to the chunks that refine them.

use glam::UVec3;
use xxhash_rust::xxh3::xxh3_64;

use crate::brick::{self, Brick};
use crate::bytes::{self, Parsed, Record, record};

/// A chunk refines one brick through this many levels, each of half the voxel size.
pub const CHUNK_LEVELS: usize = 3;
/// The places for bricks in a chunk: grids of 2³, 4³ and 8³.
pub const CHUNK_CELLS: usize = 8 + 64 + 512;
const LINK_BYTES: usize = 36;

/// Where `position` comes in a grid of the given size, with x running fastest.
pub fn cell_index(position: UVec3, size: UVec3) -> usize {
    (position.x + size.x * (position.y + size.y * position.z)) as usize
}

/// The inverse of [`cell_index`].
pub fn cell_position(index: usize, size: UVec3) -> UVec3 {
    let index = index as u32;
    UVec3::new(index % size.x, index / size.x % size.y, index / (size.x * size.y))
}

/// Finds and checks a chunk, which its descendants follow in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// Which brick the chunk refines, in its parent's finest grid.
    pub cell: u16,
    /// How many of the chunk's bricks its first one, two and three levels use.
    pub bricks: [u16; CHUNK_LEVELS],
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

impl Record for Link {
    fn put(&self, out: &mut Vec<u8>) {
        let Self { cell, bricks, frame_bytes, subtree_bytes, checksum, source, .. } = *self;
        StoredLink { cell, bricks, frame_bytes, subtree_bytes, checksum, source }.put(out);
    }
    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        let StoredLink { cell, bricks, frame_bytes, subtree_bytes, checksum, source } = Record::take(bytes)?;
        if !bricks.is_sorted() || bricks[0] == 0 || frame_bytes == 0 || u64::from(frame_bytes) > subtree_bytes {
            return Err("a link's sizes disagree");
        }
        Ok(Self { cell, bricks, frame_bytes, subtree_bytes, checksum, source, offset: 0 })
    }
}

struct StoredLink {
    cell: u16,
    bricks: [u16; CHUNK_LEVELS],
    frame_bytes: u32,
    subtree_bytes: u64,
    checksum: u64,
    source: u64,
}
record!(StoredLink: cell, bricks, frame_bytes, subtree_bytes, checksum, source);

/// Gives consecutive subtrees their offsets, and checks that they fill `start..end` exactly.
pub(crate) fn lay_out<'a>(links: impl Iterator<Item = &'a mut Link>, mut start: u64, end: u64) -> Parsed<()> {
    for link in links {
        link.offset = start;
        start = start.saturating_add(link.subtree_bytes);
    }
    if start == end { Ok(()) } else { Err("the lengths of its chunks do not add up") }
}

/// A decoded chunk. A volume's base chunk has one grid, of its top bricks; any other has three.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// The grids, coarsest first. Each cell is 0 for no brick, or 1 + an index into `bricks`.
    pub cells: Vec<u16>,
    /// The distinct bricks, those of coarser levels first.
    pub bricks: Vec<Brick>,
    /// The chunks below, in order of their cell.
    pub links: Vec<Link>,
}

/// An encoded chunk followed by its descendants. It can be copied to any place in any pack.
#[derive(Clone, Debug, Default)]
pub struct Subtree {
    /// Describes `bytes`.
    pub link: Link,
    /// The frames.
    pub bytes: Vec<u8>,
}

impl Chunk {
    /// Where the grid of `level` (1 to 3) starts in `cells`, and its size.
    pub fn grid(level: usize) -> (usize, UVec3) {
        ([0, 8, 72][level - 1], UVec3::splat(1 << level))
    }

    /// The finest brick within the first `levels` that covers `cell` of the 8³ grid: its level and index.
    pub fn finest(&self, cell: UVec3, levels: usize) -> Option<(usize, usize)> {
        (1..=levels).rev().find_map(|level| {
            let (start, size) = Self::grid(level);
            let brick = self.cells[start + cell_index(cell >> (CHUNK_LEVELS - level) as u32, size)];
            Some((level, usize::from(brick.checked_sub(1)?)))
        })
    }

    /// Encodes `cells` and `bricks` with the subtrees below them. `link` gives the cell, counts and source.
    pub fn encode(cells: &[u16], bricks: &[Brick], below: &[Subtree], link: Link) -> Subtree {
        let mut plain = Vec::with_capacity(size_of_val(cells) + size_of_val(bricks) + 4 + below.len() * LINK_BYTES);
        cells.iter().for_each(|cell| cell.put(&mut plain));
        below.iter().map(|subtree| subtree.link).collect::<Vec<_>>().put(&mut plain);
        bricks.iter().for_each(|brick| plain.extend_from_slice(&brick::difference(brick)));

        let frame = bytes::compress(&plain);
        let parts: Vec<&[u8]> = [&frame].into_iter().chain(below.iter().map(|s| &s.bytes)).map(|b| &b[..]).collect();
        let bytes = parts.concat();
        let (frame_bytes, subtree_bytes) = (frame.len() as u32, bytes.len() as u64);
        Subtree { link: Link { frame_bytes, subtree_bytes, checksum: xxh3_64(&frame), ..link }, bytes }
    }

    /// Decodes a frame, leaving its bricks differenced. `top_bricks` is given for a base chunk.
    pub(crate) fn decode(frame: &[u8], link: &Link, top_bricks: Option<usize>) -> Parsed<Self> {
        let cell_count = top_bricks.unwrap_or(CHUNK_CELLS);
        let plain = bytes::expand(frame, link.checksum, 4 + cell_count * (2 + LINK_BYTES + brick::SAMPLES))?;
        let rest = &mut &plain[..];
        let cells = bytes::take_bytes(rest, 2 * cell_count)?.as_chunks().0;
        let cells: Vec<u16> = cells.iter().map(|cell| u16::from_le_bytes(*cell)).collect();
        let mut links = Vec::<Link>::take(rest)?;
        if rest.len() != usize::from(link.bricks[CHUNK_LEVELS - 1]) * brick::SAMPLES {
            return Err("a chunk's brick count is wrong");
        }

        let within = |level: usize| {
            let (start, size) = Self::grid(level);
            cells[start..][..size.element_product() as usize].iter().all(|&cell| cell <= link.bricks[level - 1])
        };
        let (finest, bricks_exist) = match top_bricks {
            Some(_) => (&cells[..], cells.iter().all(|cell| (1..=link.bricks[0]).contains(cell))),
            None => (&cells[Self::grid(CHUNK_LEVELS).0..], (1..=CHUNK_LEVELS).all(within)),
        };
        let refines_a_brick = |link: &Link| finest.get(usize::from(link.cell)).is_some_and(|&cell| cell != 0);
        if !bricks_exist || !links.iter().all(refines_a_brick) || !links.is_sorted_by(|a, b| a.cell < b.cell) {
            return Err("a chunk refers to a brick that it lacks");
        }
        lay_out(links.iter_mut(), link.offset + u64::from(link.frame_bytes), link.offset + link.subtree_bytes)?;
        Ok(Self { cells, bricks: rest.as_chunks().0.to_vec(), links })
    }

    pub(crate) fn restored(mut self) -> Self {
        self.bricks.iter_mut().for_each(|brick| *brick = brick::accumulate(brick));
        self
    }

    /// The position in `links` of the chunk that refines `cell`.
    pub fn link_at(&self, cell: usize) -> Option<usize> {
        self.links.binary_search_by_key(&cell, |link| link.cell.into()).ok()
    }
}
