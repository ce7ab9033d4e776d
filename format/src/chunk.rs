//! A chunk: one zstd frame of bricks and sheets, with links to the chunks that refine it.

use glam::UVec3;

use crate::brick::Brick;
use crate::bytes::{self, Parsed, Record};
use crate::coding::{self, Coding};
use crate::link::{self, LINK_BYTES, Link};
use crate::sheet::{LAYER_BYTES, Layer};

/// A chunk refines one brick through this many levels, each of half the voxel size.
pub const CHUNK_LEVELS: usize = 3;
/// The cells of a chunk: grids of 2³, 4³ and 8³.
pub const CHUNK_CELLS: usize = 8 + 64 + 512;
/// Added to the index of a sheet's first layer, in a cell.
pub const SHEET_CELL: u16 = 0xC000;

/// Where `position` comes in a grid of the given size, with x running fastest.
pub fn cell_index(position: UVec3, size: UVec3) -> usize {
    (position.x + size.x * (position.y + size.y * position.z)) as usize
}

/// The inverse of [`cell_index`].
pub fn cell_position(index: usize, size: UVec3) -> UVec3 {
    let index = index as u32;
    UVec3::new(index % size.x, index / size.x % size.y, index / (size.x * size.y))
}

/// The most bytes that a chunk of this many cells decodes to.
pub(crate) fn max_plain_bytes(cells: usize) -> usize {
    8 + cells * (2 + LINK_BYTES + coding::MAX_BRICK_BYTES + 2 * LAYER_BYTES)
}

/// A decoded chunk. A volume's base chunk has one grid, of its top bricks; any other has three.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// The grids, coarsest first. A cell is 0, 1 + an index into `bricks`, or [`SHEET_CELL`] + one into `layers`.
    pub cells: Vec<u16>,
    /// The distinct bricks, those of coarser levels first.
    pub bricks: Vec<Brick>,
    /// The layers of its sheets.
    pub layers: Vec<Layer>,
    /// The chunks below, in order of their cell.
    pub links: Vec<Link>,
}

/// What [`Chunk::code_bricks`] makes.
#[cfg(feature = "write")]
pub struct CodedBricks(Vec<u8>);

/// What a chunk has at one cell of its 8³ grid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cover {
    /// The level of the finest brick there; 0 is the brick that the chunk refines.
    pub level: usize,
    /// That brick's index, at level 1 or more.
    pub brick: Option<usize>,
    /// The first layer of the sheet one level below it.
    pub sheet: Option<usize>,
    /// Whether there is a finer brick or sheet in the levels left out.
    pub has_more: bool,
}

impl Chunk {
    /// Where the grid of `level` (1 to 3) starts in `cells`, and its size.
    pub fn grid(level: usize) -> (usize, UVec3) {
        ([0, 8, 72][level - 1], UVec3::splat(1 << level))
    }

    /// Descends through at most `levels` toward `cell` of the 8³ grid.
    pub fn cover(&self, cell: UVec3, levels: usize) -> Cover {
        let mut cover = Cover::default();
        for level in 1..=CHUNK_LEVELS {
            let (start, size) = Self::grid(level);
            match self.cells[start + cell_index(cell >> (CHUNK_LEVELS - level) as u32, size)] {
                0 => break,
                _ if level > levels => return Cover { has_more: true, ..cover },
                sheet @ SHEET_CELL.. => return Cover { sheet: Some((sheet - SHEET_CELL).into()), ..cover },
                brick => (cover.level, cover.brick) = (level, Some(usize::from(brick) - 1)),
            }
        }
        cover
    }

    /// The layers of the sheet that starts at `first`.
    pub fn sheet(&self, first: usize) -> &[Layer] {
        &self.layers[first..=first + usize::from(self.layers[first].continues)]
    }

    /// The position in `links` of the chunk that refines `cell`.
    pub fn link_at(&self, cell: usize) -> Option<usize> {
        self.links.binary_search_by_key(&cell, |link| link.cell.into()).ok()
    }

    /// Lays its bricks out for [`Self::encode_with`]. This is most of the work, and needs none of the subtrees.
    ///
    /// It is always inlined, so that its loops get the widest instructions that its caller has.
    #[cfg(feature = "write")]
    #[inline(always)]
    pub fn code_bricks(&self) -> CodedBricks {
        CodedBricks(coding::code_bricks(&self.bricks, &self.cells))
    }

