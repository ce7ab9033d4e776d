//! Stores each distinct brick of a chunk once.

use std::collections::HashMap;

use shadowbake_format::Brick;
use xxhash_rust::xxh3::xxh3_64;

pub struct Distinct {
    pub bricks: Vec<Brick>,
    numbers: HashMap<u64, u16, foldhash::fast::FixedState>,
}

impl Distinct {
    pub fn with_capacity(bricks: usize) -> Self {
        Self {
            bricks: Vec::with_capacity(bricks),
            numbers: HashMap::with_capacity_and_hasher(bricks, Default::default()),
        }
    }

    /// The cell value for this brick: 1 + its position.
    pub fn add(&mut self, brick: &Brick) -> u16 {
        let number = self.numbers.entry(xxh3_64(brick)).or_insert(0);
        if *number == 0 || self.bricks[usize::from(*number) - 1] != *brick {
            self.bricks.push(*brick);
            *number = self.bricks.len() as u16;
        }
        *number
    }
}
