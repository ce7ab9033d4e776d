//! Estimates the bricks that an edge voxel would cost, before equal ones are shared, without baking.
//!
//! Bricks follow edges, so it counts the boxes that edges pass through. Threads mark them in one table, and linear
//! counting (Whang, Vander-Zanden and Taylor, 1990) corrects for boxes that share a slot.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use glam::DVec3;
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;

use super::detail::VoxelSizes;
use super::soup::{Run, Soup};

/// A box is two bricks along each side, which is about the space whose triangles one brick sees.
const BOX_VOXELS: f64 = 2.0 * VOXELS as f64;
const BRICKS_PER_BOX: f64 = 8.0;
const TRIANGLES_PER_TASK: usize = 2048;

/// The cost of one edge voxel.
pub struct Estimate {
    /// For each slot, 1 + the last mesh with a box there, or 0.
    slots: Vec<AtomicU32>,
    filled: AtomicUsize,
    /// Meshes, and their bricks at the voxel sizes that were asked for.
    asked: Vec<(usize, f64)>,
}

/// Some of a run's triangles.
struct Task<'a> {
    volume: usize,
    soup: &'a Soup,
    sizes: VoxelSizes,
    run: &'a Run,
    triangles: Range<usize>,
}

impl Estimate {
    /// It is precise up to `budget`. Past that, unless `finish` is set, it stops counting.
    pub fn new<'a>(soups: impl Iterator<Item = &'a Soup>, edge_voxel: f64, budget: f64, finish: bool) -> Self {
        let mut tasks = Vec::new();
        for (volume, soup) in soups.enumerate() {
            let sizes = soup.sizes(edge_voxel);
            for (all, run) in soup.runs() {
                let parts = all.clone().step_by(TRIANGLES_PER_TASK).map(|at| at..all.end.min(at + TRIANGLES_PER_TASK));
                tasks.extend(parts.map(|triangles| Task { volume, soup, sizes, run, triangles }));
            }
        }
        let slots = ((2.0 * budget / BRICKS_PER_BOX) as usize).next_power_of_two().max(1 << 12);
        let slots = std::iter::repeat_with(AtomicU32::default).take(slots).collect();
        let estimate = Self { slots, filled: AtomicUsize::new(0), asked: Vec::new() };
        let limit = if finish { f64::INFINITY } else { budget };
        let asked = tasks.par_iter().map(|task| (task.run.mesh, estimate.add(task, limit))).collect();
        Self { asked, ..estimate }
    }

    /// The bricks at the voxel sizes that the baker chose.
    pub fn chosen(&self) -> f64 {
        let slots = self.slots.len() as f64;
        // A series for -ln(1 - filled), since logarithms differ between platforms and packs must not.
        let filled = self.filled.load(Relaxed) as f64 / slots;
        BRICKS_PER_BOX * slots * (1..=8).rev().fold(0.0, |sum, term| filled * (sum + 1.0 / f64::from(term)))
    }

    /// The bricks at the voxel sizes that were asked for.
    pub fn asked(&self) -> f64 {
        self.asked.iter().map(|(_, bricks)| bricks).sum()
    }

    /// All bricks, for each of so many meshes.
    pub fn by_mesh(&self, meshes: usize) -> Vec<f64> {
        let per_slot = self.chosen() / self.filled.load(Relaxed) as f64;
        let chosen = self.slots.iter().filter_map(|slot| Some((slot.load(Relaxed).checked_sub(1)? as usize, per_slot)));
        let mut sums = vec![0.0; meshes];
        chosen.chain(self.asked.iter().copied()).for_each(|(mesh, bricks)| sums[mesh] += bricks);
        sums
    }

    /// Marks the boxes of a task's edges, and returns the bricks that its given voxel size asks for.
    fn add(&self, task: &Task, limit: f64) -> f64 {
        let Task { soup, sizes, run, .. } = *task;
        let (mut asked, mut recent) = (0.0, [0; 256]);
        for at in task.triangles.clone().take_while(|at| at % 16 != 0 || self.chosen() <= limit) {
            let (depths, corners) = (soup.depths(sizes, at, run), soup.triangles[at].map(|corner| corner.as_dvec3()));
            if run.voxel.is_some() {
                let ([a, b, c], side) = (corners, BOX_VOXELS * sizes.voxel(depths.face));
                // Coarser levels add a third; a sliver costs by its length.
                let by_area = (b - a).cross(c - a).length() / (1.5 * side * side);
                asked +=
                    BRICKS_PER_BOX * by_area.max(a.distance_squared(b).max(a.distance_squared(c)).sqrt() / side - 1.0);
            }
            for (edge, &depth) in depths.edges.iter().enumerate().filter(|(_, depth)| **depth > 0) {
                let scale = (BOX_VOXELS * sizes.voxel(depth)).recip();
                self.add_segment(task, [corners[edge] * scale, corners[(edge + 1) % 3] * scale], depth, &mut recent);
            }
        }
        asked
    }

    fn add_segment(&self, task: &Task, [from, to]: [DVec3; 2], depth: u8, recent: &mut [u64; 256]) {
        let (steps, mesh) = ((to - from).abs().max_element() as u32 + 1, task.run.mesh as u32 + 1);
        let mut filled = 0;
        for step in 0..steps {
            let place = from.lerp(to, (f64::from(step) + 0.5) / f64::from(steps)).floor().as_i64vec3();
            for up in 0..depth {
                let words = (place >> up).extend((task.volume as i64) << 8 | i64::from(depth - up)).to_array();
                let hash = xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&words));
                // A box that this task has marked has its ancestors marked too.
                if std::mem::replace(&mut recent[(hash >> 56) as usize], hash) == hash {
                    break;
                }
                let slot = &self.slots[hash as usize & (self.slots.len() - 1)];
                filled += usize::from(slot.load(Relaxed) < mesh && slot.fetch_max(mesh, Relaxed) == 0);
            }
        }
        if filled > 0 {
            self.filled.fetch_add(filled, Relaxed);
        }
    }
}
