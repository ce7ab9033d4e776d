//! The maps' textures, and the group that the passes sample them through.

use glam::{Mat4, Vec2, Vec3, Vec4};
use shadowbake_shaders::maps::{MATRICES, STATIC_LAYER};
use wgpu::{BindingResource, BindingType, SamplerBindingType, TextureUsages, TextureViewDimension as Shape};

use crate::compat::wgpu;
use crate::gpu::bind;
use crate::layout::shared;

const MAP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub const GLASS_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
const USAGE: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);
const DEPTH_TEXEL_BYTES: u64 = 4;
const GLASS_TEXEL_BYTES: u64 = 8;

shared!(GpuMaps = "SbMaps" {
    to_map: [Mat4; MATRICES],
    texels: Vec3,
    taps: u32,
    to_distance: Vec4,
    fade: Vec2,
    strength: f32,
    blur: f32,
});

#[derive(Clone, Copy, PartialEq)]
pub struct ArraySize {
    pub side: u32,
    pub layers: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct MapSizes {
    pub sun: ArraySize,
    pub lamps: ArraySize,
    pub glass_side: u32,
}

impl MapSizes {
    pub fn bytes(self) -> u64 {
        let texels = |size: ArraySize| u64::from(size.side).pow(2) * u64::from(size.layers);
        DEPTH_TEXEL_BYTES * (texels(self.sun) + texels(self.lamps))
            + GLASS_TEXEL_BYTES * u64::from(self.glass_side).pow(2)
    }
}

pub struct Textures {
    pub sizes: MapSizes,
    /// As many as are needed.
    pub sun_layers: Vec<wgpu::TextureView>,
    pub lamp_faces: Vec<wgpu::TextureView>,
    pub glass: wgpu::TextureView,
    pub uniform: wgpu::Buffer,
    pub group: wgpu::BindGroup,
    /// The static layer, for drawing the peel layer behind it.
    pub first_surface: Option<wgpu::BindGroup>,
}

/// The depth state for a host's own pipeline that draws into the maps. It has no colour targets.
pub fn depth_state() -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: MAP_FORMAT,
        depth_write_enabled: Some(true),
        depth_compare: Some(wgpu::CompareFunction::Less),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

pub fn layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let depths = bind::texture(wgpu::TextureSampleType::Depth, Shape::D2Array);
    let types = [
        bind::UNIFORM,
        depths,
        depths,
        BindingType::Sampler(SamplerBindingType::Comparison),
        bind::texture(bind::UNFILTERED, Shape::D2),
        BindingType::Sampler(SamplerBindingType::NonFiltering),
    ];
    bind::layout(device, "shadowbake maps", wgpu::ShaderStages::COMPUTE, &types)
}

impl Textures {
    pub fn new(
        device: &wgpu::Device,
        sizes: MapSizes,
        layout: &wgpu::BindGroupLayout,
        peel_layout: &wgpu::BindGroupLayout,
    ) -> Self {
        let (sun, sun_layers) = depth_array(device, sizes.sun);
        let (lamps, lamp_faces) = depth_array(device, sizes.lamps);
        let glass_size = [sizes.glass_side, sizes.glass_side, 1];
        let glass = bind::view(device, "shadowbake glass", glass_size, Shape::D2, GLASS_FORMAT, USAGE);
        let uniform = bind::buffer(device, "shadowbake maps", size_of::<GpuMaps>(), wgpu::BufferUsages::UNIFORM);
        let compare = bind::linear_sampler(device, Some(wgpu::CompareFunction::LessEqual));
        let gather = device.create_sampler(&Default::default());
        let resources = [
            uniform.as_entire_binding(),
            BindingResource::TextureView(&sun),
            BindingResource::TextureView(&lamps),
            BindingResource::Sampler(&compare),
            BindingResource::TextureView(&glass),
            BindingResource::Sampler(&gather),
        ];
        let group = bind::group(device, layout, resources);
        let static_layer = sun_layers.get(STATIC_LAYER).map(BindingResource::TextureView);
        let first_surface = static_layer.map(|layer| bind::group(device, peel_layout, [layer]));
        Self { sizes, sun_layers, lamp_faces, glass, uniform, group, first_surface }
    }
}

/// A view of the whole array, and one of each layer. An array with no layers is one texel, so that it can be bound.
fn depth_array(device: &wgpu::Device, size: ArraySize) -> (wgpu::TextureView, Vec<wgpu::TextureView>) {
    let extent = if size.layers == 0 { [1; 3] } else { [size.side, size.side, size.layers] };
    let whole = bind::view(device, "shadowbake map", extent, Shape::D2Array, MAP_FORMAT, USAGE);
    let layers = (0..size.layers).map(|layer| bind::layer_view(whole.texture(), layer)).collect();
    (whole, layers)
}
