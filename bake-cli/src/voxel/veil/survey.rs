//! Decides which cells of a block hold only thin things, and how much light those stop.
//!
//! Narrow triangles alone say nothing, since a solid wall may be made of them. So they are rasterised along each axis,
//! and a cell is solid if they cover all of it, or if a wide triangle touches it. What is beside a solid cell stays
//! solid too, which keeps the seams and outlines of walls.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::{IVec3, UVec2, UVec3, Vec3, Vec3A};
use shadowbake_format::Bounds;

use super::Lattice;
use super::bit_grid::{BitGrid, SIDE, SparseGrid};
use super::raster::{Columns, DepthRamp, Projection, cell_of};
use super::sliver::{Piece, Sliver};
use crate::rounding::truncate;
use crate::voxel::bits::Bits;
use crate::voxel::facet::Facet;

/// A thin thing must stand this many cells clear of all that is solid somewhere, or it is only trim on a wall.
const CLEAR_CELLS: usize = 2;
pub const MARGIN_CELLS: usize = 2 * CLEAR_CELLS;
pub const BLOCK_CELLS: usize = SIDE - 2 * MARGIN_CELLS;
/// A triangle is not rasterised along an axis that it faces less than this.
const LEAST_FACING: f32 = 0.02;
/// Coverage is measured over squares of this many columns along a side, as the veil blurs it by about as much.
const POOLED_COLUMNS: usize = 2;
/// The opacity of what is too small to measure. A quarter of a convex thing's area faces any one way.
const USUAL_OPACITY: f32 = 0.25;
/// A veil stops as much light each way, so a flat thing that is measured face on would be too dark at a slant. It is
/// made right for this cosine.
const USUAL_FACING: f32 = 0.8;
/// The same for a round wire, which looks as wide from every side and so is seen at less of a slant.
const USUAL_WIRE_FACING: f32 = 0.85;

/// Which columns narrow triangles are rasterised in.
#[derive(Clone, Copy)]
struct Pass {
    /// Along the axis that each faces most, or else along the other two.
    is_main_axis: bool,
    /// In every second column each way, or else in all.
    is_sparse: bool,
}

/// Each pass takes only what is still in doubt. A solid cell settles those around it, so the first finds most walls.
const PASSES: [Pass; 3] = [
    Pass { is_main_axis: true, is_sparse: true },
    Pass { is_main_axis: true, is_sparse: false },
    Pass { is_main_axis: false, is_sparse: false },
];

pub struct ThinBlock {
    /// A word for each row of cells along x.
    rows: Box<[u32]>,
    /// The optical depth of each unit of area.
    pub opacity: f32,
    pub bounds: Bounds,
}

impl ThinBlock {
    pub fn is_thin(&self, cell: IVec3) -> bool {
        self.rows[cell.y as usize + BLOCK_CELLS * cell.z as usize] >> cell.x & 1 == 1
    }
}

/// A cell as it is seen along an axis.
#[derive(Clone, Copy, Default)]
struct Face {
    axis: u8,
    column: [u8; 2],
    depth: u8,
}

impl Face {
    #[inline(always)]
    fn new(axis: usize, column: UVec2, depth: u32) -> Self {
        Self { axis: axis as u8, column: [column.x as u8, column.y as u8], depth: depth as u8 }
    }

    /// Its place in [`Coverage::samples`], where each column has a spare cell at both ends.
    #[inline(always)]
    fn index(self) -> usize {
        let [x, y] = self.column;
        let column = usize::from(x) + SIDE * (usize::from(y) + SIDE * usize::from(self.axis));
        (SIDE + 2) * column + usize::from(self.depth) + 1
    }

    #[inline(always)]
    fn column(self) -> UVec2 {
        UVec2::new(self.column[0].into(), self.column[1].into())
    }

    #[inline(always)]
    fn cell(self) -> UVec3 {
        cell_of(self.axis.into(), self.column(), self.depth.into())
    }
}

