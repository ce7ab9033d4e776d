//! Triangles in, a volume out.
//!
//! The top grid is chamfer-transformed. Each of its bricks is then halved, level by level, wherever a
//! triangle is within the band, until a sheet can hold what is there or the voxels are fine enough.
//!
//! `soup` holds the triangles, and `detail` says how fine each must be. `top` makes the top grid and `chunk` all below
//! it, with `kernel` for a brick and `sheet` for a sheet. `estimate` predicts the cost without baking.

mod cells;
mod chamfer;
mod chunk;
mod crease;
mod detail;
mod distinct;
mod estimate;
mod facet;
mod kernel;
mod packets;
mod reach;
mod sheet;
mod soup;
mod top;
mod traced;

use std::sync::atomic::AtomicU64;

use fearless_simd::Level;
use rayon::prelude::*;
use shadowbake_format::{CHUNK_LEVELS, Link, Volume};

use self::cells::TopCells;
use self::chunk::{ChunkBaker, Root};
pub use self::detail::{Detail, MAX_VOXELS_ALONG, Role};
use self::distinct::ChunkBuilder;
pub use self::estimate::Estimate;
pub use self::soup::{Run, Soup};
use crate::cache::{BakedVolume, Cache};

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

/// Bakes a volume. `advance` is told each share of the work as it is done.
pub fn bake(soup: &Soup, detail: Detail, goal: Goal, context: &Context, advance: &(dyn Fn(f64) + Sync)) -> BakedVolume {
    let sizes = soup.voxel_sizes(detail);
    let source = soup.source(sizes);
    if let Some(volume) = context.cache.volume(source) {
        advance(1.0);
        return volume;
    }
    let grid = soup.grid(sizes);
    let cells = TopCells::new(context.simd, soup, sizes);
    let bricks = top::bricks(context.simd, &grid, &cells);

    let deepest = cells.deepest();
    let total_work = cells.occupied().map(|cell| cells.work(cell)).sum::<usize>() as f64;
    let bake_below = |cell: usize| {
        let nearby = cells.nearby(cell);
        let baker = ChunkBaker {
            simd: context.simd,
            facets: &nearby.facets,
            top_voxel: grid.voxel,
            sheet_tolerance: sizes.sheet_tolerance(),
            deepest,
            only_measure: goal == Goal::Measure,
            cache: context.cache,
            chunks_baked: &context.chunks_baked,
        };
        let root = Root { brick: &bricks[cell], cell, origin: cells.origin(cell), depth: 0, near: &nearby.near };
        let baked = baker.bake(&root);
        advance(cells.work(cell) as f64 / total_work);
        baked
    };
    let occupied: Vec<usize> = cells.occupied().collect();
    let subtrees: Vec<_> = occupied.into_par_iter().with_max_len(2).filter_map(bake_below).collect();
    let links = subtrees.iter().map(|baked| baked.subtree.link).collect();

    let mut base = ChunkBuilder::new(bricks.len());
    base.chunk.cells = bricks.iter().map(|brick| base.add_brick(brick)).collect();
    let link = Link { bricks: [base.chunk.bricks.len() as u16; CHUNK_LEVELS], ..Link::default() };
    let (whole, totals_below) = chunk::encode(&base.chunk, subtrees, link);
    let volume = Volume {
        source,
        grid,
        depth: deepest,
        bounds: soup.bounds,
        sheet_voxel: sizes.edge_voxel,
        totals: whole.link.base_totals(grid.bricks()) + totals_below,
        base: whole.link,
    };
    BakedVolume { volume, frames: whole.bytes, links }
}
