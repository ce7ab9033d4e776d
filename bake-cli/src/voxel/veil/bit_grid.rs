//! A bit for each cell of a block and of the margin around it.

use glam::UVec3;

use crate::voxel::bits::Bits;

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
        for z in first.z as usize..last.z as usize + 1 {
            for y in first.y as usize..last.y as usize + 1 {
                if self.row(y, z) & columns != 0 {
                    return true;
                }
            }
        }
        false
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
            *wide = widened::<STEPS>(*row);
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

/// A grid that knows which of its rows have any cells, since most have none.
pub struct SparseGrid {
    pub cells: BitGrid,
    /// For each slice, a bit for each of those rows.
    used_rows: [u64; SIDE],
}

impl SparseGrid {
    pub const EMPTY: Self = Self { cells: BitGrid::EMPTY, used_rows: [0; SIDE] };

    #[inline(always)]
    pub fn insert(&mut self, cell: UVec3) {
        self.cells.insert(cell);
        self.used_rows[cell.z as usize] |= 1 << cell.y;
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.used_rows == [0; SIDE]
    }

    /// The y, the z and the bits of each row that has any.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        (0..SIDE).flat_map(move |z| Bits(self.used_rows[z]).map(move |y| (y, z, self.cells.row(y, z))))
    }

    /// Removes the cells that are within `STEPS` of one in `other`, along each axis. No cell may be that near a side.
    #[inline(always)]
    pub fn remove_near<const STEPS: usize>(&mut self, other: &BitGrid) {
        for (z, used_rows) in self.used_rows.iter_mut().enumerate() {
            for y in Bits(*used_rows) {
                let rows = &other.0[y - STEPS + SIDE * (z - STEPS)..][..2 * STEPS * (SIDE + 1) + 1];
                let mut around = 0;
                for slice in 0..2 * STEPS + 1 {
                    around = rows[SIDE * slice..][..2 * STEPS + 1].iter().fold(around, |around, row| around | row);
                }
                let row = &mut self.cells.0[y + SIDE * z];
                *row &= !widened::<STEPS>(around);
                *used_rows ^= u64::from(*row == 0) << y;
            }
        }
    }
}

/// One slice, with every cell added that is within `STEPS` of one in it, along either axis.
#[inline(always)]
pub fn dilated<const STEPS: usize>(slice: &[u64; SIDE]) -> [u64; SIDE] {
    let mut wide = *slice;
    spread::<STEPS>(&mut wide, slice, 1);
    for row in &mut wide {
        *row = widened::<STEPS>(*row);
    }
    wide
}

#[inline(always)]
fn widened<const STEPS: usize>(row: u64) -> u64 {
    (1..STEPS + 1).fold(row, |wide, step| wide | row << step | row >> step)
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
