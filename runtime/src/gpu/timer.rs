//! Times passes with timestamp queries. Reading them back never blocks, so times arrive a few frames late.

use wgpu::BufferUsages;

use super::bind;
use super::readback::Readback;
use crate::compat::wgpu;

const MAX_PASSES: usize = 8;
const BYTES: usize = 16 * MAX_PASSES;

pub struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: Readback,
    /// Whether this frame's passes are being timed.
    active: bool,
    names: Vec<&'static str>,
    milliseconds_per_tick: f64,
    latest: Vec<(&'static str, f64)>,
}

impl Timer {
    /// `None` if the device cannot time.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        let queries = wgpu::QuerySetDescriptor {
            label: Some("shadowbake"),
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MAX_PASSES as u32,
        };
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.create_query_set(&queries),
            resolved: bind::buffer(
                device,
                "shadowbake times",
                BYTES,
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            ),
            readback: Readback::new(device, BYTES),
            active: false,
            names: Vec::with_capacity(MAX_PASSES),
            milliseconds_per_tick: f64::from(queue.get_timestamp_period()) / 1e6,
            latest: Vec::with_capacity(MAX_PASSES),
        })
    }

    /// Each pass's name and milliseconds, from the last frame that was read back.
    pub fn latest(&self) -> &[(&'static str, f64)] {
        &self.latest
    }

    /// Drops the times of every frame so far.
    pub fn forget(&mut self) {
        self.latest.clear();
        self.readback.discard();
    }

    /// Collects earlier times, and times this frame if the buffer is free.
    pub fn begin(&mut self) {
        self.readback.collect(|bytes| {
            self.latest.clear();
            for (&name, pair) in self.names.iter().zip(bytes.as_chunks::<16>().0) {
                let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
                self.latest.push((name, end.saturating_sub(start) as f64 * self.milliseconds_per_tick));
            }
        });
        self.active = self.readback.is_free();
        if self.active {
            self.names.clear();
        }
    }

    /// The query set, and the queries for the start and the end of a pass.
    pub fn pass(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, u32, u32)> {
        let first = 2 * self.names.len() as u32;
        (self.active && self.names.len() < MAX_PASSES).then(|| {
            self.names.push(name);
            (&self.queries, first, first + 1)
        })
    }

    pub fn end(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if std::mem::take(&mut self.active) && !self.names.is_empty() {
            encoder.resolve_query_set(&self.queries, 0..2 * self.names.len() as u32, &self.resolved, 0);
            self.readback.request(encoder, &self.resolved);
        }
    }
}

/// Begins a compute pass, timed if there is a timer.
pub fn compute_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    timer: &mut Option<Timer>,
    name: &'static str,
) -> wgpu::ComputePass<'a> {
    let timestamp_writes = timer.as_mut().and_then(|timer| timer.pass(name)).map(|(query_set, start, end)| {
        wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(start),
            end_of_pass_write_index: Some(end),
        }
    });
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes })
}
