//! Draws casters, with a pipeline for each set of attributes.

use std::collections::HashMap;

use glam::{DAffine3, DMat4, Mat4, Vec2, Vec3, Vec4};
use shadowbake_shaders::maps::{self, Attributes};
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureViewDimension as Shape, vertex_attr_array};

use super::camera::MapCamera;
use super::caster::{Caster, VertexBuffers};
use super::textures::{GLASS_FORMAT, depth_state};
use crate::compat::{self, wgpu};
use crate::gpu::bind;
use crate::layout::shared;

shared!(GpuDraw = "SbDraw" {
    to_clip: Mat4,
    wind: Vec4,
    glass: Vec3,
    cutoff: f32,
    to_distance: Vec2,
    peel_gap: f32,
    _pad: f32,
});

/// The largest alignment that a device may ask of a dynamic offset.
const DRAW_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Paint {
    Depth,
    /// The depth of what lies behind the static layer.
    Peel,
    /// The product of the glasses' colours, and the distance of the nearest.
    Glass,
}

/// How one layer is drawn.
pub struct LayerTarget {
    pub paint: Paint,
    pub camera: MapCamera,
    /// In depth.
    pub peel_gap: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PipelineKey {
    paint: Paint,
    strides: VertexBuffers<u32>,
}

#[derive(PartialEq, Eq, Hash)]
struct GroupKey {
    cutout: Option<wgpu::TextureView>,
    palette: Option<wgpu::Buffer>,
}

/// What every draw's bind group and pipeline are made from.
struct Common {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    peel_layout: wgpu::BindGroupLayout,
    filter: wgpu::Sampler,
    no_cutout: wgpu::TextureView,
    no_palette: wgpu::Buffer,
    uniforms: wgpu::Buffer,
}

pub struct Painter {
    common: Common,
    /// This frame's uniforms.
    draws: Vec<u8>,
    pipelines: HashMap<PipelineKey, wgpu::RenderPipeline>,
    groups: HashMap<GroupKey, wgpu::BindGroup>,
}

impl Painter {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { common: Common::new(device), draws: Vec::new(), pipelines: HashMap::new(), groups: HashMap::new() }
    }

    pub fn peel_layout(&self) -> &wgpu::BindGroupLayout {
        &self.common.peel_layout
    }

    /// Makes room for a frame's draws.
    pub fn begin(&mut self, casters: usize, most_draws_of_each: usize) {
        self.draws.clear();
        let bytes = casters * most_draws_of_each * DRAW_BYTES;
        let is_replaced = bind::fit_buffer(&self.common.device, &mut self.common.uniforms, bytes);
        // Groups keep the host's textures alive, so those that it has stopped using must not pile up.
        if is_replaced || self.groups.len() > 2 * casters + 16 {
            self.groups.clear();
        }
    }

    /// Uploads the frame's draws.
    pub fn end(&self, queue: &wgpu::Queue) {
        if !self.draws.is_empty() {
            bind::write(queue, &self.common.uniforms, 0, &self.draws);
        }
    }

    pub fn draw(&mut self, pass: &mut wgpu::RenderPass, target: &LayerTarget, caster: &Caster) {
        let offset = self.draws.len();
        self.draws.extend_from_slice(bytemuck::bytes_of(&uniform(target, caster)));
        self.draws.resize(offset + DRAW_BYTES, 0);

        let buffers = caster.vertex_buffers();
        let key = PipelineKey { paint: target.paint, strides: buffers.map(|attribute| attribute.stride) };
        pass.set_pipeline(self.pipelines.entry(key).or_insert_with(|| self.common.pipeline(key)));

        let key = GroupKey {
            cutout: caster.cutout.map(|cutout| cutout.texture.clone()),
            palette: caster.skin.map(|skin| skin.palette.clone()),
        };
        let group = self.groups.entry(key).or_insert_with_key(|key| self.common.group(key));
        pass.set_bind_group(0, &*group, &[offset as u32]);

        for (attribute, slot) in buffers.in_order().into_iter().flatten().zip(0..) {
            pass.set_vertex_buffer(slot, attribute.buffer.slice(attribute.offset..));
        }
        let copies = 0..caster.copies.map_or(1, |(_, count)| count);
        match caster.indices {
            Some((buffer, format)) => {
                pass.set_index_buffer(buffer.slice(..), format);
                pass.draw_indexed(caster.range.clone(), 0, copies);
            }
            None => pass.draw(caster.range.clone(), copies),
        }
    }
}

fn uniform(target: &LayerTarget, caster: &Caster) -> GpuDraw {
    let camera = target.camera;
    let to_origin = DAffine3::from_translation(-camera.origin) * caster.transform;
    GpuDraw {
        to_clip: (camera.clip_from_origin * DMat4::from(to_origin)).as_mat4(),
        wind: caster.wind.unwrap_or_default().to_vec4(),
        glass: caster.glass.unwrap_or_default().into(),
        cutoff: caster.cutout.map_or(0.0, |cutout| cutout.cutoff),
        to_distance: camera.to_distance,
        peel_gap: target.peel_gap,
        _pad: 0.0,
    }
}

