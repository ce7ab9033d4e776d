//! The fourth stage: everything on the device that views share. It applies the changes of the earlier stages.

mod atlas;
pub mod bind;
mod field;
pub mod readback;
mod shapes;
mod staging;
pub mod timer;
mod versions;

use bytemuck::Zeroable;
use wgpu::{BindingResource, BufferUsages, ShaderStages, TextureViewDimension as Shape};

pub use self::atlas::Atlas;
pub use self::field::{GpuField, MemoryAnswer};
pub use self::shapes::ShapeBuffers;
use self::versions::Versions;
use crate::compat::wgpu;
use crate::layout::GpuFrame;
use crate::scene::{BvhChanges, Casters};
use crate::stream::Stream;

/// The bindings of `scene.wgsl`.
pub const SCENE_BINDINGS: [wgpu::BindingType; 7] = [
    bind::UNIFORM,
    bind::texture(bind::FILTERED, Shape::D3),
    bind::FILTER,
    bind::STORAGE,
    bind::STORAGE,
    bind::STORAGE,
    bind::STORAGE,
];

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub field: GpuField,
    pub versions: Versions,
    pub scene_layout: wgpu::BindGroupLayout,
    /// Replaced whenever anything in it is, which tells the passes to bind again.
    pub scene_group: wgpu::BindGroup,
    frame: GpuFrame,
    frame_buffer: wgpu::Buffer,
}

impl Gpu {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, atlas_side: u32) -> Self {
        let field = GpuField::new(device, queue, atlas_side);
        let frame_buffer = bind::buffer(device, "shadowbake frame", size_of::<GpuFrame>(), BufferUsages::UNIFORM);
        let scene_layout = bind::layout(device, "shadowbake scene", ShaderStages::COMPUTE, &SCENE_BINDINGS);
        Self {
            device: device.clone(),
            queue: queue.clone(),
            scene_group: bind::group(device, &scene_layout, scene_resources(&frame_buffer, &field)),
            field,
            versions: Versions::default(),
            scene_layout,
            frame: Zeroable::zeroed(),
            frame_buffer,
        }
    }

    /// The lights and the rest of the frame's uniform, as last written.
    pub fn frame(&self) -> &GpuFrame {
        &self.frame
    }

    /// What fills [`SCENE_BINDINGS`].
    pub fn scene_resources(&self) -> impl Iterator<Item = BindingResource<'_>> {
        scene_resources(&self.frame_buffer, &self.field)
    }

    /// Writes whatever has changed.
    pub fn update(&mut self, mut frame: GpuFrame, casters: &Casters, changes: &BvhChanges, stream: &Stream) {
        if self.field.update(casters, changes, stream) {
            self.scene_group = bind::group(&self.device, &self.scene_layout, self.scene_resources());
        }
        self.versions.update(&changes.moved, stream);
        frame.trees = self.field.node_ranges(casters);
        frame.atlas_texel = self.field.atlas_texel();
        self.write_frame(frame);
    }

    pub fn write_frame(&mut self, frame: GpuFrame) {
        if frame != self.frame {
            bind::write(&self.queue, &self.frame_buffer, 0, bytemuck::bytes_of(&frame));
            self.frame = frame;
        }
    }
}

fn scene_resources<'a>(frame: &'a wgpu::Buffer, field: &'a GpuField) -> impl Iterator<Item = BindingResource<'a>> {
    [frame.as_entire_binding()].into_iter().chain(field.bindings())
}
