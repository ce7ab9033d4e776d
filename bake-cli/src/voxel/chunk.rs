//! Bakes a chunk and, in parallel, the chunks below it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::{Brick, CHUNK_CELLS, CHUNK_LEVELS, Chunk, Link, Subtree, Totals, cell_index, cell_position};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::distinct::Distinct;
use super::facet::Facet;
use super::kernel::{self, BrickSite};
use super::reach::{Lists, Near};
use super::sheet;
use crate::cache::Cache;

/// A subtree, and what it holds.
pub struct Baked {
    pub subtree: Subtree,
    pub totals: Totals,
}

/// Encodes a chunk over its baked children. Also returns what the children hold.
pub fn join(chunk: &Chunk, below: Vec<Baked>, link: Link) -> (Subtree, Totals) {
    let totals = below.iter().map(|baked| baked.totals).sum();
    (chunk.encode(&below.into_iter().map(|baked| baked.subtree).collect::<Vec<_>>(), link), totals)
}

/// The brick that a chunk refines.
pub struct Root<'a> {
    pub brick: &'a Brick,
    pub cell: usize,
    pub origin: DVec3,
    pub depth: u8,
    pub near: &'a [Near],
}

pub struct ChunkBaker<'a> {
    pub simd: Level,
    pub facets: &'a [Facet],
    pub top_voxel: f64,
    /// How far a sheet may stray.
    pub tolerance: f32,
    pub deepest: u8,
    pub only_measure: bool,
    pub cache: &'a Cache,
    /// Counts the chunks that were baked, not copied.
    pub fresh: &'a AtomicU64,
}

/// A brick of the level being refined.
struct ParentBrick {
    position: UVec3,
    number: u16,
    near: std::ops::Range<usize>,
}

impl ChunkBaker<'_> {
    fn voxel(&self, depth: u8) -> f64 {
        self.top_voxel / f64::from(1 << depth)
    }

    fn origin(&self, root: &Root, position: UVec3, depth: u8) -> DVec3 {
        root.origin + position.as_dvec3() * (f64::from(VOXELS) * self.voxel(depth))
    }

    /// A subtree depends on nothing but its root and the triangles that reach it.
    fn source(&self, root: &Root) -> u64 {
        let place = root.origin.extend(self.top_voxel).to_array().map(f64::to_bits);
        let triangles = root.near.iter().map(|near| self.facets[near.facet()].hash);
        let words: Vec<u64> =
            place.into_iter().chain([root.depth.into(), self.tolerance.to_bits().into()]).chain(triangles).collect();
        xxh3_64_with_seed(bytemuck::cast_slice(&words), xxh3_64_with_seed(root.brick, crate::baker_hash()))
    }

    /// `None` if nothing asks for a finer brick than the root.
    pub fn bake(&self, root: &Root) -> Option<Baked> {
        if root.near.iter().all(|near| self.facets[near.facet()].depths.finest <= root.depth) {
            return None;
        }
        let mut link = Link { cell: root.cell as u16, source: self.source(root), ..Link::default() };
        if let Some(baked) = self.cache.subtree(link.source, link.cell) {
            return Some(baked);
        }
        if let Some(link) = self.cache.rejected(link.source, link.cell).filter(|_| self.only_measure) {
            return Some(Baked { subtree: Subtree { link, bytes: Vec::new() }, totals: Totals::default() });
        }

        let mut distinct = Distinct::new(CHUNK_CELLS);
        let mut nodes = vec![ParentBrick { position: UVec3::ZERO, number: 0, near: 0..root.near.len() }];
        let mut lists = root.near.to_vec();
        for level in 1..=CHUNK_LEVELS {
            (nodes, lists) = self.refine(root, level, &nodes, &lists, &mut distinct);
            link.bricks[level - 1] = distinct.chunk.bricks.len() as u16;
        }
        let chunk = distinct.chunk;
        if chunk.bricks.is_empty() && chunk.layers.is_empty() {
            return None;
        }

        let (depth, size) = (root.depth + CHUNK_LEVELS as u8, Chunk::grid(CHUNK_LEVELS).1);
        nodes.sort_unstable_by_key(|node| cell_index(node.position, size));
        let below = nodes.par_iter().filter_map(|node| {
            let (brick, cell) = (&chunk.bricks[usize::from(node.number) - 1], cell_index(node.position, size));
            self.bake(&Root {
                brick,
                cell,
                origin: self.origin(root, node.position, depth),
                depth,
                near: &lists[node.near.clone()],
            })
        });
        self.fresh.fetch_add(1, Relaxed);
        let (subtree, below) = join(&chunk, below.collect(), link);
        Some(Baked { totals: subtree.link.totals() + below, subtree })
    }

    /// Makes the bricks and sheets of `level` under `parents`. Returns the bricks, and the triangles near them.
    fn refine(
        &self,
        root: &Root,
        level: usize,
        parents: &[ParentBrick],
        lists: &[Near],
        distinct: &mut Distinct,
    ) -> (Vec<ParentBrick>, Vec<Near>) {
        let (mut nodes, mut next_lists, depth) = (Vec::new(), Vec::new(), root.depth + level as u8);
        if depth > self.deepest {
            return (nodes, next_lists);
        }
        let (voxel, facets, mut split) = (self.voxel(depth) as f32, self.facets, Lists::default());
        let (start, size) = Chunk::grid(level);
        // Along a straight wall or floor, the same brick comes up again and again.
        let mut along_walls = foldhash::HashMap::default();
        for parent in parents {
            let place = (self.origin(root, parent.position, depth - 1).as_vec3(), voxel, depth);
            let asked = dispatch!(self.simd, simd => split.split(simd, facets, &lists[parent.near.clone()], place));
            for (child, near) in split.iter().enumerate() {
                let octant = cell_position(child, UVec3::splat(2));
                let position = 2 * parent.position + octant;
                let site = BrickSite { origin: self.origin(root, position, depth).as_vec3(), voxel, facets, near };
                let cell = start + cell_index(position, size);
                if asked >> child & 1 == 0 {
                    let depths = || near.iter().map(|near| facets[near.facet()].depths);
                    if depths().all(|depths| depths.finest < depth) {
                        continue;
                    }
                    let suitable = depths().all(|depths| depths.suits_sheets && depths.finest >= depth);
                    let sheet = suitable.then(|| dispatch!(self.simd, simd => sheet::fit(simd, &site, self.tolerance)));
                    if let Some(layers) = sheet.flatten() {
                        distinct.chunk.cells[cell] = distinct.sheet(parent.number, depth, layers);
                        continue;
                    }
                }
                let mut bake = || {
                    let coarse =
                        parent.number.checked_sub(1).map_or(root.brick, |at| &distinct.chunk.bricks[usize::from(at)]);
                    let brick = dispatch!(self.simd, simd => kernel::refine(simd, &site, coarse, octant));
                    brick.map_or(0, |brick| distinct.brick(&brick))
                };
                let number = match site.planes() {
                    Some(planes) => *along_walls.entry((parent.number, child as u8, planes)).or_insert_with(bake),
                    None => bake(),
                };
                distinct.chunk.cells[cell] = number;
                if number != 0 && depth < self.deepest {
                    nodes.push(ParentBrick { position, number, near: next_lists.len()..next_lists.len() + near.len() });
                    next_lists.extend_from_slice(near);
                }
            }
        }
        (nodes, next_lists)
    }
}
