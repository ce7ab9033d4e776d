//! A small headless host for the runtime. `shadowbake preview`, the tests and the benchmarks share it; it is not
//! part of the API.

#![allow(missing_docs)]

mod error;
mod geometry;
mod objects;
mod picture;

use std::time::{Duration, Instant};

use glam::{DVec3, Mat4};
use shadowbake_runtime::{Camera, Frame, Mask, Shadows, View, wgpu};

pub use self::error::Error;
pub use self::geometry::{Buffers, Geometry, Mesh, Meshes, Target, map_over};
pub use self::objects::{STORAGE, TEXTURE, UNIFORM, cleared};
pub use self::picture::Show;

/// Cold clocks give times up to four times too high.
const WARM_UP: Duration = Duration::from_millis(250);
const TIMED_FRAMES: usize = 31;

/// A device with no window.
#[derive(Clone)]
pub struct GpuContext {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: String,
    pub hardware: wgpu::Adapter,
    pub instance: wgpu::Instance,
}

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

impl GpuContext {
    /// WebGPU's default limits, but for large meshes.
    pub fn new() -> Result<Self, Error> {
        Self::with_limits(|best| wgpu::Limits { max_buffer_size: best.max_buffer_size, ..Default::default() })
    }

    pub fn with_limits(limits: impl FnOnce(wgpu::Limits) -> wgpu::Limits) -> Result<Self, Error> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::new("GPU", cause, "install a driver, such as Debian's mesa-vulkan-drivers")
        };
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::PRIMARY;
        let instance = wgpu::Instance::new(descriptor.with_env());
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
        let adapter = pollster::block_on(adapter).map_err(|cause| refuse(&cause))?;
        let required_features = adapter.features() & wgpu::Features::TIMESTAMP_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits: limits(adapter.limits()),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|cause| refuse(&cause))?;
        Ok(Self { device, queue, adapter: adapter.get_info().name, hardware: adapter, instance })
    }

    /// Records, submits and waits.
    pub fn run<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        // A lost device shows in whatever is read back.
        let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
        result
    }

    /// Updates until streaming has nothing left to do.
    pub fn settle(&self, shadows: &mut Shadows, frame: &Frame) {
        loop {
            shadows.update(frame);
            self.run(|_| ());
            if shadows.counters().pending_chunks == 0 {
                return;
            }
            if shadows.pump(usize::MAX) == 0 && shadows.counters().uploaded_bytes == 0 {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
    }

    pub fn shade(&self, shadows: &mut Shadows, view: &View, mask: &mut Mask) -> Result<(), Error> {
        let recorded = self.run(|encoder| shadows.record(encoder, view, mask));
        recorded.map_err(|cause| Error::new("preview", cause, "check --eye, --target and --fov"))
    }

    /// The median milliseconds of each pass, after warming up. `frame` records one frame and returns the latest times.
    pub fn time(
        &self,
        mut frame: impl FnMut(&mut wgpu::CommandEncoder) -> Vec<(&'static str, f64)>,
    ) -> Vec<(&'static str, f64)> {
        self.run(&mut frame);
        let started = Instant::now();
        while started.elapsed() < WARM_UP {
            self.run(&mut frame);
        }
        // A software adapter can take a second for each frame.
        let in_time = |frames: &usize| *frames < 3 || started.elapsed() < 8 * WARM_UP;
        let frames: Vec<_> = (0..TIMED_FRAMES).take_while(in_time).map(|_| self.run(&mut frame)).collect();
        let median = |&(name, _): &(&'static str, f64)| {
            let mut times: Vec<f64> =
                frames.iter().flatten().filter(|pass| pass.0 == name).map(|pass| pass.1).collect();
            times.sort_by(f64::total_cmp);
            (name, times[times.len() / 2])
        };
        frames.last().into_iter().flatten().map(median).collect()
    }
}