impl Common {
    fn new(device: &wgpu::Device) -> Self {
        let draw = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        let types = [draw, bind::texture(bind::FILTERED, Shape::D2), bind::FILTER, bind::STORAGE];
        let first_surface = bind::texture(wgpu::TextureSampleType::Depth, Shape::D2);
        let filter = wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            address_mode_v: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        Self {
            device: device.clone(),
            layout: bind::layout(device, "shadowbake caster", ShaderStages::VERTEX_FRAGMENT, &types),
            peel_layout: bind::layout(device, "shadowbake peel", ShaderStages::FRAGMENT, &[first_surface]),
            filter: device.create_sampler(&filter),
            no_cutout: bind::blank(device, Shape::D2, wgpu::TextureFormat::Rgba8Unorm),
            no_palette: bind::buffer(device, "shadowbake no palette", 0, BufferUsages::STORAGE),
            uniforms: bind::buffer(device, "shadowbake draws", 0, BufferUsages::UNIFORM),
        }
    }

    fn group(&self, key: &GroupKey) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(DRAW_BYTES as u64);
        let resources = [
            BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.uniforms, offset: 0, size }),
            BindingResource::TextureView(key.cutout.as_ref().unwrap_or(&self.no_cutout)),
            BindingResource::Sampler(&self.filter),
            key.palette.as_ref().unwrap_or(&self.no_palette).as_entire_binding(),
        ];
        bind::group(&self.device, &self.layout, resources)
    }

    fn pipeline(&self, PipelineKey { paint, strides }: PipelineKey) -> wgpu::RenderPipeline {
        let is_cutout = strides.uvs.is_some();
        let attributes =
            Attributes { cutout: is_cutout, skin: strides.joints.is_some(), copies: strides.copies.is_some() };
        let module = &bind::module(&self.device, "shadowbake caster", maps::caster(attributes));
        let fragment = match paint {
            Paint::Depth => is_cutout.then_some("cutout"),
            Paint::Peel => Some("peel"),
            Paint::Glass => Some("glass"),
        };
        let mut groups = vec![Some(&self.layout)];
        if paint == Paint::Peel {
            groups.push(Some(&self.peel_layout));
        }
        let layout = bind::pipeline_layout(&self.device, groups);
        let targets = if paint == Paint::Glass { vec![Some(glass_target())] } else { Vec::new() };
        let buffers: Vec<_> = vertex_layouts(strides).map(compat::vertex_buffer).collect();

        let stages = bind::RenderStages { module, vertex: "vertex", fragment };
        let mut descriptor = bind::render_pipeline(stages, &layout, &targets);
        descriptor.vertex.buffers = &buffers;
        descriptor.depth_stencil = (paint != Paint::Glass).then(depth_state);
        self.device.create_render_pipeline(&descriptor)
    }
}

fn vertex_layouts(strides: VertexBuffers<u32>) -> impl Iterator<Item = wgpu::VertexBufferLayout<'static>> {
    use wgpu::VertexStepMode::{Instance, Vertex};
    const POSITION: &[wgpu::VertexAttribute] = &vertex_attr_array![0 => Float32x3];
    const UV: &[wgpu::VertexAttribute] = &vertex_attr_array![1 => Float32x2];
    const JOINTS: &[wgpu::VertexAttribute] = &vertex_attr_array![2 => Uint16x4];
    const WEIGHTS: &[wgpu::VertexAttribute] = &vertex_attr_array![3 => Float32x4];
    const MATRIX: &[wgpu::VertexAttribute] =
        &vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4];
    let layout = |stride: Option<u32>, step_mode, attributes| {
        stride.map(|stride| wgpu::VertexBufferLayout { array_stride: stride.into(), step_mode, attributes })
    };
    let layouts = VertexBuffers {
        positions: layout(strides.positions, Vertex, POSITION),
        uvs: layout(strides.uvs, Vertex, UV),
        joints: layout(strides.joints, Vertex, JOINTS),
        weights: layout(strides.weights, Vertex, WEIGHTS),
        copies: layout(strides.copies, Instance, MATRIX),
    };
    layouts.in_order().into_iter().flatten()
}

/// Colours multiply, and alpha keeps the least distance.
fn glass_target() -> wgpu::ColorTargetState {
    use wgpu::{BlendComponent, BlendFactor, BlendOperation};
    let color =
        BlendComponent { src_factor: BlendFactor::Dst, dst_factor: BlendFactor::Zero, operation: BlendOperation::Add };
    let alpha =
        BlendComponent { src_factor: BlendFactor::One, dst_factor: BlendFactor::One, operation: BlendOperation::Min };
    wgpu::ColorTargetState { blend: Some(wgpu::BlendState { color, alpha }), ..GLASS_FORMAT.into() }
}
