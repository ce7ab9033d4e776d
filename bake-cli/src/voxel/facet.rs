//! A triangle in a frame of its own, where the distance to it is a few products and clamps.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};
use glam::{DVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::detail::Depths;
use crate::import::Triangle;
use crate::polygon;

/// The triangle lies in the frame's xy plane, with its longest edge along x from the origin.
///
/// The fields are kept in order, since the first few are all that is read of a small triangle.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Facet {
    pub min: Vec3,
    pub max: Vec3,
    /// No point of that box is further than this from the triangle.
    pub box_error: f32,
    pub depths: Depths,
    pub lengths: [f32; 3],
    /// In the plane, toward the apex: from the end of the longest edge, and from its start.
    pub slopes: [Vec2; 2],
    pub origin: Vec3,
    /// The frame's x, y and z in the volume's space; z is the normal.
    pub axes: [Vec3; 3],
    /// How far a cube of half-side 1 reaches across each edge, and across the plane.
    pub cube_reach: [f32; 4],
    /// Changes when the triangle or its depths do.
    pub hash: u64,
}

impl Facet {
    #[inline]
    pub fn new(corners: &Triangle, depths: Depths) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(corners), depths.bits());
        let longest = polygon::longest_edge(*corners, Vec3::distance_squared);
        let [a, b, c] = polygon::turned(*corners, longest);

        // A sliver's frame needs double precision. A triangle with no area becomes a segment or a point, in any frame
        // that holds it.
        let (x, base) = (b.as_dvec3() - a.as_dvec3()).normalize_and_length();
        let to_apex = c.as_dvec3() - a.as_dvec3();
        let along = to_apex.dot(x);
        let across = to_apex - x * along;
        let (y, height) = match across.length() {
            height if height > 1e-9 * base => (across * height.recip(), height),
            _ => (x.any_orthonormal_vector(), 0.0),
        };
        let (from_end, second) = DVec2::new(along - base, height).normalize_and_length();
        let (from_start, third) = DVec2::new(along, height).normalize_and_length();
        let [from_end, from_start] = [from_end.as_vec2(), from_start.as_vec2()];
        let [x, y, z] = [x.as_vec3(), y.as_vec3(), x.cross(y).as_vec3()];

        let reach = |direction: Vec3| direction.abs().element_sum();
        let across_edge = |slope: Vec2| y * slope.x - x * slope.y;
        let min = a.min(b).min(c);
        let max = a.max(b).max(c);
        // It spans the box's longest side, so only the other two can hold a gap.
        let squares = (max - min) * (max - min);
        Self {
            min,
            max,
            box_error: (squares + squares.yzx()).min_element().sqrt(),
            depths: Depths { edges: polygon::turned(depths.edges, longest), ..depths },
            lengths: [base as f32, second as f32, third as f32],
            slopes: [from_end, from_start],
            origin: a,
            axes: [x, y, z],
            cube_reach: [reach(y), reach(across_edge(from_end)), reach(across_edge(from_start)), reach(z)],
            hash,
        }
    }

    #[inline(always)]
    pub fn normal(&self) -> Vec3 {
        self.axes[2]
    }

    /// The corner across from the longest edge, in the frame.
    #[inline(always)]
    pub fn apex(&self) -> Vec2 {
        self.slopes[1] * self.lengths[2]
    }

    /// Its box, measured from a point.
    #[inline(always)]
    pub fn box_from(&self, origin: Vec3) -> (Vec3, Vec3) {
        (self.min - origin, self.max - origin)
    }

    /// `point` in the frame.
    #[inline(always)]
    pub fn local(&self, point: Vec3) -> [f32; 3] {
        let offset = point - self.origin;
        [offset.dot(self.axes[0]), offset.dot(self.axes[1]), offset.dot(self.axes[2])]
    }

    /// The squared distances from points of the plane to the triangle.
    #[inline(always)]
    pub fn squared_in_plane<S: Simd>(&self, x: f32x16<S>, y: f32x16<S>) -> f32x16<S> {
        // The longest edge has no blunt corner, so the side that a point is on says which edge is nearest. Each
        // is mirrored to run from the origin with the triangle under it.
        let [base, second, third] = self.lengths;
        let [from_end, from_start] = self.slopes;
        let below = y.simd_lt(0.0);
        let past_apex = x.simd_gt(third * from_start.x);
        let cosine = pick(below, past_apex, [1.0, from_end.x.abs(), from_start.x.abs()]);
        let sine = pick(below, past_apex, [0.0, from_end.y, from_start.y]);
        let length = pick(below, past_apex, [base, second, third]);
        let x = past_apex.select(f32x16::splat(x.token(), base) - x, x);
        let y = y.abs();
        let along = x * cosine + y * sine;
        let outside = (y * cosine - x * sine).max(0.0);
        let past_ends = along - along.max(0.0).min(length);
        past_ends * past_ends + outside * outside
    }

    /// How far points of the plane are along each edge.
    #[inline(always)]
    pub fn along_edges<S: Simd, V: SimdFloat<S, Element = f32>>(&self, x: V, y: V) -> [V; 3] {
        let [second, third] = self.slopes;
        [x, (x - self.lengths[0]) * second.x + y * second.y, x * third.x + y * third.y]
    }

    /// The triangle, for samples to which at most one of its edges matters: the height over it and the way inside
    /// that edge, each as a slope and its value at `origin`. Rounding makes them the same all along a straight wall.
    #[inline(always)]
    pub fn half_plane(&self, edges: u8, origin: Vec3, voxel: f32) -> [Vec4; 2] {
        let [x, y, z] = self.local(origin);
        let [second, third] = self.slopes;
        let (inward, from) = match edges {
            0 => (Vec2::ZERO, 0.0),
            1 => (Vec2::Y, 0.0),
            2 => (second.perp(), self.lengths[0]),
            _ => (-third.perp(), 0.0),
        };
        let inside = (self.axes[0] * inward.x + self.axes[1] * inward.y).extend(inward.dot(Vec2::new(x - from, y)));
        let step = Vec3::splat(1.0 / 65536.0).extend(voxel / 4096.0);
        // Adding zero turns -0 into 0.
        [(self.axes[2].extend(z) / step).round() * step + 0.0, (inside / step).round() * step + 0.0]
    }

    /// How far points of the plane are inside each edge's line.
    #[inline(always)]
    pub fn inside_edges<S: Simd, V: SimdFloat<S, Element = f32>>(&self, x: V, y: V) -> [V; 3] {
        let [second, third] = self.slopes;
        [y, y * second.x - (x - self.lengths[0]) * second.y, x * third.y - y * third.x]
    }
}

/// The first number where `first` holds, or else the second where `second` does, or else the third.
#[inline(always)]
fn pick<S: Simd>(first: mask32x16<S>, second: mask32x16<S>, [a, b, c]: [f32; 3]) -> f32x16<S> {
    let simd = first.token();
    first.select(f32x16::splat(simd, a), second.select(f32x16::splat(simd, b), f32x16::splat(simd, c)))
}

/// How far each lane is outside `low..=high`.
#[inline(always)]
pub fn gap<S: Simd, V: SimdFloat<S, Element = f32>>(value: V, low: f32, high: f32) -> V {
    value - value.max(low).min(high)
}
