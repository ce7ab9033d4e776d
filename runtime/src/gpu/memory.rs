//! Grows the atlas to suit the loaded packs, and makes do when the GPU refuses.

use std::task::Poll;

use super::atlas::{Atlas, Requested};
use crate::budget::Limits;
use crate::residency::{Capacity, Residency};
use crate::{Event, wgpu};

pub struct Memory {
    pub atlas: Atlas,
    /// Lowered with each refusal.
    budget_bytes: u64,
    limits: Limits,
    side: u32,
    requested: Option<Requested>,
    /// Whether each of `OutOfMemory`, `OverBudget` and `DeviceLimit` was reported.
    reported: [bool; 3],
    /// The GPU refused even the bases, so nothing more is asked of it.
    exhausted: bool,
}

impl Memory {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, budget_bytes: u64, residency: &mut Residency) -> Self {
        let limits = Atlas::limits(device);
        let side = limits.atlas_side(budget_bytes);
        residency.reset(side);
        let atlas = Atlas::new(device, queue, side, Capacity::default());
        Self { atlas, budget_bytes, limits, side, requested: None, reported: [false; 3], exhausted: false }
    }

    fn report(&mut self, kind: usize, event: Event, events: &mut Vec<Event>) {
        events.extend((!std::mem::replace(&mut self.reported[kind], true)).then_some(event));
    }

    /// Returns whether the atlas was replaced, or `Pending` while a browser has not said if it has the memory.
    pub fn fit(&mut self, device: &wgpu::Device, residency: &mut Residency, events: &mut Vec<Event>) -> Poll<bool> {
        let (bases, top_words, all) = residency.needs();
        let top_bytes = 4 * top_words as u64;
        let share = |memory: &Self, budget: u64| {
            memory.limits.share(budget.saturating_sub(top_bytes), memory.side, bases, all, memory.atlas.capacity)
        };
        let mut replaced = false;
        loop {
            if let Some(mut requested) = self.requested.take() {
                let capacity = requested.atlas.capacity;
                match requested.poll() {
                    Poll::Pending => {
                        self.requested = Some(requested);
                        return Poll::Pending;
                    }
                    Poll::Ready(true) => {
                        self.atlas.move_into(device, requested.atlas);
                        residency.grow(capacity);
                        replaced = true;
                    }
                    Poll::Ready(false) => {
                        self.report(0, Event::OutOfMemory { refused_bytes: capacity.bytes() }, events);
                        (self.budget_bytes, self.exhausted) = (capacity.bytes() / 2, capacity == share(self, 0));
                    }
                }
            }
            let capacity = share(self, self.budget_bytes);
            if capacity == self.atlas.capacity || self.exhausted || replaced {
                break;
            }
            self.requested = Some(self.atlas.request(device, capacity));
        }
        let (held, limit) = (self.atlas.capacity, Capacity { bricks: self.limits.bricks(self.side), pages: 0 });
        if held.bytes() + top_bytes > self.budget_bytes && !self.reported[0] {
            self.report(1, Event::OverBudget { needed_bytes: held.bytes() + top_bytes }, events);
        } else if held.bricks == limit.bricks && all.bricks > limit.bricks && held.bytes() < self.budget_bytes / 10 * 9
        {
            self.report(2, Event::DeviceLimit { limit_bytes: limit.bytes() }, events);
        }
        Poll::Ready(replaced)
    }
}
