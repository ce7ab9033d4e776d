//! Decides which cells of a block hold only thin things, and how much light those stop.
//!
//! Narrow triangles alone say nothing, since a solid wall may be made of them. So they are rasterised along each axis,
//! and a cell is solid if they cover all of it, or if a wide triangle touches it. What is beside a solid cell stays
//! solid too, which keeps the seams and outlines of walls.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::{IVec3, UVec2, UVec3, Vec3};
use shadowbake_format::Bounds;

use super::Lattice;
use super::bit_grid::{BitGrid, SIDE};
use super::raster::{Columns, Projection, cell_of};
use super::sliver::{Piece, Sliver};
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
#[derive(Clone, Copy)]
struct Face {
    axis: usize,
    column: UVec2,
    depth: u32,
}

impl Face {
    /// Its place in [`Coverage::samples`], where each column has a spare cell at both ends.
    #[inline(always)]
    fn index(self) -> usize {
        let column = self.column.x as usize + SIDE * (self.column.y as usize + SIDE * self.axis);
        (SIDE + 2) * column + self.depth as usize + 1
    }

    #[inline(always)]
    fn cell(self) -> UVec3 {
        cell_of(self.axis, self.column, self.depth)
    }
}

/// The samples of each face that narrow triangles cover.
struct Coverage {
    samples: Vec<u16>,
    /// Those with any.
    faces: Vec<Face>,
}

impl Coverage {
    fn new() -> Self {
        Self { samples: vec![0; 3 * SIDE * SIDE * (SIDE + 2)], faces: Vec::new() }
    }

    fn clear(&mut self) {
        for face in self.faces.drain(..) {
            self.samples[face.index()] = 0;
        }
    }

    #[inline(always)]
    fn add(&mut self, face: Face, covered: u16) {
        let samples = &mut self.samples[face.index()];
        if *samples == 0 && covered != 0 {
            self.faces.push(face);
        }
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
    corner: Vec3,
    narrow: Vec<&'a Facet>,
    wide: Vec<&'a Facet>,
}

/// `None` if the block whose first cell is given holds nothing thin.
pub fn survey(simd: Level, lattice: &Lattice, first: IVec3, facets: &[&Facet]) -> Option<ThinBlock> {
    thread_local!(static COVERAGE: RefCell<Coverage> = Coverage::new().into());
    let (narrow, wide) = facets.iter().partition(|facet| lattice.is_narrow(facet));
    let site = Site { lattice, corner: lattice.corner(first - MARGIN_CELLS as i32), narrow, wide };
    COVERAGE.with_borrow_mut(|coverage| {
        coverage.clear();
        let thin = dispatch!(simd, simd => site.thin_cells(simd, coverage))?;
        site.measure(&thin, coverage)
    })
}

/// Adds the cells in which a plane passes through a run of columns. Walls and floors keep one depth all along it.
#[inline(always)]
fn insert_row(cells: &mut BitGrid, projection: &Projection, axis: usize, columns: u64, y: u32) {
    let cell_at = |x: u32| {
        let column = UVec2::new(x, y);
        projection.plane_depth(column).map(|depth| cell_of(axis, column, depth))
    };
    let columns = columns.trailing_zeros()..u64::BITS - columns.leading_zeros();
    if columns.len() > 2
        && let (Some(first), Some(last)) = (cell_at(columns.start), cell_at(columns.end - 1))
        && first[axis] == last[axis]
    {
        return cells.insert_box(first, last);
    }
    for cell in columns.filter_map(cell_at) {
        cells.insert(cell);
    }
}

impl Site<'_> {
    #[inline(always)]
    fn in_cells(&self, point: Vec3) -> Vec3 {
        (point - self.corner) / self.lattice.cell_side
    }

    #[inline(always)]
    fn project(&self, facet: &Facet, axis: usize) -> Projection {
        let [a, b, c] = Sliver::new(facet).corners();
        Projection::new([self.in_cells(a), self.in_cells(b), self.in_cells(c)], facet.normal(), axis)
    }

