//! Room on the GPU for one update's uploads, from which they are copied to their places.

use wgpu::BufferUsages;

use super::bind;
use crate::compat::wgpu;

/// Most updates upload less than this. Making a buffer for each would cost more than their copies do.
const KEPT_BYTES: usize = 1 << 20;

pub struct Staging {
    device: wgpu::Device,
    queue: wgpu::Queue,
    kept: wgpu::Buffer,
    /// How much of that the copies that are not yet submitted read.
    used_bytes: usize,
}

/// Where some bytes are staged.
pub struct Staged {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
}

impl Staging {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self { device: device.clone(), queue: queue.clone(), kept: buffer(device, KEPT_BYTES), used_bytes: 0 }
    }

    /// Stages `bytes` bytes, which `fill` writes. On a lost device it is not called.
    pub fn stage(&mut self, bytes: usize, fill: impl FnOnce(&mut wgpu::QueueWriteBufferView)) -> Staged {
        let staged = self.find_room(bytes);
        if let Some(size) = wgpu::BufferSize::new(bytes as u64)
            && let Some(mut view) = self.queue.write_buffer_with(&staged.buffer, staged.offset, size)
        {
            fill(&mut view);
        }
        staged
    }

    /// Submits the copies, which frees the room.
    pub fn submit(&mut self, copies: wgpu::CommandEncoder) {
        self.queue.submit([copies.finish()]);
        self.used_bytes = 0;
    }

    fn find_room(&mut self, bytes: usize) -> Staged {
        let offset = self.used_bytes;
        if offset + bytes > KEPT_BYTES {
            return Staged { buffer: buffer(&self.device, bytes), offset: 0 };
        }
        self.used_bytes += bytes;
        Staged { buffer: self.kept.clone(), offset: offset as u64 }
    }
}

fn buffer(device: &wgpu::Device, bytes: usize) -> wgpu::Buffer {
    bind::buffer(device, "shadowbake staging", bytes, BufferUsages::COPY_SRC)
}
