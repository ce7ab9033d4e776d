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

/// Differences along x, y and z, which turns a smooth field into small numbers.
pub(crate) fn difference(brick: &Brick) -> Brick {
    fn along<const STRIDE: usize>(from: &Brick) -> Brick {
        let keep: &Brick = &const {
            let (mut keep, mut at) = ([0; SAMPLES], 0);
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
pub(crate) fn accumulate(differences: &Brick) -> Brick {
    let mut brick = *differences;
    let mut below = [0; SIDE];
    for slice in brick.as_chunks_mut::<SIDE>().0.chunks_exact_mut(SIDE) {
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
