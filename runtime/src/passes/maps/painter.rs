//! Draws casters, with a pipeline for each set of attributes.

use std::collections::HashMap;

use glam::{DAffine3, DMat4, Mat4, Vec2, Vec3, Vec4};
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureViewDimension as Shape};

use super::fit::Fit;
use super::{Caster, GLASS_FORMAT};
use crate::gpu::{Gpu, bind};
use crate::layout::shared;
use crate::{compat, wgpu};

shared!(GpuDraw = "SbDraw" { to_clip: Mat4, wind: Vec4, glass: Vec3, cutoff: f32, to_distance: Vec2, peel_gap: f32, _pad: f32 });

/// The largest alignment that a device may ask of a dynamic offset.
const DRAW_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Paint {
    Depth,
    Peel,
    Glass,
}

type Strides = [Option<u32>; 5];

pub struct Painter {
    layout: wgpu::BindGroupLayout,
    pub peel_layout: wgpu::BindGroupLayout,
    filter: wgpu::Sampler,
    no_palette: wgpu::Buffer,
    uniforms: wgpu::Buffer,
    bytes: Vec<u8>,
    pipelines: HashMap<(Paint, Strides), wgpu::RenderPipeline>,
    groups: HashMap<(Option<wgpu::TextureView>, Option<wgpu::Buffer>), wgpu::BindGroup>,
}

impl Painter {
    pub fn new(device: &wgpu::Device) -> Self {
        let draw = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        let types = [draw, bind::texture(bind::FILTERED, Shape::D2), bind::FILTER, bind::STORAGE];
        let (repeat, linear) = (wgpu::AddressMode::Repeat, wgpu::FilterMode::Linear);
        let filter = wgpu::SamplerDescriptor {
            address_mode_u: repeat,
            address_mode_v: repeat,
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        };
        Self {
            layout: bind::layout(device, "shadowbake caster", ShaderStages::VERTEX_FRAGMENT, &types),
            peel_layout: bind::layout(
                device,
                "shadowbake peel",
                ShaderStages::FRAGMENT,
                &[bind::texture(wgpu::TextureSampleType::Depth, Shape::D2)],
            ),
            filter: device.create_sampler(&filter),
            no_palette: bind::buffer(device, "shadowbake no palette", 0, BufferUsages::STORAGE),
            uniforms: bind::buffer(device, "shadowbake draws", 0, BufferUsages::UNIFORM),
            bytes: Vec::new(),
            pipelines: HashMap::new(),
            groups: HashMap::new(),
        }
    }

    /// Makes room for a frame's draws.
    pub fn begin(&mut self, device: &wgpu::Device, most_draws: usize, casters: usize) {
        self.bytes.clear();
        // Groups keep the host's textures alive, so those that it has stopped using must not pile up.
        if bind::fit_buffer(device, &mut self.uniforms, most_draws * DRAW_BYTES) || self.groups.len() > 2 * casters + 16
        {
            self.groups.clear();
        }
    }

    /// Uploads the frame's draws.
    pub fn end(&mut self, queue: &wgpu::Queue) {
        if !self.bytes.is_empty() {
            queue.write_buffer(&self.uniforms, 0, &self.bytes);
        }
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        paint: Paint,
        fit: &Fit,
        peel_gap: f32,
        caster: &Caster,
    ) {
        let offset = self.bytes.len();
        let draw = GpuDraw {
            to_clip: (fit.clip_from_origin * DMat4::from(DAffine3::from_translation(-fit.origin) * caster.transform))
                .as_mat4(),
            wind: caster.wind.unwrap_or_default().to_vec4(),
            glass: caster.glass.unwrap_or_default().into(),
            cutoff: caster.cutout.map_or(0.0, |cutout| cutout.cutoff),
            to_distance: fit.to_distance,
            peel_gap,
            _pad: 0.0,
        };
        self.bytes.extend_from_slice(bytemuck::bytes_of(&draw));
        self.bytes.resize(offset + DRAW_BYTES, 0);

        let (attributes, layout, uniforms) = (caster.attributes(), &self.layout, &self.uniforms);
        let strides = attributes.map(|attribute| attribute.map(|attribute| attribute.stride));
        let groups = &[layout, &self.peel_layout][..1 + usize::from(paint == Paint::Peel)];
        pass.set_pipeline(
            self.pipelines.entry((paint, strides)).or_insert_with(|| pipeline(&gpu.device, groups, paint, strides)),
        );
        let resources =
            (caster.cutout.map(|cutout| cutout.texture.clone()), caster.skin.map(|skin| skin.palette.clone()));
        let group = self.groups.entry(resources).or_insert_with_key(|(texture, palette)| {
            let draw = BindingResource::Buffer(wgpu::BufferBinding {
                buffer: uniforms,
                offset: 0,
                size: wgpu::BufferSize::new(DRAW_BYTES as u64),
            });
            let (texture, palette) =
                (texture.as_ref().unwrap_or(&gpu.blank_normals), palette.as_ref().unwrap_or(&self.no_palette));
            bind::group(
                &gpu.device,
                layout,
                [
                    draw,
                    BindingResource::TextureView(texture),
                    BindingResource::Sampler(&self.filter),
                    palette.as_entire_binding(),
                ],
            )
        });
        pass.set_bind_group(0, &*group, &[offset as u32]);
        for (attribute, slot) in attributes.into_iter().flatten().zip(0..) {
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

fn pipeline(
    device: &wgpu::Device,
    groups: &[&wgpu::BindGroupLayout],
    paint: Paint,
    strides: Strides,
) -> wgpu::RenderPipeline {
    use wgpu::{BlendComponent, BlendFactor, BlendOperation, VertexStepMode, vertex_attr_array};
    let [_, cutout, skinned, _, copies] = strides.map(|stride| stride.is_some());
    let module = &bind::module(device, "shadowbake caster", shadowbake_shaders::caster(cutout, skinned, copies));
    let formats: [(&[_], _); 5] = [
        (&vertex_attr_array![0 => Float32x3], VertexStepMode::Vertex),
        (&vertex_attr_array![1 => Float32x2], VertexStepMode::Vertex),
        (&vertex_attr_array![2 => Uint16x4], VertexStepMode::Vertex),
        (&vertex_attr_array![3 => Float32x4], VertexStepMode::Vertex),
        (&vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4], VertexStepMode::Instance),
    ];
    let layout = |(stride, (attributes, step_mode)): (Option<u32>, _)| {
        Some(compat::vertex_buffer(wgpu::VertexBufferLayout { array_stride: stride?.into(), step_mode, attributes }))
    };
    let buffers: Vec<_> = strides.into_iter().zip(formats).filter_map(layout).collect();

    let color =
        BlendComponent { src_factor: BlendFactor::Dst, dst_factor: BlendFactor::Zero, operation: BlendOperation::Add };
    let alpha =
        BlendComponent { src_factor: BlendFactor::One, dst_factor: BlendFactor::One, operation: BlendOperation::Min };
    let glass =
        [Some(wgpu::ColorTargetState { blend: Some(wgpu::BlendState { color, alpha }), ..GLASS_FORMAT.into() })];
    let fragment = match paint {
        Paint::Depth => cutout.then_some(("cutout", &[][..])),
        Paint::Peel => Some(("peel", &[][..])),
        Paint::Glass => Some(("glass", &glass[..])),
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("shadowbake caster"),
        layout: Some(&bind::pipeline_layout(device, groups.iter().copied().map(Some))),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &buffers,
        },
        fragment: fragment.map(|(entry, targets)| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: (paint != Paint::Glass).then(super::depth_state),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
