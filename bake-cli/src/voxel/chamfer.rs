//! A 26-neighbour chamfer transform (Borgefors, 1984), which spreads exact distances across the top grid.
//!
//! The steps of a shortest path may be taken in any order. So paths spread first along rows, then across the rows of
//! each slice, and last across slices. No sample then waits for its neighbour in a row, and every loop is vectorised.

use fearless_simd::{Level, dispatch};
use glam::UVec3;
use rayon::prelude::*;

/// Distances here count 64ths of a voxel.
pub const STEPS_PER_VOXEL: u16 = 64;
/// What a brick's largest sample stands for. Unknown samples start here.
pub const FAR: u16 = 255 * (STEPS_PER_VOXEL / 16);
/// To a neighbour that differs along one, two and three axes.
const WEIGHTS: [u16; 3] = [64, 90, 111];
/// Spare samples at each end of a row. A path that ran on into the next row would be longer than [`FAR`].
const PADDING: usize = 8;

/// Distances on a grid.
pub struct Samples {
    samples: Vec<u16>,
    row_length: usize,
    slice_length: usize,
}

/// One slice of [`Samples`].
pub struct Slice<'a> {
    samples: &'a mut [u16],
    row_length: usize,
}

impl Slice<'_> {
    /// The samples from a place on.
    pub fn starting_at(&mut self, x: u32, y: u32) -> &mut [u16] {
        &mut self.samples[PADDING + x as usize + self.row_length * y as usize..]
    }
}

impl Samples {
    /// `seed` sets the known samples of the slice at a z. The rest get the shortest path from any of those.
    pub fn new(simd: Level, size: UVec3, seed: impl Fn(u32, &mut Slice) + Sync) -> Self {
        let row_length = size.x as usize + 2 * PADDING;
        let slice_length = row_length * size.y as usize;
        let mut samples = Vec::new();
        samples.par_extend(rayon::iter::repeat_n(FAR, slice_length * size.z as usize).with_min_len(1 << 16));
        samples.par_chunks_mut(slice_length).enumerate().for_each_init(Vec::new, |scratch, (z, samples)| {
            seed(z as u32, &mut Slice { samples, row_length });
            dispatch!(simd, _simd => spread_in_slice(samples, row_length, scratch));
        });
        dispatch!(simd, _simd => spread_across_slices(&mut samples, row_length, slice_length));
        Self { samples, row_length, slice_length }
    }

    /// The samples from a place on.
    #[inline]
    pub fn starting_at(&self, place: UVec3) -> &[u16] {
        let row = self.row_length * place.y as usize + self.slice_length * place.z as usize;
        &self.samples[PADDING + place.x as usize + row..]
    }
}

#[inline(always)]
fn spread_in_slice(slice: &mut [u16], row_length: usize, scratch: &mut Vec<u16>) {
    // These add up to any number of steps that is under `FAR`.
    for steps in [1, 2, 4, 8] {
        slice.clone_into(scratch);
        lower(slice, scratch, steps, [0, steps as u16 * WEIGHTS[0]]);
    }
    for (to, from) in sweeps(slice.len() / row_length) {
        let [to, from] = two_of(slice, row_length, to, from);
        lower(to, from, 1, [WEIGHTS[0], WEIGHTS[1]]);
    }
}

#[inline(always)]
fn spread_across_slices(samples: &mut [u16], row_length: usize, slice_length: usize) {
    let shorter = slice_length - row_length;
    for (to, from) in sweeps(samples.len() / slice_length) {
        let [to, from] = two_of(samples, slice_length, to, from);
        lower(to, from, 1, [WEIGHTS[0], WEIGHTS[1]]);
        lower(&mut to[row_length..], &from[..shorter], 1, [WEIGHTS[1], WEIGHTS[2]]);
        lower(&mut to[..shorter], &from[row_length..], 1, [WEIGHTS[1], WEIGHTS[2]]);
    }
}

/// Each of `count` rows or slices with the one before it, and then backward with the one after it.
fn sweeps(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let forward = (1..count).map(|at| (at, at - 1));
    let backward = (1..count).rev().map(|at| (at - 1, at));
    forward.chain(backward)
}

/// Two different rows or slices, each of this length.
fn two_of(samples: &mut [u16], length: usize, first: usize, second: usize) -> [&mut [u16]; 2] {
    let ranges = [first, second].map(|at| at * length..(at + 1) * length);
    samples.get_disjoint_mut(ranges).expect("they differ")
}

/// Lowers each sample to the paths from its own place in `from`, and from the places `offset` to either side.
#[inline(always)]
fn lower(to: &mut [u16], from: &[u16], offset: usize, [straight, sideways]: [u16; 2]) {
    let around = from.iter().zip(&from[offset..]).zip(&from[2 * offset..]);
    for (sample, ((&left, &middle), &right)) in to[offset..].iter_mut().zip(around) {
        *sample = (*sample).min(middle + straight).min(left.min(right) + sideways);
    }
}
