//! The fourth stage: everything on the device that views share.

mod atlas;
pub mod bind;
mod field;
pub mod readback;
mod shapes;
pub mod timer;

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use shadowbake_shaders::{Pass, Variant};
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureFormat, TextureViewDimension as Shape};

pub use self::atlas::Atlas;
pub use self::field::{GpuField, MemoryAnswer};
pub use self::shapes::ShapeBuffers;
use crate::layout::GpuFrame;
use crate::scene::{BvhChanges, Casters};
use crate::stream::Stream;
use crate::{HostField, wgpu};

pub const MASK_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const PROBES_FORMAT: TextureFormat = TextureFormat::R32Uint;
/// Of the records of corners and of cells.
pub const PLANS_FORMAT: TextureFormat = TextureFormat::Rg32Uint;
pub const TILES_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
const TILES: wgpu::BindingType = bind::texture(wgpu::TextureSampleType::Uint, Shape::D2);
const RECORDS: wgpu::BindingType = bind::texture(wgpu::TextureSampleType::Uint, Shape::D2Array);
const SCENE: [wgpu::BindingType; 7] = [
    bind::UNIFORM,
    bind::texture(bind::FILTERED, Shape::D3),
    bind::FILTER,
    bind::STORAGE,
    bind::STORAGE,
    bind::STORAGE,
    bind::STORAGE,
];

pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    pub view_layout: wgpu::BindGroupLayout,
}

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub field: GpuField,
    pub host: Option<HostField>,
    pub frame: GpuFrame,
    /// Set once shadow maps have been drawn.
    pub map_bindings: Option<(wgpu::BindGroupLayout, wgpu::BindGroup)>,
    pub library_layout: wgpu::BindGroupLayout,
    /// Replaced whenever anything in it is, which tells masks to bind again.
    pub scene_group: wgpu::BindGroup,
    /// The library's group for hosts that record no mask.
    pub maskless_group: wgpu::BindGroup,
    pub blank_mask: wgpu::TextureView,
    pub blank_tiles: wgpu::TextureView,
    pub blank_normals: wgpu::TextureView,
    pub blank_records: wgpu::TextureView,
    pub nearest: wgpu::Sampler,
    /// Tells one device's resources from its successor's.
    pub identity: Arc<()>,
    scene_layout: wgpu::BindGroupLayout,
    frame_buffer: wgpu::Buffer,
    pipelines: HashMap<(Pass, Variant), Pipeline>,
}

fn scene_bindings<'a>(frame: &'a wgpu::Buffer, field: &'a GpuField) -> impl Iterator<Item = BindingResource<'a>> {
    [frame.as_entire_binding()].into_iter().chain(field.bindings())
}