/// The samples of each face that narrow triangles cover.
struct Coverage {
    samples: Vec<u16>,
    /// It starts with the faces that have any, and has room for all.
    faces: Vec<Face>,
    face_count: usize,
}

impl Coverage {
    fn new() -> Self {
        let places = 3 * SIDE * SIDE * (SIDE + 2);
        Self { samples: vec![0; places], faces: vec![Face::default(); places], face_count: 0 }
    }

    /// Those with any samples.
    #[inline(always)]
    fn faces(&self) -> &[Face] {
        &self.faces[..self.face_count]
    }

    fn clear(&mut self) {
        for face in &self.faces[..self.face_count] {
            self.samples[face.index()] = 0;
        }
        self.face_count = 0;
    }

    #[inline(always)]
    fn add(&mut self, face: Face, covered: u16) {
        let samples = &mut self.samples[face.index()];
        // Always written and only sometimes kept, since a branch here could not be predicted.
        self.faces[self.face_count] = face;
        self.face_count += usize::from((*samples == 0) & (covered != 0));
        *samples |= covered;
    }

    /// A slanted surface may pass through the cells before and behind too.
    #[inline(always)]
    fn is_full(&self, face: Face) -> bool {
        let index = face.index();
        self.samples[index - 1] | self.samples[index] | self.samples[index + 1] == u16::MAX
    }
}

/// A block and its margin.
struct Site<'a> {
    lattice: &'a Lattice,
    corner: Vec3A,
    narrow: Vec<&'a Facet>,
    wide: Vec<&'a Facet>,
}

/// `None` if the block whose first cell is given holds nothing thin.
pub fn survey(simd: Level, lattice: &Lattice, first: IVec3, facets: &[&Facet]) -> Option<ThinBlock> {
    thread_local!(static COVERAGE: RefCell<Coverage> = Coverage::new().into());
    let mut narrow = Vec::with_capacity(facets.len());
    let mut wide = Vec::with_capacity(facets.len());
    for &facet in facets {
        if lattice.is_narrow(facet) { narrow.push(facet) } else { wide.push(facet) }
    }
    let corner = lattice.corner(first - MARGIN_CELLS as i32).into();
    let site = Site { lattice, corner, narrow, wide };
    COVERAGE.with_borrow_mut(|coverage| {
        coverage.clear();
        dispatch!(simd, simd => site.survey(simd, coverage))
    })
}

/// Adds the cells in which a plane passes through some columns of a row. Walls and floors keep one depth all along it.
#[inline(always)]
fn insert_row(cells: &mut BitGrid, depths: &DepthRamp, axis: usize, columns: u64, y: u32) {
    let first = UVec2::new(columns.trailing_zeros(), y);
    let last = UVec2::new(columns.ilog2(), y);
    if let Some(depth) = depths.at(first)
        && depths.at(last) == Some(depth)
    {
        return cells.insert_box(cell_of(axis, first, depth), cell_of(axis, last, depth));
    }
    for x in Bits(columns) {
        let column = UVec2::new(x as u32, y);
        if let Some(depth) = depths.at(column) {
            cells.insert(cell_of(axis, column, depth));
        }
    }
}

