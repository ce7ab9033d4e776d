//! The SIMD kernel: exact distances from a brick's samples to nearby triangles.
//!
//! Each lane is one sample, and only exactly rounded operations are used, so every instruction set gives the
//! same bytes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x16, u32x16};
use glam::{UVec3, Vec3};
use shadowbake_format::brick::{self, Brick, SIDE, STEPS_PER_VOXEL};

use super::BAND_VOXELS;
use super::facet::{Facet, gap};
use super::reach::Near;

/// A packet is two rows of a brick.
const LANES: usize = 16;
const PACKETS_PER_SLICE: usize = SIDE * SIDE / LANES;
const PACKETS: usize = brick::SAMPLES / LANES;
pub const LANE_X: [f32; LANES] = [0., 1., 2., 3., 4., 5., 6., 7., 0., 1., 2., 3., 4., 5., 6., 7.];
pub const LANE_Y: [f32; LANES] = [0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1., 1.];

/// A brick's samples, and the triangles that may be near them.
pub struct Site<'a> {
    pub origin: Vec3,
    pub voxel: f32,
    pub facets: &'a [Facet],
    pub near: &'a [Near],
}

/// Each sample's squared distance to the nearest triangle, or `limit` squared if that is less.
#[inline(always)]
fn nearest<S: Simd>(simd: S, site: &Site, limit: f32) -> [f32x16<S>; PACKETS] {
    let mut best = [f32x16::splat(simd, limit * limit); PACKETS];
    let xs = f32x16::from_slice(simd, &LANE_X) * site.voxel;
    let mut ys = [f32x16::from_slice(simd, &LANE_Y); PACKETS_PER_SLICE];
    for (pair, y) in ys.iter_mut().enumerate() {
        *y = (*y + 2.0 * pair as f32) * site.voxel;
    }
    // In mesh order each triangle would beat the last. A scattered order lets most be culled.
    let stride = (site.near.len().isqrt()).max(1);
    for first in 0..stride {
        for near in site.near[first.min(site.near.len())..].iter().step_by(stride) {
            lower(&mut best, site, &site.facets[near.facet()], near.covers(), xs, &ys);
        }
    }
    best
}

/// A coordinate in a facet's frame, for a slice's packets and for each slice.
#[inline(always)]
fn along<S: Simd>(
    axis: Vec3,
    start: f32,
    xs: f32x16<S>,
    ys: &[f32x16<S>; PACKETS_PER_SLICE],
) -> ([f32x16<S>; PACKETS_PER_SLICE], [f32; LANES]) {
    let row = xs * axis.x;
    let slices = xs * axis.z + start;
    ([row + ys[0] * axis.y, row + ys[1] * axis.y, row + ys[2] * axis.y, row + ys[3] * axis.y], slices.into())
}

#[inline(always)]
fn lower<S: Simd>(
    best: &mut [f32x16<S>; PACKETS],
    site: &Site,
    facet: &Facet,
    covers: bool,
    xs: f32x16<S>,
    ys: &[f32x16<S>; PACKETS_PER_SLICE],
) {
    let start = facet.local(site.origin);
    let (z_rows, z_slices) = along(facet.axes[2], start[2], xs, ys);
    if covers {
        for (packet, best) in best.iter_mut().enumerate() {
            let z = z_rows[packet % PACKETS_PER_SLICE] + z_slices[packet / PACKETS_PER_SLICE];
            *best = best.min(z * z);
        }
        return;
    }

    // The triangle's box and its plane both bound the distance from below.
    let (low, high) = (facet.min - site.origin, facet.max - site.origin);
    let (gap_x, gap_z) = (gap(xs, low.x, high.x), gap(xs, low.z, high.z));
    let slice_gaps: [f32; LANES] = (gap_z * gap_z).into();
    let mut row_gaps = *ys;
    for row in &mut row_gaps {
        let gap_y = gap(*row, low.y, high.y);
        *row = gap_x * gap_x + gap_y * gap_y;
    }
    let mut worthwhile = 0u32;
    for slice in (0..SIDE).rev() {
        for pair in (0..PACKETS_PER_SLICE).rev() {
            let z = z_rows[pair] + z_slices[slice];
            let bound = (row_gaps[pair] + slice_gaps[slice]).max(z * z);
            worthwhile = 2 * worthwhile + u32::from(bound.simd_lt(best[slice * PACKETS_PER_SLICE + pair]).any_true());
        }
    }

    let (x_rows, x_slices) = along(facet.axes[0], start[0], xs, ys);
    let (y_rows, y_slices) = along(facet.axes[1], start[1], xs, ys);
    let [second, third] = facet.slopes;
    while worthwhile != 0 {
        let packet = worthwhile.trailing_zeros() as usize;
        worthwhile &= worthwhile - 1;
        let (pair, slice) = (packet % PACKETS_PER_SLICE, packet / PACKETS_PER_SLICE);
        let (x, y, z) =
            (x_rows[pair] + x_slices[slice], y_rows[pair] + y_slices[slice], z_rows[pair] + z_slices[slice]);
        let [q0, q1, q2] = facet.inside_edges(x, y);
        let s0 = gap(x, 0.0, facet.lengths[0]);
        let s1 = gap((x - facet.lengths[0]) * second.x + y * second.y, 0.0, facet.lengths[1]);
        let s2 = gap(x * third.x + y * third.y, 0.0, facet.lengths[2]);
        let past_ends = s0 * s0;
        let to_edges = (past_ends + q0 * q0).min(s1 * s1 + q1 * q1).min(s2 * s2 + q2 * q2);
        // Inside, `past_ends` is zero, except where rounding extends a sliver beyond its tips.
        let in_plane = q0.min(q1).min(q2).simd_gt(0.0).select(past_ends, to_edges);
        best[packet] = best[packet].min(in_plane + z * z);
    }
}