impl Gpu {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, atlas_side: u32) -> Self {
        let field = GpuField::new(device, queue, atlas_side);
        let frame_buffer = bind::buffer(device, "shadowbake frame", size_of::<GpuFrame>(), BufferUsages::UNIFORM);
        let scene_layout = bind::layout(device, "shadowbake scene", ShaderStages::COMPUTE, &SCENE);
        let library = [&SCENE[..], &[bind::texture(bind::FILTERED, Shape::D2Array), TILES]].concat();
        let library_layout =
            bind::layout(device, "shadowbake library", ShaderStages::FRAGMENT | ShaderStages::COMPUTE, &library);

        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let blank_mask = bind::view(device, "shadowbake no mask", [1; 3], Shape::D2Array, MASK_FORMAT, usage);
        let blank_tiles = bind::view(device, "shadowbake no tiles", [1; 3], Shape::D2, TILES_FORMAT, usage);
        queue.write_texture(blank_mask.texture().as_image_copy(), &[255; 4], Default::default(), Default::default());
        let blanks = [&blank_mask, &blank_tiles].map(BindingResource::TextureView);
        Self {
            scene_group: bind::group(device, &scene_layout, scene_bindings(&frame_buffer, &field)),
            maskless_group: bind::group(device, &library_layout, scene_bindings(&frame_buffer, &field).chain(blanks)),
            device: device.clone(),
            queue: queue.clone(),
            host: None,
            map_bindings: None,
            blank_normals: bind::view(device, "shadowbake no normals", [1; 3], Shape::D2, MASK_FORMAT, usage),
            blank_records: bind::view(device, "shadowbake no records", [1; 3], Shape::D2Array, PROBES_FORMAT, usage),
            nearest: device.create_sampler(&wgpu::SamplerDescriptor::default()),
            frame: Zeroable::zeroed(),
            identity: Arc::new(()),
            pipelines: HashMap::new(),
            field,
            library_layout,
            blank_mask,
            blank_tiles,
            scene_layout,
            frame_buffer,
        }
    }

    pub fn library_group(&self, mask: &wgpu::TextureView, tiles: &wgpu::TextureView) -> wgpu::BindGroup {
        let own = [mask, tiles].map(BindingResource::TextureView);
        bind::group(&self.device, &self.library_layout, scene_bindings(&self.frame_buffer, &self.field).chain(own))
    }

    pub fn set_host(&mut self, host: Option<HostField>) {
        let code = |host: &Option<HostField>| {
            host.as_ref().map(|host| (host.wgsl.clone(), host.bindings.as_ref().map(|(layout, _)| layout.clone())))
        };
        if code(&host) != code(&self.host) {
            self.pipelines.clear();
        }
        self.host = host;
    }

    /// Writes whatever has changed.
    pub fn update(&mut self, mut frame: GpuFrame, casters: &Casters, changes: &BvhChanges, stream: &Stream) {
        let rebind = self.field.update(casters, changes, stream);
        frame.trees = self.field.node_ranges(casters);
        frame.atlas_texel = self.field.atlas_texel();
        self.write_frame(frame);
        if rebind {
            self.scene_group =
                bind::group(&self.device, &self.scene_layout, scene_bindings(&self.frame_buffer, &self.field));
            self.maskless_group = self.library_group(&self.blank_mask, &self.blank_tiles);
        }
    }

    pub fn write_frame(&mut self, frame: GpuFrame) {
        if frame != self.frame {
            self.queue.write_buffer(&self.frame_buffer, 0, bytemuck::bytes_of(&frame));
            self.frame = frame;
        }
    }

    /// Compiled on first use.
    pub fn pipeline(&mut self, pass: Pass, variant: Variant) -> &Pipeline {
        self.pipelines.entry((pass, variant)).or_insert_with(|| {
            let input = |multisampled| wgpu::BindingType::Texture {
                sample_type: bind::UNFILTERED,
                view_dimension: Shape::D2,
                multisampled,
            };
            let output = match pass {
                Pass::LampTiles => bind::written(TILES_FORMAT, Shape::D2),
                Pass::Probe | Pass::FilterCorners => bind::written(PROBES_FORMAT, Shape::D2Array),
                Pass::PlanCorners | Pass::PlanPixels => bind::written(PLANS_FORMAT, Shape::D2Array),
                Pass::Trace | Pass::WriteMask | Pass::LeftOvers => bind::written(MASK_FORMAT, Shape::D2Array),
            };
            let types = [
                bind::UNIFORM,
                input(variant.multisampled),
                input(variant.normals == Some(true)),
                output,
                TILES,
                RECORDS,
                RECORDS,
                RECORDS,
                bind::WRITTEN_STORAGE,
                wgpu::BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
            ];
            let view_layout = bind::layout(&self.device, "shadowbake view", ShaderStages::COMPUTE, &types);
            let host_layout = self.host.as_ref().and_then(|host| host.bindings.as_ref()).map(|(layout, _)| layout);
            let map_layout = self.map_bindings.as_ref().filter(|_| variant.maps).map(|(layout, _)| layout);
            let groups = [Some(&self.scene_layout), Some(&view_layout), host_layout, map_layout];
            let source = shadowbake_shaders::pass(pass, variant, self.host.as_ref().map(|host| host.wgsl.as_str()));

            let module = bind::module(&self.device, "shadowbake pass", source);
            Pipeline { pipeline: bind::compute_pipeline(&self.device, &module, "main", &groups), view_layout }
        })
    }
}
