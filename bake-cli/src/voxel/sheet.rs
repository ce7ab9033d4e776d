//! Fits a sheet to the triangles near a brick, if they are one or two smooth surfaces.
//!
//! Open edges and sharp creases have already asked for bricks, so whatever is here spans the whole box.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};
use glam::{Vec3, Vec3A};
use shadowbake_format::brick::{SIDE, VOXELS};
use shadowbake_format::sheet::{HEIGHT_STEPS_PER_VOXEL, HEIGHT_ZERO, Layer};

use super::band::BAND_VOXELS;
use super::facet::Facet;
use super::kernel::{BrickSite, ROUNDING_OFFSET};
use crate::rounding::power_of_two_below;

/// The cosine of the steepest slope, 68°. Any plane is within 55° along one axis, which leaves room to curve.
const MIN_FACING: f32 = 0.375;
/// Heights are rounded to this share of the tolerance, as finer steps would only be noise to compress.
const ROUNDING: f32 = 0.25;

/// Each lane's column, in a pair of rows.
const LANE_X: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 0., 1., 2., 3., 4., 5., 6., 7.];
const LANE_Y: [f32; 16] = [0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1., 1.];

/// How the triangles near a brick may be sorted into surfaces, in the order that they are tried.
#[derive(Clone, Copy)]
enum Sorting {
    OneSurface,
    /// Two, which face opposite ways.
    ByFacing,
    /// Two, whose planes lie apart.
    ByPlane,
}

/// The layers of a sheet within `tolerance` of the triangles, or `None` if the box needs a brick.
#[inline(always)]
pub fn fit<S: Simd>(simd: S, site: &BrickSite, tolerance: f32) -> Option<Vec<Layer>> {
    let facets = || site.near.iter().map(|near| &site.facets[near.facet()]);
    let facing = facets().fold(Vec3::INFINITY, |least, facet| least.min(facet.normal().abs()));
    let axis = facing.max_position();
    if facing[axis] < MIN_FACING {
        return None;
    }
    let first = facets().next()?;
    let centre = site.origin + VOXELS / 2.0 * site.voxel;
    'sortings: for sorting in [Sorting::OneSurface, Sorting::ByFacing, Sorting::ByPlane] {
        let is_second = |facet: &Facet| match sorting {
            Sorting::OneSurface => false,
            Sorting::ByFacing => first.normal()[axis] * facet.normal()[axis] < 0.0,
            Sorting::ByPlane => lie_apart(first, facet, centre, site.voxel, tolerance),
        };
        let count = 1 + usize::from(facets().any(is_second));
        if count == 1 && !matches!(sorting, Sorting::OneSurface) {
            continue;
        }
        let mut surfaces = [Surface::new(simd), Surface::new(simd)];
        for facet in facets() {
            if !surfaces[usize::from(is_second(facet))].add(simd, site, facet, axis, tolerance) {
                continue 'sortings;
            }
        }

        let steps_per_unit = HEIGHT_STEPS_PER_VOXEL / site.voxel;
        let step = power_of_two_below((ROUNDING * tolerance * steps_per_unit).max(1.0).into()) as f32;
        let mut layers = Vec::with_capacity(count);
        for (at, surface) in surfaces[..count].iter().enumerate() {
            layers.push(Layer {
                axis: axis as u8,
                continues: at + 1 < count,
                heights: surface.steps(site.voxel, step),
            });
        }
        let is_too_curved = facets().any(|facet| facet.depths.has_noisy_creases)
            && layers.iter().any(|layer| sag(layer) * facing[axis] > tolerance * steps_per_unit);
        return (!is_too_curved).then_some(layers);
    }
    None
}

/// How far a smooth surface through a layer's samples strays from the chords between them, in steps of height.
fn sag(layer: &Layer) -> f32 {
    let height = |at: usize| i32::from(layer.heights[at]);
    let second_difference =
        |at: usize, stride: usize| (height(at - stride) - 2 * height(at) + height(at + stride)).abs();
    let inner = (1..SIDE - 1).flat_map(|y| (1..SIDE - 1).map(move |x| x + y * SIDE));
    inner.map(|at| second_difference(at, 1) + second_difference(at, SIDE)).max().unwrap_or(0) as f32 / 8.0
}

/// Whether two triangles' planes cannot meet within the box's reach.
fn lie_apart(a: &Facet, b: &Facet, centre: Vec3, voxel: f32, tolerance: f32) -> bool {
    let cosine = a.normal().dot(b.normal());
    let apart = (a.local(centre.into()).z - b.local(centre.into()).z * cosine.signum()).abs();
    apart > tolerance + (1.0 - cosine * cosine).max(0.0).sqrt() * (VOXELS + BAND_VOXELS) * voxel
}

/// For each column of samples, the triangle that it passes through, or else passes nearest.
struct Surface<S: Simd> {
    heights: [f32x16<S>; 4],
    /// How far inside that triangle's edges the column is.
    inside: [f32x16<S>; 4],
}

impl<S: Simd> Surface<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { heights: [f32x16::splat(simd, 0.0); 4], inside: [f32x16::splat(simd, f32::MIN); 4] }
    }

    /// Returns false if a column passes through this triangle and another at a different height.
    #[inline(always)]
    fn add(&mut self, simd: S, site: &BrickSite, facet: &Facet, axis: usize, tolerance: f32) -> bool {
        // Where the first column meets the triangle's plane, and how that moves from column to column: the x and y in
        // the triangle's frame, and the height.
        let slant = facet.direction_of(axis);
        let per_depth = -slant.z.recip();
        let on_plane = |point: Vec3A| (point + slant * (point.z * per_depth)).with_z(point.z * per_depth);
        let start = on_plane(facet.local(site.origin.into()));
        let across = on_plane(facet.direction_of((axis + 1) % 3) * site.voxel);
        let down = on_plane(facet.direction_of((axis + 2) % 3) * site.voxel);
        let u = f32x16::from_slice(simd, &LANE_X);
        let v = f32x16::from_slice(simd, &LANE_Y);
        let first_x = u * across.x + v * down.x + start.x;
        let first_y = u * across.y + v * down.y + start.y;
        let first_height = u * across.z + v * down.z + start.z;

        let on_edge = -tolerance / 16.0;
        let mut disagrees = mask32x16::splat(simd, false);
        for rows in 0..4 {
            let offset = down * (2 * rows) as f32;
            let x = first_x + offset.x;
            let height = first_height + offset.z;
            let [first, second, third] = facet.inside_edges(x, first_y + offset.y);
            // A sliver's edge lines run close to points far beyond its tips.
            let inside = first.min(second).min(third).min(x.min(-x + facet.lengths[0]));
            let both = inside.min(self.inside[rows]).simd_gt(on_edge);
            disagrees |= both & (height - self.heights[rows]).abs().simd_gt(tolerance);
            self.heights[rows] = inside.simd_gt(self.inside[rows]).select(height, self.heights[rows]);
            self.inside[rows] = self.inside[rows].max(inside);
        }
        !disagrees.any_true()
    }

    #[inline(always)]
    fn steps(&self, voxel: f32, step: f32) -> [u16; SIDE * SIDE] {
        let mut steps = [0.0; SIDE * SIDE];
        for (heights, out) in self.heights.iter().zip(steps.as_chunks_mut::<16>().0) {
            ((*heights * (HEIGHT_STEPS_PER_VOXEL / voxel / step) + ROUNDING_OFFSET).floor() * step + HEIGHT_ZERO)
                .store_slice(out);
        }
        steps.map(|steps| steps as u16)
    }
}
