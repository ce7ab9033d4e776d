//! Looks at a triangle along one axis of a block. A column is a row of cells along that axis.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use glam::{UVec2, UVec3, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::bit_grid::{SIDE, SparseGrid, dilated};
use crate::rounding;

/// A column has 16 samples. No two share a row or a column of a 16×16 grid, so straight bars cannot hide between them.
const SAMPLES_X: [f32; 16] = [3., 7., 11., 15., 2., 6., 10., 14., 1., 5., 9., 13., 0., 4., 8., 12.];
const SAMPLES_Y: [f32; 16] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
/// A sample this many cells outside a triangle counts as covered, so that rounding leaves no cracks.
const SLACK: f32 = 1e-3;

/// Puts `axis` last. The other two keep their order, so that a floor's columns lie along the words of a grid.
#[inline(always)]
fn along(axis: usize, point: Vec3A) -> Vec3A {
    match axis {
        0 => point.yzx(),
        1 => point.xzy(),
        _ => point,
    }
}

/// Each coordinate rounded down, and kept from 0 to [`SIDE`].
#[inline(always)]
fn place_in_block(point: Vec3A) -> UVec3 {
    rounding::truncate(point.clamp(Vec3A::ZERO, Vec3A::splat(SIDE as f32)))
}

/// The cell of a block at a depth in a column.
#[inline(always)]
pub fn cell_of(axis: usize, column: UVec2, depth: u32) -> UVec3 {
    match axis {
        0 => UVec3::new(depth, column.x, column.y),
        1 => UVec3::new(column.x, depth, column.y),
        _ => column.extend(depth),
    }
}

/// A set of a block's columns along one axis: a word for each row.
pub struct Columns([u64; SIDE]);

impl Columns {
    /// Those along each axis that pass within `STEPS` of any of some cells.
    #[inline(always)]
    pub fn near<const STEPS: usize>(cells: &SparseGrid) -> [Self; 3] {
        let mut through = [[0; SIDE]; 3];
        for (y, z, row) in cells.rows() {
            through[0][z] |= 1 << y;
            through[1][z] |= row;
            through[2][y] |= row;
        }
        [Self(dilated::<STEPS>(&through[0])), Self(dilated::<STEPS>(&through[1])), Self(dilated::<STEPS>(&through[2]))]
    }

    /// Keeps every second one each way.
    pub fn thin_out(&mut self) {
        for [even, odd] in self.0.as_chunks_mut().0 {
            *even &= 0x5555_5555_5555_5555;
            *odd = 0;
        }
    }
}

/// A triangle, counted in cells, as seen along an axis.
pub struct Projection {
    corners: [Vec3A; 3],
    /// For each edge: the x and y of its start, how far it runs along x, and the share of it in a unit of y.
    outline: [Vec3A; 4],
    normal: Vec3A,
    low: Vec3A,
    high: Vec3A,
}

impl Projection {
    #[inline(always)]
    pub fn new([a, b, c]: [Vec3A; 3], normal: Vec3A, axis: usize) -> Self {
        let [a, b, c] = [along(axis, a), along(axis, b), along(axis, c)];
        let x = Vec3A::new(a.x, b.x, c.x);
        let y = Vec3A::new(a.y, b.y, c.y);
        // A level edge counts as a very shallow one, since an infinity could be multiplied by zero.
        let per_y = (y.yzx() - y).recip().clamp(Vec3A::splat(-1e30), Vec3A::splat(1e30));
        Self {
            corners: [a, b, c],
            outline: [x, y, x.yzx() - x, per_y],
            normal: along(axis, normal),
            low: a.min(b).min(c),
            high: a.max(b).max(c),
        }
    }

    /// Visits each row in which it touches any of `wanted`, with a bit for each of those columns.
    #[inline(always)]
    pub fn for_each_row(&self, wanted: &Columns, mut visit: impl FnMut(u64, u32)) {
        let between = |start: u32, end: u32| (u64::MAX << start) & !(u64::MAX << end);
        let start = place_in_block(self.low);
        let end = place_in_block(self.high + 1.0);
        let in_box = between(start.x, end.x);
        let is_small = (self.high - self.low).xy().min_element() < 1.0;
        for y in start.y..end.y {
            let mut columns = wanted.0[y as usize] & in_box;
            if columns != 0 && !is_small {
                let [left, right] = self.span(y as f32);
                let ends = place_in_block(Vec3A::new(left, right + 1.0, 0.0));
                columns &= between(ends.x, ends.y);
            }
            if columns != 0 {
                visit(columns, y);
            }
        }
    }

