//! A volume's top grid: exact near surfaces, and a chamfer transform elsewhere.

use fearless_simd::{Level, dispatch};
use glam::UVec3;
use rayon::prelude::*;
use shadowbake_format::brick::{self, Brick, SIDE};
use shadowbake_format::{Grid, cell_index, cell_position};

use super::cells::REACH_VOXELS;
use super::chamfer;
use super::kernel::{self, BrickSite, ROUNDING_OFFSET};
use super::part::PartCells;

/// Every top brick, x running fastest.
pub fn bricks(simd: Level, grid: &Grid, cells: &PartCells) -> Vec<Brick> {
    let size = grid.size * (SIDE as u32 - 1) + 1;
    // Where each row of a brick starts among the samples of the whole grid.
    let row_starts = |cell: usize| {
        let first = cell_index(cell_position(cell, grid.size) * (SIDE as u32 - 1), size);
        let side = SIDE as u32;
        (0..side * side).map(move |row| first + cell_index(UVec3::new(0, row % side, row / side), size))
    };

    let occupied = cells.occupied();
    let seeds: Vec<_> = occupied.par_iter().map(|&cell| exact_steps(simd, grid, cells, cell)).collect();
    let mut samples = vec![chamfer::FAR; size.element_product() as usize];
    for (cell, seeds) in occupied.into_iter().zip(seeds) {
        for (start, row) in row_starts(cell).zip(seeds.as_chunks::<SIDE>().0) {
            samples[start..][..SIDE].copy_from_slice(row);
        }
    }
    dispatch!(simd, _simd => chamfer::transform(&mut samples, size));

    let per_brick_step = chamfer::STEPS_PER_VOXEL / brick::STEPS_PER_VOXEL as u16;
    let round = |steps: u16| ((steps + (per_brick_step - 1) / 2) / per_brick_step) as u8;
    let cut_brick = |cell: usize| {
        let mut brick = [0; brick::SAMPLES];
        for (start, row) in row_starts(cell).zip(brick.as_chunks_mut::<SIDE>().0) {
            *row = std::array::from_fn(|x| round(samples[start + x]));
        }
        brick
    };
    (0..grid.bricks()).into_par_iter().map(cut_brick).collect()
}

/// A cell's distances in the chamfer's steps, where they are near enough to be known exactly.
fn exact_steps(simd: Level, grid: &Grid, cells: &PartCells, cell: usize) -> [u16; brick::SAMPLES] {
    let nearby = cells.nearby(cell);
    let origin = cells.all.origin(cell).as_vec3();
    let site = BrickSite { origin, voxel: grid.voxel as f32, depth: 0, facets: &nearby.facets, near: &nearby.near };
    let distances = dispatch!(simd, simd => kernel::exact(simd, &site, 1.01 * REACH_VOXELS));
    let steps = |voxels: f32| (voxels * f32::from(chamfer::STEPS_PER_VOXEL) + ROUNDING_OFFSET) as u16;
    distances.map(|voxels| if voxels < REACH_VOXELS { steps(voxels) } else { chamfer::FAR })
}
