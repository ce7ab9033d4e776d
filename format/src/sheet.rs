//! A sheet: a smooth surface kept as 8×8 heights, in place of a brick and all the bricks below it.
//!
//! Filtered samples blur a surface to half a voxel thick. Heights do not, so flat ground can have voxels metres
//! wide and still tell a foot that stands on it from one that is under it.

use glam::{Vec2, Vec3};

use crate::brick::{SIDE, VOXELS};
use crate::bytes::{Parsed, Record};

/// A height counts this many steps for each voxel.
pub const HEIGHT_STEPS_PER_VOXEL: f32 = 1024.0;
/// The height that stands for the low side of the sheet's box.
pub const HEIGHT_ZERO: f32 = 29_184.0;
/// Sheets count where the brick above them reads less than this many of its voxels. Beyond √3/2, none of the
/// samples that it filters is across a surface.
pub const SHEET_REACH_VOXELS: f32 = 0.95;
/// How many layers fit a page of the runtime's table.
pub const LAYERS_PER_PAGE: usize = 15;
pub(crate) const LAYER_BYTES: usize = 1 + 2 * SIDE * SIDE;

/// One surface of a sheet. A wall with two faces has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layer {
    /// The axis that heights run along: 0, 1 or 2. Rows run along the next axis, and follow each other along
    /// the one after.
    pub axis: u8,
    /// Whether the next layer in the chunk belongs to the same sheet.
    pub continues: bool,
    /// The heights, row by row.
    pub heights: [u16; SIDE * SIDE],
}

impl Layer {
    /// The distance to the surface, in voxels, from `position` in 0..=1 across its box.
    pub fn distance(&self, position: Vec3) -> f32 {
        let [up, u, v] = [0, 1, 2].map(|turn| position[(usize::from(self.axis) + turn) % 3] * VOXELS);
        let cell = Vec2::new(u, v).floor().min(Vec2::splat(VOXELS - 1.0));
        let first = cell.x as usize + SIDE * cell.y as usize;
        let height = |step: usize| (f32::from(self.heights[first + step]) - HEIGHT_ZERO) / HEIGHT_STEPS_PER_VOXEL;
        let [a, b, c, d] = [0, 1, SIDE, SIDE + 1].map(height);
        let u = u - cell.x;
        let v = v - cell.y;
        let near = a + (b - a) * u;
        let far = c + (d - c) * u;
        let slope = Vec3::new(1.0, b - a + (a - b - c + d) * v, far - near);
        (up - near - (far - near) * v).abs() / slope.length()
    }
}

impl Record for Layer {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(self.axis | u8::from(self.continues) << 2);
        // Each height less the plane through its three earlier neighbours.
        let mut differences = self.heights;
        for at in SIDE..SIDE * SIDE {
            differences[at] = self.heights[at].wrapping_sub(self.heights[at - SIDE]);
        }
        for row in differences.as_chunks_mut::<SIDE>().0 {
            for x in (1..SIDE).rev() {
                row[x] = row[x].wrapping_sub(row[x - 1]);
            }
        }
        out.extend_from_slice(differences.map(u16::to_le_bytes).as_flattened());
    }

    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        let flags = u8::take(bytes)?;
        let mut heights = <[u16; SIDE * SIDE]>::take(bytes)?;
        if flags > 7 || flags & 3 == 3 {
            return Err("a sheet has no such axis");
        }
        for stride in [1, SIDE] {
            for at in (0..SIDE * SIDE).filter(|at| !(at / stride).is_multiple_of(SIDE)) {
                heights[at] = heights[at].wrapping_add(heights[at - stride]);
            }
        }
        Ok(Self { axis: flags & 3, continues: flags & 4 != 0, heights })
    }
}
