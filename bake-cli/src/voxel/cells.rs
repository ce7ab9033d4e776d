//! The triangles near each cell of a volume's top grid.
//!
//! Cut-outs are traced here, a cell at a time, so that memory follows the cells in hand and not the whole forest.

use std::borrow::Cow;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::{Grid, cell_index, cell_position};

use super::detail::VoxelSizes;
use super::facet::Facet;
use super::reach::{self, ALL_EDGES, Near};
use super::soup::Soup;
use super::traced::TracedTriangles;
use crate::import::Triangle;
use crate::import::cutout::{EVERYWHERE, Region};

/// A cell lists the triangles within this many top voxels. That is past a voxel's diagonal, or the chamfer's first
/// steps would read too high, and past the band of the bricks below, which start from the same lists.
pub const REACH_VOXELS: f32 = 1.8;
/// Cut-outs are sampled this many times along a voxel.
const CUTOUT_SAMPLES_PER_VOXEL: f64 = 2.0;
/// A cut-out triangle that is shorter than this many cells is traced once for all of them. A longer one is traced a
/// part at a time.
const MAX_SHARED_CELLS: f32 = 4.0;
/// Fewer triangles than this are not worth a thread.
const MIN_TRIANGLES_PER_TASK: usize = 4096;

pub struct TopCells<'a> {
    soup: &'a Soup,
    sizes: VoxelSizes,
    grid: Grid,
    /// One for each triangle of the soup. Those of cut-outs are whole.
    facets: Vec<Facet>,
    /// For each cell, in the order of the triangles.
    lists: Vec<Vec<Near>>,
    has_cutouts: bool,
    traced: TracedTriangles,
}

/// What casts near one cell.
pub struct Nearby<'a> {
    pub facets: Cow<'a, [Facet]>,
    pub near: Cow<'a, [Near]>,
    /// In a veil, the optical depth of each unit of each facet's area. Otherwise empty.
    pub opacities: Vec<f32>,
}

impl<'a> TopCells<'a> {
    pub fn new(simd: Level, soup: &'a Soup, sizes: VoxelSizes) -> Self {
        let facet = |(at, &corners)| Facet::new(corners, soup.depths(sizes, at, soup.run_of(at)));
        let grid = soup.grid(sizes);
        let mut cells = Self {
            soup,
            sizes,
            grid,
            facets: soup.triangles.par_iter().with_min_len(1024).enumerate().map(facet).collect(),
            lists: Vec::new(),
            traced: TracedTriangles::default(),
            has_cutouts: soup.runs.iter().any(|run| run.cutout.is_some()),
        };
        cells.lists = cells.list_facets(simd);
        if cells.has_cutouts {
            cells.traced = TracedTriangles::new(soup.len(), &cells.lists);
        }
        cells
    }

    /// The lowest corner of a cell, computed the same way whatever the grid's extent.
    pub fn origin(&self, cell: usize) -> DVec3 {
        let first_voxel = (self.grid.origin / self.grid.voxel).round();
        (first_voxel + cell_position(cell, self.grid.size).as_dvec3() * f64::from(VOXELS)) * self.grid.voxel
    }

    /// The cells that have any triangles near them.
    pub fn occupied(&self) -> impl Iterator<Item = usize> {
        (0..self.lists.len()).filter(|&cell| !self.lists[cell].is_empty())
    }

    /// A measure of the time that a cell takes to bake.
    pub fn work(&self, cell: usize) -> usize {
        self.lists[cell].len()
    }

    /// The greatest depth that any triangle asks for.
    pub fn deepest(&self) -> u8 {
        self.facets.iter().map(|facet| facet.depths.finest).max().unwrap_or(0)
    }

    pub fn nearby(&self, cell: usize) -> Nearby<'_> {
        let list = &self.lists[cell];
        let is_cut_out = |near: &Near| self.soup.run_of(near.facet()).cutout.is_some();
        if !self.has_cutouts || !list.iter().any(is_cut_out) {
            return Nearby { facets: Cow::Borrowed(&self.facets), near: Cow::Borrowed(list), opacities: Vec::new() };
        }

