//! A bit for each cell of a block and of the margin around it.

use glam::UVec3;

/// The cells along a side.
pub const SIDE: usize = 40;
const ROWS: usize = SIDE * SIDE;

/// A word for each row along x.
#[derive(Clone)]
pub struct BitGrid([u64; ROWS]);

impl BitGrid {
    pub const EMPTY: Self = Self([0; ROWS]);

    #[inline(always)]
    pub fn insert(&mut self, cell: UVec3) {
        self.0[cell.y as usize + SIDE * cell.z as usize] |= 1 << cell.x;
    }

    /// Adds every cell from `first` to `last`.
    #[inline(always)]
    pub fn insert_box(&mut self, first: UVec3, last: UVec3) {
        for z in first.z as usize..last.z as usize + 1 {
            for y in first.y as usize..last.y as usize + 1 {
                self.0[y + SIDE * z] |= bits_between(first, last);
            }
        }
    }

    #[inline(always)]
    pub fn contains(&self, cell: UVec3) -> bool {
        self.row(cell.y as usize, cell.z as usize) >> cell.x & 1 == 1
    }

    #[inline(always)]
    pub fn row(&self, y: usize, z: usize) -> u64 {
        self.0[y + SIDE * z]
    }

    /// Whether it has any cell from `first` to `last`.
    #[inline(always)]
    pub fn meets_box(&self, first: UVec3, last: UVec3) -> bool {
        let columns = bits_between(first, last);
        (first.z..=last.z).any(|z| (first.y..=last.y).any(|y| self.row(y as usize, z as usize) & columns != 0))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, row| all | row) == 0
    }

    #[inline(always)]
    pub fn remove_all(&mut self, other: &Self) {
        for (row, other) in self.0.iter_mut().zip(&other.0) {
            *row &= !other;
        }
    }

    /// Adds every cell that is within `STEPS` of one in the set, along each axis.
    #[inline(always)]
    pub fn dilated<const STEPS: usize>(&self) -> Self {
        let mut along_x = Self::EMPTY;
        for (wide, row) in along_x.0.iter_mut().zip(&self.0) {
            *wide = (1..=STEPS).fold(*row, |wide, step| wide | row << step | row >> step);
        }
        let mut along_y = along_x.clone();
        for (wide, slice) in along_y.0.as_chunks_mut::<SIDE>().0.iter_mut().zip(along_x.0.as_chunks::<SIDE>().0) {
            spread::<STEPS>(wide, slice, 1);
        }
        let mut along_z = along_y.clone();
        spread::<STEPS>(&mut along_z.0, &along_y.0, SIDE);
        along_z
    }
}

/// The bits of a row from one cell's x to another's.
#[inline(always)]
fn bits_between(first: UVec3, last: UVec3) -> u64 {
    (2 << last.x) - (1 << first.x)
}

/// Adds to each row those that are up to `STEPS` strides before and after it.
#[inline(always)]
fn spread<const STEPS: usize>(wide: &mut [u64], rows: &[u64], stride: usize) {
    for step in 1..=STEPS {
        for (wide, later) in wide.iter_mut().zip(&rows[step * stride..]) {
            *wide |= later;
        }
        for (wide, earlier) in wide[step * stride..].iter_mut().zip(rows) {
            *wide |= earlier;
        }
    }
}
