//! Looks at a triangle along one axis of a block. A column is a row of cells along that axis.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use glam::{UVec2, UVec3, Vec2, Vec3, Vec3Swizzles};

use super::bit_grid::SIDE;
use crate::import::Triangle;

/// A column has 16 samples. No two share a row or a column of a 16×16 grid, so straight bars cannot hide between them.
const SAMPLES_X: [f32; 16] = [3., 7., 11., 15., 2., 6., 10., 14., 1., 5., 9., 13., 0., 4., 8., 12.];
const SAMPLES_Y: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
/// A sample this many cells outside a triangle counts as covered, so that rounding leaves no cracks.
const SLACK: f32 = 1e-3;

/// Turns a point so that `axis` comes last.
#[inline(always)]
fn along(axis: usize, point: Vec3) -> Vec3 {
    [point.yzx(), point.zxy(), point][axis]
}

/// The cell of a block at a depth in a column.
#[inline(always)]
pub fn cell_of(axis: usize, column: UVec2, depth: u32) -> UVec3 {
    let turned = column.extend(depth);
    [turned.zxy(), turned.yzx(), turned][axis]
}

/// A triangle, counted in cells, as seen along an axis.
pub struct Projection {
    corners: Triangle,
    normal: Vec3,
    low: Vec3,
    high: Vec3,
}

impl Projection {
    #[inline(always)]
    pub fn new(corners: Triangle, normal: Vec3, axis: usize) -> Self {
        let [a, b, c] = corners;
        let corners = [along(axis, a), along(axis, b), along(axis, c)];
        let low = along(axis, a.min(b).min(c));
        let high = along(axis, a.max(b).max(c));
        Self { corners, normal: along(axis, normal), low, high }
    }

    /// Leaves out the columns that miss a box. `None` if its own box misses that.
    #[inline(always)]
    pub fn within(mut self, [low, high]: [Vec3; 2], axis: usize) -> Option<Self> {
        let low = self.low.max(along(axis, low));
        let high = self.high.min(along(axis, high));
        self.low = low.with_z(self.low.z);
        self.high = high.with_z(self.high.z);
        low.cmple(high).all().then_some(self)
    }

    /// Visits each column of the block that it touches.
    #[inline(always)]
    pub fn for_each_column(&self, mut visit: impl FnMut(UVec2)) {
        let past = |high: f32| ((high + 1.0) as u32).min(SIDE as u32);
        let is_small = (self.high - self.low).xy().min_element() < 1.0;
        for y in self.low.y as u32..past(self.high.y) {
            let [left, right] = if is_small { [self.low.x, self.high.x] } else { self.span(y as f32) };
            for x in left.max(self.low.x) as u32..past(right.min(self.high.x)) {
                visit(UVec2::new(x, y));
            }
        }
    }

    /// Its least and greatest x, between `y` and `y + 1`.
    #[inline(always)]
    fn span(&self, y: f32) -> [f32; 2] {
        let mut left = f32::MAX;
        let mut right = f32::MIN;
        for edge in 0..3 {
            let from = self.corners[edge];
            let way = self.corners[(edge + 1) % 3] - from;
            let first = (y - from.y) / way.y;
            let second = (y + 1.0 - from.y) / way.y;
            let enters = first.min(second).max(0.0);
            let leaves = first.max(second).min(1.0);
            if enters <= leaves {
                left = left.min(from.x + (way.x * enters).min(way.x * leaves));
                right = right.max(from.x + (way.x * enters).max(way.x * leaves));
            }
        }
        [left, right]
    }

    /// The depth of its plane in a column, if that is within the block. It must not be seen edge on.
    #[inline(always)]
    pub fn plane_depth(&self, column: UVec2) -> Option<u32> {
        let [first, ..] = self.corners;
        let offset = column.as_vec2() + 0.5 - first.xy();
        self.depth_within(first.z - offset.dot(self.normal.xy()) / self.normal.z)
    }

    /// The same for its first edge, where that comes nearest. This suits a sliver, whose plane may be at any slant.
    #[inline(always)]
    pub fn edge_depth(&self, column: UVec2) -> Option<u32> {
        let [start, end, apex] = self.corners;
        let way = end - start;
        let share = (column.as_vec2() + 0.5 - start.xy()).dot(way.xy()) / way.xy().length_squared().max(1e-12);
        let rise = apex.z - start.z - way.z * (apex - start).dot(way) / way.length_squared().max(1e-12);
        self.depth_within(start.z + way.z * share + rise / 2.0)
    }

    #[inline(always)]
    fn depth_within(&self, depth: f32) -> Option<u32> {
        let depth = depth.max(self.low.z).min(self.high.z);
        (0.0..SIDE as f32).contains(&depth).then_some(depth as u32)
    }

    /// The lines of its edges, for [`Edges::coverage`].
    #[inline(always)]
    pub fn edges<S: Simd>(&self, simd: S) -> Edges<S> {
        let x = (f32x16::from_slice(simd, &SAMPLES_X) + 0.5) / 16.0;
        let y = (f32x16::from_slice(simd, &SAMPLES_Y) + 0.5) / 16.0;
        let mut edges = Edges { starts: [Vec2::ZERO; 3], inward: [Vec2::ZERO; 3], samples: [x; 3] };
        for edge in 0..3 {
            let start = self.corners[edge].xy();
            let inward = (self.corners[(edge + 1) % 3].xy() - start).perp() * self.normal.z.signum();
            edges.starts[edge] = start;
            edges.inward[edge] = inward;
            edges.samples[edge] = x * inward.x + y * inward.y + SLACK * inward.abs().max_element();
        }
        edges
    }
}

pub struct Edges<S: Simd> {
    starts: [Vec2; 3],
    inward: [Vec2; 3],
    /// How much further inside each edge a column's samples are than its corner is.
    samples: [f32x16<S>; 3],
}

impl<S: Simd> Edges<S> {
    /// A bit for each of a column's samples that the triangle covers.
    #[inline(always)]
    pub fn coverage(&self, column: UVec2) -> u16 {
        let corner = column.as_vec2();
        let mut covered = u16::MAX;
        for edge in 0..3 {
            let outside = (self.starts[edge] - corner).dot(self.inward[edge]);
            covered &= self.samples[edge].simd_gt(outside).to_bitmask() as u16;
        }
        covered
    }
}
