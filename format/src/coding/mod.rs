//! How a chunk's bricks are laid out for the compressor.
//!
//! Two thirds of a brick's samples repeat something else in its chunk: a face that it shares with a neighbour, or what
//! it inherits from its parent far from any surface. `relatives` finds those bricks, and `prediction` says which
//! samples they leave to be stored. Those become small `differences`, which this file packs two to a byte.

mod differences;
mod prediction;
mod relatives;

use self::prediction::{Hints, Prediction};
use crate::brick::{Brick, SAMPLES};
use crate::bytes::{self, Parsed, Record};

/// A code of this or more does not fit its four bits, and is stored again whole.
const ESCAPE: u8 = 15;
/// The most that one brick takes: its hints, and four bits and an escape for every sample.
pub(crate) const MAX_BRICK_BYTES: usize = 2 + SAMPLES / 2 + SAMPLES;
const WRONG_LENGTH: &str = "a chunk's bricks are not as long as it says";

/// Each frame names its own coding, so frames of an older pack can be copied into a newer one.
#[derive(Clone, Copy)]
pub(crate) enum Coding {
    /// Every sample is stored. Format versions 1 and 2 have only this.
    Whole = 0,
    Predicted = 1,
}

impl Record for Coding {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u16).put(out);
    }

    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        match u16::take(bytes)? {
            0 => Ok(Self::Whole),
            1 => Ok(Self::Predicted),
            _ => Err("a chunk has no such coding"),
        }
    }
}

impl Coding {
    /// Reads the `count` bricks of a chunk with these cells, which must take all of `bytes`.
    pub fn take_bricks(self, bytes: &[u8], cells: &[u16], count: usize) -> Parsed<Vec<Brick>> {
        match self {
            Self::Whole => take_whole(bytes, count),
            Self::Predicted => take_predicted(bytes, cells, count),
        }
    }
}

/// The bricks of a chunk with these cells, as [`Coding::Predicted`].
#[inline(always)]
pub(crate) fn code_bricks(bricks: &[Brick], cells: &[u16]) -> Vec<u8> {
    let mut out = Vec::with_capacity(bricks.len() * SAMPLES / 2);
    let mut codes = Vec::with_capacity(bricks.len() * SAMPLES / 2);
    let mut own = [0; _];
    for (brick, relatives) in bricks.iter().zip(relatives::find(cells, bricks.len())) {
        let mut prediction = Prediction::new(Hints::default(), &relatives, bricks);
        prediction.fit(brick, &relatives, bricks);
        prediction.hints.put(&mut out);
        let count = differences::put(brick, &prediction.stored_spans(), &mut own);
        codes.extend_from_slice(&own[..count]);
    }
    for code in &mut codes {
        *code = (*code << 1) ^ (code.cast_signed() >> 7).cast_unsigned();
    }
    (codes.len() as u32).put(&mut out);
    codes.resize(codes.len().next_multiple_of(2), 0);
    let start = out.len();
    out.resize(start + codes.len() / 2, 0);
    for (byte, &[first, second]) in out[start..].iter_mut().zip(codes.as_chunks().0) {
        let pair = u16::from_le_bytes([first.min(ESCAPE), second.min(ESCAPE)]);
        *byte = (pair | pair >> 4) as u8;
    }
    for place in escapes(&codes) {
        out.push(codes[place]);
    }
    out
}

/// The places of the codes that do not fit four bits. They are rare, so a group of codes is tested at once.
#[inline(always)]
fn escapes(codes: &[u8]) -> Vec<usize> {
    const GROUP: usize = u64::BITS as usize;
    /// Gathers the low bits of a word's bytes into its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (groups, rest) = codes.as_chunks::<GROUP>();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    let mut places = Vec::new();
    for (number, group) in groups.iter().chain([&last]).enumerate() {
        let mut flags = [0; GROUP];
        for (flag, &code) in flags.iter_mut().zip(group) {
            *flag = u8::from(code >= ESCAPE);
        }
        let mut bits = 0;
        for (at, flags) in flags.as_chunks().0.iter().enumerate() {
            bits |= u64::from_le_bytes(*flags).wrapping_mul(GATHER) >> 56 << (8 * at);
        }
        while bits != 0 {
            places.push(GROUP * number + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
    places
}

/// Codes 0, 1, 2, 3… stand for the differences 0, −1, 1, −2…
fn to_differences(codes: &mut [u8]) {
    for code in codes {
        *code = (*code >> 1) ^ (*code & 1).wrapping_neg();
    }
}

fn take_predicted(mut bytes: &[u8], cells: &[u16], count: usize) -> Parsed<Vec<Brick>> {
    let hints = (0..count).map(|_| Hints::take(&mut bytes)).collect::<Parsed<Vec<_>>>()?;
    let code_count = u32::take(&mut bytes)? as usize;
    let pairs = bytes::take_bytes(&mut bytes, code_count.div_ceil(2))?;
    let mut codes = pairs.iter().map(|pair| [pair & 15, pair >> 4]).collect::<Vec<_>>().into_flattened();
    codes.truncate(code_count);
    let places = escapes(&codes);
    if places.len() != bytes.len() {
        return Err(WRONG_LENGTH);
    }
    for (place, &code) in places.into_iter().zip(bytes) {
        codes[place] = code;
    }
    to_differences(&mut codes);

    let mut left = &codes[..];
    let mut bricks = Vec::with_capacity(count);
    for (hints, relatives) in hints.into_iter().zip(relatives::find(cells, count)) {
        let prediction = Prediction::new(hints, &relatives, &bricks);
        let mut brick = prediction.samples(&relatives, &bricks)?;
        differences::take(&mut brick, prediction.stored_spans(), &mut left).ok_or(WRONG_LENGTH)?;
        bricks.push(brick);
    }
    if left.is_empty() { Ok(bricks) } else { Err(WRONG_LENGTH) }
}

/// The low four bits of every code come first, and then the high four.
fn take_whole(bytes: &[u8], count: usize) -> Parsed<Vec<Brick>> {
    if bytes.len() != count * SAMPLES {
        return Err(WRONG_LENGTH);
    }
    let (lows, highs) = bytes.split_at(bytes.len() / 2);
    let join = |(low, high): (&u8, &u8)| [low & 15 | high << 4, low >> 4 | high & 0xf0];
    let mut codes = lows.iter().zip(highs).map(join).collect::<Vec<_>>().into_flattened();
    to_differences(&mut codes);

    let mut left = &codes[..];
    let mut bricks = vec![[0; SAMPLES]; count];
    for brick in &mut bricks {
        differences::take(brick, differences::WHOLE_ROWS, &mut left).ok_or(WRONG_LENGTH)?;
    }
    Ok(bricks)
}
