//! The maps' textures, and the group that the passes sample them through.

use glam::{Mat4, Vec2, Vec3, Vec4};
use wgpu::{BindingResource, TextureViewDimension as Shape};

use super::{GLASS_FORMAT, MAP_FORMAT, MAX_LAMP_MAPS};
use crate::gpu::bind;
use crate::layout::shared;
use crate::wgpu;

shared!(GpuMaps = "SbMaps" {
    to_map: [Mat4; 2 + 6 * MAX_LAMP_MAPS], texels: Vec3, taps: u32, to_distance: Vec4, fade: Vec2, strength: f32, blur: f32,
});

/// The side and the layers of the sun's maps and of the lamps', and the side of the glass map.
#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    pub sun: [u32; 2],
    pub lamps: [u32; 2],
    pub glass: u32,
}

impl Sizes {
    pub fn bytes(self) -> u64 {
        [self.sun, self.lamps, [self.glass, 2]]
            .iter()
            .map(|&[side, layers]| 4 * u64::from(side * side) * u64::from(layers))
            .sum()
    }
}

pub struct Textures {
    pub sizes: Sizes,
    /// Dynamic, static and peel, as far as they are needed.
    pub sun_layers: Vec<wgpu::TextureView>,
    pub lamp_faces: Vec<wgpu::TextureView>,
    pub glass: wgpu::TextureView,
    pub uniform: wgpu::Buffer,
    pub group: wgpu::BindGroup,
    /// The static layer, for the peel layer to read.
    pub first_surface: Option<wgpu::BindGroup>,
}

pub fn layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let depths = bind::texture(wgpu::TextureSampleType::Depth, Shape::D2Array);
    let [compare, gather] =
        [wgpu::SamplerBindingType::Comparison, wgpu::SamplerBindingType::NonFiltering].map(wgpu::BindingType::Sampler);
    let types = [bind::UNIFORM, depths, depths, compare, bind::texture(bind::UNFILTERED, Shape::D2), gather];
    bind::layout(device, "shadowbake maps", wgpu::ShaderStages::COMPUTE, &types)
}

impl Textures {
    pub fn new(
        device: &wgpu::Device,
        sizes: Sizes,
        layout: &wgpu::BindGroupLayout,
        peel_layout: &wgpu::BindGroupLayout,
    ) -> Self {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let [(sun, sun_layers), (lamps, lamp_faces)] = [sizes.sun, sizes.lamps].map(|[side, layers]| {
            let whole = bind::view(
                device,
                "shadowbake map",
                if layers == 0 { [1; 3] } else { [side, side, layers] },
                Shape::D2Array,
                MAP_FORMAT,
                usage,
            );
            let layer = |base_array_layer| {
                let one = wgpu::TextureViewDescriptor {
                    dimension: Some(Shape::D2),
                    base_array_layer,
                    array_layer_count: Some(1),
                    ..Default::default()
                };
                whole.texture().create_view(&one)
            };
            (whole.clone(), (0..layers).map(layer).collect::<Vec<_>>())
        });
        let glass =
            bind::view(device, "shadowbake glass", [sizes.glass, sizes.glass, 1], Shape::D2, GLASS_FORMAT, usage);
        let uniform = bind::buffer(device, "shadowbake maps", size_of::<GpuMaps>(), wgpu::BufferUsages::UNIFORM);
        let (compare, gather) = (
            bind::linear_sampler(device, Some(wgpu::CompareFunction::LessEqual)),
            device.create_sampler(&Default::default()),
        );
        let resources = [
            uniform.as_entire_binding(),
            BindingResource::TextureView(&sun),
            BindingResource::TextureView(&lamps),
            BindingResource::Sampler(&compare),
            BindingResource::TextureView(&glass),
            BindingResource::Sampler(&gather),
        ];
        let first_surface =
            sun_layers.get(1).map(|layer| bind::group(device, peel_layout, [BindingResource::TextureView(layer)]));
        Self {
            group: bind::group(device, layout, resources),
            sizes,
            sun_layers,
            lamp_faces,
            glass,
            uniform,
            first_surface,
        }
    }
}
