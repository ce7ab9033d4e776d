//! Encodes the table that `field.wgsl` walks from a position to a brick or a sheet.
//!
//! A volume's top grid has an entry for each top brick. An entry is a brick, a sheet, or a node: a page of 8³ more
//! entries, which a chunk fills. The chunk's sheets follow in pages of their own.

use glam::UVec3;
use shadowbake_format::sheet::{LAYERS_PER_PAGE, Layer};
use shadowbake_format::{CHUNK_LEVELS, Chunk, PAGE_WORDS, SHEET_CELL, cell_index, cell_position};
use shadowbake_shaders::codes::{
    AXIS_SHIFT, COARSE, DEPTH_SHIFT, HAS_SECOND_LAYER, IS_FLAT, NODE, RECORD_WORDS, SHEET,
};

/// The cells of a node.
pub const NODE_SIZE: UVec3 = UVec3::splat(8);

pub type Page = [u32; PAGE_WORDS];

/// Where a slot is in an atlas whose layers are `side` × `side` bricks.
pub fn slot_position(slot: u32, side: u32) -> UVec3 {
    cell_position(slot as usize, UVec3::splat(side))
}

pub fn brick_entry(slot: u32, atlas_side: u32, depth: usize) -> u32 {
    let UVec3 { x, y, z } = slot_position(slot, atlas_side);
    x | (y << 8) | (z << 16) | ((depth as u32) << DEPTH_SHIFT)
}

pub fn node_entry(page: u32) -> u32 {
    NODE | (page * PAGE_WORDS as u32)
}

/// Whether a layer is a plane, to within the rounding of its heights.
fn is_flat(layer: &Layer) -> bool {
    let rise = |index: usize| i32::from(layer.heights[index]) - i32::from(layer.heights[0]);
    // Heights are rounded to a power of two, of at most 64.
    let rounding = 1 << (1..64).fold(64, |bits, index| bits | rise(index)).trailing_zeros();
    let sevenths_off_plane = |index: usize| {
        let [column, row] = [index % 8, index / 8].map(|step| step as i32);
        7 * rise(index) - column * rise(7) - row * rise(56)
    };
    (0..64).all(|index| sevenths_off_plane(index).abs() <= 14 * rounding)
}

/// A chunk, as far as it is resident.
pub struct ChunkTable<'a> {
    pub chunk: &'a Chunk,
    pub levels: usize,
    /// The depth and the entry of the brick that it refines.
    pub depth: usize,
    pub root: u32,
    pub slots: &'a [u32],
    /// Its node's page, then those of its sheets.
    pub pages: &'a [u32],
    pub atlas_side: u32,
}

impl ChunkTable<'_> {
    /// Fills `out` with its pages. The entries of the chunks below it are left for the caller.
    pub fn encode(&self, out: &mut Vec<Page>) {
        out.clear();
        out.resize(self.pages.len(), [0; PAGE_WORDS]);
        let (node, sheets) = out.split_first_mut().expect("a resident chunk has a page");
        for layer in 0..self.chunk.layers.len() {
            self.encode_layer(layer, record_of(sheets, layer));
        }
        self.encode_children(node, sheets, 1, UVec3::ZERO, self.root);
    }

    /// Fills the part of the node that lies under one brick, whose entry is `above`. `first` is the first of its
    /// eight children in the grid of `level`.
    fn encode_children(&self, node: &mut Page, sheets: &mut [Page], level: usize, first: UVec3, above: u32) {
        let (grid_start, grid_size) = Chunk::grid(level);
        let depth = self.depth + level;
        for corner in 0..8 {
            let cell = first + cell_position(corner, UVec3::splat(2));
            let entry = match self.chunk.cells[grid_start + cell_index(cell, grid_size)] {
                0 => above,
                _ if level > self.levels => above | COARSE,
                sheet @ SHEET_CELL.. => {
                    let layer = usize::from(sheet - SHEET_CELL);
                    record_of(sheets, layer)[0] = above;
                    self.sheet_entry(layer, depth - 1)
                }
                brick => {
                    let entry = brick_entry(self.slots[usize::from(brick) - 1], self.atlas_side, depth);
                    if level < CHUNK_LEVELS {
                        self.encode_children(node, sheets, level + 1, 2 * cell, entry);
                        continue;
                    }
                    entry
                }
            };
            let side = NODE_SIZE.x >> level;
            fill_cube(node, cell * side, side, entry);
        }
    }

    fn sheet_entry(&self, layer: usize, depth_above: usize) -> u32 {
        let axis = u32::from(self.chunk.layers[layer].axis);
        SHEET | (axis << AXIS_SHIFT) | ((depth_above as u32) << DEPTH_SHIFT) | self.address_of(layer)
    }

    fn encode_layer(&self, index: usize, record: &mut [u32]) {
        let layer = &self.chunk.layers[index];
        if self.chunk.sheet(index).iter().all(is_flat) {
            record[1] |= IS_FLAT;
        }
        if layer.continues {
            record[1] |= HAS_SECOND_LAYER | self.address_of(index + 1);
        }
        for (word, &[low, high]) in record[2..].iter_mut().zip(layer.heights.as_chunks().0) {
            *word = u32::from(low) | (u32::from(high) << 16);
        }
    }

    /// The page of a layer's record, and its place there.
    fn address_of(&self, layer: usize) -> u32 {
        (self.pages[1 + layer / LAYERS_PER_PAGE] << 4) | (layer % LAYERS_PER_PAGE) as u32
    }
}

fn fill_cube(node: &mut Page, corner: UVec3, side: u32, entry: u32) {
    for z in 0..side {
        for y in 0..side {
            let row = cell_index(corner + UVec3::new(0, y, z), NODE_SIZE);
            node[row..][..side as usize].fill(entry);
        }
    }
}

fn record_of(sheet_pages: &mut [Page], layer: usize) -> &mut [u32] {
    &mut sheet_pages[layer / LAYERS_PER_PAGE][layer % LAYERS_PER_PAGE * RECORD_WORDS..][..RECORD_WORDS]
}