    /// Encodes the chunk with the subtrees below it, which stand in for `links`. `link` gives the cell, the brick
    /// counts and the source.
    #[cfg(feature = "write")]
    pub fn encode(&self, below: &[link::Subtree], link: Link) -> link::Subtree {
        self.encode_with(self.code_bricks(), below, link)
    }

    /// As [`Self::encode`], given its bricks.
    #[cfg(feature = "write")]
    pub fn encode_with(&self, CodedBricks(bricks): CodedBricks, below: &[link::Subtree], link: Link) -> link::Subtree {
        let before_bricks = 2 * self.cells.len() + 4 + LINK_BYTES * below.len() + LAYER_BYTES * self.layers.len();
        let mut plain = Vec::with_capacity(before_bricks + bricks.len());
        plain.extend(self.cells.iter().flat_map(|cell| cell.to_le_bytes()));
        (below.len() as u16).put(&mut plain);
        Coding::Predicted.put(&mut plain);
        for subtree in below {
            subtree.link.put(&mut plain);
        }
        for layer in &self.layers {
            layer.put(&mut plain);
        }
        plain.extend(bricks);

        let frame = bytes::compress(&plain);
        let parts: Vec<&[u8]> = [&frame].into_iter().chain(below.iter().map(|s| &s.bytes)).map(|b| &b[..]).collect();
        let bytes = parts.concat();
        let subtree_bytes =
            below.iter().fold(frame.len() as u64, |sum, one| sum.saturating_add(one.link.subtree_bytes));
        let frame_bytes = frame.len() as u32;
        let layers = self.layers.len() as u16;
        let checksum = xxhash_rust::xxh3::xxh3_64(&frame);
        link::Subtree { link: Link { layers, frame_bytes, subtree_bytes, checksum, ..link }, bytes }
    }

    /// Decodes and checks a frame. `top_bricks` is given for a base chunk.
    pub(crate) fn decode(frame: &[u8], link: &Link, top_bricks: Option<usize>, with_bricks: bool) -> Parsed<Self> {
        let cell_count = top_bricks.unwrap_or(CHUNK_CELLS);
        let plain = bytes::expand(frame, link.checksum, max_plain_bytes(cell_count))?;
        let rest = &mut &plain[..];
        let cells = bytes::take_bytes(rest, 2 * cell_count)?.as_chunks().0;
        let cells: Vec<_> = cells.iter().map(|cell| u16::from_le_bytes(*cell)).collect();
        let link_count = u16::take(rest)?;
        let coding = Coding::take(rest)?;
        let mut links = (0..link_count).map(|_| Link::take(rest)).collect::<Parsed<Vec<_>>>()?;
        link::lay_out(links.iter_mut(), link.offset + u64::from(link.frame_bytes), link.offset + link.subtree_bytes)?;
        let layers = (0..link.layers).map(|_| Layer::take(rest)).collect::<Parsed<_>>()?;
        let brick_count = usize::from(link.bricks[CHUNK_LEVELS - 1]);
        if brick_count > cell_count {
            return Err("a chunk has more bricks than cells");
        }
        let bricks = if with_bricks { coding.take_bricks(rest, &cells, brick_count)? } else { Vec::new() };
        let chunk = Self { cells, bricks, layers, links };
        if chunk.is_valid(link, top_bricks.is_some()) {
            Ok(chunk)
        } else {
            Err("a chunk refers to a brick or sheet that it lacks")
        }
    }

    fn is_valid(&self, link: &Link, is_base: bool) -> bool {
        let within = |level: usize| {
            let (start, size) = Self::grid(level);
            let exists =
                |cell: u16| cell.checked_sub(SHEET_CELL).map_or(cell <= link.bricks[level - 1], |at| at < link.layers);
            self.cells[start..][..size.element_product() as usize].iter().all(|&cell| exists(cell))
        };
        let cells_exist = if is_base {
            self.cells.iter().all(|cell| (1..=link.bricks[0]).contains(cell))
        } else {
            (1..=CHUNK_LEVELS).all(within)
        };
        let refines_a_brick = |link: &Link| match (is_base, usize::from(link.cell)) {
            (true, cell) => cell < self.cells.len(),
            (false, cell) => {
                cell < 512 && self.cover(cell_position(cell, UVec3::splat(8)), CHUNK_LEVELS).level == CHUNK_LEVELS
            }
        };
        cells_exist
            && self.links.iter().all(refines_a_brick)
            && self.links.is_sorted_by(|a, b| a.cell < b.cell)
            && self.layers.last().is_none_or(|last| !last.continues)
            && !self.layers.array_windows().any(|[a, b]| a.continues && b.continues)
    }
}
