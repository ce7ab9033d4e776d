//! Brings a few bytes back from the GPU without ever waiting for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use super::bind;
use crate::compat::{self, wgpu};

const FREE: u8 = 0;
const WAITING: u8 = 1;
const MAPPED: u8 = 2;

pub struct Readback {
    buffer: wgpu::Buffer,
    bytes: u64,
    state: Arc<AtomicU8>,
    is_wanted: bool,
}

impl Readback {
    pub fn new(device: &wgpu::Device, bytes: usize) -> Self {
        let buffer = bind::buffer(device, "shadowbake readback", bytes, wgpu::BufferUsages::MAP_READ);
        Self { buffer, bytes: bytes as u64, state: Arc::default(), is_wanted: false }
    }

    /// Whether no earlier request is still on its way.
    pub fn is_free(&self) -> bool {
        self.state.load(Ordering::Acquire) == FREE
    }

    /// Asks for the start of `source`, unless an earlier request is still on its way.
    pub fn request(&mut self, encoder: &mut wgpu::CommandEncoder, source: &wgpu::Buffer) {
        if !self.is_free() {
            return;
        }
        encoder.copy_buffer_to_buffer(source, 0, &self.buffer, 0, self.bytes);
        self.is_wanted = true;
        self.state.store(WAITING, Ordering::Release);
        let state = self.state.clone();
        encoder.map_buffer_on_submit(&self.buffer, wgpu::MapMode::Read, .., move |result| {
            state.store(if result.is_ok() { MAPPED } else { FREE }, Ordering::Release);
        });
    }

    /// Drops the answer to any request that is on its way.
    pub fn discard(&mut self) {
        self.is_wanted = false;
    }

    /// Calls `read` if a request has arrived.
    pub fn collect(&self, read: impl FnOnce(&[u8])) {
        if self.state.load(Ordering::Acquire) != MAPPED {
            return;
        }
        if self.is_wanted
            && let Some(bytes) = compat::mapped(&self.buffer)
        {
            read(&bytes[..self.bytes as usize]);
        }
        self.buffer.unmap();
        self.state.store(FREE, Ordering::Release);
    }
}
