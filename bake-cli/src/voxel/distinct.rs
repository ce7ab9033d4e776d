//! Fills a chunk, storing each distinct brick and sheet once.

use std::collections::HashMap;

use foldhash::fast::FixedState;
use shadowbake_format::sheet::Layer;
use shadowbake_format::{Brick, Chunk, SHEET_CELL};
use xxhash_rust::xxh3::xxh3_64;

pub struct Distinct {
    pub chunk: Chunk,
    bricks: HashMap<u64, u16, FixedState>,
    sheets: HashMap<(u16, u8, Vec<Layer>), u16, FixedState>,
}

impl Distinct {
    pub fn new(cells: usize) -> Self {
        let chunk = Chunk { cells: vec![0; cells], bricks: Vec::with_capacity(cells / 4), ..Chunk::default() };
        Self {
            chunk,
            bricks: HashMap::with_capacity_and_hasher(cells / 4, Default::default()),
            sheets: HashMap::default(),
        }
    }

    /// The cell value for a brick.
    pub fn brick(&mut self, brick: &Brick) -> u16 {
        let number = self.bricks.entry(xxh3_64(brick)).or_insert(0);
        if *number == 0 || self.chunk.bricks[usize::from(*number) - 1] != *brick {
            self.chunk.bricks.push(*brick);
            *number = self.chunk.bricks.len() as u16;
        }
        *number
    }

    /// The cell value for a sheet at `depth`. Only sheets under the same brick at the same depth may be shared.
    pub fn sheet(&mut self, parent: u16, depth: u8, layers: Vec<Layer>) -> u16 {
        *self.sheets.entry((parent, depth, layers)).or_insert_with_key(|(_, _, layers)| {
            self.chunk.layers.extend(layers);
            SHEET_CELL + (self.chunk.layers.len() - layers.len()) as u16
        })
    }
}
