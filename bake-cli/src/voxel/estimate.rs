//! Estimates the bricks that a detail would cost, before equal ones are shared, without baking.
//!
//! Bricks follow edges, so it counts the boxes that edges pass through. Threads mark them in one table, and linear
//! counting (Whang, Vander-Zanden and Taylor, 1990) corrects for boxes that share a slot.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use glam::{I64Vec3, I64Vec4, Vec3};
use rayon::prelude::*;
use shadowbake_format::MAX_DEPTH;
use shadowbake_format::brick::VOXELS;
use xxhash_rust::xxh3::xxh3_64;

use super::detail::{Detail, VoxelSizes};
use super::soup::{Run, Soup};
use crate::import::Triangle;
use crate::import::cutout::Coverage;
use crate::{polygon, rounding};

/// A box is two bricks along each side, which is about the space whose triangles one brick sees.
const BOX_VOXELS: f64 = 2.0 * VOXELS as f64;
const BRICKS_PER_BOX: f64 = 8.0;
/// In a small volume, each top cell has a brick and a page of the runtime's table, which is as large as four more.
/// About four bricks under it lie on faces, away from any edge.
const BRICKS_PER_TOP_CELL: f64 = 9.0;
/// Larger top grids are mostly empty, so no more of their cells are counted.
const MAX_TOP_CELLS: usize = 64;
/// A triangle that spans less than this marks only the box at its centre.
const SMALL_TRIANGLE_BOXES: f64 = 0.25;
const TRIANGLES_PER_TASK: usize = 2048;

/// The cost of an asset at one detail.
#[derive(Clone)]
pub struct Estimate {
    /// The bricks at the voxel sizes that the baker chose.
    pub chosen: f64,
    /// The bricks at the voxel sizes that were asked for.
    pub asked: f64,
    /// The bricks of both kinds that each mesh takes. Meshes past the end take none.
    pub by_mesh: Vec<f64>,
}

impl Estimate {
    /// The estimate, if no more than `budget` bricks are chosen. It stops counting past that.
    pub fn within(soups: &[Soup], detail: Detail, budget: f64) -> Option<Self> {
        Some(Self::count(soups, detail, budget, budget)).filter(|estimate| estimate.chosen <= budget)
    }

    /// The estimate, which is precise up to `budget`.
    pub fn new(soups: &[Soup], detail: Detail, budget: f64) -> Self {
        Self::count(soups, detail, budget, f64::INFINITY)
    }

    fn count(soups: &[Soup], detail: Detail, budget: f64, limit: f64) -> Self {
        let mut tasks = Vec::new();
        let mut top_bricks = 0.0;
        for (volume, soup) in soups.iter().enumerate() {
            let sizes = soup.voxel_sizes(detail);
            if soup.runs.iter().any(|run| run.voxel.is_none()) {
                top_bricks += BRICKS_PER_TOP_CELL * soup.grid(sizes).bricks().min(MAX_TOP_CELLS) as f64;
            }
            for run in &soup.runs {
                for start in run.triangles.clone().step_by(TRIANGLES_PER_TASK) {
                    let triangles = start..run.triangles.end.min(start + TRIANGLES_PER_TASK);
                    tasks.push(Task { volume, soup, sizes, run, triangles });
                }
            }
        }
        let table = BoxTable::new(budget);
        let asked: Vec<f64> = tasks.par_iter().map(|task| task.count(&table, limit)).collect();

        let mut by_mesh = vec![0.0; tasks.iter().map(|task| task.run.mesh + 1).max().unwrap_or(0)];
        for (task, bricks) in tasks.iter().zip(&asked) {
            by_mesh[task.run.mesh] += bricks;
        }
        let bricks_per_slot = table.bricks() / table.filled.load(Relaxed) as f64;
        for mesh in table.slots.iter().filter_map(|slot| slot.load(Relaxed).checked_sub(1)) {
            by_mesh[mesh as usize] += bricks_per_slot;
        }
        Self { chosen: table.bricks() + top_bricks, asked: asked.iter().sum(), by_mesh }
    }
}

/// The boxes that edges pass through, by their hashes.
struct BoxTable {
    /// For each slot, 1 + the last mesh with a box there, or 0.
    slots: Vec<AtomicU32>,
    filled: AtomicUsize,
}

impl BoxTable {
    fn new(budget: f64) -> Self {
        let slots = ((2.0 * budget / BRICKS_PER_BOX) as usize).next_power_of_two().max(1 << 12);
        Self { slots: std::iter::repeat_with(AtomicU32::default).take(slots).collect(), filled: AtomicUsize::new(0) }
    }

    fn bricks(&self) -> f64 {
        let slots = self.slots.len() as f64;
        let filled = self.filled.load(Relaxed) as f64 / slots;
        // A series for -ln(1 - filled), since logarithms differ between platforms and packs must not.
        let boxes_per_slot = (1..=8).rev().fold(0.0, |sum, term| filled * (sum + 1.0 / f64::from(term)));
        BRICKS_PER_BOX * slots * boxes_per_slot
    }

