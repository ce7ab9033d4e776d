//! A triangle in a frame of its own, where the distance to it is a few products and clamps.

use fearless_simd::prelude::*;
use glam::{DVec2, DVec3, Mat3, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::detail::Depths;
use crate::import::Triangle;
use crate::{polygon, rounding};

/// The triangle lies in the frame's xy plane, with its longest edge along x from the origin.
///
/// It fills two cache lines, and the first has all that is read of a small triangle.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Facet {
    /// Changes when the triangle or its depths do.
    pub hash: u64,
    pub min: Vec3,
    pub max: Vec3,
    /// No point of that box has a greater squared distance from the triangle.
    pub squared_box_error: f32,
    pub depths: Depths,
    pub lengths: [f32; 3],
    /// In the plane, toward the apex: from the end of the longest edge, and from its start.
    pub slopes: [Vec2; 2],
    pub origin: Vec3,
    /// Turns a direction into the frame. Its rows are the frame's axes, of which z is the normal.
    to_frame: Mat3,
    /// How far a cube of half-side 1 reaches across each of the two shorter edges.
    slope_reach: [f32; 2],
}

const _: () = assert!(size_of::<Facet>() == 128);

/// The parts of a [`Facet`] that need double precision, as those of a sliver do.
struct Frame {
    axes: [Vec3; 3],
    lengths: [f32; 3],
    slopes: [Vec2; 2],
}

impl Frame {
    /// The longest edge must run from `a` to `b`. No root or quotient here waits for another.
    #[inline(always)]
    fn new(a: Vec3, b: Vec3, c: Vec3) -> Self {
        let [a, b, c] = [a.as_dvec3(), b.as_dvec3(), c.as_dvec3()];
        let normal = (b - a).cross(c - a);
        let twice_area = normal.length();
        let [base, second, third] = [a.distance(b), b.distance(c), c.distance(a)];
        if twice_area <= 1e-9 * base * base {
            return Self::of_segment(b - a, c - a);
        }
        let per_base = base.recip();
        let x = (b - a) * per_base;
        let z = normal * twice_area.recip();
        let height = twice_area * per_base;
        let from_end = DVec2::new((c - b).dot(x), height) * second.recip();
        let from_start = DVec2::new((c - a).dot(x), height) * third.recip();
        Self {
            axes: [x.as_vec3(), z.cross(x).as_vec3(), z.as_vec3()],
            lengths: [base as f32, second as f32, third as f32],
            slopes: [from_end.as_vec2(), from_start.as_vec2()],
        }
    }

    /// A triangle with no area becomes a segment or a point, in any frame that holds it.
    #[cold]
    fn of_segment(to_end: DVec3, to_apex: DVec3) -> Self {
        let (x, base) = to_end.normalize_and_length();
        let y = x.any_orthonormal_vector();
        let along = to_apex.dot(x).clamp(0.0, base);
        Self {
            axes: [x.as_vec3(), y.as_vec3(), x.cross(y).as_vec3()],
            lengths: [base as f32, (base - along) as f32, along as f32],
            slopes: [Vec2::NEG_X, Vec2::X],
        }
    }
}

