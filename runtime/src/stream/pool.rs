//! The allocator for the atlas's brick slots and for the table's pages.

/// A gap of this many slots is good enough for a request of any size.
const LONG_GAP: usize = 16;

/// Hands out numbered slots. Each run of them takes a copy command to upload, so it fills long gaps before short ones.
#[derive(Default)]
pub struct Pool {
    /// A set bit is a slot in use.
    used: Vec<u64>,
    /// For each length of gap, less one: no word before this has such a gap.
    no_gap_before: [usize; LONG_GAP],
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
        slots.reserve(count - slots.len());
        while slots.len() < count {
            let needed = count - slots.len();
            let first = (1..=needed.min(LONG_GAP)).rev().find_map(|length| self.find_gap(length)).expect("a free slot");
            for slot in (first..self.capacity).take(needed) {
                let word = &mut self.used[slot / 64];
                let bit = 1 << (slot % 64);
                if *word & bit != 0 {
                    break;
                }
                *word |= bit;
                self.taken += 1;
                slots.push(slot as u32);
            }
        }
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

    /// The first slot of `length` free ones in one word, if there are any within the capacity.
    fn find_gap(&mut self, length: usize) -> Option<usize> {
        for word in self.no_gap_before[length - 1]..self.capacity.div_ceil(64) {
            self.no_gap_before[length - 1] = word;
            if self.used[word] == u64::MAX {
                continue;
            }
            // A bit stays set if the slots that follow it are free too.
            let mut starts = !self.used[word];
            for _ in 1..length {
                starts &= starts >> 1;
            }
            if starts != 0 {
                return Some(64 * word + starts.trailing_zeros() as usize)
                    .filter(|first| first + length <= self.capacity);
            }
        }
        None
    }

    fn take(&mut self) -> u32 {
        let slot = self.find_gap(1).expect("a free slot");
        self.used[slot / 64] |= 1 << (slot % 64);
        self.taken += 1;
        slot as u32
    }

    fn give_back(&mut self, slot: u32) {
        let word = slot as usize / 64;
        self.used[word] &= !(1 << (slot % 64));
        for first in &mut self.no_gap_before {
            *first = word.min(*first);
        }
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
