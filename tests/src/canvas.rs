//! A headless host for the 2D shadows.

use shadowbake_headless::{self as headless, GpuContext};
use shadowbake_runtime::flat::{Frame, Shadows2d};

/// The 2D runtime on a device.
pub struct Canvas {
    /// The device.
    pub gpu: GpuContext,
    /// The runtime.
    pub shadows: Shadows2d,
    /// One opaque texel, for sprites that are plain boxes.
    pub solid: wgpu::TextureView,
}

impl Default for Canvas {
    fn default() -> Self {
        let gpu = GpuContext::new().expect("a GPU adapter");
        Self { shadows: Shadows2d::new(&gpu.device, &gpu.queue, true), solid: gpu.upload([1, 1], &[[255; 4]]), gpu }
    }
}

impl Canvas {
    /// Records a frame, and gives the red of its accumulated light.
    pub fn light(&mut self, frame: Frame) -> Vec<f32> {
        self.show(frame, "textureLoad(light, vec2<i32>(pixel), 0).r")
    }

    /// Records a frame, and gives a WGSL number for each `pixel`.
    pub fn show(&mut self, frame: Frame, number: &str) -> Vec<f32> {
        let gpu = &self.gpu;
        let size = frame.camera.size;
        let format = wgpu::TextureFormat::R32Float;
        gpu.run(|encoder| self.shadows.record(encoder, frame)).expect("a sound camera");
        let module = gpu.module(&format!(
            "{}@group(0) @binding(0) var light: texture_2d<f32>;
            @vertex fn vertex(@builtin(vertex_index) at: u32) -> @builtin(position) vec4<f32> {{
                return vec4(vec2(f32(at & 1u), f32(at >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
            }}
            @fragment fn fragment(@builtin(position) at: vec4<f32>) -> @location(0) f32 {{ let pixel = at.xy; return {number}; }}",
            self.shadows.wgsl(1),
        ));
        let layout = gpu.layout(&[headless::TEXTURE]);
        let picture = gpu.texture(size, format, 1);
        let pipeline = gpu.pipeline(&module, &[&layout, self.shadows.layout()], Some(format), Default::default());
        let light = wgpu::BindingResource::TextureView(self.shadows.light().expect("a recorded frame"));
        gpu.run(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[headless::cleared(&picture)],
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &gpu.group(&layout, &[light]), &[]);
            pass.set_bind_group(1, self.shadows.bind_group(), &[]);
            pass.draw(0..3, 0..1);
        });
        bytemuck::pod_collect_to_vec(&gpu.read(picture.texture()).expect("a live device"))
    }
}
