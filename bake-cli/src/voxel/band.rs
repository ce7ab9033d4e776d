//! How far from a surface a level's bricks reach, and how much of that is computed and not inherited.
//!
//! ```text
//! surface       EXACT_VOXELS     fade_end        reach
//!    |---- exact ----|---- fades ----|-- inherited --|  no brick
//! ```
//!
//! Inheriting is far cheaper, both to bake and to store. But a parent's filter reads high beside a corner, and more so
//! the nearer it is. So only the finest levels inherit early, where that error is under half of the finest voxel.

use super::detail::Part;

/// This spans nearly all of a cell's diagonal, √3, so the cells that a surface crosses are right.
pub const EXACT_VOXELS: f32 = 1.5;
/// The widest reach.
pub const BAND_VOXELS: f32 = 3.0;
/// The march counts on finer bricks within 2.7 of their voxels of a surface, and on a sheet being alone within 2.6.
const LEAST_REACH_VOXELS: f32 = 2.75;

/// Distances from a surface, in a level's voxels.
#[derive(Clone, Copy)]
pub struct Band {
    pub fade_end: f32,
    pub reach: f32,
}

impl Band {
    pub fn new(part: Part, finer_levels: u8) -> Self {
        let band = match finer_levels {
            0 => Self { fade_end: 2.0, reach: LEAST_REACH_VOXELS },
            1 => Self { fade_end: 2.5, reach: LEAST_REACH_VOXELS },
            _ => Self { fade_end: BAND_VOXELS, reach: BAND_VOXELS },
        };
        match part {
            Part::Solid => band,
            // Bricks must hide their parent's density, which spreads this far, or a ray would lose that light twice.
            Part::Veil => Self { reach: BAND_VOXELS, ..band },
        }
    }
}
