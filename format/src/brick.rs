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

/// What a brick that refines one eighth of `parent` holds far from any surface: the parent's filtered samples.
#[inline(always)]
pub fn inherit(parent: &Brick, octant: UVec3) -> Brick {
    let mut brick = [0; SAMPLES];
    for (sample, sum) in brick.iter_mut().zip(&sums_around(parent, octant)) {
        // The mean of eight, in steps that are half as long.
        *sample = ((sum + 1) / 4).cast_signed().min(255) as u8;
    }
    brick
}

/// For each sample of a child, the sum of the parent's eight samples around it; they repeat where grids meet.
#[inline(always)]
pub fn sums_around(parent: &Brick, octant: UVec3) -> [u16; SAMPLES] {
    /// The parent's samples that a child lies between, along one axis.
    const SPAN: usize = SIDE / 2 + 1;
    let [first_x, first_y, first_z] = octant.to_array().map(|half| (SIDE - 1) * (half as usize & 1));

    // With each sample twice in its row, a child's sample is the sum of two that are side by side.
    let mut doubled = [[0u32; SPAN * SIDE]; SPAN];
    for (z, slice) in doubled.iter_mut().enumerate() {
        let from = &parent[SIDE * (first_y / 2 + SIDE * (first_z / 2 + z))..][..SPAN * SIDE];
        for (pair, &sample) in slice.iter_mut().zip(from) {
            *pair = u32::from(sample) * 0x1_0001;
        }
    }
    let mut slices = [[0u16; SIDE * SIDE]; SPAN];
    for (slice, doubled) in slices.iter_mut().zip(&doubled) {
        let mut rows = [[0u16; SIDE]; SPAN];
        for (row, doubled) in
            rows.iter_mut().zip(bytemuck::cast_slice::<u32, u16>(doubled).as_chunks::<{ 2 * SIDE }>().0)
        {
            *row = add(&doubled[first_x..], &doubled[first_x + 1..]);
        }
        halve_spacing(&rows, first_y % 2, slice);
    }
    let mut sums = [0; SAMPLES];
    halve_spacing(&slices, first_z % 2, &mut sums);
    sums
}

#[inline(always)]
fn halve_spacing<const N: usize>(coarse: &[[u16; N]], first: usize, fine: &mut [u16]) {
    for (at, sums) in fine.as_chunks_mut::<N>().0.iter_mut().enumerate() {
        *sums = add(&coarse[(first + at) / 2], &coarse[(first + at).div_ceil(2)]);
    }
}

#[inline(always)]
fn add<const N: usize>(a: &[u16], b: &[u16]) -> [u16; N] {
    let mut sums = [0; N];
    for (sum, (a, b)) in sums.iter_mut().zip(a[..N].iter().zip(&b[..N])) {
        *sum = a + b;
    }
    sums
}
