//! Triangles in, a volume out.
//!
//! The top grid is chamfer-transformed. Each of its bricks is then halved, level by level, wherever a
//! triangle is within the band, until a sheet can hold what is there or the voxels are fine enough.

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

use std::sync::atomic::AtomicU64;

use fearless_simd::Level;
use rayon::prelude::*;
use shadowbake_format::{CHUNK_LEVELS, Link, Subtree, Volume};

pub use self::chunk::Baked;
use self::chunk::{ChunkBaker, Root};
pub use self::estimate::Estimate;
pub use self::soup::{MAX_VOXELS_ALONG, Run, Soup};
use crate::cache::Cache;

/// Bricks exist this far from a surface. The inner half is exact, and spans nearly all of a cell's diagonal, √3, so
/// the cells that a surface crosses are right. More would only cost bricks and time.
const BAND_VOXELS: f32 = 3.0;

/// What every volume of a bake shares.
pub struct Context<'a> {
    pub simd: Level,
    pub cache: &'a Cache,
    pub fresh_chunks: &'a AtomicU64,
}

pub struct BakedVolume {
    pub volume: Volume,
    pub frames: Vec<u8>,
    /// Those of its base.
    pub links: Vec<Link>,
}

impl BakedVolume {
    pub fn is_whole(&self) -> bool {
        self.frames.len() as u64 == self.volume.base.subtree_bytes
    }
}

/// `advance` is told each share of the work as it is done. With `only_measure`, subtrees whose sizes the earlier
/// output remembers are left out of the frames.
pub fn bake(
    soup: &Soup,
    edge_voxel: f64,
    only_measure: bool,
    context: &Context,
    advance: &(dyn Fn(f64) + Sync),
) -> BakedVolume {
    let sizes = soup.sizes(edge_voxel);
    let (source, grid, simd) = (soup.source(sizes), soup.grid(sizes), context.simd);
    if let Some(volume) = context.cache.volume(source) {
        advance(1.0);
        return volume;
    }
    let facets = &soup.facets(sizes);
    let lists = top::lists(simd, &grid, facets);
    let bricks = top::bricks(simd, &grid, facets, &lists);

    let deepest = facets.iter().map(|facet| facet.depths.finest).max().unwrap_or(0);
    let tolerance = detail::SHEET_TOLERANCE_VOXELS * sizes.edge_voxel as f32;
    let baker = ChunkBaker {
        simd,
        facets,
        top_voxel: grid.voxel,
        tolerance,
        deepest,
        only_measure,
        cache: context.cache,
        fresh: context.fresh_chunks,
    };
    let work = lists.iter().map(Vec::len).sum::<usize>() as f64;
    let below =
        lists.par_iter().with_max_len(8).enumerate().filter(|(_, near)| !near.is_empty()).filter_map(|(cell, near)| {
            let baked =
                baker.bake(&Root { brick: &bricks[cell], cell, origin: top::origin(&grid, cell), depth: 0, near });
            advance(near.len() as f64 / work);
            baked
        });

    let below: Vec<_> = below.collect();
    let links = below.iter().map(|baked| baked.subtree.link).collect();

    let mut distinct = distinct::Distinct::new(bricks.len());
    distinct.chunk.cells = bricks.iter().map(|brick| distinct.brick(brick)).collect();
    let link = Link { bricks: [distinct.chunk.bricks.len() as u16; CHUNK_LEVELS], ..Link::default() };
    let (Subtree { link: base, bytes }, below) = chunk::join(&distinct.chunk, below, link);
    let totals = base.base_totals(grid.bricks()) + below;
    let volume =
        Volume { source, grid, depth: deepest, bounds: soup.bounds, sheet_voxel: sizes.edge_voxel, totals, base };
    BakedVolume { volume, frames: bytes, links }
}
