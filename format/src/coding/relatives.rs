//! Finds the earlier bricks of a chunk that each brick may be predicted from.

use glam::UVec3;

use crate::{CHUNK_CELLS, CHUNK_LEVELS, Chunk, cell_index, cell_position};

/// Positions in a chunk's bricks, all of them before the brick's own.
#[derive(Clone, Copy, Default)]
pub struct Relatives {
    pub parent: Option<u16>,
    /// Which eighth of its parent it refines.
    pub octant: UVec3,
    /// The brick before it along each axis.
    pub neighbours: [Option<u16>; 3],
}

/// The relatives of each of `count` bricks, at the first cell that names it. The cells need not be valid.
pub fn find(cells: &[u16], count: usize) -> Vec<Relatives> {
    let mut all = vec![Relatives::default(); count];
    if cells.len() != CHUNK_CELLS {
        return all;
    }
    // Backward, so that the first cell is the last to write.
    for level in (1..=CHUNK_LEVELS).rev() {
        let (start, size) = Chunk::grid(level);
        for (index, &cell) in cells[start..][..size.element_product() as usize].iter().enumerate().rev() {
            let Some(relatives) = all.get_mut(usize::from(cell).wrapping_sub(1)) else { continue };
            let earlier_brick = |level: usize, position: UVec3| {
                let (start, size) = Chunk::grid(level);
                let other = cells[start + cell_index(position, size)];
                (1..cell).contains(&other).then(|| other - 1)
            };
            let position = cell_position(index, size);
            *relatives = Relatives {
                parent: if level > 1 { earlier_brick(level - 1, position / 2) } else { None },
                octant: position % 2,
                neighbours: UVec3::AXES.map(|step| earlier_brick(level, position.checked_sub(step)?)),
            };
        }
    }
    all
}
