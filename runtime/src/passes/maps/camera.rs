//! Where each map looks.

use glam::dcamera::rh::{proj::directx, view};
use glam::{DMat4, DVec2, DVec3, Mat4, Vec2};
use shadowbake_shaders::maps::FADE_BAND;

/// A face sees this much more than a right angle, so that a compare at its edge stays inside it.
pub const FACE_SPREAD: f64 = 1.02;
/// A sun's square fades at its edge, so the sphere that it covers fills only this share of it.
const UNFADED_SHARE: f64 = 1.0 - FADE_BAND;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapCamera {
    pub origin: DVec3,
    pub clip_from_origin: DMat4,
    /// The width of a texel. Zero for a lamp.
    pub texel: f64,
    /// From depth to the distance behind the origin: a scale and an offset. Zero for a lamp.
    pub to_distance: Vec2,
}

fn looking(forward: DVec3) -> DMat4 {
    let up = if forward.y.abs() > 0.99 { DVec3::Z } else { DVec3::Y };
    view::look_to_mat4(DVec3::ZERO, forward, up)
}

impl MapCamera {
    /// A square of `size` texels over a sphere, reaching `reach` further toward the sun. It moves by whole texels of a
    /// grid through the world's origin, so that edges do not crawl.
    pub fn for_sun(focus: DVec3, radius: f64, toward_sun: DVec3, reach: f64, size: u32) -> Self {
        let half_side = radius / UNFADED_SHARE;
        let rotation = looking(-toward_sun);
        let texel = 2.0 * half_side / f64::from(size);
        let steps = DVec3::new(texel, texel, half_side / 8.0);
        let snapped = (rotation.transform_point3(focus) / steps).round() * steps;
        let near = -half_side - reach;
        let far = 1.5 * half_side + 0.02 * reach;
        let projection = directx::orthographic(-half_side, half_side, -half_side, half_side, near, far);
        Self {
            origin: rotation.transpose().transform_point3(snapped),
            clip_from_origin: projection * rotation,
            texel,
            to_distance: DVec2::new(far - near, near).as_vec2(),
        }
    }

    pub fn for_lamp(position: DVec3, range: f64, face: usize) -> Self {
        let projection = directx::perspective(2.0 * FACE_SPREAD.atan(), 1.0, range / 200.0, range);
        let sign = if face.is_multiple_of(2) { 1.0 } else { -1.0 };
        let clip_from_origin = projection * looking(sign * DVec3::AXES[face / 2]);
        Self { origin: position, clip_from_origin, texel: 0.0, to_distance: Vec2::ZERO }
    }

    /// From positions relative to `anchor` to the map's u, v and depth.
    pub fn to_map(self, anchor: DVec3) -> Mat4 {
        let to_uv = DMat4::from_translation(DVec3::new(0.5, 0.5, 0.0)) * DMat4::from_scale(DVec3::new(0.5, -0.5, 1.0));
        (to_uv * self.clip_from_origin * DMat4::from_translation(anchor - self.origin)).as_mat4()
    }
}
