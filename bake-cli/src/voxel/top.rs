//! A volume's top grid: exact near surfaces, and a chamfer transform elsewhere.

use fearless_simd::{Level, dispatch};
use glam::UVec3;
use rayon::prelude::*;
use shadowbake_format::brick::{self, Brick, SIDE};
use shadowbake_format::{Grid, cell_position};

use super::cells::REACH_VOXELS;
use super::chamfer::{self, Samples, Slice};
use super::kernel::{self, BrickSite};

const VOXELS: u32 = SIDE as u32 - 1;

/// What the triangles near a cell say of its top brick.
pub struct Seed {
    cell: usize,
    /// Distances in the chamfer's steps, where they are near enough to be known exactly.
    steps: Box<[u16; brick::SAMPLES]>,
}

impl Seed {
    pub fn new(simd: Level, cell: usize, site: &BrickSite) -> Self {
        let steps_per_voxel = chamfer::STEPS_PER_VOXEL.into();
        let steps = dispatch!(simd, simd => kernel::exact(simd, site, REACH_VOXELS, steps_per_voxel, chamfer::FAR));
        Self { cell, steps: Box::new(steps) }
    }
}

/// Every top brick, x running fastest. The seeds must be in the order of their cells.
pub fn bricks(simd: Level, grid: &Grid, seeds: Vec<Seed>) -> Vec<Brick> {
    let first_sample = |cell: usize| cell_position(cell, grid.size) * VOXELS;
    let seed_slice = move |z: u32, slice: &mut Slice| {
        let start = seeds.partition_point(|seed| first_sample(seed.cell).z + VOXELS < z);
        let end = seeds.partition_point(|seed| first_sample(seed.cell).z <= z);
        for seed in &seeds[start..end] {
            let first = first_sample(seed.cell);
            let rows = &seed.steps.as_chunks::<SIDE>().0[SIDE * (z - first.z) as usize..][..SIDE];
            for (y, row) in (first.y..).zip(rows) {
                slice.starting_at(first.x, y)[..SIDE].copy_from_slice(row);
            }
        }
    };
    let samples = Samples::new(simd, grid.size * VOXELS + 1, seed_slice);
    (0..grid.bricks()).into_par_iter().map(|cell| cut_brick(&samples, first_sample(cell))).collect()
}

fn cut_brick(samples: &Samples, first: UVec3) -> Brick {
    const PER_BRICK_STEP: u16 = chamfer::STEPS_PER_VOXEL / brick::STEPS_PER_VOXEL as u16;
    let mut steps = [0; brick::SAMPLES];
    for (at, row) in (0..).zip(steps.as_chunks_mut::<SIDE>().0) {
        row.copy_from_slice(&samples.starting_at(first + UVec3::new(0, at % SIDE as u32, at / SIDE as u32))[..SIDE]);
    }
    let mut brick = [0; brick::SAMPLES];
    for (sample, steps) in brick.iter_mut().zip(&steps) {
        *sample = ((steps + (PER_BRICK_STEP - 1) / 2) / PER_BRICK_STEP) as u8;
    }
    brick
}
