//! Cameras.

use glam::{DVec3, Mat4};
use shadowbake_runtime::Camera;

/// A perspective camera with +Y up and reversed, infinite depth.
pub fn look_at(eye: DVec3, target: DVec3, fov_degrees: f32, size: [u32; 2], near: f32) -> Camera {
    let aspect = size[0] as f32 / size[1] as f32;
    let projection =
        glam::camera::rh::proj::directx::perspective_infinite_reverse(fov_degrees.to_radians(), aspect, near);
    Camera { eye, clip_from_eye: projection * facing(target - eye), reversed_depth: true }
}

/// The view rotation for a direction.
pub fn facing(forward: DVec3) -> Mat4 {
    let forward = forward.normalize_or(DVec3::NEG_Z);
    let up = if forward.y.abs() > 0.999_999 { DVec3::NEG_Z } else { DVec3::Y };
    glam::dcamera::rh::view::look_to_mat4(DVec3::ZERO, forward, up).as_mat4()
}
