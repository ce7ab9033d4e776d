//! Estimates the bricks that a detail would cost, before equal ones are shared, without baking.
//!
//! Bricks follow edges, so it counts the boxes that edges pass through. Threads mark them in one table, and linear
//! counting (Whang, Vander-Zanden and Taylor, 1990) corrects for boxes that share a slot.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use xxhash_rust::xxh3::xxh3_64;

use super::detail::{Detail, VoxelSizes};
use super::soup::{Run, Soup};
use crate::import::Triangle;
use crate::import::cutout::Coverage;
use crate::polygon;

/// A box is two bricks along each side, which is about the space whose triangles one brick sees.
const BOX_VOXELS: f64 = 2.0 * VOXELS as f64;
const BRICKS_PER_BOX: f64 = 8.0;
/// In a small volume, each top cell has a brick and a page of the runtime's table, which is as large as four more.
/// About four bricks under it lie on faces, away from any edge.
const BRICKS_PER_TOP_CELL: f64 = 9.0;
/// Larger top grids are mostly empty, so no more of their cells are counted.
const MAX_TOP_CELLS: usize = 64;
const TRIANGLES_PER_TASK: usize = 2048;

/// The cost of an asset at one detail.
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

    /// Returns whether the box's slot was empty.
    fn mark(&self, hash: u64, mesh: usize) -> bool {
        let slot = &self.slots[hash as usize & (self.slots.len() - 1)];
        let mark = mesh as u32 + 1;
        slot.load(Relaxed) < mark && slot.fetch_max(mark, Relaxed) == 0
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

/// The hashes of boxes that a task has just marked, by their top bytes.
type RecentBoxes = [u64; 256];

impl Task<'_> {
    /// Marks the boxes of its edges until the table passes `limit`. Returns the bricks that a given voxel size asks for.
    fn count(&self, table: &BoxTable, limit: f64) -> f64 {
        let mut asked = 0.0;
        let mut recent = [0; 256];
        let has_room = || table.bricks() <= limit;
        for at in self.triangles.clone().take_while(|at| at % 16 != 0 || has_room()) {
            let triangle = &self.soup.triangles[at];
            let depths = self.soup.depths(self.sizes, at, self.run);
            if self.run.voxel.is_some() {
                asked += bricks_to_cover(triangle, self.box_side(depths.face));
            } else if let Some((cutout, corners)) = self.soup.cutout(at, self.run) {
                // Wherever the outline runs, it ends up in parts of about a box each.
                let box_side = self.box_side(depths.finest) as f32;
                cutout.divide(&corners, box_side, &|_| has_room(), &mut |part, coverage| {
                    for ends in polygon::edges(part).filter(|_| coverage != Coverage::Clear) {
                        self.mark_edge(ends.map(|corner| corner.position), depths.finest, table, &mut recent);
                    }
                });
            } else {
                for (ends, depth) in polygon::edges(triangle).zip(depths.edges) {
                    self.mark_edge(ends, depth, table, &mut recent);
                }
            }
        }
        asked
    }

    fn box_side(&self, depth: u8) -> f64 {
        BOX_VOXELS * self.sizes.voxel(depth)
    }

    /// Marks the boxes along an edge at `depth`, and their ancestors.
    fn mark_edge(&self, ends: [Vec3; 2], depth: u8, table: &BoxTable, recent: &mut RecentBoxes) {
        if depth == 0 {
            return;
        }
        let boxes_per_unit = self.box_side(depth).recip();
        let [from, to] = ends.map(|end| end.as_dvec3() * boxes_per_unit);
        let steps = (to - from).abs().max_element() as u32 + 1;
        let mut filled = 0;
        for step in 0..steps {
            let place = DVec3::lerp(from, to, (f64::from(step) + 0.5) / f64::from(steps)).floor().as_i64vec3();
            for up in 0..depth {
                let volume_and_depth = (self.volume as i64) << 8 | i64::from(depth - up);
                let hash = xxh3_64(bytemuck::bytes_of(&(place >> up).extend(volume_and_depth).to_array()));
                // A box that this task has marked has its ancestors marked too.
                if std::mem::replace(&mut recent[(hash >> 56) as usize], hash) == hash {
                    break;
                }
                filled += usize::from(table.mark(hash, self.run.mesh));
            }
        }
        if filled > 0 {
            table.filled.fetch_add(filled, Relaxed);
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
