//! The bricks' texture and the table's pages.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use glam::UVec3;
use shadowbake_format::brick::SIDE;
use shadowbake_format::{Brick, PAGE_WORDS};
use wgpu::{BufferUsages, TextureUsages};

use super::bind;
use super::staging::Staging;
use crate::compat::wgpu;
use crate::stream::{Capacity, DeviceLimits, Move, slot_position};

/// A table entry has a byte for each of a slot's coordinates.
const MAX_BRICKS_ALONG: u32 = 256;
/// A sheet's entry has 20 bits for its page.
const MAX_PAGES: u64 = 1 << 20;
/// Bricks are staged side by side, as one long row of the atlas would be. Its length must be a multiple of this many.
const BRICKS_PER_BLOCK: usize = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize / SIDE;
/// The lines of samples in a brick.
const LINES: usize = SIDE * SIDE;
/// One staging buffer takes this many bricks, which is well under any device's limit.
const BRICKS_PER_BATCH: usize = 1024 * BRICKS_PER_BLOCK;

pub struct Atlas {
    pub bricks: wgpu::TextureView,
    pub pages: wgpu::Buffer,
    /// The bricks along a side of each layer.
    side: u32,
}

trait Verdict: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<T: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Verdict for T {}

/// An atlas that the GPU may yet refuse. Native backends answer at once, and browsers later.
pub struct RequestedAtlas {
    pub capacity: Capacity,
    atlas: Atlas,
    verdict: Mutex<Pin<Box<dyn Verdict>>>,
}

pub enum Allocation {
    Granted(Atlas),
    Refused,
    Pending(RequestedAtlas),
}

impl RequestedAtlas {
    pub fn new(device: &wgpu::Device, side: u32, capacity: Capacity) -> Self {
        // The view of a refused texture is a validation error, which is no news.
        let consequences = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let atlas = Atlas::new(device, side, capacity);
        let verdict: Pin<Box<dyn Verdict>> = Box::pin(memory.pop());
        drop(consequences.pop());
        Self { capacity, atlas, verdict: Mutex::new(verdict) }
    }

    pub fn poll(mut self) -> Allocation {
        let verdict = self.verdict.get_mut().unwrap_or_else(PoisonError::into_inner);
        match verdict.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(None) => Allocation::Granted(self.atlas),
            Poll::Ready(Some(_)) => Allocation::Refused,
            Poll::Pending => Allocation::Pending(self),
        }
    }
}

impl Atlas {
    pub fn limits(device: &wgpu::Device) -> DeviceLimits {
        DeviceLimits {
            bricks_along: (device.limits().max_texture_dimension_3d / SIDE as u32).min(MAX_BRICKS_ALONG),
            pages: (bind::max_storage_bytes(device) / (4 * PAGE_WORDS) as u64).min(MAX_PAGES) as usize,
        }
    }

    pub fn new(device: &wgpu::Device, side: u32, capacity: Capacity) -> Self {
        let layers = capacity.bricks as u32 / (side * side);
        let size = if layers == 0 { UVec3::ONE } else { UVec3::new(side, side, layers) * SIDE as u32 };
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
        let shape = wgpu::TextureViewDimension::D3;
        let bricks = bind::view(device, "shadowbake atlas", size.into(), shape, wgpu::TextureFormat::R8Unorm, usage);
        let page_usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let pages = bind::buffer(device, "shadowbake pages", capacity.pages * 4 * PAGE_WORDS, page_usage);
        Self { bricks, pages, side }
    }

    pub fn size_in_texels(&self) -> UVec3 {
        let texture = self.bricks.texture();
        UVec3::new(texture.width(), texture.height(), texture.depth_or_array_layers())
    }

    /// Copies what fits of an earlier atlas to the same places, and the moved bricks to their new slots.
    pub fn copy_from(&self, encoder: &mut wgpu::CommandEncoder, earlier: &Self, moves: &[Move]) {
        let shared = self.size_in_texels().min(earlier.size_in_texels());
        encoder.copy_texture_to_texture(earlier.at_slot(0), self.at_slot(0), extent(shared));
        encoder.copy_buffer_to_buffer(&earlier.pages, 0, &self.pages, 0, self.pages.size().min(earlier.pages.size()));
        for run in moves.chunk_by(|a, b| self.are_side_by_side(a.from, b.from) && self.are_side_by_side(a.to, b.to)) {
            encoder.copy_texture_to_texture(earlier.at_slot(run[0].from), self.at_slot(run[0].to), row_of(run.len()));
        }
    }

    /// All the bricks go through one staging buffer. A `write_texture` for each run of slots would allocate its own.
    pub fn write_bricks(
        &self,
        staging: &mut Staging,
        encoder: &mut wgpu::CommandEncoder,
        slots: &[u32],
        bricks: &[Brick],
    ) {
        for (slots, bricks) in slots.chunks(BRICKS_PER_BATCH).zip(bricks.chunks(BRICKS_PER_BATCH)) {
            let line_bytes = bricks.len().next_multiple_of(BRICKS_PER_BLOCK) * SIDE;
            let staged = staging.stage(LINES * line_bytes, |view| stage_side_by_side(bricks, line_bytes, view));
            let mut offset = staged.offset;
            for run in slots.chunk_by(|&a, &b| self.are_side_by_side(a, b)) {
                let bytes_per_row = Some(line_bytes as u32);
                let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: Some(SIDE as u32) };
                let source = wgpu::TexelCopyBufferInfo { buffer: &staged.buffer, layout };
                encoder.copy_buffer_to_texture(source, self.at_slot(run[0]), row_of(run.len()));
                offset += (run.len() * SIDE) as u64;
            }
        }
    }

    fn are_side_by_side(&self, first: u32, next: u32) -> bool {
        first + 1 == next && !next.is_multiple_of(self.side)
    }

    fn at_slot(&self, slot: u32) -> wgpu::TexelCopyTextureInfo<'_> {
        let UVec3 { x, y, z } = slot_position(slot, self.side) * SIDE as u32;
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z }, ..self.bricks.texture().as_image_copy() }
    }
}

fn extent(size: UVec3) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z }
}

fn row_of(bricks: usize) -> wgpu::Extent3d {
    extent(UVec3::new(bricks as u32, 1, 1) * SIDE as u32)
}

/// A GPU's staging memory is slow to write a few bytes at a time, so each block is put together here first.
fn stage_side_by_side(bricks: &[Brick], line_bytes: usize, view: &mut wgpu::QueueWriteBufferView) {
    let mut block = [[[0; SIDE]; BRICKS_PER_BLOCK]; LINES];
    for (index, bricks) in bricks.chunks(BRICKS_PER_BLOCK).enumerate() {
        for (column, brick) in bricks.iter().enumerate() {
            for (line, samples) in brick.as_chunks::<SIDE>().0.iter().enumerate() {
                block[line][column] = *samples;
            }
        }
        for (line, samples) in block.iter().enumerate() {
            let bytes = samples.as_flattened();
            let start = line * line_bytes + index * bytes.len();
            view.slice(start..start + bytes.len()).copy_from_slice(bytes);
        }
    }
}
