//! Samples a pack on the CPU: the twin of `field.wgsl`.

use std::collections::hash_map::{Entry as Slot, HashMap};

use glam::{DAffine3, DVec3, UVec3};

use crate::sheet::SHEET_REACH_VOXELS;
use crate::{Bounds, CHUNK_LEVELS, Chunk, Error, Fit, Pack, Volume, VolumeKind, brick, cell_index, stretches, veil};

/// What a volume holds at a point, in its own units.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The filtered samples: the best estimate of the distance.
    pub distance: f64,
    /// The voxel size of the brick that they came from, or the one that a sheet is as good as.
    pub voxel: f64,
}

struct Placed {
    volume: usize,
    to_volume: DAffine3,
    least_stretch: f64,
    bounds: Bounds,
    /// Around it and all that are under it in the tree.
    subtree: Bounds,
}

/// Makes a k-d tree: the root is in the middle of the list, with a tree on each side of it.
fn arrange(placed: &mut [Placed]) {
    if placed.is_empty() {
        return;
    }
    let subtree = placed.iter().fold(Bounds::EMPTY, |bounds, one| bounds.union(one.bounds));
    let axis = Bounds::around(placed.iter().map(|one| one.bounds.centre())).size().max_position();
    let by_centre = |a: &Placed, b: &Placed| a.bounds.centre()[axis].total_cmp(&b.bounds.centre()[axis]);
    let (before, root, after) = placed.select_nth_unstable_by(placed.len() / 2, by_centre);
    root.subtree = subtree;
    arrange(before);
    arrange(after);
}

/// No surface in a tree is nearer than this.
fn distance_to_tree(tree: &[Placed], point: DVec3) -> f64 {
    tree.get(tree.len() / 2).map_or(f64::INFINITY, |root| root.subtree.distance(point))
}

/// The distance field of one bake. It reads chunks as they are needed, and keeps them.
pub struct Field {
    pack: Pack,
    /// As [`arrange`] leaves them.
    placed: Vec<Placed>,
    chunks: HashMap<u64, Chunk>,
}

impl Field {
    /// The field of a bake that [`Pack::find`] chose.
    pub fn new(pack: &Pack, fit: Fit) -> Self {
        let mut placed = Vec::new();
        for placement in &pack.entries()[fit.entry].placements {
            let transform = DAffine3::from_mat3(fit.correction) * placement.transform;
            let (least_stretch, _) = stretches(transform.matrix3);
            for volume in pack.volume_numbers(placement) {
                let bounds = pack.volumes()[volume].bounds.transformed(transform);
                placed.push(Placed { volume, to_volume: transform.inverse(), least_stretch, bounds, subtree: bounds });
            }
        }
        arrange(&mut placed);
        Self { pack: pack.clone(), placed, chunks: HashMap::new() }
    }

    /// The distance to the nearest surface: never more than the truth plus one voxel.
    pub fn distance(&mut self, point: DVec3) -> Result<f64, Error> {
        let mut nearest = f64::INFINITY;
        let mut trees = vec![&self.placed[..]];
        while let Some(tree) = trees.pop() {
            if distance_to_tree(tree, point) >= nearest {
                continue;
            }
            let middle = tree.len() / 2;
            let mut sides = [&tree[..middle], &tree[middle + 1..]];
            // The nearer side is taken first, as it may rule the other out.
            if distance_to_tree(sides[0], point) < distance_to_tree(sides[1], point) {
                sides.reverse();
            }
            trees.extend(sides);

            let placed = &tree[middle];
            let outside = placed.bounds.distance(point);
            if outside < nearest {
                let volume = &self.pack.volumes()[placed.volume];
                let local = placed.to_volume.transform_point3(point);
                // Every surface is in the box, so the way there turns at least a right angle at its side.
                let side = local.clamp(volume.bounds.min, volume.bounds.max);
                let within =
                    sample(&self.pack, &mut self.chunks, volume, side)?.distance * f64::from(brick::SAFE_SHARE);
                nearest = nearest.min(outside.max(within.hypot(local.distance(side)) * placed.least_stretch));
            }
        }
        Ok(nearest)
    }

    /// Samples one of the pack's volumes at a point in its own space, which is first moved into its grid.
    pub fn sample(&mut self, volume: usize, point: DVec3) -> Result<Sample, Error> {
        sample(&self.pack, &mut self.chunks, &self.pack.volumes()[volume], point)
    }
}

fn sample(pack: &Pack, chunks: &mut HashMap<u64, Chunk>, volume: &Volume, point: DVec3) -> Result<Sample, Error> {
    let grid = volume.grid;
    let position = ((point - grid.origin) / grid.brick_side()).clamp(DVec3::ZERO, grid.size.as_dvec3() - 1e-9);
    let filter = |brick: &brick::Brick, depth: usize| {
        let scale = f64::from(1 << depth);
        let within = (position * scale).fract().as_vec3();
        let voxel = grid.voxel / scale;
        let mut voxels = brick::interpolate(brick, within);
        if volume.kind == VolumeKind::Veil {
            voxels = veil::distance(voxels * brick::STEPS_PER_VOXEL);
        }
        Sample { distance: f64::from(voxels) * voxel, voxel }
    };
    let base = cached(chunks, volume.base.offset, || pack.read_base(volume))?;
    let cell = cell_index(position.as_uvec3(), grid.size);
    let mut best = filter(&base.bricks[usize::from(base.cells[cell]) - 1], 0);
    let mut next = base.link_at(cell).map(|at| base.links[at]);
    for depth in (0..volume.depth.into()).step_by(CHUNK_LEVELS) {
        let Some(link) = next else { break };
        let chunk = cached(chunks, link.offset, || pack.read_chunk(&link))?;
        let cell = ((position * f64::from(1 << depth)).fract() * 8.0).as_uvec3();
        let cover = chunk.cover(cell, CHUNK_LEVELS);
        if let Some(brick) = cover.brick {
            best = filter(&chunk.bricks[brick], depth + cover.level);
        }
        if let Some(sheet) = cover.sheet {
            let within = (position * f64::from(2 << (depth + cover.level))).fract().as_vec3();
            let is_near = best.distance < f64::from(SHEET_REACH_VOXELS) * best.voxel;
            let layers = chunk.sheet(sheet).iter().filter(|_| is_near);
            let distance = layers
                .map(|layer| f64::from(layer.distance(within)) * best.voxel / 2.0)
                .reduce(f64::min)
                .unwrap_or(best.distance);
            return Ok(Sample { distance, voxel: volume.sheet_voxel });
        }
        next = chunk.link_at(cell_index(cell, UVec3::splat(8))).map(|at| chunk.links[at]);
    }
    Ok(best)
}

fn cached(
    chunks: &mut HashMap<u64, Chunk>,
    offset: u64,
    read: impl FnOnce() -> Result<Chunk, Error>,
) -> Result<&Chunk, Error> {
    Ok(match chunks.entry(offset) {
        Slot::Occupied(slot) => slot.into_mut(),
        Slot::Vacant(slot) => slot.insert(read()?),
    })
}
