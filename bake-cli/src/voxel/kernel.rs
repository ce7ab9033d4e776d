//! Makes a brick's samples from the triangles near it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u16x16, u32x16};
use glam::{UVec3, Vec3, Vec4};
use shadowbake_format::brick::{self, Brick, SIDE, STEPS_PER_VOXEL};
use xxhash_rust::xxh3::xxh3_128;

use super::band::{Band, EXACT_VOXELS};
use super::facet::Facet;
use super::packets::{LANES, PACKETS, Packets, Squares, pair_of_rows};
use super::reach::Near;

/// Small triangles that follow each other in a mesh lie together, so up to this many are first tried as one box,
const MAX_CLUMP: usize = 16;
/// if its sides add up to no more than this.
const CLUMP_VOXELS: f32 = 12.0;
/// Fewer clumps than this would leave little to cull.
const MIN_CLUMPS: usize = 6;
/// In mesh order each triangle would beat the last. Taking every so many lets most be culled.
const SCATTER: usize = 5;
/// Where finer levels follow, the rectangle around a triangle stands in for it if they differ by less than this many
/// voxels. It is far cheaper to measure, and can only read low.
const MAX_RECTANGLE_ERROR_VOXELS: f32 = 0.35;
/// The same for its box, which is cheaper still but stands out of a surface. With more, a bulb would shade its lamp.
const MAX_BOX_ERROR_VOXELS: f32 = 0.175;
/// Added to a number before it is rounded down. It is just under a half, because ties are common and noise in them
/// would make equal bricks differ.
pub const ROUNDING_OFFSET: f32 = 0.47;

/// A brick's samples, and the triangles that may be near them.
pub struct BrickSite<'a> {
    pub origin: Vec3,
    pub voxel: f32,
    pub depth: u8,
    pub facets: &'a [Facet],
    pub near: &'a [Near],
}

/// What a triangle is measured as, in one brick.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Box,
    Rectangle,
    HalfPlane,
    Triangle,
}

impl BrickSite<'_> {
    /// If a few planes and half-planes give the distances, a hash of them: sites with the same one get the same samples.
    pub fn hash_of_planes(&self) -> Option<u128> {
        let mut planes = [[Vec4::ZERO; 2]; 8];
        if self.near.len() > planes.len() || self.near.iter().any(|&near| self.shape_of(near) != Shape::HalfPlane) {
            return None;
        }
        for (near, plane) in self.near.iter().zip(&mut planes) {
            *plane = self.facets[near.facet()].half_plane(near.edges(), self.origin, self.voxel);
        }
        Some(xxh3_128(bytemuck::cast_slice(&planes[..self.near.len()])))
    }

    #[inline(always)]
    fn shape_of(&self, near: Near) -> Shape {
        let facet = &self.facets[near.facet()];
        let has_finer_levels = self.depth < facet.depths.finest;
        if has_finer_levels && facet.box_error < MAX_BOX_ERROR_VOXELS * self.voxel {
            Shape::Box
        } else if has_finer_levels && facet.apex().y < MAX_RECTANGLE_ERROR_VOXELS * self.voxel {
            Shape::Rectangle
        } else if near.has_one_edge_at_most() {
            Shape::HalfPlane
        } else {
            Shape::Triangle
        }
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
                match site.shape_of(*near) {
                    Shape::Box => grid.lower_to_box(&mut best, facet.box_from(site.origin)),
                    Shape::Rectangle => grid.lower_to_rectangle(&mut best, facet, site.origin, limit, packets),
                    Shape::HalfPlane => {
                        grid.lower_to_half_plane(&mut best, facet.half_plane(near.edges(), site.origin, site.voxel))
                    }
                    Shape::Triangle => grid.lower(&mut best, facet, site.origin, limit, packets),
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
    let best = nearest(simd, site, limit_voxels * site.voxel);
    for (at, voxels) in distances.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        (pair_of_rows(&best, at % (SIDE / 2), at / (SIDE / 2)).sqrt() * site.voxel.recip()).store_slice(voxels);
    }
    distances
}

/// The brick for one eighth of `parent`, or `None` if no sample is within the band's reach.
///
/// Samples fade to the parent's filtered value within the band. So wherever a brick ends for being far from any
/// surface, the field is continuous.
#[inline(always)]
pub fn refine<S: Simd>(simd: S, site: &BrickSite, band: Band, parent: &Brick, octant: UVec3) -> Option<Brick> {
    let best = nearest(simd, site, 1.01 * band.fade_end * site.voxel);
    let sums = brick::sums_around(parent, octant);
    let steps_per_unit = STEPS_PER_VOXEL / site.voxel;
    let fade_per_step = ((band.fade_end - EXACT_VOXELS) * STEPS_PER_VOXEL).recip();
    let mut brick = [0; brick::SAMPLES];
    let mut least = u8x64::splat(simd, u8::MAX);
    for (z, slice) in brick.as_chunks_mut::<{ SIDE * SIDE }>().0.iter_mut().enumerate() {
        let mut steps = [u32x16::splat(simd, 0); SIDE / 2];
        for (pair, steps) in steps.iter_mut().enumerate() {
            let exact = pair_of_rows(&best, pair, z).sqrt() * steps_per_unit;
            let (low, high) = u16x16::from_slice(simd, &sums[SIDE * SIDE * z + LANES * pair..][..LANES]).widen();
            let sum: u32x16<S> = low.combine(high);
            // Eight of the parent's samples, whose steps are twice as long.
            let inherited = sum.bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * 0.25;
            let fade = ((exact - EXACT_VOXELS * STEPS_PER_VOXEL) * fade_per_step).max(0.0).min(1.0);
            let rounded = (exact + (inherited - exact) * fade + ROUNDING_OFFSET).min(255.0);
            *steps = rounded.to_int::<i32x16<S>>().bitcast();
        }
        let samples = steps[0].relaxed_narrow(steps[1]).relaxed_narrow(steps[2].relaxed_narrow(steps[3]));
        least = least.min(samples);
        samples.store_slice(slice);
    }
    least.simd_lt((band.reach * STEPS_PER_VOXEL) as u8).any_true().then_some(brick)
}
