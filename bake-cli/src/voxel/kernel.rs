//! The SIMD kernel: exact distances from a brick's samples to nearby triangles.
//!
//! Each lane is one sample, and only exactly rounded operations are used, so every instruction set gives the
//! same bytes. Vectors stay out of closures, which are compiled without the instruction set unless they are inlined.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x16, u32x16};
use glam::{UVec3, Vec3};
use shadowbake_format::brick::{self, Brick, SIDE, STEPS_PER_VOXEL};

use super::BAND_VOXELS;
use super::facet::{Facet, gap};
use super::reach::Near;

/// A packet is a block of 4×2×2 samples. The more compact it is, the fewer triangles are nearest to part of it.
const LANES: usize = 16;
const PACKETS: usize = brick::SAMPLES / LANES;
const PACKET_SIZE: [usize; 3] = [4, 2, 2];
/// Where each lane is in its packet, and where each of the first half of the packets starts, along each axis.
const LANE_PLACES: [[f32; LANES]; 3] = places([4, 2, 2], [1; 3]);
const PACKET_PLACES: [[f32; LANES]; 3] = places([2, 4, 2], PACKET_SIZE);

const fn places(size: [usize; 3], spacing: [usize; 3]) -> [[f32; LANES]; 3] {
    let (mut places, mut at) = ([[0.0; LANES]; 3], 0);
    while at < LANES {
        places[0][at] = (at % size[0] * spacing[0]) as f32;
        places[1][at] = (at / size[0] % size[1] * spacing[1]) as f32;
        places[2][at] = (at / size[0] / size[1] * spacing[2]) as f32;
        at += 1;
    }
    places
}

/// A brick's samples, and the triangles that may be near them.
pub struct Site<'a> {
    pub origin: Vec3,
    pub voxel: f32,
    pub facets: &'a [Facet],
    pub near: &'a [Near],
}

impl Site<'_> {
    /// If one or two planes alone give the distances, their bits: sites with the same planes get the same samples.
    pub fn planes(&self) -> Option<[[u32; 4]; 2]> {
        let plane = |near: &Near| {
            let facet = &self.facets[near.facet()];
            facet.axes[2].extend(facet.local(self.origin)[2]).to_array().map(f32::to_bits)
        };
        (self.near.len() <= 2 && self.near.iter().all(|near| near.covers()))
            .then(|| Some([plane(self.near.first()?), plane(self.near.last()?)]))?
    }
}

/// The samples of a brick, from its origin.
struct Lattice<S: Simd> {
    voxel: f32,
    lanes: [f32x16<S>; 3],
    packets: [f32x16<S>; 3],
}

/// A coordinate in a facet's frame: its part for each lane, and for each packet.
struct Coordinate<S: Simd>(f32x16<S>, [f32; PACKETS]);

impl<S: Simd> Lattice<S> {
    #[inline(always)]
    fn new(simd: S, voxel: f32) -> Self {
        let [mut lanes, mut packets] = [[f32x16::splat(simd, voxel); 3]; 2];
        for axis in 0..3 {
            lanes[axis] *= f32x16::from_slice(simd, &LANE_PLACES[axis]);
            packets[axis] *= f32x16::from_slice(simd, &PACKET_PLACES[axis]);
        }
        Self { voxel, lanes, packets }
    }

    /// How far each lane of the packets along an axis is outside a box, squared.
    #[inline(always)]
    fn gaps<const N: usize>(&self, axis: usize, low: Vec3, high: Vec3) -> [f32x16<S>; N] {
        let mut gaps = [self.lanes[axis]; N];
        for (at, squared) in gaps.iter_mut().enumerate() {
            let gap = gap(self.lanes[axis] + (at * PACKET_SIZE[axis]) as f32 * self.voxel, low[axis], high[axis]);
            *squared = gap * gap;
        }
        gaps
    }

    #[inline(always)]
    fn along(&self, axis: Vec3, start: f32) -> Coordinate<S> {
        let ([x, y, z], [first_x, first_y, first_z]) = (self.lanes, self.packets);
        let (first_half, mut packets) = (first_x * axis.x + first_y * axis.y + first_z * axis.z, [0.0; PACKETS]);
        (first_half + start).store_slice(&mut packets[..LANES]);
        (first_half + (start + 4.0 * self.voxel * axis.z)).store_slice(&mut packets[LANES..]);
        Coordinate(x * axis.x + y * axis.y + z * axis.z, packets)
    }
}

/// Each sample's squared distance to the nearest triangle, or `limit` squared if that is less.
#[inline(always)]
fn nearest<S: Simd>(simd: S, site: &Site, limit: f32) -> [f32x16<S>; PACKETS] {
    let (mut best, lattice) = ([f32x16::splat(simd, limit * limit); PACKETS], Lattice::new(simd, site.voxel));
    // In mesh order each triangle would beat the last. A scattered order lets most be culled.
    let stride = (site.near.len().isqrt()).max(1);
    for first in 0..stride {
        for near in site.near[first.min(site.near.len())..].iter().step_by(stride) {
            lower(&mut best, &lattice, site.origin, &site.facets[near.facet()], near.covers(), limit);
        }
    }
    best
}

