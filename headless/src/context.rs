//! A device with no window, and running frames on it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shadowbake_runtime::{Frame, Mask, Shadows, View, wgpu};

use crate::error::Error;

/// Far more updates than any pack needs. Even with nothing to upload, they take a minute.
const MAX_UPDATES_TO_SETTLE: u32 = 300_000;

/// A device with no window.
#[derive(Clone)]
pub struct GpuContext {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The adapter's name.
    pub adapter: String,
    pub hardware: wgpu::Adapter,
    pub instance: wgpu::Instance,
    /// By their source, since compiling one takes longer than drawing with it.
    pub(crate) picture_pipelines: Arc<Mutex<HashMap<String, wgpu::RenderPipeline>>>,
}

impl GpuContext {
    /// WebGPU's default limits, but for large meshes.
    pub fn new() -> Result<Self, Error> {
        Self::with_limits(|best| wgpu::Limits { max_buffer_size: best.max_buffer_size, ..Default::default() })
    }

    /// `limits` is given the best that the adapter has.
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
        Ok(Self {
            device,
            queue,
            adapter: adapter.get_info().name,
            hardware: adapter,
            instance,
            picture_pipelines: Arc::default(),
        })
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

    /// Submits what was written to the queue, and waits for all work.
    pub fn wait(&self) {
        self.run(|_| ());
    }

    /// Updates until streaming has nothing left to do. If that never comes, it panics, so that no test can hang.
    pub fn settle(&self, shadows: &mut Shadows, frame: &Frame) {
        for _ in 0..MAX_UPDATES_TO_SETTLE {
            shadows.update(frame);
            self.wait();
            if shadows.counters().pending_chunks == 0 {
                return;
            }
            if shadows.pump(usize::MAX) == 0 && shadows.counters().uploaded_bytes == 0 {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        panic!("streaming never settled: {:?}", shadows.counters());
    }

    /// Records a view's mask, and waits for it.
    pub fn shade(&self, shadows: &mut Shadows, view: &View, mask: &mut Mask) -> Result<(), Error> {
        let recorded = self.run(|encoder| shadows.record(encoder, view, mask));
        recorded.map_err(|cause| Error::new("preview", cause, "check --eye, --target and --fov"))
    }
}
