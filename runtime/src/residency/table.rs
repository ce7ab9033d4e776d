//! The table that `field.wgsl` walks from a position to a brick or a sheet.

use glam::UVec3;
use shadowbake_format::sheet::{LAYERS_PER_PAGE, Layer};
use shadowbake_format::{Chunk, PAGE_WORDS, cell_position};

/// Marks a brick whose finer detail is not resident.
pub const COARSE: u32 = 1 << 30;
const NODE: u32 = 2 << 30;
const SHEET: u32 = 3 << 30;
const SECOND: u32 = 1 << 25;
const LAYER_WORDS: usize = PAGE_WORDS / LAYERS_PER_PAGE;

pub type Page = [u32; PAGE_WORDS];

/// The atlas is layers of `side` × `side` bricks.
pub fn slot_position(slot: u32, side: u32) -> UVec3 {
    cell_position(slot as usize, UVec3::splat(side))
}

pub fn brick_entry(slot: u32, side: u32, depth: usize) -> u32 {
    let UVec3 { x, y, z } = slot_position(slot, side);
    x | y << 8 | z << 16 | (depth as u32) << 24
}

pub fn node_entry(page: u32) -> u32 {
    NODE | (page * PAGE_WORDS as u32)
}

/// Set if every layer is a plane, to within the rounding of its heights.
fn flat_bit(sheet: &[Layer]) -> u32 {
    let is_flat = |layer: &Layer| {
        let height = |at: usize| i32::from(layer.heights[at]);
        // Heights are rounded to a power of two.
        let rounding = 1 << (1..64).fold(1 << 6, |bits, at| bits | (height(at) - height(0))).trailing_zeros();
        let off_plane = |at: usize| {
            7 * (height(at) - height(0))
                - (at % 8) as i32 * (height(7) - height(0))
                - (at / 8) as i32 * (height(56) - height(0))
        };
        (0..64).all(|at| off_plane(at).abs() <= 14 * rounding)
    };
    u32::from(sheet.iter().all(is_flat)) << 24
}

/// A chunk as far as it is resident.
pub struct Installed<'a> {
    pub chunk: &'a Chunk,
    pub levels: usize,
    pub depth: usize,
    /// The entry of the brick that it refines.
    pub root: u32,
    pub slots: &'a [u32],
    /// Its node, then its sheets.
    pub pages: &'a [u32],
    pub atlas_side: u32,
}

impl Installed<'_> {
    fn record(&self, layer: usize) -> (usize, usize) {
        (1 + layer / LAYERS_PER_PAGE, layer % LAYERS_PER_PAGE * LAYER_WORDS)
    }

    fn address(&self, layer: usize) -> u32 {
        self.pages[self.record(layer).0] << 4 | (layer % LAYERS_PER_PAGE) as u32
    }

    /// Fills `out` with its pages. The chunks below it count as missing.
    pub fn write(&self, out: &mut Vec<Page>) {
        out.clear();
        out.resize(self.pages.len(), [0; PAGE_WORDS]);
        for (at, layer) in self.chunk.layers.iter().enumerate() {
            let (page, word) = self.record(at);
            let second = if layer.continues { SECOND | self.address(at + 1) } else { 0 };
            out[page][word + 1] = flat_bit(self.chunk.sheet(at)) | second;
            for (word, [low, high]) in out[page][word + 2..].iter_mut().zip(layer.heights.as_chunks().0) {
                *word = u32::from(*low) | u32::from(*high) << 16;
            }
        }
        for cell in 0..PAGE_WORDS {
            let cover = self.chunk.cover(cell_position(cell, UVec3::splat(8)), self.levels);
            let brick = cover
                .brick
                .map_or(self.root, |at| brick_entry(self.slots[at], self.atlas_side, self.depth + cover.level));
            out[0][cell] = match cover.sheet {
                Some(layer) => {
                    let (page, word) = self.record(layer);
                    out[page][word] = brick;
                    SHEET
                        | u32::from(self.chunk.layers[layer].axis) << 28
                        | ((self.depth + cover.level) as u32) << 24
                        | self.address(layer)
                }
                None if cover.has_more => brick | COARSE,
                None => brick,
            };
        }
        for link in &self.chunk.links {
            out[0][usize::from(link.cell)] |= COARSE;
        }
    }
}
