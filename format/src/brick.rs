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

/// Fills `child` with what a brick that refines one eighth of `parent` holds far from any surface: the parent's
/// filtered samples.
#[inline(always)]
pub fn inherit(parent: &Brick, octant: UVec3, child: &mut Brick) {
    let filter = ParentFilter::new(parent, octant);
    for (z, slice) in child.as_chunks_mut::<{ SIDE * SIDE }>().0.iter_mut().enumerate() {
        for (sample, sum) in slice.iter_mut().zip(&filter.sums(z)) {
            // The mean of eight, in steps that are half as long.
            *sample = ((sum + 1) / 4).cast_signed().min(255) as u8;
        }
    }
}

/// The parent's samples that a child lies between, along one axis.
const SPAN: usize = SIDE / 2 + 1;
/// What each of three samples in a parent's row adds to four in its child's, for either half of the row.
const ROW_WEIGHTS: [[[u16; 4]; 3]; 2] =
    [[[2, 1, 0, 0], [0, 1, 2, 1], [0, 0, 0, 1]], [[1, 0, 0, 0], [1, 2, 1, 0], [0, 0, 1, 2]]];

/// A row of eight sums. Each word holds four, and no sum is large enough to carry into the next.
type RowOfSums = [u64; 2];

/// Filters one eighth of a parent at the samples of its child.
pub struct ParentFilter {
    /// The parent's slices, filtered along x and y.
    slices: [[RowOfSums; SIDE]; SPAN],
    /// 1 if the child's first slice lies between two of those.
    first_z: usize,
}

impl ParentFilter {
    /// `octant` is 0 or 1 along each axis.
    #[inline(always)]
    pub fn new(parent: &Brick, octant: UVec3) -> Self {
        let octant = octant & 1;
        let first = (octant * (SIDE - SPAN) as u32).dot(UVec3::new(1, SIDE as u32, (SIDE * SIDE) as u32));
        let weights: [u64; 3] = bytemuck::cast(ROW_WEIGHTS[octant.x as usize]);
        let mut filter = Self { slices: [[[0; 2]; SIDE]; SPAN], first_z: octant.z as usize };
        for (z, slice) in filter.slices.iter_mut().enumerate() {
            let samples = &parent[first as usize + SIDE * SIDE * z..][..SIDE * (SPAN - 1) + SPAN];
            let mut rows = [[0; 2]; SPAN];
            for (y, row) in rows.iter_mut().enumerate() {
                for (half, sums) in row.iter_mut().enumerate() {
                    let sample = |x: usize| u64::from(samples[SIDE * y + 2 * half + x]);
                    *sums = sample(0) * weights[0] + sample(1) * weights[1] + sample(2) * weights[2];
                }
            }
            // Each copy of the loop has constant indices, which keeps the rows in registers.
            if octant.y == 0 { filter_rows(&rows, 0, slice) } else { filter_rows(&rows, 1, slice) }
        }
        filter
    }

    /// For each sample of a slice, the sum of the parent's eight samples around it. They repeat where grids meet.
    #[inline(always)]
    pub fn sums(&self, z: usize) -> [u16; SIDE * SIDE] {
        let halves = self.first_z + z % SIDE;
        let mut sums: [u16; SIDE * SIDE] = bytemuck::cast(self.slices[halves / 2]);
        let above: &[u16; SIDE * SIDE] = bytemuck::cast_ref(&self.slices[halves.div_ceil(2)]);
        for (sum, above) in sums.iter_mut().zip(above) {
            *sum += above;
        }
        sums
    }
}

#[inline(always)]
fn filter_rows(coarse: &[RowOfSums; SPAN], first: usize, fine: &mut [RowOfSums; SIDE]) {
    for (y, row) in fine.iter_mut().enumerate() {
        let before = coarse[(first + y) / 2];
        let after = coarse[(first + y).div_ceil(2)];
        *row = [before[0] + after[0], before[1] + after[1]];
    }
}
