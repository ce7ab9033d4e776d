//! The 2D buffers, and the textures and bind groups for one size of screen.

use glam::UVec2;
use shadowbake_shaders::flat::{self, FLOOD_GROUP};
use wgpu::{BindingResource, BufferUsages, TextureUsages, TextureViewDimension as Shape};

use super::pipelines::{FLOAT_FORMAT, ID_FORMAT, Pipelines};
use super::window::{GpuFlat, Window};
use crate::compat::wgpu;
use crate::gpu::bind;

/// Each flood jumps this many times as far as the next.
const JUMP_RATIO: u32 = 5;

pub struct Buffers {
    pub uniform: wgpu::Buffer,
    pub sprites: wgpu::Buffer,
    pub lights: wgpu::Buffer,
    pub horizons: wgpu::Buffer,
}

impl Buffers {
    pub fn new(device: &wgpu::Device) -> Self {
        let storage = |label| bind::buffer(device, label, 0, BufferUsages::STORAGE);
        Self {
            uniform: bind::buffer(device, "shadowbake 2D", size_of::<GpuFlat>(), BufferUsages::UNIFORM),
            sprites: storage("shadowbake sprites"),
            lights: storage("shadowbake 2D lights"),
            horizons: storage("shadowbake horizons"),
        }
    }
}

/// What targets are sized for.
#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    screen: UVec2,
    mask: UVec2,
    field: UVec2,
}

impl Sizes {
    pub fn new(screen: [u32; 2], window: &Window) -> Self {
        Self { screen: screen.into(), mask: window.size, field: window.size / window.pixels_per_texel }
    }
}

/// One dispatch of those that turn the casters' mask into the field.
pub struct FieldStep {
    pub pipeline: wgpu::ComputePipeline,
    pub group: wgpu::BindGroup,
    pub workgroups: UVec2,
}

pub struct Targets {
    pub sizes: Sizes,
    /// Which caster covers each pixel.
    pub casters: wgpu::TextureView,
    /// Which sprite of any kind does.
    pub owners: wgpu::TextureView,
    pub light: wgpu::TextureView,
    pub field_steps: Vec<FieldStep>,
    pub library: wgpu::BindGroup,
    /// With the casters' mask in the place of the owners', for when every sprite casts.
    pub library_if_all_cast: wgpu::BindGroup,
    /// Without the horizons, which the survey writes through `horizons`.
    pub library_for_survey: wgpu::BindGroup,
    pub horizons: wgpu::BindGroup,
}

impl Targets {
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        pipelines: &Pipelines,
        buffers: &Buffers,
        sizes: Sizes,
    ) -> Self {
        let drawn = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let casters = texture(device, sizes.mask, ID_FORMAT, drawn);
        let owners = texture(device, sizes.mask, ID_FORMAT, drawn);
        let field = texture(device, sizes.field, FLOAT_FORMAT, bind::WRITTEN_AND_READ);
        let filter = bind::linear_sampler(device, None);
        let library = |owners: &wgpu::TextureView, horizons: &wgpu::Buffer| {
            let resources = [
                buffers.uniform.as_entire_binding(),
                buffers.sprites.as_entire_binding(),
                buffers.lights.as_entire_binding(),
                BindingResource::TextureView(&field),
                BindingResource::Sampler(&filter),
                BindingResource::TextureView(&casters),
                BindingResource::TextureView(owners),
                horizons.as_entire_binding(),
            ];
            bind::group(device, &pipelines.layouts.library, resources)
        };
        Self {
            sizes,
            light: texture(device, sizes.screen, FLOAT_FORMAT, bind::WRITTEN_AND_READ),
            field_steps: field_steps(device, queue, pipelines, buffers, &casters, &field),
            library: library(&owners, &buffers.horizons),
            library_if_all_cast: library(&casters, &buffers.horizons),
            // A buffer that a pass writes cannot also be bound for reading, so another fills its place.
            library_for_survey: library(&casters, &buffers.lights),
            horizons: bind::group(device, &pipelines.layouts.horizons, [buffers.horizons.as_entire_binding()]),
            casters,
            owners,
        }
    }
}

fn texture(device: &wgpu::Device, size: UVec2, format: wgpu::TextureFormat, usage: TextureUsages) -> wgpu::TextureView {
    bind::view(device, "shadowbake 2D", [size.x, size.y, 1], Shape::D2, format, usage)
}

/// Seeds, floods with ever shorter jumps, and finishes. Each step reads the seeds that the one before wrote.
fn field_steps(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    pipelines: &Pipelines,
    buffers: &Buffers,
    casters: &wgpu::TextureView,
    field: &wgpu::TextureView,
) -> Vec<FieldStep> {
    let size = UVec2::new(field.texture().width(), field.texture().height());
    let mut read = texture(device, size, ID_FORMAT, bind::WRITTEN_AND_READ);
    let mut written = texture(device, size, ID_FORMAT, bind::WRITTEN_AND_READ);
    let mut step = |pipeline: &wgpu::ComputePipeline, jump: u32, threads: UVec2, [across, down]: [u32; 2]| {
        let uniform = bind::buffer(device, "shadowbake jump", size_of::<u32>(), BufferUsages::UNIFORM);
        bind::write(queue, &uniform, 0, &jump.to_le_bytes());
        let resources = [
            buffers.uniform.as_entire_binding(),
            buffers.sprites.as_entire_binding(),
            BindingResource::TextureView(casters),
            BindingResource::TextureView(&read),
            BindingResource::TextureView(&written),
            BindingResource::TextureView(field),
            uniform.as_entire_binding(),
        ];
        let group = bind::group(device, &pipelines.layouts.flood, resources);
        std::mem::swap(&mut read, &mut written);
        let workgroups = UVec2::new(threads.x.div_ceil(across), threads.y.div_ceil(down));
        FieldStep { pipeline: pipeline.clone(), group, workgroups }
    };

    // Floods write only some of the texels. An even number of them ends in the texture that has all the seeds.
    let flooded = size / flat::FLOOD_SPACING;
    let floods = ((2 * flooded.max_element()).ilog(JUMP_RATIO) + 1).next_multiple_of(2);
    let mut steps = vec![step(&pipelines.seed, 0, size, flat::SEED_TILE)];
    for power in (0..floods).rev() {
        steps.push(step(&pipelines.flood, flat::FLOOD_SPACING * JUMP_RATIO.pow(power), flooded, FLOOD_GROUP));
    }
    steps.push(step(&pipelines.finish, 0, size, FLOOD_GROUP));
    steps
}