    /// Visits the pieces of the narrow triangles that are in the block, or within `margin` cells of it.
    #[inline(always)]
    fn for_each_piece(&self, margin: usize, mut visit: impl FnMut(&Facet, Piece, UVec3)) {
        let first = Vec3::splat((MARGIN_CELLS - margin) as f32);
        let past = Vec3::splat((MARGIN_CELLS + margin) as f32 + self.lattice.block_cells as f32);
        let side = self.lattice.cell_side;
        for facet in &self.narrow {
            for piece in Sliver::new(facet).pieces(side, self.corner + first * side, self.corner + past * side) {
                let cell = self.in_cells(piece.centre);
                if cell.cmpge(first).all() && cell.cmplt(past).all() {
                    visit(facet, piece, cell.as_uvec3());
                }
            }
        }
    }

    /// The first and the last of the block's cells that a facet's box touches.
    #[inline(always)]
    fn cells_of(&self, facet: &Facet) -> [UVec3; 2] {
        let last = Vec3::splat((SIDE - 1) as f32);
        [self.in_cells(facet.min).min(last).as_uvec3(), self.in_cells(facet.max).min(last).as_uvec3()]
    }

    /// The cells that wide triangles pass through, as far as they matter to the narrow ones.
    #[inline(always)]
    fn wide_cells(&self) -> BitGrid {
        let mut low = Vec3::INFINITY;
        let mut high = Vec3::NEG_INFINITY;
        for facet in &self.narrow {
            low = low.min(facet.min);
            high = high.max(facet.max);
        }
        let reach = (MARGIN_CELLS + 1) as f32;
        let wanted = [self.in_cells(low) - reach, self.in_cells(high) + reach];
        let mut solid = BitGrid::EMPTY;
        for facet in &self.wide {
            let axis = facet.normal().abs().max_position();
            let Some(projection) = self.project(facet, axis).within(wanted, axis) else { continue };
            projection.for_each_row(
                &Columns::ALL,
                #[inline(always)]
                |columns, y| insert_row(&mut solid, &projection, axis, columns, y),
            );
        }
        solid
    }

    #[inline(always)]
    fn thin_cells<S: Simd>(&self, simd: S, coverage: &mut Coverage) -> Option<BitGrid> {
        let mut solid = self.wide_cells();
        let mut clear = BitGrid::EMPTY;
        self.for_each_piece(
            CLEAR_CELLS,
            #[inline(always)]
            |_, _, cell| clear.insert(cell),
        );
        clear.remove_all(&solid.dilated::<CLEAR_CELLS>());

        for pass in PASSES {
            if clear.is_empty() {
                return None;
            }
            self.rasterise(simd, pass, &clear.dilated::<MARGIN_CELLS>(), coverage);
            for face in coverage.faces.iter().filter(|&&face| coverage.is_full(face)) {
                solid.insert(face.cell());
            }
            clear.remove_all(&solid.dilated::<CLEAR_CELLS>());
        }
        if clear.is_empty() {
            return None;
        }
        let mut thin = clear.dilated::<CLEAR_CELLS>();
        thin.remove_all(&solid.dilated::<1>());
        Some(thin)
    }

    /// Adds the narrow triangles that may touch the cells in doubt.
    #[inline(always)]
    fn rasterise<S: Simd>(&self, simd: S, pass: Pass, in_doubt: &BitGrid, coverage: &mut Coverage) {
        let mut wanted = Columns::through(in_doubt);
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
                let projection = self.project(facet, axis);
                let edges = projection.edges(simd);
                projection.for_each_row(
                    &wanted[axis],
                    #[inline(always)]
                    |mut columns, y| {
                        while columns != 0 {
                            let column = UVec2::new(columns.trailing_zeros(), y);
                            columns &= columns - 1;
                            let covered = edges.coverage(column);
                            if covered != 0
                                && let Some(depth) = projection.edge_depth(column)
                            {
                                coverage.add(Face { axis, column, depth }, covered);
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
        for face in coverage.faces.iter().filter(|face| face.axis == axis && thin.contains(face.cell())) {
            if let Some(within) = self.place_within(CLEAR_CELLS, face.column.extend(face.depth)) {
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