/// Distances in voxels, or `limit_voxels` where they are greater.
#[inline(always)]
pub fn exact<S: Simd>(simd: S, site: &Site, limit_voxels: f32) -> [f32; brick::SAMPLES] {
    let mut distances = [0.0; brick::SAMPLES];
    for (squared, out) in nearest(simd, site, limit_voxels * site.voxel).iter().zip(distances.chunks_exact_mut(LANES)) {
        (squared.sqrt() * site.voxel.recip()).store_slice(out);
    }
    distances
}

/// The brick for one eighth of `parent`, or `None` if no sample is within the band.
///
/// Samples are exact in the inner half of the band and fade to the parent's filtered value across the outer
/// half. So wherever a brick ends for being far from any surface, the field is continuous.
#[inline(always)]
pub fn refine<S: Simd>(simd: S, site: &Site, parent: &Brick, octant: UVec3) -> Option<Brick> {
    let band = BAND_VOXELS * site.voxel;
    let best = nearest(simd, site, 1.01 * band);
    let mut least = best[0];
    for squared in &best {
        least = least.min(*squared);
    }
    if !least.simd_lt(band * band).any_true() {
        return None;
    }
    let sums = if octant.x == 0 { upsample::<0>(parent, octant) } else { upsample::<7>(parent, octant) };
    let mut steps = [0i32; brick::SAMPLES];
    for packet in 0..PACKETS {
        let (low, high) = u16x16::from_slice(simd, &sums[packet * LANES..][..LANES]).widen();
        let sum: u32x16<S> = low.combine(high);
        // Eight of the parent's samples, whose steps are twice as long.
        let inherited = sum.bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * 0.25;
        let exact = best[packet].sqrt() * (STEPS_PER_VOXEL / site.voxel);
        let fade = (exact * (2.0 / (BAND_VOXELS * STEPS_PER_VOXEL)) - 1.0).max(0.0).min(1.0);
        // Just under a half, because ties are common and noise in them would make equal bricks differ.
        let rounded = (exact + (inherited - exact) * fade + 0.47).min(255.0);
        rounded.to_int::<i32x16<S>>().store_slice(&mut steps[packet * LANES..][..LANES]);
    }
    let mut brick = [0; brick::SAMPLES];
    for (sample, steps) in brick.iter_mut().zip(&steps) {
        *sample = *steps as u8;
    }
    Some(brick)
}

/// For each sample of a child, the sum of the parent's eight samples around it; they repeat where grids meet.
#[inline(always)]
fn upsample<const FIRST_X: usize>(parent: &Brick, octant: UVec3) -> [u16; brick::SAMPLES] {
    const SPAN: usize = SIDE / 2 + 1;
    let (first_y, first_z) = (7 * (octant.y as usize & 1), 7 * (octant.z as usize & 1));
    let mut slices = [[0u16; SIDE * SIDE]; SPAN];
    for (z, slice) in slices.iter_mut().enumerate() {
        let mut rows = [[0u16; SIDE]; SPAN];
        for (y, row) in rows.iter_mut().enumerate() {
            let from = &parent[SIDE * (first_y / 2 + y + SIDE * (first_z / 2 + z))..][..SIDE];
            for (x, sum) in row.iter_mut().enumerate() {
                *sum = u16::from(from[(FIRST_X + x) / 2]) + u16::from(from[(FIRST_X + x).div_ceil(2)]);
            }
        }
        halve_spacing(&rows, first_y % 2, slice);
    }
    let mut sums = [0; brick::SAMPLES];
    halve_spacing(&slices, first_z % 2, &mut sums);
    sums
}

#[inline(always)]
fn halve_spacing<const N: usize>(coarse: &[[u16; N]], first: usize, fine: &mut [u16]) {
    for (at, sums) in fine.chunks_exact_mut(N).enumerate() {
        let (a, b) = (&coarse[(first + at) / 2], &coarse[(first + at).div_ceil(2)]);
        for lane in 0..N {
            sums[lane] = a[lane] + b[lane];
        }
    }
}
