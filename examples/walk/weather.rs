//! Fog and hail, whose compute shaders ask the field for light and for distances.

use glam::{Mat4, Vec3};
use shadowbake_headless::{self as headless, GpuContext, Raster};
use shadowbake_runtime::{Shadows, View};
use wgpu::{BindingResource, BufferUsages, ShaderStages};

/// The fog's cells across the view, down it and into it.
const GRID: [u32; 3] = [128, 72, 48];
const STONES: u32 = 8192;
const STONE_BYTES: usize = 32;

/// `Weather` in `weather.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct Uniform {
    clip_from_eye: Mat4,
    eye_from_clip: Mat4,
    eye: Vec3,
    step_seconds: f32,
    toward_sun: Vec3,
    frame: u32,
}

pub struct Weather {
    frame: u32,
    uniform: wgpu::Buffer,
    uniform_group: wgpu::BindGroup,
    /// The stones, and the sunlight in each of the fog's cells.
    buffers: [wgpu::Buffer; 2],
    computing_group: wgpu::BindGroup,
    drawing_layout: wgpu::BindGroupLayout,
    light_fog: wgpu::ComputePipeline,
    move_stones: wgpu::ComputePipeline,
    draw_fog: wgpu::RenderPipeline,
    draw_stones: wgpu::RenderPipeline,
}

impl Weather {
    pub fn new(gpu: &GpuContext, format: wgpu::TextureFormat, shadows: &Shadows) -> Self {
        let [across, down, deep] = GRID;
        let constants = format!("const GRID = vec3({across}u, {down}u, {deep}u);\nconst STONES = {STONES}u;\n");
        let module = &gpu.module(&(shadows.wgsl(0) + &constants + include_str!("weather.wgsl")));
        let uniform_layout = gpu.layout(&[headless::UNIFORM]);
        let computing_layout = gpu.layout_for(ShaderStages::COMPUTE, &[headless::WRITTEN_STORAGE; 2]);
        let drawing_layout =
            gpu.layout_for(ShaderStages::VERTEX_FRAGMENT, &[headless::STORAGE, headless::STORAGE, headless::TEXTURE]);
        let compute =
            |entry| gpu.compute_pipeline(module, entry, &[shadows.layout(), &uniform_layout, &computing_layout]);
        let draw = |entries| {
            gpu.pipeline(
                module,
                &[shadows.layout(), &uniform_layout, &drawing_layout],
                Some(format),
                Raster::blended(entries),
            )
        };

        let uniform = gpu.buffer(&[0; size_of::<Uniform>()], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let sizes = [STONE_BYTES * STONES as usize, size_of::<f32>() * (across * down * deep) as usize];
        let buffers = sizes.map(|bytes| gpu.buffer(&vec![0; bytes], BufferUsages::STORAGE));
        Self {
            frame: 0,
            light_fog: compute("light_fog"),
            move_stones: compute("move_stones"),
            draw_fog: draw(["fog_vertex", "fog_fragment"]),
            draw_stones: draw(["stone_vertex", "stone_fragment"]),
            uniform_group: gpu.group(&uniform_layout, &[uniform.as_entire_binding()]),
            computing_group: gpu.group(&computing_layout, &buffers.each_ref().map(wgpu::Buffer::as_entire_binding)),
            uniform,
            buffers,
            drawing_layout,
        }
    }

    /// Says what the next frame sees, and how much time has passed.
    pub fn prepare(&mut self, gpu: &GpuContext, view: &View, toward_sun: Vec3, step_seconds: f32) {
        self.frame = self.frame.wrapping_add(1);
        let clip_from_eye = view.camera.clip_from_eye;
        let eye = view.camera.eye.as_vec3();
        let uniform = Uniform {
            clip_from_eye,
            eye_from_clip: clip_from_eye.inverse(),
            eye,
            step_seconds,
            toward_sun,
            frame: self.frame,
        };
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
    }

    /// Lights the fog and moves the stones. Neither needs a mask.
    pub fn compute(&self, encoder: &mut wgpu::CommandEncoder, shadows: &Shadows) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (index, group) in (0..).zip([shadows.bind_group(None), &self.uniform_group, &self.computing_group]) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.set_pipeline(&self.light_fog);
        pass.dispatch_workgroups(GRID[0] / 8, GRID[1] / 8, GRID[2]);
        pass.set_pipeline(&self.move_stones);
        pass.dispatch_workgroups(STONES / 64, 1, 1);
    }

    /// Blends both over the lit picture.
    pub fn draw(
        &self,
        gpu: &GpuContext,
        encoder: &mut wgpu::CommandEncoder,
        shadows: &Shadows,
        view: &View,
        target: &wgpu::TextureView,
    ) {
        let [stones, light] = self.buffers.each_ref().map(wgpu::Buffer::as_entire_binding);
        let drawing_group = gpu.group(&self.drawing_layout, &[stones, light, BindingResource::TextureView(view.depth)]);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let kept = wgpu::RenderPassColorAttachment { view: target, depth_slice: None, resolve_target: None, ops };
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(kept)], ..Default::default() });
        for (index, group) in (0..).zip([shadows.bind_group(None), &self.uniform_group, &drawing_group]) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.set_pipeline(&self.draw_fog);
        pass.draw(0..3, 0..1);
        pass.set_pipeline(&self.draw_stones);
        pass.draw(0..3, 0..STONES);
    }
}
