//! The samples of a veil. A byte is a density where there is anything, and a distance where there is not.
//!
//! ```text
//! 0                       CLEAR                255
//! densest  . . . .  nothing here | . . . .  furthest
//! ```

use crate::brick;

/// Nothing is at this sample, but something is near. Each step below it is a step of density.
pub const CLEAR: u8 = 192;
/// The steps of density that take the light down by a factor of e over one voxel.
pub const STEPS_PER_OPTICAL_DEPTH: f32 = 128.0;
/// Above [`CLEAR`], the steps in a voxel of distance.
pub const STEPS_PER_VOXEL: f32 = 4.0;
/// Distances count from this many voxels away, so that none is ever filtered together with a density.
const CLEAR_VOXELS: f32 = 2.75;
/// Every point is this near to a sample. Such a sample has some density, so that even a hair is known to be there.
const TOUCHED_VOXELS: f32 = 0.87;

/// The sample for an optical depth over one voxel, and the sample that a distance field would have there.
#[inline]
pub fn encode(optical_depth: f32, distance_sample: u8) -> u8 {
    // Whole numbers, so that loops over a brick are vectorised.
    const TOUCHED: u8 = (TOUCHED_VOXELS * brick::STEPS_PER_VOXEL) as u8;
    const FIRST_COUNTED: u8 = (CLEAR_VOXELS * brick::STEPS_PER_VOXEL) as u8;
    const STEP: u8 = (brick::STEPS_PER_VOXEL / STEPS_PER_VOXEL) as u8;
    let density = ((optical_depth * STEPS_PER_OPTICAL_DEPTH + 0.5) as u8).max((distance_sample <= TOUCHED).into());
    if density > 0 {
        return CLEAR.saturating_sub(density);
    }
    CLEAR + distance_sample.saturating_sub(FIRST_COUNTED) / STEP
}

/// The distance in voxels that a filtered sample stands for. It is never over the truth by more than a voxel.
pub fn distance(sample: f32) -> f32 {
    let steps = sample - f32::from(CLEAR);
    if steps < 0.0 {
        return 0.55;
    }
    // A sample of just `CLEAR` may be anywhere from one voxel to `CLEAR_VOXELS` away, so low readings count for less.
    let voxels = steps / STEPS_PER_VOXEL;
    (1.5 + 2.0 * voxels).min(CLEAR_VOXELS + voxels)
}
