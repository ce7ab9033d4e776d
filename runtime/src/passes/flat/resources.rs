//! The 2D pipelines, and the textures for one size of screen.

use glam::UVec2;
use shadowbake_shaders::flat;
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureFormat, TextureViewDimension as Shape};

use super::lattice::Lattice;
use crate::gpu::bind;
use crate::wgpu;

const IDS: TextureFormat = TextureFormat::R32Uint;
const FLOATS: TextureFormat = TextureFormat::Rgba16Float;
const IDS_READ: wgpu::BindingType = bind::texture(wgpu::TextureSampleType::Uint, Shape::D2);

pub struct Pipelines {
    pub sprite_layout: wgpu::BindGroupLayout,
    pub library_layout: wgpu::BindGroupLayout,
    pub output_layout: wgpu::BindGroupLayout,
    flood_layout: wgpu::BindGroupLayout,
    survey_layout: wgpu::BindGroupLayout,
    /// For the casters' mask, and for the owners'.
    pub sprites: [wgpu::RenderPipeline; 2],
    /// Seed, flood and finish.
    pub flood: [wgpu::ComputePipeline; 3],
    pub survey: wgpu::ComputePipeline,
    pub accumulate: wgpu::ComputePipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let layout = |stages, types: &[_]| bind::layout(device, "shadowbake 2D", stages, types);
        let (any_texture, floats_out) = (bind::texture(bind::UNFILTERED, Shape::D2), bind::written(FLOATS, Shape::D2));
        let sprite_layout = layout(ShaderStages::VERTEX_FRAGMENT, &[bind::UNIFORM, bind::STORAGE, any_texture]);
        let flood = [
            bind::UNIFORM,
            bind::STORAGE,
            IDS_READ,
            IDS_READ,
            bind::written(IDS, Shape::D2),
            floats_out,
            bind::UNIFORM,
        ];
        let library = [
            bind::UNIFORM,
            bind::STORAGE,
            bind::STORAGE,
            bind::texture(bind::FILTERED, Shape::D2),
            bind::FILTER,
            IDS_READ,
            IDS_READ,
            bind::STORAGE,
        ];
        let (flood_layout, library_layout) =
            (layout(ShaderStages::COMPUTE, &flood), layout(ShaderStages::FRAGMENT | ShaderStages::COMPUTE, &library));
        let output_layout = layout(ShaderStages::COMPUTE, &[floats_out, any_texture]);

        let survey_layout = layout(ShaderStages::COMPUTE, &[bind::WRITTEN_STORAGE]);

        let [sprites, flood, survey, accumulate] =
            [flat::SPRITES.into(), flat::flood(), flat::survey(), flat::accumulate()]
                .map(|source| bind::module(device, "shadowbake 2D", source));
        let draw = |entry| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("shadowbake sprites"),
                layout: Some(&bind::pipeline_layout(device, [Some(&sprite_layout)])),
                vertex: wgpu::VertexState {
                    module: &sprites,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &sprites,
                    entry_point: None,
                    compilation_options: Default::default(),
                    targets: &[Some(IDS.into())],
                }),
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            sprites: ["casters", "owners"].map(draw),
            flood: ["seed", "flood", "finish"]
                .map(|entry| bind::compute_pipeline(device, &flood, entry, &[Some(&flood_layout)])),
            accumulate: bind::compute_pipeline(
                device,
                &accumulate,
                "main",
                &[Some(&library_layout), Some(&output_layout)],
            ),
            survey: bind::compute_pipeline(device, &survey, "main", &[Some(&library_layout), Some(&survey_layout)]),
            survey_layout,
            sprite_layout,
            library_layout,
            output_layout,
            flood_layout,
        }
    }
}

pub struct Buffers {
    pub uniform: wgpu::Buffer,
    pub sprites: wgpu::Buffer,
    pub lights: wgpu::Buffer,
    pub horizons: wgpu::Buffer,
}

