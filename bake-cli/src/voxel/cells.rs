//! The triangles near each cell of a volume's top grid.
//!
//! Cut-outs are traced here, a cell at a time, so that memory follows the cells in hand and not the whole forest.

use std::borrow::Cow;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use glam::{DVec3, UVec3, Vec3A};
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::{Grid, cell_index, cell_position};

use super::detail::{Depths, VoxelSizes};
use super::facet::Facet;
use super::reach::{self, ALL_EDGES, Near, Scale};
use super::soup::Soup;
use super::traced::TracedTriangles;
use crate::import::Triangle;
use crate::import::cutout::{EVERYWHERE, Region};
use crate::rounding;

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
    /// The grid's corner, in its voxels.
    first_voxel: DVec3,
    /// One for each triangle of the soup, unless there are too many. Those of cut-outs are whole.
    facets: Option<Vec<Facet>>,
    /// One for each triangle of the soup.
    depths: Vec<Depths>,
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

impl Nearby<'_> {
    /// All of some facets.
    pub fn of(facets: Vec<Facet>, opacities: Vec<f32>) -> Self {
        let near = (0..facets.len()).map(|at| Near::new(at, ALL_EDGES)).collect();
        Self { facets: Cow::Owned(facets), near, opacities }
    }

    /// The facets at some positions, none of them in a veil.
    pub fn some_of(facets: Vec<Facet>, positions: Vec<usize>) -> Self {
        let near = positions.into_iter().map(|at| Near::new(at, ALL_EDGES)).collect();
        Self { facets: Cow::Owned(facets), near, opacities: Vec::new() }
    }

    /// A facet for each of its list, in order. It must come from [`TopCells`].
    pub fn into_facets(self, spare_capacity: usize) -> Vec<Facet> {
        match self.facets {
            Cow::Owned(facets) => facets,
            Cow::Borrowed(all) => {
                let mut facets = Vec::with_capacity(self.near.len() + spare_capacity);
                facets.extend(self.near.iter().map(|near| all[near.facet()]));
                facets
            }
        }
    }
}

impl<'a> TopCells<'a> {
    pub fn new(simd: Level, soup: &'a Soup, sizes: VoxelSizes) -> Self {
        let triangles = || (0..soup.len()).into_par_iter().with_min_len(1024);
        let depths: Vec<_> = triangles().map(|at| soup.depths(sizes, at, soup.run_of(at))).collect();
        let grid = soup.grid(sizes);
        let mut cells = Self {
            soup,
            sizes,
            grid,
            first_voxel: (grid.origin / grid.voxel).round(),
            facets: None,
            depths,
            lists: Vec::new(),
            traced: TracedTriangles::default(),
            has_cutouts: soup.runs.iter().any(|run| run.cutout.is_some()),
        };
        // A dense volume's facets are made a cell at a time, and not kept.
        if !soup.is_dense() {
            cells.facets = Some(triangles().map(|at| cells.make_facet(at)).collect());
        }
        cells.lists = cells.list_triangles(simd);
        if cells.has_cutouts {
            cells.traced = TracedTriangles::new(soup.len(), &cells.lists);
        }
        cells
    }

    /// The lowest corner of a cell.
    pub fn origin(&self, cell: usize) -> DVec3 {
        self.origin_at(cell_position(cell, self.grid.size))
    }

    /// It is computed the same way whatever the grid's extent.
    fn origin_at(&self, position: UVec3) -> DVec3 {
        (self.first_voxel + position.as_dvec3() * f64::from(VOXELS)) * self.grid.voxel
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
        self.depths.iter().map(|depths| depths.finest).max().unwrap_or(0)
    }

