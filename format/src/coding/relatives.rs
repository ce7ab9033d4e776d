//! Finds the earlier bricks of a chunk that each brick may be predicted from.

use glam::UVec3;

use crate::{CHUNK_CELLS, CHUNK_LEVELS, Chunk, cell_index};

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
        let grid = &cells[start..][..size.element_product() as usize];
        for (index, &cell) in grid.iter().enumerate().rev() {
            let Some(relatives) = all.get_mut(usize::from(cell).wrapping_sub(1)) else { continue };
            let if_earlier = |other: u16| Some(other.wrapping_sub(1)).filter(|&other| other < cell - 1);
            // A grid's side is a power of two.
            let position = UVec3::splat(index as u32) >> (UVec3::new(0, 1, 2) * level as u32) & (size - 1);
            *relatives = Relatives { octant: position % 2, ..Relatives::default() };
            if level > 1 {
                let (start, size) = Chunk::grid(level - 1);
                relatives.parent = if_earlier(cells[start + cell_index(position / 2, size)]);
            }
            for (axis, neighbour) in relatives.neighbours.iter_mut().enumerate() {
                if position[axis] > 0 {
                    *neighbour = if_earlier(grid[index - (1 << (axis * level))]);
                }
            }
        }
    }
    all
}