impl Facet {
    #[inline]
    pub fn new(corners: &Triangle, depths: Depths) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(corners), depths.bits());
        let longest = polygon::longest_edge(*corners, Vec3::distance_squared);
        let [a, b, c] = polygon::turned(corners, longest);
        let Frame { axes: [x, y, z], lengths, slopes: [from_end, from_start] } = Frame::new(a, b, c);

        let reach = |direction: Vec3| direction.abs().element_sum();
        let across_edge = |slope: Vec2| y * slope.x - x * slope.y;
        let min = corners[0].min(corners[1]).min(corners[2]);
        let max = corners[0].max(corners[1]).max(corners[2]);
        // It spans the box's longest side, so only the other two can hold a gap.
        let squares = (max - min) * (max - min);
        Self {
            min,
            max,
            squared_box_error: (squares + squares.yzx()).min_element(),
            depths: Depths { edges: polygon::turned(&depths.edges, longest), ..depths },
            lengths,
            slopes: [from_end, from_start],
            origin: a,
            to_frame: Mat3::from_cols(x, y, z).transpose(),
            slope_reach: [reach(across_edge(from_end)), reach(across_edge(from_start))],
            hash,
        }
    }

    /// The frame's x, y or z, in the volume's space.
    #[inline(always)]
    pub fn axis(&self, number: usize) -> Vec3 {
        Vec3::new(self.to_frame.x_axis[number], self.to_frame.y_axis[number], self.to_frame.z_axis[number])
    }

    /// The volume's x, y or z, in the frame.
    #[inline(always)]
    pub fn direction_of(&self, axis: usize) -> Vec3A {
        self.to_frame.col(axis).into()
    }

    #[inline(always)]
    pub fn normal(&self) -> Vec3 {
        self.axis(2)
    }

    /// How far a cube of half-side 1 reaches across each edge, and across the plane.
    #[inline(always)]
    pub fn cube_reach(&self) -> Vec4 {
        let along_axes = self.direction_of(0).abs() + self.direction_of(1).abs() + self.direction_of(2).abs();
        Vec4::new(along_axes.y, self.slope_reach[0], self.slope_reach[1], along_axes.z)
    }

    /// The corner across from the longest edge, in the frame.
    #[inline(always)]
    pub fn apex(&self) -> Vec2 {
        self.slopes[1] * self.lengths[2]
    }

    /// The lowest and the highest corner of its box.
    #[inline(always)]
    pub fn bounds(&self) -> [Vec3A; 2] {
        [self.min.into(), self.max.into()]
    }

    /// Its box, measured from a point.
    #[inline(always)]
    pub fn box_from(&self, origin: Vec3A) -> [Vec3A; 2] {
        let [low, high] = self.bounds();
        [low - origin, high - origin]
    }

    /// `point` in the frame.
    #[inline(always)]
    pub fn local(&self, point: Vec3A) -> Vec3A {
        let Mat3 { x_axis, y_axis, z_axis } = self.to_frame;
        let offset = point - Vec3A::from(self.origin);
        Vec3A::from(x_axis) * offset.xxx() + Vec3A::from(y_axis) * offset.yyy() + Vec3A::from(z_axis) * offset.zzz()
    }

    /// The plane that stands on an edge: its outward normal, and the height over it of a point of the frame.
    #[inline(always)]
    pub fn edge_plane(&self, edge: usize, point: Vec3A) -> Vec4 {
        let [second, third] = self.slopes;
        let (outward, start) = match edge {
            0 => (Vec2::NEG_Y, 0.0),
            1 => (-second.perp(), self.lengths[0]),
            _ => (third.perp(), 0.0),
        };
        (self.axis(0) * outward.x + self.axis(1) * outward.y).extend(outward.dot(Vec2::new(point.x - start, point.y)))
    }

    /// How far points of the plane are along each edge.
    #[inline(always)]
    pub fn along_edges<S: Simd, V: SimdFloat<S, Element = f32>>(&self, x: V, y: V) -> [V; 3] {
        let [second, third] = self.slopes;
        [x, (x - self.lengths[0]) * second.x + y * second.y, x * third.x + y * third.y]
    }

    /// The triangle, for samples to which at most one of its edges matters: its plane, and that of the edge or else
    /// zeros, each with the height of the point `start` of the frame. Rounding makes them the same all along a wall.
    #[inline(always)]
    pub fn half_plane(&self, edges: u8, start: Vec3A, voxel: f32) -> [Vec4; 2] {
        let edge = if edges == 0 { Vec4::ZERO } else { self.edge_plane(edges.ilog2() as usize, start) };
        let step = Vec3::splat(1.0 / 65536.0).extend(voxel / 4096.0);
        let per_step = Vec3::splat(65536.0).extend(4096.0 / voxel);
        [rounding::round(self.normal().extend(start.z) * per_step) * step, rounding::round(edge * per_step) * step]
    }

    /// How far points of the plane are inside each edge's line.
    #[inline(always)]
    pub fn inside_edges<S: Simd, V: SimdFloat<S, Element = f32>>(&self, x: V, y: V) -> [V; 3] {
        let [second, third] = self.slopes;
        [y, y * second.x - (x - self.lengths[0]) * second.y, x * third.y - y * third.x]
    }
}

/// How far each lane is outside `low..=high`.
#[inline(always)]
pub fn gap<S: Simd, V: SimdFloat<S, Element = f32>>(value: V, low: f32, high: f32) -> V {
    value - value.max(low).min(high)
}
