//! The GPU's copy of everything that casts. It applies the changes of the scene and of streaming.

use glam::Vec3;
use wgpu::{BindingResource, BufferUsages};

use super::atlas::{Allocation, Atlas, RequestedAtlas};
use super::bind;
use super::shapes::ShapeBuffers;
use super::staging::Staging;
use crate::compat::wgpu;
use crate::scene::{BvhChanges, Casters};
use crate::stream::{Capacity, Move, Stream, Uploads, WordWrites};

pub struct GpuField {
    device: wgpu::Device,
    queue: wgpu::Queue,
    atlas: Atlas,
    atlas_side: u32,
    requested: Option<RequestedAtlas>,
    filter: wgpu::Sampler,
    tops: wgpu::Buffer,
    shapes: ShapeBuffers,
    staging: Staging,
    /// A texture or a buffer has been replaced since the last update.
    is_rebound: bool,
}

/// The GPU's answer to a request for memory.
pub enum MemoryAnswer {
    /// Give it to [`GpuField::move_into`].
    Granted(Atlas),
    Refused,
    /// A browser answers in a later frame.
    Pending,
}

impl GpuField {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, atlas_side: u32) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            atlas: Atlas::new(device, atlas_side, Capacity::default()),
            atlas_side,
            requested: None,
            filter: bind::linear_sampler(device, None),
            tops: bind::buffer(device, "shadowbake tops", 0, BufferUsages::STORAGE),
            shapes: ShapeBuffers::new(device),
            staging: Staging::new(device, queue),
            is_rebound: false,
        }
    }

    /// What the shaders bind after the frame's uniform.
    pub fn bindings(&self) -> [BindingResource<'_>; 6] {
        [
            BindingResource::TextureView(&self.atlas.bricks),
            BindingResource::Sampler(&self.filter),
            self.tops.as_entire_binding(),
            self.atlas.pages.as_entire_binding(),
            self.shapes.nodes.as_entire_binding(),
            self.shapes.shapes.as_entire_binding(),
        ]
    }

    pub fn atlas_texel(&self) -> Vec3 {
        self.atlas.size_in_texels().as_vec3().recip()
    }

    pub fn node_ranges(&self, casters: &Casters) -> [[u32; 4]; 3] {
        self.shapes.node_ranges(casters)
    }

    pub fn allocate(&mut self, capacity: Capacity) -> MemoryAnswer {
        let earlier = self.requested.take().filter(|requested| requested.capacity == capacity);
        let requested = earlier.unwrap_or_else(|| RequestedAtlas::new(&self.device, self.atlas_side, capacity));
        match requested.poll() {
            Allocation::Granted(atlas) => MemoryAnswer::Granted(atlas),
            Allocation::Refused => MemoryAnswer::Refused,
            Allocation::Pending(requested) => {
                self.requested = Some(requested);
                MemoryAnswer::Pending
            }
        }
    }

    pub fn move_into(&mut self, atlas: Atlas, moves: &[Move]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        atlas.copy_from(&mut encoder, &self.atlas, moves);
        self.queue.submit([encoder.finish()]);
        self.atlas = atlas;
        self.is_rebound = true;
    }

    /// Writes one frame's changes, and returns whether the bindings have changed.
    pub fn update(&mut self, casters: &Casters, changes: &BvhChanges, stream: &Stream) -> bool {
        if stream.wanted_capacity().is_none() {
            self.requested = None;
        }
        self.upload(stream.uploads());
        self.is_rebound |= self.shapes.update(&self.device, &self.queue, casters, changes, stream);
        std::mem::take(&mut self.is_rebound)
    }

    fn upload(&mut self, uploads: &Uploads) {
        if uploads.tops_moved {
            self.is_rebound |= bind::fit_buffer(&self.device, &mut self.tops, size_of_val(&uploads.tops.words[..]));
        }
        if uploads.is_empty() {
            return;
        }
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.atlas.write_bricks(&mut self.staging, &mut encoder, &uploads.slots, &uploads.bricks);
        write_words(&mut self.staging, &mut encoder, &self.atlas.pages, &uploads.pages);
        write_words(&mut self.staging, &mut encoder, &self.tops, &uploads.tops);
        self.staging.submit(encoder);
    }
}

fn write_words(staging: &mut Staging, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer, writes: &WordWrites) {
    let words: &[u8] = bytemuck::cast_slice(&writes.words);
    let staged = staging.stage(words.len(), |view| view.copy_from_slice(words));
    let mut offset = staged.offset;
    for run in &writes.runs {
        let bytes = 4 * run.length as u64;
        encoder.copy_buffer_to_buffer(&staged.buffer, offset, buffer, 4 * run.first as u64, bytes);
        offset += bytes;
    }
}
