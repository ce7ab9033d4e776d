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

/// Writes the differences of the samples within `spans`, and returns their number. The rest of `out` is spoilt.
#[inline(always)]
pub fn put(brick: &Brick, spans: &Spans, out: &mut [u8; SAMPLES + SIDE]) -> usize {
    // Each row is paired with the one before it by reading the brick again, a row earlier.
    let mut first_slice = [0; ROWS];
    first_slice[SIDE..].copy_from_slice(&brick[..ROWS - SIDE]);
    let mut differences = [[0; SIDE]; SIDE];
    let mut slice_below = [0; SIDE];
    for (z, differences) in differences.iter_mut().enumerate() {
        let mut rows_before = slice_of_rows(if z == 0 { &first_slice } else { &brick[ROWS * z - SIDE..] });
        rows_before[0] = 0;
        let along_y = subtract_rows(slice_of_rows(&brick[ROWS * z..]), rows_before);
        let along_z = subtract_rows(along_y, slice_below);
        slice_below = along_y;
        let mut samples_before = along_z;
        for row in &mut samples_before {
            *row <<= 8;
        }
        *differences = subtract_rows(along_z, samples_before);
    }
    // A whole word is written each time, and the next overwrites what was not wanted of it.
    let mut count = 0;
    for (&row, &span) in differences.as_flattened().iter().zip(spans) {
        let wanted = row.wrapping_shr(span.trailing_zeros());
        out[count % SAMPLES..][..SIDE].copy_from_slice(&wanted.to_le_bytes());
        count += length(span);
    }
    count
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
#[inline(always)]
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

/// The rows of the slice that some samples start with.
#[inline(always)]
fn slice_of_rows(samples: &[u8]) -> [u64; SIDE] {
    let mut rows = [0; SIDE];
    for (row, samples) in rows.iter_mut().zip(samples[..ROWS].as_chunks().0) {
        *row = u64::from_le_bytes(*samples);
    }
    rows
}

/// As [`subtract`] for a whole slice, in a form that is vectorised.
#[inline(always)]
fn subtract_rows(mut a: [u64; SIDE], b: [u64; SIDE]) -> [u64; SIDE] {
    for (a, b) in bytemuck::bytes_of_mut(&mut a).iter_mut().zip(bytemuck::bytes_of(&b)) {
        *a = a.wrapping_sub(*b);
    }
    a
}
