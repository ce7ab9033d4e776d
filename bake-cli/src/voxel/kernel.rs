//! Makes a brick's samples from the triangles near it.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u16x16, u16x32, u32x16};
use glam::{UVec3, Vec3, Vec3A, Vec4};
use shadowbake_format::brick::{self, Brick, ParentFilter, SIDE, STEPS_PER_VOXEL};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::band::{Band, EXACT_VOXELS};
use super::bits::Bits;
use super::facet::Facet;
use super::packets::{ALL_PACKETS, LANES, PACKETS, Packets, Placed, Squares, pair_of_rows};
use super::reach::{ALL_EDGES, Near};

/// Small triangles that follow each other in a mesh lie together, so up to this many are first tried as one box,
const MAX_CLUMP: usize = 16;
/// if its sides add up to no more than this.
const CLUMP_VOXELS: f32 = 12.0;
/// Fewer clumps than this would leave little to cull,
const MIN_CLUMPS: usize = 4;
/// and so would fewer triangles than this.
const MIN_CLUMPED_TRIANGLES: usize = 24;
/// If a clump is nearest to no more packets than this, its triangles are not culled one by one.
const MAX_UNCULLED_PACKETS: u32 = 10;
/// In mesh order each triangle would beat the last. Taking every so many lets most be culled.
const SCATTER: usize = 5;
/// Where finer levels follow, the rectangle around a triangle stands in for it if they differ by less than this many
/// voxels. It is far cheaper to measure, and can only read low.
const MAX_RECTANGLE_ERROR_VOXELS: f32 = 0.35;
/// The same for its box, which is cheaper still but stands out of a surface. With more, a bulb would shade its lamp.
const MAX_BOX_ERROR_VOXELS: f32 = 0.175;
/// A brick with more planes than this seldom repeats.
const MAX_HASHED_PLANES: usize = 8;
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
    /// At most one edge matters.
    HalfPlane,
    /// These two edges matter, and no corner does.
    Strip(u8),
    Triangle,
}

impl BrickSite<'_> {
    /// If a few planes and half-planes give the distances, a hash of them. Equal hashes mean equal distances.
    #[inline(always)]
    pub fn hash_of_planes(&self, seed: u64) -> Option<u64> {
        if self.near.len() > MAX_HASHED_PLANES || self.near.iter().any(|&near| self.shape_of(near) != Shape::HalfPlane)
        {
            return None;
        }
        let mut planes = [[Vec4::ZERO; 2]; MAX_HASHED_PLANES];
        for (near, plane) in self.near.iter().zip(&mut planes) {
            let facet = &self.facets[near.facet()];
            *plane = facet.half_plane(near.edges(), facet.local(self.origin.into()), self.voxel);
        }
        Some(xxh3_64_with_seed(bytemuck::cast_slice(&planes[..self.near.len()]), seed))
    }

    #[inline(always)]
    fn shape_of(&self, near: Near) -> Shape {
        let facet = &self.facets[near.facet()];
        let has_finer_levels = self.depth < facet.depths.finest;
        let max_box_error = MAX_BOX_ERROR_VOXELS * self.voxel;
        if has_finer_levels && facet.squared_box_error < max_box_error * max_box_error {
            Shape::Box
        } else if has_finer_levels && facet.apex().y < MAX_RECTANGLE_ERROR_VOXELS * self.voxel {
            Shape::Rectangle
        } else if near.edges() == ALL_EDGES {
            Shape::Triangle
        } else if near.edges().count_ones() == 2 {
            Shape::Strip(near.edges())
        } else {
            Shape::HalfPlane
        }
    }

    /// The box around several triangles, from the brick's origin, if it is small.
    #[inline(always)]
    fn around_clump(&self, clump: &[Near]) -> Option<[Vec3A; 2]> {
        let mut facets = clump.iter().map(|near| &self.facets[near.facet()]);
        let most = CLUMP_VOXELS * self.voxel;
        let [mut low, mut high] = facets.next().filter(|first| first.lengths[0] < most / 2.0)?.bounds();
        for facet in facets {
            let [own_low, own_high] = facet.bounds();
            low = low.min(own_low);
            high = high.max(own_high);
        }
        let origin = Vec3A::from(self.origin);
        ((high - low).element_sum() < most).then_some([low - origin, high - origin])
    }
}

/// Lowers each of `squares`, which must be `limit` squared, to its squared distance from the nearest triangle.
#[inline(always)]
fn nearest<S: Simd>(simd: S, site: &BrickSite, limit: f32, squares: &mut Squares<S>) {
    let Some(first) = site.facets.first() else { return };
    let mut packets = Packets::new(simd, squares, site.voxel, limit);
    // Its first contents are never read.
    let mut queue = [(Shape::Triangle, Placed { facet: first, start: Vec3A::ZERO, packets: ALL_PACKETS }); MAX_CLUMP];
    let tries_clumps = site.near.len() >= MIN_CLUMPED_TRIANGLES;
    let clump_size = if tries_clumps { (site.near.len() / MIN_CLUMPS).min(MAX_CLUMP) } else { MAX_CLUMP };
    for first in 0..SCATTER {
        let mut start = first * clump_size;
        while start < site.near.len() {
            let clump = &site.near[start..site.near.len().min(start + clump_size)];
            start += SCATTER * clump_size;
            let mut wanted = ALL_PACKETS;
            if tries_clumps && let Some(around) = site.around_clump(clump) {
                wanted = packets.nearer_to_box(around);
            }
            if wanted.0 != 0 {
                lower_to_clump(&mut packets, site, clump, wanted, &mut queue);
            }
        }
    }
}

