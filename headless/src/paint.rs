//! Draws a model's base colours.

use std::collections::HashMap;
use std::ops::Range;

use shadowbake_runtime::compat::{self, VertexBuffer, vertex_buffer};
use shadowbake_runtime::wgpu;
use wgpu::{BindingResource, BindingType, TextureFormat};

use crate::context::GpuContext;
use crate::geometry::{Buffers, Geometry, Shading, Target};

const COLOURS: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const WHITE: Mip = Mip { size: [1, 1], texels: &[[u8::MAX; 4]] };

/// A vertex buffer with the tints of [`Paint`], at locations 5 and 6.
const TINTS: VertexBuffer = vertex_buffer(wgpu::VertexBufferLayout {
    array_stride: 24,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![5 => Float32x4, 6 => Float32x2],
});

/// One level of a texture, as sRGB.
#[derive(Clone, Copy)]
pub struct Mip<'a> {
    pub size: [u32; 2],
    pub texels: &'a [[u8; 4]],
}

/// A run of a mesh's corners that has one texture.
pub struct Coat<'a> {
    /// The mesh's place in [`Meshes::drawn_meshes`](crate::Meshes::drawn_meshes).
    pub mesh: usize,
    pub corners: Range<u32>,
    /// Empty if there is no texture.
    pub mips: Vec<Mip<'a>>,
    pub wrap: [wgpu::AddressMode; 2],
}

/// The colours of a model.
#[derive(Default)]
pub struct Paint<'a> {
    /// For each corner of each mesh in turn: red, green, blue, 1 if it is one-sided, u and v.
    pub tints: Vec<[f32; 6]>,
    pub coats: Vec<Coat<'a>>,
}

impl Geometry {
    /// Gives colours to buffers that were drawn from this geometry, with reversed depth and one sample a pixel.
    pub fn paint(&self, gpu: &GpuContext, paint: &Paint, buffers: &mut Buffers) {
        let sample_type = wgpu::TextureSampleType::Float { filterable: true };
        let texture =
            BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled: false };
        let layout = gpu.layout(&[texture, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)]);

        // Coats share images, which are told apart by where their texels are.
        let mut textures = HashMap::new();
        let mut samplers = HashMap::new();
        let mut groups = Vec::new();
        for coat in &paint.coats {
            let mips = if coat.mips.is_empty() { &[WHITE] } else { &coat.mips[..] };
            let texture = textures.entry(mips[0].texels.as_ptr()).or_insert_with(|| upload(gpu, mips));
            let sampler = samplers.entry(coat.wrap).or_insert_with(|| sampler(gpu, coat.wrap));
            groups
                .push(gpu.group(&layout, &[BindingResource::TextureView(texture), BindingResource::Sampler(sampler)]));
        }

        let shading = Shading {
            source: include_str!("paint.wgsl"),
            format: COLOURS,
            attributes: &gpu.buffer(bytemuck::cast_slice(&paint.tints), wgpu::BufferUsages::VERTEX),
            attribute_layout: TINTS,
            layout: Some(&layout),
        };
        let target = Target::new([buffers.depth.texture().width(), buffers.depth.texture().height()]);
        let [_, colours] = self.rasterise(gpu, buffers.camera, target, shading, |pass| {
            for (coat, group) in paint.coats.iter().zip(&groups) {
                pass.set_bind_group(1, group, &[]);
                self.draw_part(pass, coat.mesh, coat.corners.clone());
            }
        });
        buffers.colours = Some(colours);
    }
}

fn upload(gpu: &GpuContext, mips: &[Mip]) -> wgpu::TextureView {
    let [width, height] = mips[0].size;
    let usage = wgpu::TextureUsages::TEXTURE_BINDING;
    let plain = compat::texture("base colour", [width, height, 1], wgpu::TextureViewDimension::D2, COLOURS, usage);
    let descriptor = wgpu::TextureDescriptor { mip_level_count: mips.len() as u32, ..plain };
    let bytes: Vec<u8> = mips.iter().flat_map(|mip| mip.texels.as_flattened()).copied().collect();
    let texture = wgpu::util::DeviceExt::create_texture_with_data(
        &gpu.device,
        &gpu.queue,
        &descriptor,
        Default::default(),
        &bytes,
    );
    texture.create_view(&Default::default())
}

fn sampler(gpu: &GpuContext, [address_mode_u, address_mode_v]: [wgpu::AddressMode; 2]) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    })
}
