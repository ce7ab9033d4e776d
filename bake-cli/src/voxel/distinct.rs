//! Fills a chunk, storing each distinct brick and sheet once.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use shadowbake_format::sheet::Layer;
use shadowbake_format::{Brick, Chunk, SHEET_CELL};

/// Only sheets under the same brick at the same depth may be shared.
#[derive(PartialEq, Eq, Hash)]
struct SheetKey {
    parent: u16,
    depth: u8,
    layers: Vec<Layer>,
}

pub struct ChunkBuilder {
    pub chunk: Chunk,
    /// In a veil, the distances for each of the chunk's bricks, which finer bricks inherit. Otherwise empty.
    veil_distances: Vec<Brick>,
    /// The cell value for each hash of a brick.
    bricks: HashMap<u64, u16, FixedState>,
    sheets: HashMap<SheetKey, u16, FixedState>,
}

impl ChunkBuilder {
    pub fn new(cells: usize) -> Self {
        let usual_bricks = cells / 4;
        Self {
            chunk: Chunk { cells: vec![0; cells], bricks: Vec::with_capacity(cells), ..Chunk::default() },
            bricks: HashMap::with_capacity_and_hasher(usual_bricks, FixedState::default()),
            sheets: HashMap::default(),
            veil_distances: Vec::new(),
        }
    }

    /// Returns the cell value for a brick.
    pub fn add_brick(&mut self, brick: &Brick) -> u16 {
        let value = self.bricks.entry(FixedState::default().hash_one(brick)).or_insert(0);
        if *value == 0 || self.chunk.bricks[usize::from(*value) - 1] != *brick {
            self.chunk.bricks.push(*brick);
            *value = self.chunk.bricks.len() as u16;
        }
        *value
    }

    /// Returns the cell value for a brick of a veil. It is not shared, since equal samples may hide unequal distances.
    pub fn add_veil_brick(&mut self, samples: &Brick, distances: &Brick) -> u16 {
        self.chunk.bricks.push(*samples);
        self.veil_distances.push(*distances);
        self.chunk.bricks.len() as u16
    }

    /// The distances of the brick that has a cell value.
    pub fn distances(&self, value: u16) -> &Brick {
        let index = usize::from(value) - 1;
        self.veil_distances.get(index).unwrap_or(&self.chunk.bricks[index])
    }

    /// Returns the cell value for a sheet at `depth`, under the brick whose cell value is `parent`.
    pub fn add_sheet(&mut self, parent: u16, depth: u8, layers: Vec<Layer>) -> u16 {
        *self.sheets.entry(SheetKey { parent, depth, layers }).or_insert_with_key(|key| {
            let first_layer = self.chunk.layers.len();
            self.chunk.layers.extend(&key.layers);
            SHEET_CELL + first_layer as u16
        })
    }
}
