//! Bakes a chunk and, in parallel, the chunks below it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};
use foldhash::HashMapExt;
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::sheet::Layer;
use shadowbake_format::{
    Brick, CHUNK_CELLS, CHUNK_LEVELS, Chunk, CodedBricks, Link, Subtree, Totals, cell_index, cell_position,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::band::Band;
use super::detail::Part;
use super::distinct::ChunkBuilder;
use super::facet::Facet;
use super::kernel::{self, BrickSite};
use super::reach::{ChildLists, Near, Scale};
use super::sheet;
use super::veil::density;
use crate::cache::{BakedSubtree, Cache, hash};

/// [`Chunk::code_bricks`], with the given vector instructions.
pub fn code_bricks(simd: Level, chunk: &Chunk) -> CodedBricks {
    dispatch!(simd, _simd => chunk.code_bricks())
}

/// Encodes a chunk over its baked children. Also returns what the children hold.
pub fn encode(chunk: &Chunk, bricks: CodedBricks, children: Vec<BakedSubtree>, link: Link) -> (Subtree, Totals) {
    let totals = children.iter().map(|child| child.totals).sum();
    let subtrees: Vec<_> = children.into_iter().map(|child| child.subtree).collect();
    (chunk.encode_with(bricks, &subtrees, link), totals)
}

/// The brick that a chunk refines.
pub struct Root<'a> {
    /// Its distances, even in a veil.
    pub brick: &'a Brick,
    pub cell: usize,
    pub origin: DVec3,
    pub depth: u8,
    pub near: &'a [Near],
}

impl Root<'_> {
    /// The lowest corner of a brick below it.
    fn origin_of(&self, position: UVec3, brick_side: f64) -> DVec3 {
        self.origin + position.as_dvec3() * brick_side
    }
}

pub struct ChunkBaker<'a> {
    pub simd: Level,
    pub facets: &'a [Facet],
    /// For a veil, one for each facet.
    pub opacities: Option<&'a [f32]>,
    pub top_voxel: f64,
    pub sheet_tolerance: f32,
    pub deepest: u8,
    /// Whether a subtree's remembered size will do in place of its bytes.
    pub only_measure: bool,
    pub cache: &'a Cache,
    pub chunks_baked: &'a AtomicU64,
}

/// The bricks of one level that may be refined further.
#[derive(Default)]
struct Parents {
    bricks: Vec<Parent>,
    /// The triangles near each of them, one list after another.
    near: Vec<Near>,
}

struct Parent {
    position: UVec3,
    /// Its cell value, or 0 for the chunk's root.
    value: u16,
    near: Range<usize>,
}

impl Parents {
    fn push(&mut self, position: UVec3, value: u16, near: &[Near]) {
        let start = self.near.len();
        self.near.extend_from_slice(near);
        self.bricks.push(Parent { position, value, near: start..self.near.len() });
    }

    fn near(&self, parent: &Parent) -> &[Near] {
        &self.near[parent.near.clone()]
    }
}

/// What a cell needs.
enum Filling {
    Nothing,
    Sheet(Vec<Layer>),
    Brick,
}