    pub fn nearby(&self, cell: usize) -> Nearby<'_> {
        let list = &self.lists[cell];
        let is_cut_out = |near: &Near| self.soup.run_of(near.facet()).cutout.is_some();
        if self.has_cutouts && list.iter().any(is_cut_out) {
            return Nearby::of(self.trace_cutouts(cell), Vec::new());
        }
        match &self.facets {
            Some(facets) => Nearby { facets: Cow::Borrowed(facets), near: Cow::Borrowed(list), opacities: Vec::new() },
            None => Nearby::of(list.iter().map(|near| self.make_facet(near.facet())).collect(), Vec::new()),
        }
    }

    /// At least those of [`Self::nearby`] that are within `margin` of the cell.
    pub fn within(&self, cell: usize, margin: f32) -> Nearby<'_> {
        if self.facets.is_some() || self.has_cutouts {
            return self.nearby(cell);
        }
        let origin = self.origin(cell).as_vec3();
        let region = [origin - margin, origin + self.grid.brick_side() as f32 + margin];
        let triangles = self.lists[cell].iter().map(|near| near.facet());
        let wanted = triangles.filter(|&triangle| meets(&self.soup.triangles[triangle], region));
        Nearby::of(wanted.map(|triangle| self.make_facet(triangle)).collect(), Vec::new())
    }

    /// The facets near a cell, with each cut-out replaced by its solid pieces.
    fn trace_cutouts(&self, cell: usize) -> Vec<Facet> {
        let list = &self.lists[cell];
        let side = self.grid.brick_side() as f32;
        let region = self.region(cell);
        let mut facets = Vec::with_capacity(list.len());
        let mut scratch = Vec::new();
        for triangle in list.iter().map(|near| near.facet()) {
            let whole = self.facet(triangle);
            let Some((cutout, corners)) = self.soup.cutout(triangle, self.soup.run_of(triangle)) else {
                facets.push(whole);
                continue;
            };
            let spacing = self.sizes.voxel(whole.depths.finest) / CUTOUT_SAMPLES_PER_VOXEL;
            let mut trace = |region: Region| -> Arc<[Triangle]> {
                cutout.trace(corners, spacing as f32, region, &mut scratch);
                scratch.drain(..).collect()
            };
            let is_small = whole.lengths[0] < MAX_SHARED_CELLS * side;
            let pieces = if is_small { self.traced.visit(triangle, || trace(EVERYWHERE)) } else { trace(region) };
            facets.extend(
                pieces.iter().filter(|piece| meets(piece, region)).map(|piece| Facet::new(piece, whole.depths)),
            );
        }
        facets
    }

    /// The box in which triangles matter to a cell.
    pub fn region(&self, cell: usize) -> Region {
        let origin = self.origin(cell).as_vec3();
        [origin - self.reach(), origin + self.grid.brick_side() as f32 + self.reach()]
    }

    fn facet(&self, triangle: usize) -> Facet {
        match &self.facets {
            Some(facets) => facets[triangle],
            None => self.make_facet(triangle),
        }
    }

    #[inline]
    fn make_facet(&self, triangle: usize) -> Facet {
        Facet::new(&self.soup.triangles[triangle], self.depths[triangle])
    }

    fn reach(&self) -> f32 {
        REACH_VOXELS * self.grid.voxel as f32
    }

    fn list_triangles(&self, simd: Level) -> Vec<Vec<Near>> {
        let count = self.soup.len();
        let share = count.div_ceil(rayon::current_num_threads()).max(MIN_TRIANGLES_PER_TASK);
        let list_share = |number: usize| {
            let mut lists = vec![Vec::new(); self.grid.bricks()];
            for triangle in number * share..count.min((number + 1) * share) {
                self.for_each_cell_near(simd, triangle, |cell| lists[cell].push(Near::new(triangle, ALL_EDGES)));
            }
            lists
        };
        let join = |mut lists: Vec<Vec<Near>>, later: Vec<Vec<Near>>| {
            for (list, later) in lists.iter_mut().zip(later) {
                if list.is_empty() {
                    *list = later;
                } else {
                    list.extend(later);
                }
            }
            lists
        };
        (0..count.div_ceil(share)).into_par_iter().map(list_share).reduce_with(join).unwrap_or_default()
    }

    fn for_each_cell_near(&self, simd: Level, triangle: usize, mut visit: impl FnMut(usize)) {
        let grid = &self.grid;
        let side = grid.brick_side() as f32;
        let cell_of = |point: Vec3A| {
            let place = (point - grid.origin.as_vec3a()) / side;
            rounding::truncate(place.max(Vec3A::ZERO)).min(grid.size - 1)
        };
        let [a, b, c] = self.soup.triangles[triangle].map(Vec3A::from);
        let low = a.min(b).min(c);
        let high = a.max(b).max(c);
        let first = cell_of(low - self.reach());
        let last = cell_of(high + self.reach());
        // A small triangle's box is test enough.
        let large = (low.distance_squared(high) > side * side / 4.0).then(|| self.facet(triangle));
        let scale = Scale::of_reach(grid.voxel as f32 / 2.0, self.reach());
        let reaches = |facet: &Facet, position: UVec3| {
            let origin = self.origin_at(position).as_vec3();
            dispatch!(simd, simd => reach::children(simd, facet, origin, scale)).reached != 0
        };
        for z in first.z..last.z + 1 {
            for y in first.y..last.y + 1 {
                for position in (first.x..last.x + 1).map(|x| UVec3::new(x, y, z)) {
                    if large.as_ref().is_none_or(|facet| reaches(facet, position)) {
                        visit(cell_index(position, grid.size));
                    }
                }
            }
        }
    }
}

/// Whether a triangle's box meets a region.
fn meets(&[a, b, c]: &Triangle, [low, high]: Region) -> bool {
    a.min(b).min(c).cmple(high).all() && a.max(b).max(c).cmpge(low).all()
}