    fn mark(&self, hash: u64, mesh: usize) {
        let slot = &self.slots[hash as usize & (self.slots.len() - 1)];
        let mark = mesh as u32 + 1;
        if slot.load(Relaxed) < mark && slot.fetch_max(mark, Relaxed) == 0 {
            self.filled.fetch_add(1, Relaxed);
        }
    }
}

/// Some of a run's triangles.
struct Task<'a> {
    volume: usize,
    soup: &'a Soup,
    sizes: VoxelSizes,
    run: &'a Run,
    triangles: Range<usize>,
}

/// What a task keeps from one edge to the next.
struct Marker<'a> {
    table: &'a BoxTable,
    volume: usize,
    mesh: usize,
    /// At each depth.
    boxes_per_unit: [f64; MAX_DEPTH as usize + 1],
    /// The boxes that it has just marked, each with its depth, by a cheap hash.
    recent: [I64Vec4; 256],
}

impl Task<'_> {
    /// Marks the boxes of its edges until the table passes `limit`. Returns the bricks that a given voxel size asks for.
    fn count(&self, table: &BoxTable, limit: f64) -> f64 {
        let mut asked = 0.0;
        let mut marker = Marker {
            table,
            volume: self.volume,
            mesh: self.run.mesh,
            boxes_per_unit: std::array::from_fn(|depth| self.box_side(depth as u8).recip()),
            recent: [I64Vec4::ZERO; _],
        };
        let has_room = || table.bricks() <= limit;
        for at in self.triangles.clone().take_while(|at| at % 64 != 0 || has_room()) {
            let triangle = &self.soup.triangles[at];
            let depths = self.soup.depths(self.sizes, at, self.run);
            if self.run.voxel.is_some() {
                asked += bricks_to_cover(triangle, self.box_side(depths.face));
            } else if let Some((cutout, corners)) = self.soup.cutout(at, self.run) {
                // Wherever the outline runs, it ends up in parts of about a box each.
                let box_side = self.box_side(depths.finest) as f32;
                cutout.divide(&corners, box_side, &|_| has_room(), &mut |part, coverage| {
                    for ends in polygon::edges(part).filter(|_| coverage != Coverage::Clear) {
                        marker.mark_edge(ends.map(|corner| corner.position), depths.finest);
                    }
                });
            } else {
                marker.mark_triangle(triangle, depths.edges);
            }
        }
        asked
    }

    fn box_side(&self, depth: u8) -> f64 {
        BOX_VOXELS * self.sizes.voxel(depth)
    }
}

impl Marker<'_> {
    /// Marks the boxes along a triangle's edges, each at its own depth.
    #[inline]
    fn mark_triangle(&mut self, triangle: &Triangle, depths: [u8; 3]) {
        let deepest = depths.into_iter().fold(0, u8::max);
        if deepest == 0 {
            return;
        }
        let boxes_per_unit = self.boxes_per_unit[usize::from(deepest)];
        let [a, b, c] = *triangle;
        let span = (b - a).abs().max((c - a).abs()).max_element();
        if f64::from(span) * boxes_per_unit < SMALL_TRIANGLE_BOXES {
            let centre = (a + b + c).as_dvec3() * (boxes_per_unit / 3.0);
            return self.mark_box(rounding::floor(centre), deepest);
        }
        for (ends, depth) in polygon::edges(triangle).zip(depths) {
            self.mark_edge(ends, depth);
        }
    }

    /// Marks the boxes along an edge at `depth`.
    #[inline]
    fn mark_edge(&mut self, [from, to]: [Vec3; 2], depth: u8) {
        if depth == 0 {
            return;
        }
        let boxes_per_unit = self.boxes_per_unit[usize::from(depth)];
        let from = from.as_dvec3() * boxes_per_unit;
        let way = to.as_dvec3() * boxes_per_unit - from;
        let steps = way.abs().max_element() as u32 + 1;
        let stride = if steps == 1 { way } else { way / f64::from(steps) };
        for step in 0..steps {
            let place = rounding::floor(from + stride * (f64::from(step) + 0.5));
            self.mark_box(place, depth);
        }
    }

    /// Marks a box and its ancestors.
    #[inline]
    fn mark_box(&mut self, mut place: I64Vec3, deepest: u8) {
        for depth in (1..i64::from(deepest) + 1).rev() {
            let key = place.extend(depth);
            let slot = usize::from(key.dot(I64Vec4::new(1, 37, 11, 101)) as u8);
            // A box that this task has marked has its ancestors marked too.
            if std::mem::replace(&mut self.recent[slot], key) == key {
                return;
            }
            let volume_and_depth = (self.volume as i64) << 8 | depth;
            self.table.mark(xxh3_64(bytemuck::bytes_of(&place.extend(volume_and_depth).to_array())), self.mesh);
            place >>= 1;
        }
    }
}

/// The bricks that cover all of a triangle's face.
fn bricks_to_cover(triangle: &Triangle, box_side: f64) -> f64 {
    let [a, b, c] = triangle.map(Vec3::as_dvec3);
    // Coarser levels add a third.
    let by_area = (b - a).cross(c - a).length() / (1.5 * box_side * box_side);
    // A sliver costs by its length.
    let by_length = a.distance_squared(b).max(a.distance_squared(c)).sqrt() / box_side - 1.0;
    BRICKS_PER_BOX * by_area.max(by_length)
}
