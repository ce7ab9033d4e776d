//! A volume's top grid: exact near surfaces, and a chamfer transform elsewhere.

use fearless_simd::{Level, dispatch};
use glam::{DVec3, UVec3, Vec3};
use rayon::prelude::*;
use shadowbake_format::brick::{self, Brick, SIDE};
use shadowbake_format::{Grid, cell_index, cell_position};

use super::chamfer;
use super::facet::Facet;
use super::kernel::{self, BrickSite};
use super::reach::{self, Near};

/// Samples this near are exact. It is past a cell's diagonal, or the chamfer's first steps would read too high, and
/// past the band of the bricks below, which start from the same lists.
const SEED_VOXELS: f32 = 1.8;

/// The corner of a top brick, computed the same way whatever the grid's extent.
pub fn origin(grid: &Grid, cell: usize) -> DVec3 {
    ((grid.origin / grid.brick_side()).round() + cell_position(cell, grid.size).as_dvec3()) * grid.brick_side()
}

/// For each top brick, the triangles that come near it, in their order.
pub fn lists(simd: Level, grid: &Grid, facets: &[Facet]) -> Vec<Vec<Near>> {
    let (corner, side, margin) = (grid.origin.as_vec3(), grid.brick_side() as f32, SEED_VOXELS * grid.voxel as f32);
    let cell_of = |point: Vec3| ((point - corner) / side).as_uvec3().min(grid.size - 1);
    let share = facets.len().div_ceil(rayon::current_num_threads()).max(4096);
    let parts = facets.par_chunks(share).enumerate().map(|(part, some)| {
        let mut lists = vec![Vec::new(); grid.bricks()];
        for (at, facet) in some.iter().enumerate() {
            let (first, last) = (cell_of(facet.min - margin), cell_of(facet.max + margin));
            let size = last - first + 1;
            for cell in
                (0..size.element_product() as usize).map(|at| cell_index(first + cell_position(at, size), grid.size))
            {
                let (corner, voxel) = (|| origin(grid, cell).as_vec3(), grid.voxel as f32 / 2.0);
                // A small triangle's box is test enough.
                let small = facet.lengths[0] < side / 2.0;
                if small
                    || dispatch!(simd, simd => reach::children(simd, facet, corner(), voxel, margin, 0)).reached != 0
                {
                    lists[cell].push(Near::new(part * share + at, reach::ALL_EDGES));
                }
            }
        }
        lists
    });
    let join = |mut all: Vec<Vec<Near>>, more: Vec<Vec<Near>>| {
        all.iter_mut().zip(more).for_each(|(list, more)| list.extend(more));
        all
    };
    parts.reduce_with(join).unwrap_or_default()
}

/// Every top brick, x running fastest.
pub fn bricks(simd: Level, grid: &Grid, facets: &[Facet], lists: &[Vec<Near>]) -> Vec<Brick> {
    let size = grid.size * (SIDE as u32 - 1) + 1;
    // Where each row of a brick starts in the whole grid.
    let rows = |cell: usize| {
        let first = cell_index(cell_position(cell, grid.size) * (SIDE as u32 - 1), size);
        (0..(SIDE * SIDE) as u32).map(move |row| first + cell_index(UVec3::new(0, row % 8, row / 8), size))
    };
    let seeds = lists.par_iter().enumerate().filter(|(_, near)| !near.is_empty()).map(|(cell, near)| {
        let site = BrickSite { origin: origin(grid, cell).as_vec3(), voxel: grid.voxel as f32, facets, near };
        let distances = dispatch!(simd, simd => kernel::exact(simd, &site, 1.01 * SEED_VOXELS));
        let steps = |voxels: f32| (voxels * f32::from(chamfer::STEPS_PER_VOXEL) + 0.47) as u16;
        (cell, distances.map(|voxels| if voxels < SEED_VOXELS { steps(voxels) } else { chamfer::FAR }))
    });
    let mut samples = vec![chamfer::FAR; size.element_product() as usize];
    for (cell, seeds) in seeds.collect::<Vec<_>>() {
        for (start, seeds) in rows(cell).zip(seeds.as_chunks::<SIDE>().0) {
            samples[start..][..SIDE].copy_from_slice(seeds);
        }
    }
    dispatch!(simd, _simd => chamfer::transform(&mut samples, size));

    let per_step = chamfer::STEPS_PER_VOXEL / brick::STEPS_PER_VOXEL as u16;
    let cut = (0..grid.bricks()).into_par_iter().map(|cell| {
        let mut brick = [0; brick::SAMPLES];
        for (start, row) in rows(cell).zip(brick.as_chunks_mut::<SIDE>().0) {
            *row = std::array::from_fn(|x| ((samples[start + x] + (per_step - 1) / 2) / per_step) as u8);
        }
        brick
    });
    cut.collect()
}