    /// Its least and greatest x, between `y` and `y + 1`.
    #[inline(always)]
    fn span(&self, y: f32) -> [f32; 2] {
        let [from_x, from_y, way_x, per_y] = self.outline;
        let first = (y - from_y) * per_y;
        let second = (y + 1.0 - from_y) * per_y;
        let enters = first.min(second).max(Vec3A::ZERO);
        let leaves = first.max(second).min(Vec3A::ONE);
        let is_crossed = enters.cmple(leaves);
        let left = from_x + (way_x * enters).min(way_x * leaves);
        let right = from_x + (way_x * enters).max(way_x * leaves);
        [
            Vec3A::select(is_crossed, left, Vec3A::MAX).min_element(),
            Vec3A::select(is_crossed, right, Vec3A::MIN).max_element(),
        ]
    }

    /// The depths of its plane. It must not be seen edge on.
    #[inline(always)]
    pub fn plane_depths(&self) -> DepthRamp {
        self.ramp(0.0, -self.normal.xy() / self.normal.z)
    }

    /// The depths of its first edge, where that comes nearest. This suits a sliver, whose plane may be at any slant.
    #[inline(always)]
    pub fn edge_depths(&self) -> DepthRamp {
        let [start, end, apex] = self.corners;
        let way = Vec3::from(end - start);
        let to_apex = Vec3::from(apex - start);
        let rise = to_apex.z - way.z * to_apex.dot(way) / way.length_squared().max(1e-12);
        self.ramp(rise / 2.0, way.xy() * (way.z / way.xy().length_squared().max(1e-12)))
    }

    /// A ramp that passes `rise` over the first corner.
    #[inline(always)]
    fn ramp(&self, rise: f32, slope: Vec2) -> DepthRamp {
        let [first, ..] = self.corners;
        DepthRamp { start: first.z + rise + slope.dot(0.5 - first.xy()), slope, least: self.low.z, most: self.high.z }
    }

    /// The lines of its edges, for [`Edges::coverage`]. `axis` is the one that it is seen along.
    #[inline(always)]
    pub fn edges<S: Simd>(&self, simd: S, axis: usize) -> Edges<S> {
        // The view along y is a mirror image, so its samples and its winding are too.
        let is_mirrored = axis == 1;
        let x = (f32x16::from_slice(simd, if is_mirrored { &SAMPLES_Y } else { &SAMPLES_X }) + 0.5) / 16.0;
        let y = (f32x16::from_slice(simd, if is_mirrored { &SAMPLES_X } else { &SAMPLES_Y }) + 0.5) / 16.0;
        let [from_x, from_y, way_x, _] = self.outline;
        let winding = if is_mirrored { -self.normal.z.signum() } else { self.normal.z.signum() };
        let inward = [(from_y - from_y.yzx()) * winding, way_x * winding];
        let slack = SLACK * inward[0].abs().max(inward[1].abs());
        let mut samples = [x; 3];
        for (edge, samples) in samples.iter_mut().enumerate() {
            *samples = x * inward[0][edge] + y * inward[1][edge] + slack[edge];
        }
        Edges { starts: [from_x, from_y], inward, samples }
    }
}

/// A depth that changes evenly from column to column, within a triangle's own range.
pub struct DepthRamp {
    /// In the middle of the first column.
    start: f32,
    slope: Vec2,
    least: f32,
    most: f32,
}

impl DepthRamp {
    /// `None` if the depth is outside the block.
    #[inline(always)]
    pub fn at(&self, column: UVec2) -> Option<u32> {
        let depth = self.start + self.slope.y * column.y as f32 + self.slope.x * column.x as f32;
        let depth = if depth > self.least { depth } else { self.least };
        let depth = if depth < self.most { depth } else { self.most };
        (0.0..SIDE as f32).contains(&depth).then_some(depth as u32)
    }
}

pub struct Edges<S: Simd> {
    /// The x of each edge, and then the y.
    starts: [Vec3A; 2],
    inward: [Vec3A; 2],
    /// How much further inside each edge a column's samples are than its corner is.
    samples: [f32x16<S>; 3],
}

impl<S: Simd> Edges<S> {
    /// A bit for each of a column's samples that the triangle covers.
    #[inline(always)]
    pub fn coverage(&self, column: UVec2) -> u16 {
        let [x, y] = self.starts;
        let outside = (x - column.x as f32) * self.inward[0] + (y - column.y as f32) * self.inward[1];
        let [first, second, third] = self.samples;
        (first.simd_gt(outside.x) & second.simd_gt(outside.y) & third.simd_gt(outside.z)).to_bitmask() as u16
    }
}