pub struct Targets {
    pub key: ([u32; 2], UVec2, u32),
    /// Which caster, and which sprite of any kind, covers each pixel.
    pub masks: [wgpu::TextureView; 2],
    pub light: wgpu::TextureView,
    /// For the seeding pass, each flood and the last pass: a bind group, and the workgroups.
    pub floods: Vec<(wgpu::BindGroup, [u32; 2])>,
    pub survey: [wgpu::BindGroup; 2],
    /// With the owners' mask, and with the casters' in its place for when every sprite casts.
    pub library: [wgpu::BindGroup; 2],
    pub sprite_groups: Vec<(wgpu::TextureView, wgpu::BindGroup)>,
    pub output: Option<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl Targets {
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        pipelines: &Pipelines,
        buffers: &Buffers,
        screen: [u32; 2],
        lattice: &Lattice,
    ) -> Self {
        let texture = |size: [u32; 2], format, usage| {
            bind::view(device, "shadowbake 2D", [size[0], size[1], 1], Shape::D2, format, usage)
        };
        let (drawn, size) = (
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            lattice.mask_size / lattice.texel,
        );
        let masks = [(); 2].map(|()| texture(lattice.mask_size.into(), IDS, drawn));
        let [seeds, other_seeds, field] =
            [IDS, IDS, FLOATS].map(|format| texture(size.into(), format, bind::WRITTEN_AND_READ));
        let scene = || [&buffers.uniform, &buffers.sprites].map(wgpu::Buffer::as_entire_binding).into_iter();

        // Each flood reaches five times as far. An even number of them ends in the texture that was seeded.
        let sparse = size / flat::FLOOD_SPACING;
        let count = ((2 * sparse.max_element()).ilog(5) + 1).next_multiple_of(2);
        let groups = |threads: UVec2, side: [u32; 2]| [threads.x.div_ceil(side[0]), threads.y.div_ceil(side[1])];
        let jumps = (0..count).rev().map(|power| (flat::FLOOD_SPACING * 5u32.pow(power), groups(sparse, [8; 2])));
        let passes = [(0, groups(size, flat::SEED_TILE))].into_iter().chain(jumps).chain([(0, groups(size, [8; 2]))]);
        let flood = |(at, (jump, groups)): (usize, (u32, _))| {
            let uniform = bind::buffer(device, "shadowbake jump", 4, BufferUsages::UNIFORM);
            queue.write_buffer(&uniform, 0, &jump.to_le_bytes());
            let (from, to) = if at % 2 == 0 { (&seeds, &other_seeds) } else { (&other_seeds, &seeds) };
            let textures = [&masks[0], from, to, &field].map(BindingResource::TextureView);
            let resources = scene().chain(textures).chain([uniform.as_entire_binding()]);
            (bind::group(device, &pipelines.flood_layout, resources), groups)
        };
        let filter = bind::linear_sampler(device, None);
        let library = |owners: &wgpu::TextureView, horizons: &wgpu::Buffer| {
            let [field, casters, owners] = [&field, &masks[0], owners].map(BindingResource::TextureView);
            let rest = [buffers.lights.as_entire_binding(), field, BindingResource::Sampler(&filter), casters, owners];
            bind::group(device, &pipelines.library_layout, scene().chain(rest).chain([horizons.as_entire_binding()]))
        };
        Self {
            key: (screen, lattice.mask_size, lattice.texel),
            light: texture(screen, FLOATS, bind::WRITTEN_AND_READ),
            floods: passes.enumerate().map(flood).collect(),
            // A buffer that a pass writes cannot also be bound for reading, so another fills its place.
            survey: [
                library(&masks[0], &buffers.lights),
                bind::group(device, &pipelines.survey_layout, [buffers.horizons.as_entire_binding()]),
            ],
            library: [&masks[1], &masks[0]].map(|owners| library(owners, &buffers.horizons)),
            sprite_groups: Vec::new(),
            output: None,
            masks,
        }
    }
}
