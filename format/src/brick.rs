//! A brick: 8³ one-byte distances over 7³ cells. Neighbours repeat their shared face, so each filters alone.

use glam::{UVec3, Vec3};

/// Samples along a side.
pub const SIDE: usize = 8;
/// Voxels along a side.
pub const VOXELS: f32 = 7.0;
/// Samples in a brick.
pub const SAMPLES: usize = SIDE * SIDE * SIDE;
/// A sample counts sixteenths of its brick's voxel, and stops at 255.
pub const STEPS_PER_VOXEL: f32 = 16.0;
/// Samples times this are safe to step by: a chamfer transform reads up to 12.8% high.
pub const SAFE_SHARE: f32 = 0.886;

/// Samples with x running fastest, then y, then z.
pub type Brick = [u8; SAMPLES];

/// The trilinear distance, in voxels, at `position` in 0..=1 across the brick.
pub fn interpolate(brick: &Brick, position: Vec3) -> f32 {
    let position = position.clamp(Vec3::ZERO, Vec3::ONE) * VOXELS;
    let cell = position.as_uvec3().min(UVec3::splat(SIDE as u32 - 2));
    let share = position - cell.as_vec3();
    let first = cell.x as usize + SIDE * (cell.y as usize + SIDE * cell.z as usize);
    let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
    let row = |at: usize| mix(brick[at].into(), brick[at + 1].into(), share.x);
    let slice = |at: usize| mix(row(at), row(at + SIDE), share.y);
    mix(slice(first), slice(first + SIDE * SIDE), share.z) / STEPS_PER_VOXEL
}

const TOP_BITS: u64 = 0x8080_8080_8080_8080;

/// Adds eight bytes at once, each modulo 256.
fn add_bytes(a: u64, b: u64) -> u64 {
    ((a & !TOP_BITS) + (b & !TOP_BITS)) ^ ((a ^ b) & TOP_BITS)
}

/// Appends bricks as they are stored. Nearly all differences fit four bits, so the low halves of all of them come
/// first: that halves what the compressor has to search.
pub(crate) fn put_all(bricks: &[Brick], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + size_of_val(bricks), 0);
    let (lows, highs) = out[start..].as_chunks_mut::<{ SAMPLES / 2 }>().0.split_at_mut(bricks.len());
    for ((brick, lows), highs) in bricks.iter().zip(lows).zip(highs) {
        for ((pair, low), high) in difference(brick).as_chunks().0.iter().zip(lows).zip(highs) {
            let pair = u16::from_le_bytes(*pair);
            let zigzag = (pair << 1 & 0xfefe) ^ ((pair >> 7 & 0x0101) * 0xff);
            let first = zigzag as u8;
            let second = (zigzag >> 8) as u8;
            *low = first & 15 | second << 4;
            *high = first >> 4 | second & 0xf0;
        }
    }
}

/// Undoes [`put_all`].
pub(crate) fn take_all(bytes: &[u8]) -> Vec<Brick> {
    let (lows, highs) = bytes.as_chunks::<{ SAMPLES / 2 }>().0.split_at(bytes.len() / SAMPLES);
    let restore = |(lows, highs): (&[u8; SAMPLES / 2], &[u8; SAMPLES / 2])| {
        let mut differences = [0; SAMPLES];
        for ((pair, low), high) in differences.as_chunks_mut().0.iter_mut().zip(lows).zip(highs) {
            let zigzag = u16::from_le_bytes([low & 15 | high << 4, low >> 4 | high & 0xf0]);
            *pair = ((zigzag >> 1 & 0x7f7f) ^ ((zigzag & 0x0101) * 0xff)).to_le_bytes();
        }
        accumulate(differences)
    };
    lows.iter().zip(highs).map(restore).collect()
}

/// Differences along x, y and z, which turns a smooth field into small numbers.
fn difference(brick: &Brick) -> Brick {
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
    along::<1>(&along::<SIDE>(&along::<{ SIDE * SIDE }>(brick)))
}

/// Undoes [`difference`].
fn accumulate(mut brick: Brick) -> Brick {
    let mut below = [0; SIDE];
    for slice in brick.as_chunks_mut::<SIDE>().0.as_chunks_mut::<SIDE>().0 {
        let mut behind = 0;
        for (row, below) in slice.iter_mut().zip(&mut below) {
            let along = [8, 16, 32].iter().fold(u64::from_le_bytes(*row), |sum, bits| add_bytes(sum, sum << bits));
            behind = add_bytes(behind, along);
            *below = add_bytes(*below, behind);
            *row = below.to_le_bytes();
        }
    }
    brick
}
