//! The game's own renderer. It looks straight down on a floor, which fills the screen.

use shadowbake_runtime::Camera;
use shadowbake_runtime::glam::{DVec3, Mat4, Vec2, Vec4};

use crate::wgpu;

/// The screen's pixels along each side. A row of them is as long as copies need.
pub const SIDE: u32 = 64;
/// The floor's metres along each side.
pub const METRES: f32 = 8.0;

const SHADER: &str = "
    @vertex fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
        return vec4(vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0, 0.5, 1.0);
    }
    @fragment fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
        return vec4(colour(position.xy), 1.0);
    }";

/// From 10 m up, with +X to the right and +Z down the screen. The floor is at a depth of a half.
pub fn camera() -> Camera {
    let scale = 2.0 / METRES;
    let clip_from_eye = Mat4::from_cols(Vec4::X * scale, Vec4::Z / -20.0, Vec4::Y * -scale, Vec4::W);
    Camera { eye: DVec3::Y * 10.0, clip_from_eye, reversed_depth: false }
}

/// The X and Z of the floor at a pixel.
pub fn floor_at(pixel: usize) -> Vec2 {
    let place = Vec2::new((pixel as u32 % SIDE) as f32, (pixel as u32 / SIDE) as f32);
    ((place + 0.5) / SIDE as f32 - 0.5) * METRES
}

pub struct Renderer {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Renderer {
    pub fn new() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).expect("a GPU adapter");
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Self { device, queue }
    }

    pub fn buffer(&self, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
        wgpu::util::DeviceExt::create_buffer_init(&self.device, &descriptor)
    }

    /// A texture the size of the screen, cleared to white or to the floor's depth.
    pub fn cleared(&self, encoder: &mut wgpu::CommandEncoder, format: wgpu::TextureFormat) -> wgpu::TextureView {
        use wgpu::TextureUsages as Usage;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING | Usage::COPY_SRC,
            view_formats: &[],
            #[cfg(not(any(feature = "wgpu-29", feature = "wgpu-30")))]
            texture_binding_view_dimension: None,
        });
        let view = texture.create_view(&Default::default());
        if format.has_depth_aspect() {
            let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.5), store: wgpu::StoreOp::Store });
            let depth = wgpu::RenderPassDepthStencilAttachment { view: &view, depth_ops, stencil_ops: None };
            let pass = wgpu::RenderPassDescriptor { depth_stencil_attachment: Some(depth), ..Default::default() };
            encoder.begin_render_pass(&pass);
        } else {
            colour_pass(encoder, &view);
        }
        view
    }

    /// Submits the encoder after a lighting pass, and gives each pixel's red. `wgsl` defines `colour(pixel)`, and has
    /// its bindings in group 1.
    pub fn light(
        &self,
        mut encoder: wgpu::CommandEncoder,
        wgsl: &str,
        layout: &wgpu::BindGroupLayout,
        group: &wgpu::BindGroup,
    ) -> Vec<u8> {
        let picture = self.cleared(&mut encoder, wgpu::TextureFormat::Rgba8Unorm);
        let mut pass = colour_pass(&mut encoder, &picture);
        pass.set_pipeline(&self.pipeline(wgsl, layout));
        pass.set_bind_group(1, group, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);

        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = self.buffer(&[0; 4 * (SIDE * SIDE) as usize], usage);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(picture.texture().as_image_copy(), destination, picture.texture().size());
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., Result::unwrap);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = buffer.get_mapped_range(..);
        #[cfg(not(feature = "wgpu-29"))]
        let bytes = bytes.unwrap();
        bytes.iter().copied().step_by(4).collect()
    }

    fn pipeline(&self, wgsl: &str, layout: &wgpu::BindGroupLayout) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(format!("{wgsl}{SHADER}").into());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[None, Some(layout)], ..Default::default() };
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(wgpu::TextureFormat::Rgba8Unorm.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn colour_pass<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &wgpu::TextureView) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::WHITE), store: wgpu::StoreOp::Store };
    let target = Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[target], ..Default::default() })
}
