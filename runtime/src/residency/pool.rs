//! Hands out numbered slots, lowest first, so that a chunk's bricks mostly lie in a row and upload together.

#[derive(Default)]
pub struct Pool {
    /// A set bit is a slot in use.
    used: Vec<u64>,
    /// No word before this has a free slot.
    first_open: usize,
    capacity: usize,
    taken: usize,
}

impl Pool {
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn taken(&self) -> usize {
        self.taken
    }

    pub fn free(&self) -> usize {
        self.capacity - self.taken
    }

    pub fn grow(&mut self, capacity: usize) {
        self.capacity = self.capacity.max(capacity);
        self.used.resize(self.capacity.div_ceil(64), 0);
    }

    /// Takes or gives back slots until `slots` has `count`. The caller has checked that there are enough.
    pub fn resize(&mut self, slots: &mut Vec<u32>, count: usize) {
        self.taken = self.taken + count - slots.len();
        for slot in slots.drain(count.min(slots.len())..) {
            self.used[slot as usize / 64] &= !(1 << (slot % 64));
            self.first_open = self.first_open.min(slot as usize / 64);
        }
        slots.resize_with(count, || {
            while self.used[self.first_open] == u64::MAX {
                self.first_open += 1;
            }
            let bit = self.used[self.first_open].trailing_ones();
            self.used[self.first_open] |= 1 << bit;
            64 * self.first_open as u32 + bit
        });
    }
}
