//! Looks at a triangle along one axis of a block. A column is a row of cells along that axis.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use glam::{UVec2, UVec3, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::bit_grid::{BitGrid, SIDE};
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

/// A set of a block's columns along one axis: a word for each row.
pub struct Columns([u64; SIDE]);

impl Columns {
    pub const ALL: Self = Self([u64::MAX; SIDE]);

    /// Those along each axis that pass through any of some cells.
    #[inline(always)]
    pub fn through(cells: &BitGrid) -> [Self; 3] {
        let [mut along_x, mut along_y, mut along_z] = [[0; SIDE]; 3];
        for (z, along_x) in along_x.iter_mut().enumerate() {
            let mut slice = 0;
            for (y, along_z) in along_z.iter_mut().enumerate() {
                let row = cells.row(y, z);
                *along_x |= u64::from(row != 0) << y;
                *along_z |= row;
                slice |= row;
            }
            for (x, along_y) in along_y.iter_mut().enumerate() {
                *along_y |= (slice >> x & 1) << z;
            }
        }
        [Self(along_x), Self(along_y), Self(along_z)]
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
    corners: Triangle,
    /// For each edge: the x and y of its start, how far it runs along x, and the share of it in a unit of y.
    outline: [Vec3A; 4],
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
        let [x, y] = [0, 1].map(|axis| Vec3A::from_array(corners.map(|corner| corner[axis])));
        // A level edge counts as a very shallow one, since an infinity could be multiplied by zero.
        let per_y = (y.yzx() - y).recip().clamp(Vec3A::splat(-1e30), Vec3A::splat(1e30));
        Self { corners, outline: [x, y, x.yzx() - x, per_y], normal: along(axis, normal), low, high }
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

    /// Visits each row in which it touches any of `wanted`, with a bit for each of those columns.
    #[inline(always)]
    pub fn for_each_row(&self, wanted: &Columns, mut visit: impl FnMut(u64, u32)) {
        let place = |coordinate: f32| (coordinate as i32).clamp(0, SIDE as i32) as u32;
        let between = |left: f32, right: f32| (u64::MAX << place(left)) & !(u64::MAX << place(right + 1.0));
        let in_box = between(self.low.x, self.high.x);
        let is_small = (self.high - self.low).xy().min_element() < 1.0;
        for y in place(self.low.y)..place(self.high.y + 1.0) {
            let mut columns = wanted.0[y as usize] & in_box;
            if columns != 0 && !is_small {
                let [left, right] = self.span(y as f32);
                columns &= between(left, right);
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
