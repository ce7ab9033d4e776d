//! Which of a brick's samples follow from its relatives, and which must be stored.

use super::differences::{ROWS, Spans};
use super::relatives::Relatives;
use crate::brick::{self, Brick, SAMPLES, SIDE};
use crate::bytes::{Parsed, record};

/// From one sample to the next along each axis.
const STRIDES: [usize; 3] = [1, SIDE, SIDE * SIDE];
/// For each set of shared faces, 255 at the samples that are on none of them.
static OFF_FACES: [Brick; 8] = {
    let mut masks = [[0; SAMPLES]; 8];
    let mut at = 0;
    while at < 8 * SAMPLES {
        let faces = at / SAMPLES;
        let sample = at % SAMPLES;
        let on_x = faces & 1 != 0 && sample.is_multiple_of(SIDE);
        let on_y = faces & 2 != 0 && (sample / SIDE).is_multiple_of(SIDE);
        let on_z = faces & 4 != 0 && sample < SIDE * SIDE;
        masks[faces][sample] = if on_x || on_y || on_z { 0 } else { 255 };
        at += 1;
    }
    masks
};

/// What the writer found to be true of one brick.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    /// A bit for each axis along which its first face equals its neighbour's last.
    shared_faces: u8,
    /// Wherever it inherits more than this, that is its sample.
    near_limit: u8,
}
record!(Hints: shared_faces, near_limit);

pub struct Prediction {
    pub hints: Hints,
    /// Zeros if the brick has no parent in its chunk.
    inherited: Brick,
}

impl Prediction {
    #[inline(always)]
    pub fn new(hints: Hints, relatives: &Relatives, bricks: &[Brick]) -> Self {
        let mut prediction = Self { hints, inherited: [0; SAMPLES] };
        if let Some(parent) = relatives.parent {
            brick::inherit(&bricks[usize::from(parent)], relatives.octant, &mut prediction.inherited);
        }
        prediction
    }

    /// Sets the hints that leave the least of `brick` to store.
    #[inline(always)]
    pub fn fit(&mut self, brick: &Brick, relatives: &Relatives, bricks: &[Brick]) {
        let mut shared_faces = 0;
        for (axis, neighbour) in relatives.neighbours.into_iter().enumerate() {
            if let Some(neighbour) = neighbour {
                shared_faces |= u8::from(shares_face(brick, &bricks[usize::from(neighbour)], axis)) << axis;
            }
        }
        self.hints = Hints { shared_faces, near_limit: greatest_unequal(&self.inherited, brick) };
    }

    /// A brick that is right outside the stored spans.
    pub fn samples(&self, relatives: &Relatives, bricks: &[Brick]) -> Parsed<Brick> {
        let mut samples = self.inherited;
        for axis in (0..u8::BITS as usize).filter(|axis| self.hints.shared_faces >> axis & 1 == 1) {
            let neighbour = relatives.neighbours.get(axis).copied().flatten();
            let neighbour = neighbour.ok_or("a brick shares a face with one that it lacks")?;
            let last_face = &bricks[usize::from(neighbour)][(SIDE - 1) * STRIDES[axis]..];
            for ((sample, shared), off_face) in samples.iter_mut().zip(last_face).zip(&OFF_FACES[1 << axis]) {
                *sample = *sample & off_face | shared & !off_face;
            }
        }
        Ok(samples)
    }

    /// For each row, from the first sample that is not predicted to the last.
    #[inline(always)]
    pub fn stored_spans(&self) -> Spans {
        let off_faces = &OFF_FACES[usize::from(self.hints.shared_faces) % OFF_FACES.len()];
        let mut spans = [0u64; ROWS];
        let unknown = bytemuck::bytes_of_mut(&mut spans);
        for ((unknown, &inherited), &off_faces) in unknown.iter_mut().zip(&self.inherited).zip(off_faces) {
            *unknown = off_faces & u8::from(inherited <= self.hints.near_limit).wrapping_neg();
        }
        for span in &mut spans {
            let row = u64::from_le(*span);
            let from_first = row | row.wrapping_neg();
            let to_last = [8, 16, 32].iter().fold(row, |mask, bits| mask | mask >> bits);
            *span = from_first & to_last;
        }
        spans
    }
}

/// The greatest of `samples` that differs from its place in `other`, or 0. It is written so as to be vectorised.
#[inline(always)]
fn greatest_unequal(samples: &Brick, other: &Brick) -> u8 {
    let mut greatest = 0;
    for (&sample, &other) in samples.iter().zip(other) {
        greatest = greatest.max(sample & u8::from(sample == other).wrapping_sub(1));
    }
    greatest
}

/// A row is compared as one word.
#[inline(always)]
fn shares_face(brick: &Brick, neighbour: &Brick, axis: usize) -> bool {
    let (own, _) = brick.as_chunks::<SIDE>();
    let (other, _) = neighbour.as_chunks::<SIDE>();
    let word = u64::from_le_bytes;
    let unequal = match axis {
        0 => (0..ROWS).fold(0, |bits, row| bits | (word(own[row]) ^ word(other[row]) >> 56)) & 255,
        1 => (0..SIDE).fold(0, |bits, z| bits | (word(own[SIDE * z]) ^ word(other[SIDE * z + SIDE - 1]))),
        _ => (0..SIDE).fold(0, |bits, y| bits | (word(own[y]) ^ word(other[ROWS - SIDE + y]))),
    };
    unequal == 0
}