impl Site<'_> {
    #[inline(always)]
    fn in_cells(&self, point: Vec3) -> Vec3A {
        (Vec3A::from(point) - self.corner) * self.lattice.cells_per_unit
    }

    #[inline(always)]
    fn corners(&self, facet: &Facet) -> [Vec3A; 3] {
        let [a, b, c] = Sliver::new(facet).corners();
        [self.in_cells(a), self.in_cells(b), self.in_cells(c)]
    }

    /// Visits the pieces of the narrow triangles that are in the block, or within `margin` cells of it.
    #[inline(always)]
    fn for_each_piece(&self, margin: usize, mut visit: impl FnMut(&Facet, Piece, UVec3)) {
        let first = Vec3A::splat((MARGIN_CELLS - margin) as f32);
        let past = Vec3A::splat((MARGIN_CELLS + margin) as f32 + self.lattice.block_cells as f32);
        let side = self.lattice.cell_side;
        let [low, high] = [self.corner + first * side, self.corner + past * side];
        for facet in &self.narrow {
            for piece in Sliver::new(facet).pieces(side, low.into(), high.into()) {
                let cell = self.in_cells(piece.centre);
                if (cell.cmpge(first) & cell.cmplt(past)).all() {
                    visit(facet, piece, truncate(cell));
                }
            }
        }
    }

    /// The first and the last of the block's cells that a facet's box touches.
    #[inline(always)]
    fn cells_of(&self, facet: &Facet) -> [UVec3; 2] {
        let last = Vec3A::splat((SIDE - 1) as f32);
        let low = self.in_cells(facet.min).clamp(Vec3A::ZERO, last);
        let high = self.in_cells(facet.max).clamp(Vec3A::ZERO, last);
        [truncate(low), truncate(high)]
    }

    /// Adds the cells that wide triangles pass through, as far as they matter to `narrow_cells`.
    #[inline(always)]
    fn add_wide_cells(&self, narrow_cells: &SparseGrid, solid: &mut BitGrid) {
        let wanted = Columns::near::<{ CLEAR_CELLS + 1 }>(narrow_cells);
        for facet in &self.wide {
            let axis = facet.normal().abs().max_position();
            let projection = Projection::new(self.corners(facet), facet.normal().into(), axis);
            let depths = projection.plane_depths();
            projection.for_each_row(
                &wanted[axis],
                #[inline(always)]
                |columns, y| insert_row(solid, &depths, axis, columns, y),
            );
        }
    }

    /// `None` if the block holds nothing thin.
    #[inline(always)]
    fn survey<S: Simd>(&self, simd: S, coverage: &mut Coverage) -> Option<ThinBlock> {
        let mut clear = SparseGrid::EMPTY;
        self.for_each_piece(
            CLEAR_CELLS,
            #[inline(always)]
            |_, _, cell| clear.insert(cell),
        );
        if clear.is_empty() {
            return None;
        }
        let mut solid = BitGrid::EMPTY;
        self.add_wide_cells(&clear, &mut solid);
        clear.remove_near::<CLEAR_CELLS>(&solid);

        for pass in PASSES {
            if clear.is_empty() {
                return None;
            }
            self.rasterise(simd, pass, &clear, coverage);
            for face in coverage.faces().iter().filter(|&&face| coverage.is_full(face)) {
                solid.insert(face.cell());
            }
            clear.remove_near::<CLEAR_CELLS>(&solid);
        }
        if clear.is_empty() {
            return None;
        }
        let mut thin = clear.cells.dilated::<CLEAR_CELLS>();
        thin.remove_all(&solid.dilated::<1>());
        self.measure(&thin, coverage)
    }

    /// Adds the narrow triangles that may touch the cells around those that are still clear.
    #[inline(always)]
    fn rasterise<S: Simd>(&self, simd: S, pass: Pass, clear: &SparseGrid, coverage: &mut Coverage) {
        let in_doubt = clear.cells.dilated::<MARGIN_CELLS>();
        let mut wanted = Columns::near::<MARGIN_CELLS>(clear);
        for columns in wanted.iter_mut().filter(|_| pass.is_sparse) {
            columns.thin_out();
        }
        for facet in &self.narrow {
            let [first, last] = self.cells_of(facet);
            if !in_doubt.meets_box(first, last) {
                continue;
            }
            let facing = facet.normal().abs();
            for axis in 0..3 {
                if (axis == facing.max_position()) != pass.is_main_axis || facing[axis] < LEAST_FACING {
                    continue;
                }
                let projection = Projection::new(self.corners(facet), facet.normal().into(), axis);
                let edges = projection.edges(simd, axis);
                let depths = projection.edge_depths();
                projection.for_each_row(
                    &wanted[axis],
                    #[inline(always)]
                    |columns, y| {
                        for x in Bits(columns) {
                            let column = UVec2::new(x as u32, y);
                            if let Some(depth) = depths.at(column) {
                                coverage.add(Face::new(axis, column, depth), edges.coverage(column));
                            }
                        }
                    },
                );
            }
        }
    }

    /// Compares the light that the thin cells stop with their triangles' area. That allows for triangles that hide each
    /// other, as the two sides of a wire do. It takes in some of the margin, since those sides may be in two blocks.
    fn measure(&self, thin: &BitGrid, coverage: &Coverage) -> Option<ThinBlock> {
        let mut area = 0.0;
        let mut facing_areas = Vec3::ZERO;
        let mut bounds = Bounds::EMPTY;
        self.for_each_piece(CLEAR_CELLS, |facet, piece, cell| {
            if thin.contains(cell) {
                let cells = piece.area / self.lattice.cell_side / self.lattice.cell_side;
                area += cells;
                facing_areas += facet.normal().abs() * cells;
                if self.place_within(0, cell).is_some() {
                    bounds = bounds.union(Bounds::around([piece.centre.as_dvec3()]));
                }
            }
        });
        if bounds == Bounds::EMPTY {
            return None;
        }
        let depths = Vec3::from_array([0, 1, 2].map(|axis| self.optical_depth(thin, coverage, axis)));
        let axis = depths.max_position();
        let slant = (USUAL_FACING * area / facing_areas[axis]).min(USUAL_WIRE_FACING);

        let row = |at: usize| thin.row(MARGIN_CELLS + at % BLOCK_CELLS, MARGIN_CELLS + at / BLOCK_CELLS);
        Some(ThinBlock {
            rows: (0..BLOCK_CELLS * BLOCK_CELLS).map(|at| (row(at) >> MARGIN_CELLS) as u32).collect(),
            opacity: (slant * depths[axis] + USUAL_OPACITY) / (area + 1.0),
            bounds: bounds.grown(self.lattice.cell_side.into()),
        })
    }

    /// Where a cell is in the block and `margin` cells around it, if it is there.
    fn place_within(&self, margin: usize, cell: UVec3) -> Option<UVec3> {
        let within = cell.wrapping_sub(UVec3::splat((MARGIN_CELLS - margin) as u32));
        (within.max_element() < self.lattice.block_cells as u32 + 2 * margin as u32).then_some(within)
    }

    /// The sum over the block's columns along an axis, for its thin cells.
    fn optical_depth(&self, thin: &BitGrid, coverage: &Coverage, axis: usize) -> f32 {
        const POOLS: usize = (BLOCK_CELLS + 2 * CLEAR_CELLS) / POOLED_COLUMNS;
        const POOL_COLUMNS: usize = POOLED_COLUMNS * POOLED_COLUMNS;
        let mut pools = [[0u16; POOL_COLUMNS]; POOLS * POOLS];
        for face in coverage.faces().iter().filter(|face| usize::from(face.axis) == axis && thin.contains(face.cell()))
        {
            if let Some(within) = self.place_within(CLEAR_CELLS, face.column().extend(face.depth.into())) {
                let [x, y] = [within.x as usize, within.y as usize];
                let pool = &mut pools[x / POOLED_COLUMNS + POOLS * (y / POOLED_COLUMNS)];
                pool[x % POOLED_COLUMNS + POOLED_COLUMNS * (y % POOLED_COLUMNS)] |= coverage.samples[face.index()];
            }
        }
        // This is -ln(1 - coverage) to within half a sample, and it rounds the same way on every machine.
        let samples = POOL_COLUMNS as u32 * u16::BITS;
        let depth = |covered: u32| (0..covered).map(|before| 1.0 / (samples - before) as f32).sum::<f32>();
        pools.iter().map(|pool| depth(pool.iter().map(|column| column.count_ones()).sum())).sum::<f32>()
            * POOL_COLUMNS as f32
    }
}