        let side = self.grid.brick_side() as f32;
        let [low, high] = self.region(cell);
        let is_within = |&&[a, b, c]: &&Triangle| a.min(b).min(c).cmple(high).all() && a.max(b).max(c).cmpge(low).all();
        let mut facets = Vec::new();
        let mut scratch = Vec::new();
        for triangle in list.iter().map(|near| near.facet()) {
            let whole = &self.facets[triangle];
            let Some((cutout, corners)) = self.soup.cutout(triangle, self.soup.run_of(triangle)) else {
                facets.push(*whole);
                continue;
            };
            let spacing = self.sizes.voxel(whole.depths.finest) / CUTOUT_SAMPLES_PER_VOXEL;
            let mut trace = |region: Region| -> Arc<[Triangle]> {
                cutout.trace(corners, spacing as f32, region, &mut scratch);
                scratch.drain(..).collect()
            };
            let is_small = whole.lengths[0] < MAX_SHARED_CELLS * side;
            let pieces = if is_small { self.traced.visit(triangle, || trace(EVERYWHERE)) } else { trace([low, high]) };
            facets.extend(pieces.iter().filter(is_within).map(|&piece| Facet::new(piece, whole.depths)));
        }
        let near = (0..facets.len()).map(|at| Near::new(at, ALL_EDGES)).collect();
        Nearby { facets: Cow::Owned(facets), near: Cow::Owned(near), opacities: Vec::new() }
    }

    /// The box in which triangles matter to a cell.
    pub fn region(&self, cell: usize) -> Region {
        let origin = self.origin(cell).as_vec3();
        [origin - self.reach(), origin + self.grid.brick_side() as f32 + self.reach()]
    }

    fn reach(&self) -> f32 {
        REACH_VOXELS * self.grid.voxel as f32
    }

    fn list_facets(&self, simd: Level) -> Vec<Vec<Near>> {
        let share = self.facets.len().div_ceil(rayon::current_num_threads()).max(MIN_TRIANGLES_PER_TASK);
        let list_share = |(number, facets): (usize, &[Facet])| {
            let mut lists = vec![Vec::new(); self.grid.bricks()];
            for (at, facet) in facets.iter().enumerate() {
                for cell in self.cells_near(simd, facet) {
                    lists[cell].push(Near::new(number * share + at, ALL_EDGES));
                }
            }
            lists
        };
        let join = |mut lists: Vec<Vec<Near>>, later: Vec<Vec<Near>>| {
            for (list, later) in lists.iter_mut().zip(later) {
                list.extend(later);
            }
            lists
        };
        self.facets.par_chunks(share).enumerate().map(list_share).reduce_with(join).unwrap_or_default()
    }

    fn cells_near(&self, simd: Level, facet: &Facet) -> impl Iterator<Item = usize> {
        let grid = &self.grid;
        let side = grid.brick_side() as f32;
        let cell_of = |point: Vec3| ((point - grid.origin.as_vec3()) / side).as_uvec3().min(grid.size - 1);
        let first = cell_of(facet.min - self.reach());
        let size = cell_of(facet.max + self.reach()) - first + 1;
        let in_box = (0..size.element_product() as usize).map(move |at| first + cell_position(at, size));
        // A small triangle's box is test enough.
        let is_small = facet.lengths[0] < side / 2.0;
        let is_reached = move |cell: usize| {
            let origin = self.origin(cell).as_vec3();
            let half_voxel = grid.voxel as f32 / 2.0;
            dispatch!(simd, simd => reach::children(simd, facet, origin, half_voxel, self.reach(), 0)).reached != 0
        };
        in_box.map(|position| cell_index(position, grid.size)).filter(move |&cell| is_small || is_reached(cell))
    }
}