/// All of a clump is culled before any of it is measured, so that no branch has to wait for its culling.
#[inline(always)]
fn lower_to_clump<'a, S: Simd>(
    packets: &mut Packets<S>,
    site: &BrickSite<'a>,
    clump: &[Near],
    wanted: Bits,
    queue: &mut [(Shape, Placed<'a>); MAX_CLUMP],
) {
    let origin = Vec3A::from(site.origin);
    let mut queued = 0;
    for &near in clump {
        let facet = &site.facets[near.facet()];
        let start = facet.local(origin);
        match site.shape_of(near) {
            Shape::Box => packets.lower_to_box(facet.box_from(origin), wanted),
            Shape::HalfPlane => packets.lower_to_half_plane(facet.half_plane(near.edges(), start, site.voxel)),
            shape => {
                let mut placed = Placed { facet, start, packets: wanted };
                if wanted.0.count_ones() > MAX_UNCULLED_PACKETS {
                    let margin = if shape == Shape::Rectangle { facet.apex().y } else { 0.0 };
                    placed.packets.0 &= packets.near_facet(facet, origin, start, margin).0;
                }
                queue[queued % MAX_CLUMP] = (shape, placed);
                queued += usize::from(placed.packets.0 != 0);
            }
        }
    }
    for (shape, placed) in &queue[..queued] {
        match *shape {
            Shape::Rectangle => packets.lower_to_rectangle(placed),
            Shape::Strip(edges) => packets.lower_to_strip(placed, edges),
            _ => packets.lower_to_triangle(placed),
        }
    }
}

/// Distances in steps, or `far` where they are not under `limit_voxels`.
#[inline(always)]
pub fn exact<S: Simd>(
    simd: S,
    site: &BrickSite,
    limit_voxels: f32,
    steps_per_voxel: f32,
    far: u16,
) -> [u16; brick::SAMPLES] {
    let limit = 1.01 * limit_voxels * site.voxel;
    let mut squares = [f32x16::splat(simd, limit * limit); PACKETS];
    nearest(simd, site, limit, &mut squares);
    let mut distances = [0; brick::SAMPLES];
    for (at, out) in distances.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let voxels = pair_of_rows(&squares, at % (SIDE / 2), at / (SIDE / 2)) * site.voxel.recip();
        let steps = voxels * steps_per_voxel + ROUNDING_OFFSET;
        let steps = voxels.simd_lt(limit_voxels).select(steps, f32x16::splat(simd, far.into()));
        let (low, high) = steps.to_int::<i32x16<S>>().bitcast::<u32x16<S>>().split();
        low.relaxed_narrow(high).store_slice(out);
    }
    distances
}

/// Fills the brick for one eighth of `parent`. Returns whether any sample is within the band's reach.
///
/// Samples fade to the parent's filtered value within the band. So wherever a brick ends for being far from any
/// surface, the field is continuous.
#[inline(always)]
pub fn refine<S: Simd>(
    simd: S,
    site: &BrickSite,
    band: Band,
    parent: &Brick,
    octant: UVec3,
    brick: &mut Brick,
) -> bool {
    let filter = ParentFilter::new(parent, octant);
    let limit = band.fade_end * site.voxel;
    let mut squares = [f32x16::splat(simd, limit * limit); PACKETS];
    nearest(simd, site, limit, &mut squares);
    let steps_per_unit = STEPS_PER_VOXEL / site.voxel;
    let fade_per_step = ((band.fade_end - EXACT_VOXELS) * STEPS_PER_VOXEL).recip();
    let mut least = u8x64::splat(simd, u8::MAX);
    for (z, slice) in brick.as_chunks_mut::<{ SIDE * SIDE }>().0.iter_mut().enumerate() {
        let sums = filter.sums(z);
        let mut steps = [i32x16::splat(simd, 0); SIDE / 2];
        for (pair, steps) in steps.iter_mut().enumerate() {
            let exact = pair_of_rows(&squares, pair, z) * steps_per_unit;
            let (low, high) = u16x16::from_slice(simd, &sums[LANES * pair..][..LANES]).widen();
            let sum: u32x16<S> = low.combine(high);
            // Eight of the parent's samples, whose steps are twice as long.
            let inherited = sum.bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * 0.25;
            let fade = ((exact - EXACT_VOXELS * STEPS_PER_VOXEL) * fade_per_step).max(0.0);
            let rounded = exact + (inherited - exact) * fade + ROUNDING_OFFSET;
            *steps = rounded.to_int();
        }
        let low: u16x32<S> = steps[0].saturating_narrow(steps[1]).min(255).bitcast();
        let high: u16x32<S> = steps[2].saturating_narrow(steps[3]).min(255).bitcast();
        let samples = low.relaxed_narrow(high);
        least = least.min(samples);
        samples.store_slice(slice);
    }
    least.simd_lt((band.reach * STEPS_PER_VOXEL) as u8).any_true()
}
