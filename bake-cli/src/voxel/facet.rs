//! A triangle in a frame of its own, where the distance to it is a few products and clamps.

use fearless_simd::prelude::*;
use glam::{DVec2, Vec2, Vec3};

use super::detail::Depths;
use crate::import::Triangle;

/// The triangle lies in the frame's xy plane, with its longest edge along x from the origin.
#[derive(Clone, Copy)]
pub struct Facet {
    pub origin: Vec3,
    /// The frame's x, y and z in the volume's space; z is the normal.
    pub axes: [Vec3; 3],
    pub lengths: [f32; 3],
    /// In the plane, toward the apex: from the end of the longest edge, and from its start.
    pub slopes: [Vec2; 2],
    /// How far a cube of half-side 1 reaches across each edge, and across the plane.
    pub cube_reach: [f32; 4],
    pub min: Vec3,
    pub max: Vec3,
    pub depths: Depths,
    /// Changes when the triangle or its depths do.
    pub hash: u64,
}

impl Facet {
    pub fn new(mut corners: Triangle, mut depths: Depths) -> Self {
        let side = |at: usize| corners[at].distance_squared(corners[(at + 1) % 3]);
        let longest = (1..3).fold(0, |longest, at| if side(at) > side(longest) { at } else { longest });
        corners.rotate_left(longest);
        depths.edges.rotate_left(longest);

        // A triangle with no area becomes a segment or a point, in any frame that holds it.
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let (x, base) = (b - a).normalize_and_length();
        let across = (c - a).reject_from_normalized(x);
        let (y, height) = match across.length() {
            height if height > 1e-9 * base => (across / height, height),
            _ => (x.any_orthonormal_vector(), 0.0),
        };
        let apex = DVec2::new((c - a).dot(x), height);
        let ((from_end, second), (from_start, third)) =
            ((apex - DVec2::X * base).normalize_and_length(), apex.normalize_and_length());
        let outward = [y, y * from_end.x - x * from_end.y, x * from_start.y - y * from_start.x, x.cross(y)];
        Self {
            origin: corners[0],
            axes: [x, y, x.cross(y)].map(|axis| axis.as_vec3()),
            lengths: [base, second, third].map(|length| length as f32),
            slopes: [from_end.as_vec2(), from_start.as_vec2()],
            cube_reach: outward.map(|direction| direction.abs().element_sum() as f32),
            min: corners[0].min(corners[1]).min(corners[2]),
            max: corners[0].max(corners[1]).max(corners[2]),
            hash: xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&corners), depths.bits()),
            depths,
        }
    }

    /// `point` in the frame.
    #[inline(always)]
    pub fn local(&self, point: Vec3) -> [f32; 3] {
        let offset = point - self.origin;
        [offset.dot(self.axes[0]), offset.dot(self.axes[1]), offset.dot(self.axes[2])]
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
