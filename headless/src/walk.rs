//! A camera that comes into a view as a player's does. A large view reuses its last frame, so a camera that stood still
//! would flatter both the picture and the time.

use glam::{DVec3, Mat4};
use shadowbake_runtime::{Camera, Frame, Mask, Shadows};
use shadowbake_shaders::{RENEWAL_FRAMES, suits_reuse};

use crate::context::GpuContext;
use crate::error::Error;
use crate::geometry::{Geometry, Target};
use crate::timing::{PassTimes, mean_times};

const FRAMES: u32 = 30;
const FRAMES_PER_SECOND: f64 = 60.0;
const METRES_PER_SECOND: f64 = 5.0;
const DEGREES_PER_SECOND: f64 = 90.0;

/// Half a second of walking and turning.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub geometry: &'a Geometry,
    /// Where it ends. It has a perspective.
    pub camera: Camera,
    pub target: Target,
    pub with_normals: bool,
    pub frame: Frame<'a>,
    pub units_per_metre: f64,
}

impl Walk<'_> {
    /// Whether the view is large enough for earlier frames to make any difference.
    pub fn matters(&self) -> bool {
        suits_reuse(self.target.size, self.frame.lamps.len() as u32)
    }

    /// Shades every frame into `mask`, which is left with the last.
    pub fn run(&self, gpu: &GpuContext, shadows: &mut Shadows, mask: &mut Mask) -> Result<(), Error> {
        mask.cut();
        (0..FRAMES).rev().try_for_each(|frames_left| self.step(gpu, shadows, mask, frames_left))
    }

    /// The mean time of each pass in the last frames, which between them trace the whole view again. The GPU must be warm.
    pub fn time(&self, gpu: &GpuContext, shadows: &mut Shadows, mask: &mut Mask) -> Result<PassTimes, Error> {
        mask.cut();
        let mut frames = Vec::new();
        // Times come a frame late, so the last frame is recorded twice.
        for frames_left in (0..FRAMES).rev().chain([0]) {
            self.step(gpu, shadows, mask, frames_left)?;
            frames.push(mask.pass_times().to_vec());
        }
        Ok(mean_times(&frames[frames.len() - RENEWAL_FRAMES as usize..]))
    }

    fn step(&self, gpu: &GpuContext, shadows: &mut Shadows, mask: &mut Mask, frames_left: u32) -> Result<(), Error> {
        let camera = self.camera_before(f64::from(frames_left) / FRAMES_PER_SECOND);
        gpu.settle(shadows, &Frame { eye: camera.eye, ..self.frame });
        let buffers = self.geometry.draw(gpu, camera, self.target);
        gpu.shade(shadows, &buffers.view(self.with_normals), mask)
    }

    fn camera_before(&self, seconds: f64) -> Camera {
        let forward = self.camera.clip_from_eye.row(3).truncate().as_dvec3();
        let heading = forward.with_y(0.0).normalize_or(DVec3::NEG_Z);
        let turn = Mat4::from_rotation_y((DEGREES_PER_SECOND * seconds).to_radians() as f32);
        Camera {
            eye: self.camera.eye - heading * (METRES_PER_SECOND * self.units_per_metre * seconds),
            clip_from_eye: self.camera.clip_from_eye * turn,
            ..self.camera
        }
    }
}
