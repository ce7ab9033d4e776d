//! Makes a brick's samples from the triangles near it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u16x16, u32x16};
use glam::{UVec3, Vec3, Vec4};
use shadowbake_format::brick::{self, Brick, SIDE, STEPS_PER_VOXEL};
use xxhash_rust::xxh3::xxh3_128;

use super::detail::BAND_VOXELS;
use super::facet::Facet;
use super::packets::{LANES, PACKETS, Packets, Squares, rows};
use super::reach::Near;

/// Small triangles that follow each other in a mesh lie together, so up to this many are first tried as one box,
const MAX_CLUMP: usize = 16;
/// if its sides add up to no more than this.
const CLUMP_VOXELS: f32 = 12.0;
/// Fewer clumps than this would leave little to cull.
const MIN_CLUMPS: usize = 6;
/// In mesh order each triangle would beat the last. Taking every so many lets most be culled.
const SCATTER: usize = 5;
/// Added to a number before it is rounded down. It is just under a half, because ties are common and noise in them
/// would make equal bricks differ.
pub const ROUNDING_OFFSET: f32 = 0.47;

/// A brick's samples, and the triangles that may be near them.
pub struct BrickSite<'a> {
    pub origin: Vec3,
    pub voxel: f32,
    pub facets: &'a [Facet],
    pub near: &'a [Near],
}

impl BrickSite<'_> {
    /// If a few planes and half-planes give the distances, a hash of them: sites with the same one get the same samples.
    pub fn hash_of_planes(&self) -> Option<u128> {
        let mut planes = [[Vec4::ZERO; 2]; 8];
        if self.near.len() > planes.len() || self.near.iter().any(|near| near.edges().count_ones() > 1) {
            return None;
        }
        for (near, plane) in self.near.iter().zip(&mut planes) {
            *plane = self.facets[near.facet()].half_plane(near.edges(), self.origin, self.voxel);
        }
        Some(xxh3_128(bytemuck::cast_slice(&planes[..self.near.len()])))
    }

    /// The box around several triangles, from the brick's origin, if it is small.
    #[inline(always)]
    fn around_clump(&self, clump: &[Near]) -> Option<(Vec3, Vec3)> {
        let mut facets = clump.iter().map(|near| &self.facets[near.facet()]);
        let most = CLUMP_VOXELS * self.voxel;
        let first = facets.next().filter(|first| clump.len() > 1 && first.lengths[0] < most / 2.0)?;
        let (low, high) = facets.fold((first.min, first.max), |(low, high), one| (low.min(one.min), high.max(one.max)));
        ((high - low).element_sum() < most).then(|| (low - self.origin, high - self.origin))
    }
}

/// Each sample's squared distance to the nearest triangle, or `limit` squared if that is less.
#[inline(always)]
fn nearest<S: Simd>(simd: S, site: &BrickSite, limit: f32) -> Squares<S> {
    let mut best = [f32x16::splat(simd, limit * limit); PACKETS];
    let grid = Packets::new(simd, site.voxel);
    let clump_size = (site.near.len() / MIN_CLUMPS).clamp(1, MAX_CLUMP);
    for first in 0..SCATTER {
        for clump in site.near.chunks(clump_size).skip(first).step_by(SCATTER) {
            let mut packets = None;
            if let Some(around) = site.around_clump(clump) {
                packets = Some(grid.nearer(&best, grid.near_box(around, limit), around, None));
            }
            for near in clump.iter().filter(|_| packets != Some(0)) {
                let facet = &site.facets[near.facet()];
                match near.edges().count_ones() {
                    0 | 1 => {
                        grid.lower_to_half_plane(&mut best, facet.half_plane(near.edges(), site.origin, site.voxel))
                    }
                    _ => grid.lower(&mut best, facet, site.origin, limit, packets),
                }
            }
        }
    }
    best
}

/// Distances in voxels, or `limit_voxels` where they are greater.
#[inline(always)]
pub fn exact<S: Simd>(simd: S, site: &BrickSite, limit_voxels: f32) -> [f32; brick::SAMPLES] {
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
pub fn refine<S: Simd>(simd: S, site: &BrickSite, parent: &Brick, octant: UVec3) -> Option<Brick> {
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
        let pair = 2 * (packet % 4) + 8 * (packet / 8);
        let slice = packet / 4 % 2;
        let left: &[f32; LANES] = &best[pair];
        let right: &[f32; LANES] = &best[pair + 1];
        let left = &left.as_chunks::<4>().0[2 * slice..];
        let right = &right.as_chunks::<4>().0[2 * slice..];
        let squared = f32x16::from_slice(simd, [left[0], right[0], left[1], right[1]].as_flattened());
        let (low, high) = u16x16::from_slice(simd, &sums[packet * LANES..][..LANES]).widen();
        let sum: u32x16<S> = low.combine(high);
        // Eight of the parent's samples, whose steps are twice as long.
        let inherited = sum.bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * 0.25;
        let exact = squared.sqrt() * (STEPS_PER_VOXEL / site.voxel);
        let fade = (exact * (2.0 / (BAND_VOXELS * STEPS_PER_VOXEL)) - 1.0).max(0.0).min(1.0);
        let rounded = (exact + (inherited - exact) * fade + ROUNDING_OFFSET).min(255.0);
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
    let first_y = 7 * (octant.y as usize & 1);
    let first_z = 7 * (octant.z as usize & 1);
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
    for (at, sums) in fine.as_chunks_mut::<N>().0.iter_mut().enumerate() {
        let a = &coarse[(first + at) / 2];
        let b = &coarse[(first + at).div_ceil(2)];
        for lane in 0..N {
            sums[lane] = a[lane] + b[lane];
        }
    }
}
