//! Differences along x, y and z, which turn a smooth field into small numbers.
//!
//! A row of eight samples is handled as one word.

use crate::brick::{Brick, SAMPLES, SIDE};

pub const ROWS: usize = SIDE * SIDE;
/// For each row, a word whose bytes are 255 along the one run of samples that is stored, and 0 elsewhere.
pub type Spans = [u64; ROWS];
pub const WHOLE_ROWS: Spans = [u64::MAX; ROWS];

const TOP_BITS: u64 = u64::from_le_bytes([128; 8]);
const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Appends the differences of the samples within `spans`.
pub fn put(brick: &Brick, spans: Spans, out: &mut Vec<u8>) {
    let differences = along::<1>(&along::<SIDE>(&along::<ROWS>(brick)));
    // A whole word is written each time, and the next overwrites what was not wanted of it.
    let mut kept = [0; SAMPLES + SIDE];
    let mut count = 0;
    for (row, span) in differences.as_chunks().0.iter().zip(spans) {
        let wanted = u64::from_le_bytes(*row).wrapping_shr(span.trailing_zeros());
        kept[count % SAMPLES..][..SIDE].copy_from_slice(&wanted.to_le_bytes());
        count += length(span);
    }
    out.extend_from_slice(&kept[..count]);
}

/// Restores the samples within `spans`, given the rest. `None` if `differences` runs out.
pub fn take(brick: &mut Brick, spans: Spans, differences: &mut &[u8]) -> Option<()> {
    let own = differences.split_off(..spans.into_iter().map(length).sum())?;
    let mut padded = [0; SAMPLES + SIDE];
    padded[..own.len()].copy_from_slice(own);
    let mut taken = 0;

    let mut slice_below = [0; SIDE];
    for (slice, spans) in brick.as_chunks_mut::<SIDE>().0.chunks_mut(SIDE).zip(spans.as_chunks::<SIDE>().0) {
        // How much the row before this one rose from the slice below.
        let mut rise = 0;
        for ((row, &span), below) in slice.iter_mut().zip(spans).zip(&mut slice_below) {
            let known = u64::from_le_bytes(*row);
            let expected = add(*below, rise);
            let stored = u64::from_le_bytes(*padded[taken % SAMPLES..].first_chunk()?);
            taken += length(span);
            // The running sum starts from the last sample that is known before the span.
            let start = subtract(known, expected) & span >> 8 & !span;
            let steps = start | stored.wrapping_shl(span.trailing_zeros());
            let sums = [8, 16, 32].iter().fold(steps, |sum, bits| add(sum, sum << bits));
            let restored = add(expected, sums) & span | known & !span;
            rise = subtract(restored, *below);
            *below = restored;
            *row = restored.to_le_bytes();
        }
    }
    Some(())
}

/// The samples in a span.
fn length(span: u64) -> usize {
    ((span & ONES).wrapping_mul(ONES) >> 56) as usize
}

/// Adds eight bytes at once, each modulo 256.
fn add(a: u64, b: u64) -> u64 {
    ((a & !TOP_BITS) + (b & !TOP_BITS)) ^ ((a ^ b) & TOP_BITS)
}

fn subtract(a: u64, b: u64) -> u64 {
    ((a | TOP_BITS) - (b & !TOP_BITS)) ^ ((a ^ !b) & TOP_BITS)
}

/// Each sample less the one before it along the axis that has this stride.
fn along<const STRIDE: usize>(from: &Brick) -> Brick {
    let keep: &Brick = &const {
        let mut keep = [0; SAMPLES];
        let mut at = 0;
        while at < SAMPLES {
            keep[at] = if (at / STRIDE).is_multiple_of(SIDE) { 0 } else { 255 };
            at += 1;
        }
        keep
    };
    let mut to = *from;
    for at in STRIDE..SAMPLES {
        to[at] = from[at].wrapping_sub(from[at - STRIDE] & keep[at]);
    }
    to
}