#[inline(always)]
fn lower<S: Simd>(
    best: &mut [f32x16<S>; PACKETS],
    lattice: &Lattice<S>,
    origin: Vec3,
    facet: &Facet,
    covers: bool,
    limit: f32,
) {
    let (start, voxel) = (facet.local(origin), lattice.voxel);
    let z = lattice.along(facet.axes[2], start[2]);
    if covers {
        for (best, offset) in best.iter_mut().zip(z.1) {
            *best = best.min((z.0 + offset) * (z.0 + offset));
        }
        return;
    }

    // The triangle's box and its plane both bound the distance from below: first of whole packets, then of samples.
    let (low, high) = (facet.min - origin, facet.max - origin);
    let size = Vec3::from(PACKET_SIZE.map(|samples| (samples - 1) as f32)) * voxel;
    let ([across, down, deep], reach) = (lattice.packets, low - size);
    let (across, down) = (gap(across, reach.x, high.x), gap(down, reach.y, high.y));
    let (middle, slab) = (facet.axes[2].dot(size) / 2.0, facet.axes[2].abs().dot(size) / 2.0 + limit);
    let mut candidates = 0;
    for half in 0..2 {
        let deep = gap(deep + 4.0 * voxel * half as f32, reach.z, high.z);
        let near_plane = (f32x16::from_slice(deep.token(), &z.1[half * LANES..][..LANES]) + middle).abs().simd_lt(slab);
        let near_box = (across * across + down * down + deep * deep).simd_lt(limit * limit);
        candidates |= ((near_plane & near_box).to_bitmask() as u32) << (half * LANES);
    }
    let (across, down, deep) =
        (lattice.gaps::<2>(0, low, high), lattice.gaps::<4>(1, low, high), lattice.gaps::<4>(2, low, high));
    let mut worthwhile = 0u32;
    while candidates != 0 {
        let packet = candidates.trailing_zeros() as usize % PACKETS;
        candidates &= candidates - 1;
        let z = z.0 + z.1[packet];
        let bound = (across[packet % 2] + down[packet / 2 % 4] + deep[packet / 8]).max(z * z);
        worthwhile |= u32::from(bound.simd_lt(best[packet]).any_true()) << packet;
    }
    if worthwhile == 0 {
        return;
    }

    let (x, y) = (lattice.along(facet.axes[0], start[0]), lattice.along(facet.axes[1], start[1]));
    while worthwhile != 0 {
        let packet = worthwhile.trailing_zeros() as usize % PACKETS;
        worthwhile &= worthwhile - 1;
        let z = z.0 + z.1[packet];
        best[packet] = best[packet].min(facet.squared_in_plane(x.0 + x.1[packet], y.0 + y.1[packet]) + z * z);
    }
}

/// Where each row of a packet starts in its brick.
#[inline(always)]
fn rows(packet: usize) -> [usize; 4] {
    let first = 4 * (packet % 2) + 2 * SIDE * (packet / 2 % 4 + SIDE * (packet / 8));
    [first, first + SIDE, first + SIDE * SIDE, first + SIDE * SIDE + SIDE]
}

/// Distances in voxels, or `limit_voxels` where they are greater.
#[inline(always)]
pub fn exact<S: Simd>(simd: S, site: &Site, limit_voxels: f32) -> [f32; brick::SAMPLES] {
    let mut distances = [0.0; brick::SAMPLES];
    for (packet, squared) in nearest(simd, site, limit_voxels * site.voxel).iter().enumerate() {
        let voxels: [f32; LANES] = (squared.sqrt() * site.voxel.recip()).into();
        for (start, row) in rows(packet).into_iter().zip(voxels.as_chunks::<4>().0) {
            distances[start..][..4].copy_from_slice(row);
        }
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
        // Two rows of the brick are halves of two packets, side by side.
        let (pair, slice) = (2 * (packet % 4) + 8 * (packet / 8), packet / 4 % 2);
        let (left, right): (&[f32; LANES], &[f32; LANES]) = (&best[pair], &best[pair + 1]);
        let (left, right) = (&left.as_chunks::<4>().0[2 * slice..], &right.as_chunks::<4>().0[2 * slice..]);
        let squared = f32x16::from_slice(simd, [left[0], right[0], left[1], right[1]].as_flattened());
        let (low, high) = u16x16::from_slice(simd, &sums[packet * LANES..][..LANES]).widen();
        let sum: u32x16<S> = low.combine(high);
        // Eight of the parent's samples, whose steps are twice as long.
        let inherited = sum.bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * 0.25;
        let exact = squared.sqrt() * (STEPS_PER_VOXEL / site.voxel);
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
