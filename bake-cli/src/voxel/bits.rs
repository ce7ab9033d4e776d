//! A word as a set of small numbers.

use std::num::NonZero;

/// The places of a word's set bits, lowest first.
#[derive(Clone, Copy, PartialEq)]
pub struct Bits(pub u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(place as usize)
    }
}
