//! The allocator for the atlas's brick slots and for the table's pages.

/// Hands out numbered slots, lowest first, so that a chunk's bricks mostly lie in a row and upload together.
#[derive(Default)]
pub struct Pool {
    /// A set bit is a slot in use.
    used: Vec<u64>,
    /// No word before this has a free slot.
    first_open_word: usize,
    capacity: usize,
    taken: usize,
}

/// A slot that [`Pool::lower`] exchanged for a lower one.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: u32,
    pub to: u32,
}

impl Pool {
    pub fn taken(&self) -> usize {
        self.taken
    }

    pub fn free(&self) -> usize {
        self.capacity - self.taken
    }

    /// It must be at least what is taken. Pass the slots that are now past it to [`Pool::lower`].
    pub fn set_capacity(&mut self, capacity: usize) {
        assert!(self.taken <= capacity);
        self.capacity = capacity;
        self.used.resize(self.used.len().max(capacity.div_ceil(64)), 0);
    }

    /// Takes or gives back slots until `slots` has `count`. The caller has checked that enough are free.
    pub fn resize(&mut self, slots: &mut Vec<u32>, count: usize) {
        if count < slots.len() {
            for slot in slots.drain(count..) {
                self.give_back(slot);
            }
        }
        slots.resize_with(count, || self.take());
    }

    /// Exchanges those of `slots` that are past the capacity for ones within it, and returns whether there were any.
    pub fn lower(&mut self, slots: &mut [u32], mut note: impl FnMut(Move)) -> bool {
        let mut any_moved = false;
        for slot in slots {
            if *slot as usize >= self.capacity {
                self.give_back(*slot);
                let to = self.take();
                note(Move { from: *slot, to });
                *slot = to;
                any_moved = true;
            }
        }
        any_moved
    }

    fn take(&mut self) -> u32 {
        while self.used[self.first_open_word] == u64::MAX {
            self.first_open_word += 1;
        }
        let bit = self.used[self.first_open_word].trailing_ones();
        self.used[self.first_open_word] |= 1 << bit;
        self.taken += 1;
        64 * self.first_open_word as u32 + bit
    }

    fn give_back(&mut self, slot: u32) {
        let word = slot as usize / 64;
        self.used[word] &= !(1 << (slot % 64));
        self.first_open_word = self.first_open_word.min(word);
        self.taken -= 1;
    }

    /// Panics unless the slots in use are exactly `held`, with none held twice or past the capacity.
    #[cfg(test)]
    pub fn validate(&self, mut held: Vec<u32>) {
        held.sort_unstable();
        let is_used = |&slot: &u32| self.used[slot as usize / 64] & (1 << (slot % 64)) != 0;
        assert_eq!(held, (0..64 * self.used.len() as u32).filter(is_used).collect::<Vec<_>>());
        assert_eq!(held.len(), self.taken);
        assert!(held.last().is_none_or(|&slot| (slot as usize) < self.capacity));
    }
}
