//! The 2D pipelines and their layouts.

use shadowbake_shaders::flat;
use wgpu::{BindingType, ShaderStages, TextureFormat, TextureViewDimension as Shape};

use crate::compat::wgpu;
use crate::gpu::bind;

/// Of the masks, which number sprites, and of the seeds.
pub const ID_FORMAT: TextureFormat = TextureFormat::R32Uint;
/// Of the field and of the summed light.
pub const FLOAT_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

const IDS: BindingType = bind::texture(wgpu::TextureSampleType::Uint, Shape::D2);
const HOST_TEXTURE: BindingType = bind::texture(bind::UNFILTERED, Shape::D2);
const IDS_OUT: BindingType = bind::written(ID_FORMAT, Shape::D2);
const FLOATS_OUT: BindingType = bind::written(FLOAT_FORMAT, Shape::D2);
const FIELD: BindingType = bind::texture(bind::FILTERED, Shape::D2);

pub struct Layouts {
    pub sprites: wgpu::BindGroupLayout,
    pub flood: wgpu::BindGroupLayout,
    pub library: wgpu::BindGroupLayout,
    pub horizons: wgpu::BindGroupLayout,
    pub light: wgpu::BindGroupLayout,
}

impl Layouts {
    fn new(device: &wgpu::Device) -> Self {
        use bind::{FILTER, STORAGE, UNIFORM};
        let layout = |stages, types: &[BindingType]| bind::layout(device, "shadowbake 2D", stages, types);
        let library = [UNIFORM, STORAGE, STORAGE, FIELD, FILTER, IDS, IDS, STORAGE];
        Self {
            sprites: layout(ShaderStages::VERTEX_FRAGMENT, &[UNIFORM, STORAGE, HOST_TEXTURE]),
            flood: layout(ShaderStages::COMPUTE, &[UNIFORM, STORAGE, IDS, IDS, IDS_OUT, FLOATS_OUT, UNIFORM]),
            library: layout(ShaderStages::FRAGMENT | ShaderStages::COMPUTE, &library),
            horizons: layout(ShaderStages::COMPUTE, &[bind::WRITTEN_STORAGE]),
            light: layout(ShaderStages::COMPUTE, &[FLOATS_OUT, HOST_TEXTURE]),
        }
    }
}

pub struct Pipelines {
    pub layouts: Layouts,
    /// Draws the sprites that cast.
    pub casters: wgpu::RenderPipeline,
    /// Draws every sprite.
    pub owners: wgpu::RenderPipeline,
    pub seed: wgpu::ComputePipeline,
    pub flood: wgpu::ComputePipeline,
    pub finish: wgpu::ComputePipeline,
    pub survey: wgpu::ComputePipeline,
    pub accumulate: wgpu::ComputePipeline,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let layouts = Layouts::new(device);
        let module = |source| bind::module_with_finite_loops(device, "shadowbake 2D", source);
        let compute = |module: &wgpu::ShaderModule, entry, groups: &[&wgpu::BindGroupLayout]| {
            let layout = bind::pipeline_layout(device, groups.iter().copied().map(Some));
            bind::compute_pipeline(device, module, entry, &layout)
        };
        let sprites = module(flat::SPRITES.into());
        let flood = module(flat::flood());
        Self {
            casters: sprite_pipeline(device, &sprites, "casters", &layouts),
            owners: sprite_pipeline(device, &sprites, "owners", &layouts),
            seed: compute(&flood, "seed", &[&layouts.flood]),
            flood: compute(&flood, "flood", &[&layouts.flood]),
            finish: compute(&flood, "finish", &[&layouts.flood]),
            survey: compute(&module(flat::survey()), "main", &[&layouts.library, &layouts.horizons]),
            accumulate: compute(&module(flat::accumulate()), "main", &[&layouts.library, &layouts.light]),
            layouts,
        }
    }
}

fn sprite_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    vertex: &str,
    layouts: &Layouts,
) -> wgpu::RenderPipeline {
    let stages = bind::RenderStages { module, vertex, fragment: Some("fragment") };
    let layout = bind::pipeline_layout(device, [Some(&layouts.sprites)]);
    let targets = [Some(ID_FORMAT.into())];
    let mut descriptor = bind::render_pipeline(stages, &layout, &targets);
    descriptor.primitive.topology = wgpu::PrimitiveTopology::TriangleStrip;
    device.create_render_pipeline(&descriptor)
}