impl ChunkBaker<'_> {
    /// `None` if nothing asks for a finer brick than the root.
    pub fn bake(&self, root: &Root) -> Option<BakedSubtree> {
        if root.near.iter().all(|near| self.facets[near.facet()].depths.finest <= root.depth) {
            return None;
        }
        let mut link = Link { cell: root.cell as u16, source: self.source(root), ..Link::default() };
        if let Some(cached) = self.cache.subtree(link.source, link.cell) {
            return Some(cached);
        }
        if self.only_measure
            && let Some(rejected) = self.cache.rejected(link.source, link.cell)
        {
            return Some(rejected);
        }

        let mut builder = ChunkBuilder::new(CHUNK_CELLS);
        let mut parents = Parents::default();
        parents.push(UVec3::ZERO, 0, root.near);
        let mut children = ChildLists::default();
        for level in 1..=CHUNK_LEVELS {
            parents = self.refine(root, level, &parents, &mut children, &mut builder);
            link.bricks[level - 1] = builder.chunk.bricks.len() as u16;
        }
        let chunk = &builder.chunk;
        if chunk.bricks.is_empty() && chunk.layers.is_empty() {
            return None;
        }
        self.chunks_baked.fetch_add(1, Relaxed);
        let bricks = code_bricks(self.simd, chunk);
        let (subtree, totals_below) = encode(chunk, bricks, self.bake_children(root, &builder, parents), link);
        Some(BakedSubtree { totals: subtree.link.totals() + totals_below, subtree })
    }

    /// Bakes the chunks under the bricks of a chunk's last level, in order of their cells.
    fn bake_children(&self, root: &Root, builder: &ChunkBuilder, mut parents: Parents) -> Vec<BakedSubtree> {
        let depth = root.depth + CHUNK_LEVELS as u8;
        let (_, size) = Chunk::grid(CHUNK_LEVELS);
        parents.bricks.sort_unstable_by_key(|parent| cell_index(parent.position, size));
        let bake_child = |parent: &Parent| {
            self.bake(&Root {
                brick: builder.distances(parent.value),
                cell: cell_index(parent.position, size),
                origin: root.origin_of(parent.position, self.brick_side(depth)),
                depth,
                near: parents.near(parent),
            })
        };
        parents.bricks.par_iter().filter_map(bake_child).collect()
    }

    fn voxel(&self, depth: u8) -> f64 {
        self.top_voxel / f64::from(1 << depth)
    }

    fn band(&self, depth: u8) -> Band {
        let part = if self.opacities.is_some() { Part::Veil } else { Part::Solid };
        Band::new(part, self.deepest - depth)
    }

    fn brick_side(&self, depth: u8) -> f64 {
        f64::from(VOXELS) * self.voxel(depth)
    }

    /// A subtree depends on nothing but its root, the triangles that reach it and its volume's depth.
    fn source(&self, root: &Root) -> u64 {
        let mut words = Vec::with_capacity(7 + root.near.len());
        words.extend(root.origin.extend(self.top_voxel).to_array().map(f64::to_bits));
        words.extend([u64::from(root.depth), u64::from(self.deepest), u64::from(self.sheet_tolerance.to_bits())]);
        words.extend(root.near.iter().map(|near| self.facets[near.facet()].hash));
        xxh3_64_with_seed(bytemuck::cast_slice(&words), xxh3_64_with_seed(root.brick, hash::seed()))
    }

    /// Makes the bricks and sheets of `level` under `parents`, and returns the parents of the next level.
    fn refine(
        &self,
        root: &Root,
        level: usize,
        parents: &Parents,
        children: &mut ChildLists,
        builder: &mut ChunkBuilder,
    ) -> Parents {
        let mut next = Parents::default();
        let depth = root.depth + level as u8;
        if depth > self.deepest {
            return next;
        }
        if depth < self.deepest {
            next.bricks.reserve(8 * parents.bricks.len());
            next.near.reserve(4 * parents.near.len());
        }
        let voxel = self.voxel(depth) as f32;
        let band = self.band(depth);
        let scale = Scale { voxel, reach: band.reach * voxel, measured: band.fade_end * voxel, depth };
        let (first_cell, size) = Chunk::grid(level);
        // Along a straight wall or floor, the same brick comes up again and again.
        let mut by_planes = foldhash::HashMap::with_capacity(8 * parents.bricks.len());
        let side = self.brick_side(depth);
        for parent in &parents.bricks {
            let origin = root.origin_of(2 * parent.position, side).as_vec3();
            let near = parents.near(parent);
            let asked = dispatch!(self.simd, simd => children.split(simd, self.facets, near, origin, scale));
            for (child, near) in children.iter().enumerate() {
                let is_asked = asked >> child & 1 == 1;
                if near.is_empty() && !is_asked {
                    continue;
                }
                let octant = cell_position(child, UVec3::splat(2));
                let position = 2 * parent.position + octant;
                let origin = root.origin_of(position, side).as_vec3();
                let site = BrickSite { origin, voxel, depth, facets: self.facets, near };
                let filling = if is_asked { Filling::Brick } else { self.least_filling(&site) };
                let value = match filling {
                    Filling::Nothing => continue,
                    Filling::Sheet(layers) => builder.add_sheet(parent.value, depth, layers),
                    Filling::Brick => {
                        let mut bake = || self.bake_brick(root, parent, &site, octant, builder);
                        let inherits_from = 8 * u64::from(parent.value) + child as u64;
                        let planes = if self.opacities.is_none() { site.hash_of_planes(inherits_from) } else { None };
                        let value = match planes {
                            Some(planes) => *by_planes.entry(planes).or_insert_with(bake),
                            None => bake(),
                        };
                        if value != 0 && depth < self.deepest {
                            next.push(position, value, near);
                        }
                        value
                    }
                };
                builder.chunk.cells[first_cell + cell_index(position, size)] = value;
            }
        }
        next
    }

    /// What will do for a cell in which no edge or face asks for a brick.
    fn least_filling(&self, site: &BrickSite) -> Filling {
        let depth = site.depth;
        let depths = || site.near.iter().map(|near| self.facets[near.facet()].depths);
        if depths().all(|depths| depths.finest < depth) {
            return Filling::Nothing;
        }
        if depths().all(|depths| depths.suits_sheets && depths.finest >= depth)
            && let Some(layers) = dispatch!(self.simd, simd => sheet::fit(simd, site, self.sheet_tolerance))
        {
            return Filling::Sheet(layers);
        }
        Filling::Brick
    }

    /// Returns the brick's cell value, which is 0 if no surface turns out to be near.
    fn bake_brick(
        &self,
        root: &Root,
        parent: &Parent,
        site: &BrickSite,
        octant: UVec3,
        builder: &mut ChunkBuilder,
    ) -> u16 {
        let parent_brick = match parent.value {
            0 => root.brick,
            value => builder.distances(value),
        };
        let band = self.band(site.depth);
        let mut brick = [0; _];
        if !dispatch!(self.simd, simd => kernel::refine(simd, site, band, parent_brick, octant, &mut brick)) {
            return 0;
        }
        match self.opacities {
            None => builder.add_brick(&brick),
            Some(opacities) => builder.add_veil_brick(&density::brick(self.simd, site, opacities, &brick), &brick),
        }
    }
}
