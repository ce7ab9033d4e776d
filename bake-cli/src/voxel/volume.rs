//! Bakes a volume and its veil: their top grids, and in parallel the subtree under each top brick.

use std::sync::atomic::AtomicU64;

use fearless_simd::Level;
use shadowbake_format::{Brick, CHUNK_LEVELS, Chunk, CodedBricks, Link, Summary, Volume, VolumeKind};

use super::cells::Nearby;
use super::chunk::{self, ChunkBaker, Root};
use super::detail::{Part, VoxelSizes};
use super::distinct::ChunkBuilder;
use super::kernel::BrickSite;
use super::part::PartCells;
use super::soup::Soup;
use super::top::{self, Seed};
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

/// What the triangles near a top cell say of its brick.
type TopSeed = (Seed, Option<Densities>);

/// A veil's top brick without its distances, which are not known until every cell has been seeded.
struct Densities {
    cell: usize,
    samples: Box<Brick>,
}

/// A volume's top bricks.
struct Top {
    /// Even in a veil.
    distances: Vec<Brick>,
    densities: Vec<Densities>,
}

/// The chunk that holds a volume's top bricks.
struct Base {
    chunk: Chunk,
    bricks: CodedBricks,
}

impl VolumeBaker<'_> {
    /// The solid volume, and then any veil. `advance` is told each share of the work as it is done.
    pub fn bake(&self, advance: &(dyn Fn(f64) + Sync)) -> Vec<BakedVolume> {
        let seeds = self.cells.map(|cell, part, nearby| self.seed(cell, part, &nearby));
        let has_veil = self.cells.thin.is_some();
        let (solid_top, veil_top) = rayon::join(|| self.top(seeds.solid), || has_veil.then(|| self.top(seeds.veil)));

        let all = self.cells.all;
        let total_work: usize = all.occupied().map(|cell| all.work(cell)).sum();
        let solid_depth = all.deepest();
        let bake_cell = |cell: usize, part: Part, nearby: Nearby| match (part, &veil_top) {
            (Part::Veil, Some(top)) => self.bake_cell(cell, part, &nearby, top, self.sizes.edge_depth),
            _ => {
                let baked = self.bake_cell(cell, part, &nearby, &solid_top, solid_depth);
                advance(all.work(cell) as f64 / total_work as f64);
                baked
            }
        };
        // The bases take one thread each, so they are made beside the cells.
        let make_bases =
            || (self.base(&solid_top, Part::Solid), veil_top.as_ref().map(|top| self.base(top, Part::Veil)));
        let ((solid_base, veil_base), below) = rayon::join(make_bases, || self.cells.map(bake_cell));

        let (solid, veil) = rayon::join(
            || self.finish(Part::Solid, solid_depth, solid_base, below.solid),
            || veil_base.map(|base| self.finish(Part::Veil, self.sizes.edge_depth, base, below.veil)),
        );
        [solid].into_iter().chain(veil).collect()
    }

    fn seed(&self, cell: usize, part: Part, nearby: &Nearby) -> TopSeed {
        let simd = self.context.simd;
        let site = BrickSite {
            origin: self.cells.all.origin(cell).as_vec3(),
            voxel: self.sizes.voxel(0) as f32,
            depth: 0,
            facets: &nearby.facets,
            near: &nearby.near,
        };
        let densities =
            || Densities { cell, samples: density::brick(simd, &site, &nearby.opacities, &[u8::MAX; _]).into() };
        (Seed::new(simd, cell, &site), (part == Part::Veil).then(densities))
    }

    fn top(&self, seeds: Vec<TopSeed>) -> Top {
        let (seeds, densities): (Vec<_>, Vec<_>) = seeds.into_iter().unzip();
        Top {
            distances: top::bricks(self.context.simd, &self.soup.grid(self.sizes), seeds),
            densities: densities.into_iter().flatten().collect(),
        }
    }

    fn base(&self, top: &Top, part: Part) -> Base {
        let mut builder = ChunkBuilder::new(top.distances.len());
        let mut densities = top.densities.iter().peekable();
        for (cell, distances) in top.distances.iter().enumerate() {
            let mut brick = if part == Part::Veil { density::clear_brick(distances) } else { *distances };
            if let Some(densities) = densities.next_if(|densities| densities.cell == cell) {
                density::overlay(&mut brick, &densities.samples);
            }
            builder.chunk.cells[cell] = builder.add_brick(&brick);
        }
        Base { bricks: chunk::code_bricks(self.context.simd, &builder.chunk), chunk: builder.chunk }
    }

    fn bake_cell(&self, cell: usize, part: Part, nearby: &Nearby, top: &Top, deepest: u8) -> Option<BakedSubtree> {
        let baker = ChunkBaker {
            simd: self.context.simd,
            facets: &nearby.facets,
            opacities: (part == Part::Veil).then_some(&nearby.opacities[..]),
            top_voxel: self.sizes.voxel(0),
            sheet_tolerance: self.sizes.sheet_tolerance(),
            deepest,
            only_measure: self.goal == Goal::Measure,
            cache: self.context.cache,
            chunks_baked: &self.context.chunks_baked,
        };
        let origin = self.cells.all.origin(cell);
        baker.bake(&Root { brick: &top.distances[cell], cell, origin, depth: 0, near: &nearby.near })
    }

    fn finish(&self, part: Part, depth: u8, base: Base, subtrees: Vec<Option<BakedSubtree>>) -> BakedVolume {
        let grid = self.soup.grid(self.sizes);
        let (kind, bounds) = match (part, self.cells.thin) {
            (Part::Veil, Some(thin)) => (VolumeKind::Veil, thin.bounds),
            (_, Some(_)) => (VolumeKind::Veiled, self.soup.bounds),
            (_, None) => (VolumeKind::Solid, self.soup.bounds),
        };
        let subtrees: Vec<_> = subtrees.into_iter().flatten().collect();
        let below = subtrees.iter().map(|baked| Summary { link: baked.subtree.link, totals: baked.totals }).collect();
        let link = Link { bricks: [base.chunk.bricks.len() as u16; CHUNK_LEVELS], ..Link::default() };
        let (whole, totals_below) = chunk::encode(&base.chunk, base.bricks, subtrees, link);
        let volume = Volume {
            source: self.soup.source(self.sizes, part),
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
}
