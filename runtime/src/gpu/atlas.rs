//! The bricks' texture and the table's pages, on the GPU.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use shadowbake_format::brick::{SAMPLES, SIDE};
use shadowbake_format::{Brick, PAGE_WORDS};
use wgpu::{BufferUsages, TextureUsages};

use super::bind;
use crate::budget::Limits;
use crate::residency::{Capacity, Sink, slot_position};
use crate::wgpu;

trait Answer: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<T: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Answer for T {}

pub struct Atlas {
    pub view: wgpu::TextureView,
    pub pages: wgpu::Buffer,
    pub capacity: Capacity,
    /// Bytes written since this was last zeroed.
    pub uploaded: u64,
    side: u32,
    queue: wgpu::Queue,
    rows: Vec<u8>,
}

/// An atlas that the GPU may yet refuse. Native backends answer at once, and browsers later.
pub struct Requested {
    pub atlas: Atlas,
    answer: Mutex<Pin<Box<dyn Answer>>>,
}

impl Requested {
    /// Whether the memory was granted, once that is known.
    pub fn poll(&mut self) -> Poll<bool> {
        let answer = self.answer.get_mut().unwrap_or_else(PoisonError::into_inner);
        answer.as_mut().poll(&mut Context::from_waker(Waker::noop())).map(|error| error.is_none())
    }
}

impl Atlas {
    pub fn limits(device: &wgpu::Device) -> Limits {
        let limits = device.limits();
        let table_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31);
        // A table entry has a byte for each of a slot's coordinates.
        Limits {
            bricks_along: (limits.max_texture_dimension_3d / SIDE as u32).min(256),
            pages: table_bytes as usize / (4 * PAGE_WORDS),
        }
    }

    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, side: u32, capacity: Capacity) -> Self {
        let layers = capacity.bricks as u32 / (side * side);
        let size = if layers == 0 { [1; 3] } else { [side, side, layers].map(|bricks| bricks * SIDE as u32) };
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
        let view = bind::view(
            device,
            "shadowbake atlas",
            size,
            wgpu::TextureViewDimension::D3,
            wgpu::TextureFormat::R8Unorm,
            usage,
        );
        let pages = bind::buffer(
            device,
            "shadowbake pages",
            capacity.pages * 4 * PAGE_WORDS,
            BufferUsages::STORAGE | BufferUsages::COPY_SRC,
        );
        Self { view, pages, capacity, uploaded: 0, side, queue: queue.clone(), rows: Vec::new() }
    }

    pub fn request(&self, device: &wgpu::Device, capacity: Capacity) -> Requested {
        // The view of a refused texture is a validation error, which is no news.
        let consequences = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let atlas = Self::new(device, &self.queue, self.side, capacity);
        let answer = Mutex::new(Box::pin(memory.pop()) as Pin<Box<dyn Answer>>);
        drop(consequences.pop());
        Requested { atlas, answer }
    }

    /// Moves into an atlas that is at least as large.
    pub fn move_into(&mut self, device: &wgpu::Device, larger: Atlas) {
        let mut encoder = device.create_command_encoder(&Default::default());
        let (from, to) = (self.view.texture(), larger.view.texture());
        encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), from.size());
        encoder.copy_buffer_to_buffer(&self.pages, 0, &larger.pages, 0, self.pages.size());
        self.queue.submit([encoder.finish()]);
        *self = larger;
    }
}

impl Sink for Atlas {
    fn write_bricks(&mut self, slots: &[u32], mut bricks: &[Brick]) -> usize {
        let runs = slots.chunk_by(|a, b| a + 1 == *b && !b.is_multiple_of(self.side));
        let upload = |run: &[u32]| {
            let (these, rest) = bricks.split_at(run.len());
            bricks = rest;
            self.rows.resize(run.len() * SAMPLES, 0);
            for (row, out) in self.rows.as_chunks_mut::<SIDE>().0.chunks_exact_mut(run.len()).enumerate() {
                out.iter_mut().zip(these).for_each(|(out, brick)| *out = brick.as_chunks().0[row]);
            }
            let (corner, side, width) =
                (slot_position(run[0], self.side) * SIDE as u32, SIDE as u32, (run.len() * SIDE) as u32);
            self.queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: corner.x, y: corner.y, z: corner.z },
                    ..self.view.texture().as_image_copy()
                },
                &self.rows,
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(width), rows_per_image: Some(side) },
                wgpu::Extent3d { width, height: side, depth_or_array_layers: side },
            );
        };
        self.uploaded += (slots.len() * SAMPLES) as u64;
        runs.map(upload).count()
    }

    fn write_words(&mut self, first: usize, words: &[u32]) {
        self.uploaded += size_of_val(words) as u64;
        self.queue.write_buffer(&self.pages, 4 * first as u64, bytemuck::cast_slice(words));
    }
}
