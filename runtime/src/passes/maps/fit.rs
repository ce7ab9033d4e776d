//! Where each map looks.

use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat4, DVec2, DVec3, Mat4, Vec2};

/// A face sees this much more than a right angle, so that a compare at its edge stays inside it.
pub const FACE_SPREAD: f64 = 1.02;

/// A map's camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    pub origin: DVec3,
    pub clip_from_origin: DMat4,
    pub texel: f64,
    /// From depth to the distance behind the origin: a scale and an offset.
    pub to_distance: Vec2,
}

fn looking(forward: DVec3) -> DMat4 {
    view::look_to_mat4(DVec3::ZERO, forward, if forward.y.abs() > 0.99 { DVec3::Z } else { DVec3::Y })
}

impl Fit {
    /// A square over a sphere, reaching `reach` further toward the sun. It moves by whole texels of a lattice
    /// through the world's origin, so that edges do not crawl.
    pub fn square(focus: DVec3, radius: f64, toward_sun: DVec3, reach: f64, size: u32) -> Self {
        // The square fades over its outer tenth, which lies beyond the sphere.
        let (half, turn) = (radius / 0.9, looking(-toward_sun));
        let texel = 2.0 * half / f64::from(size);
        let steps = DVec2::splat(texel).extend(half / 8.0);
        let origin = turn.transpose().transform_point3((turn.transform_point3(focus) / steps).round() * steps);
        let (near, far) = (-half - reach, 1.5 * half + 0.02 * reach);
        let clip_from_origin = directx::orthographic(-half, half, -half, half, near, far) * turn;
        Self { origin, clip_from_origin, texel, to_distance: DVec2::new(far - near, near).as_vec2() }
    }

    /// One of a lamp's faces: +X, −X, +Y, −Y, +Z, −Z.
    pub fn face(position: DVec3, range: f64, face: usize) -> Self {
        let projection = directx::perspective(2.0 * FACE_SPREAD.atan(), 1.0, range / 200.0, range);
        let forward = DVec3::AXES[face / 2] * if face.is_multiple_of(2) { 1.0 } else { -1.0 };
        Self { origin: position, clip_from_origin: projection * looking(forward), texel: 0.0, to_distance: Vec2::ZERO }
    }

    /// From positions relative to `anchor` to the map's u, v and depth.
    pub fn to_map(self, anchor: DVec3) -> Mat4 {
        let to_uv = DMat4::from_translation(DVec3::new(0.5, 0.5, 0.0)) * DMat4::from_scale(DVec3::new(0.5, -0.5, 1.0));
        (to_uv * self.clip_from_origin * DMat4::from_translation(anchor - self.origin)).as_mat4()
    }
}
