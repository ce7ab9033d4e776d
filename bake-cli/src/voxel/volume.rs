//! Bakes one volume: its top grid, and in parallel the subtree under each top brick.

use std::sync::atomic::AtomicU64;

use fearless_simd::Level;
use rayon::prelude::*;
use shadowbake_format::{Brick, CHUNK_LEVELS, Link, Summary, Volume, VolumeKind};

use super::chunk::{self, ChunkBaker, Root};
use super::detail::{Part, VoxelSizes};
use super::distinct::ChunkBuilder;
use super::kernel::BrickSite;
use super::part::PartCells;
use super::soup::Soup;
use super::top;
use super::veil::density;
use crate::cache::{BakedSubtree, BakedVolume, Cache};

/// What every volume of a bake shares.
pub struct Context<'a> {
    pub simd: Level,
    pub cache: &'a Cache,
    /// Counts the chunks that were baked, not copied.
    pub chunks_baked: AtomicU64,
}

/// What a bake of a volume is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Its size. Subtrees whose sizes the cache remembers are left out of the frames.
    Measure,
    Store,
}

pub struct VolumeBaker<'a> {
    pub soup: &'a Soup,
    pub sizes: VoxelSizes,
    pub cells: PartCells<'a>,
    pub goal: Goal,
    pub context: &'a Context<'a>,
}

/// What was baked for a top cell.
struct BakedCell {
    /// In a veil, the samples of its top brick.
    densities: Option<Box<Brick>>,
    below: Option<BakedSubtree>,
}

impl VolumeBaker<'_> {
    /// `advance` is told each share of the work as it is done.
    pub fn bake(&self, advance: &(dyn Fn(f64) + Sync)) -> BakedVolume {
        let grid = self.soup.grid(self.sizes);
        let (kind, bounds, depth) = match (self.cells.part, self.cells.thin) {
            (Part::Veil, Some(thin)) => (VolumeKind::Veil, thin.bounds, self.sizes.edge_depth),
            (_, Some(_)) => (VolumeKind::Veiled, self.soup.bounds, self.cells.all.deepest()),
            (_, None) => (VolumeKind::Solid, self.soup.bounds, self.cells.all.deepest()),
        };
        let mut bricks = top::bricks(self.context.simd, &grid, &self.cells);

        let occupied = self.cells.occupied();
        let total_work: usize = occupied.iter().map(|&cell| self.cells.all.work(cell)).sum();
        let bake_cell = |&cell: &usize| {
            let baked = self.bake_cell(cell, &bricks[cell], depth);
            advance(self.cells.all.work(cell) as f64 / total_work as f64);
            baked
        };
        let baked: Vec<_> = occupied.par_iter().with_max_len(2).map(bake_cell).collect();

        if kind == VolumeKind::Veil {
            for brick in &mut bricks {
                *brick = density::clear_brick(brick);
            }
        }
        let mut subtrees = Vec::new();
        for (cell, BakedCell { densities, below }) in occupied.into_iter().zip(baked) {
            if let Some(densities) = densities {
                bricks[cell] = *densities;
            }
            subtrees.extend(below);
        }
        let below = subtrees.iter().map(|baked| Summary { link: baked.subtree.link, totals: baked.totals }).collect();

        let mut base = ChunkBuilder::new(bricks.len());
        base.chunk.cells = bricks.iter().map(|brick| base.add_brick(brick)).collect();
        let link = Link { bricks: [base.chunk.bricks.len() as u16; CHUNK_LEVELS], ..Link::default() };
        let (whole, totals_below) = chunk::encode(&base.chunk, subtrees, link);
        let volume = Volume {
            source: self.soup.source(self.sizes, self.cells.part),
            kind,
            grid,
            depth,
            bounds,
            sheet_voxel: self.sizes.edge_voxel,
            totals: whole.link.base_totals(grid.bricks()) + totals_below,
            base: whole.link,
        };
        BakedVolume { volume, frames: whole.bytes, below }
    }

    /// `brick` has the cell's distances.
    fn bake_cell(&self, cell: usize, brick: &Brick, deepest: u8) -> BakedCell {
        let nearby = self.cells.nearby(cell);
        let origin = self.cells.all.origin(cell);
        let top_voxel = self.sizes.voxel(0);
        let opacities = (self.cells.part == Part::Veil).then_some(&nearby.opacities[..]);
        let baker = ChunkBaker {
            simd: self.context.simd,
            facets: &nearby.facets,
            opacities,
            top_voxel,
            sheet_tolerance: self.sizes.sheet_tolerance(),
            deepest,
            only_measure: self.goal == Goal::Measure,
            cache: self.context.cache,
            chunks_baked: &self.context.chunks_baked,
        };
        let site = BrickSite {
            origin: origin.as_vec3(),
            voxel: top_voxel as f32,
            depth: 0,
            facets: &nearby.facets,
            near: &nearby.near,
        };
        BakedCell {
            densities: opacities.map(|opacities| Box::new(density::brick(&site, opacities, brick))),
            below: baker.bake(&Root { brick, cell, origin, depth: 0, near: &nearby.near }),
        }
    }
}
