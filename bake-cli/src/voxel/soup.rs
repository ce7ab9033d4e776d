//! A volume's triangles, and the grid and depths that they get at a given edge voxel.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::{Bounds, CHUNK_LEVELS, Grid, MAX_DEPTH};
use xxhash_rust::xxh3::Xxh3;

use super::BAND_VOXELS;
use super::crease::{self, Crease};
use super::detail::{Depths, STARVED_METRES, VoxelSizes};
use super::facet::Facet;
use crate::Settings;
use crate::import::{Triangle, bounds_of};

/// Beyond this many voxels along a side, `f32` positions on the GPU are off by over a thirtieth of a voxel.
pub const MAX_VOXELS_ALONG: f64 = (1 << 19) as f64;
/// However small an asset is, it gets this many voxels along its longest side.
const MIN_VOXELS_ALONG: f64 = 64.0;

/// A run of triangles from one mesh.
pub struct Run {
    pub end: usize,
    pub mesh: usize,
    /// A voxel size that was asked for, in the volume's units.
    pub voxel: Option<f64>,
}

pub struct Soup {
    pub(super) triangles: Vec<Triangle>,
    runs: Vec<Run>,
    pub bounds: Bounds,
    /// `None` when one voxel size is given for everything.
    creases: Option<Vec<[Crease; 3]>>,
    /// The top grid is always resident, so a prop's must be small. A level's saves baking coarse levels exactly.
    max_top_bricks: f64,
    units_per_metre: f64,
}

impl Soup {
    pub fn new(triangles: Vec<Triangle>, runs: Vec<Run>, settings: &Settings, is_prop: bool) -> Self {
        let (uniform, units_per_metre) = (settings.voxel_metres.is_some(), settings.units_per_metre);
        let bounds = bounds_of(&triangles);
        let max_top_bricks = match (is_prop, uniform) {
            (true, _) => 256.0,
            (false, false) => 4096.0,
            (false, true) => 12_000.0,
        };
        Self {
            creases: (!uniform).then(|| crease::find(&triangles)),
            triangles,
            runs,
            bounds,
            max_top_bricks,
            units_per_metre,
        }
    }

    pub fn len(&self) -> usize {
        self.triangles.len()
    }

    /// The smallest voxel that was asked for.
    pub fn finest_asked(&self) -> Option<f64> {
        self.runs.iter().filter_map(|run| run.voxel).min_by(f64::total_cmp)
    }

    /// The grid's corner and size, in bricks of a lattice through the origin, so that edits do not shift it.
    fn top_cells(&self, voxel: f64) -> (DVec3, DVec3) {
        let (reach, side) = (self.bounds.grown(f64::from(BAND_VOXELS) / 2.0 * voxel), f64::from(VOXELS) * voxel);
        let first = (reach.min / side).floor();
        (first, (reach.max / side).floor() + 1.0 - first)
    }

    pub fn sizes(&self, mut edge_voxel: f64) -> VoxelSizes {
        let extent = self.bounds.size().max_element();
        while self.creases.is_some() && extent > 1e-9 && edge_voxel > extent / MIN_VOXELS_ALONG {
            edge_voxel /= 2.0;
        }
        while self.creases.is_some() && edge_voxel < extent / MAX_VOXELS_ALONG {
            edge_voxel *= 2.0;
        }
        let starved = edge_voxel > STARVED_METRES * self.units_per_metre;
        let fits = |&edge_depth: &u8| {
            let bricks = self.top_cells(VoxelSizes { edge_voxel, edge_depth, starved }.voxel(0)).1.element_product();
            // Otherwise the finest level ends a chunk, so that chunks are full.
            let ends_chunk = usize::from(edge_depth).is_multiple_of(CHUNK_LEVELS);
            bricks <= self.max_top_bricks && (ends_chunk || (edge_depth < 3 && bricks <= 1500.0))
        };
        VoxelSizes { edge_voxel, edge_depth: (1..MAX_DEPTH).find(fits).unwrap_or(MAX_DEPTH), starved }
    }

    pub fn grid(&self, sizes: VoxelSizes) -> Grid {
        let voxel = sizes.voxel(0);
        let (first, size) = self.top_cells(voxel);
        Grid { origin: first * (f64::from(VOXELS) * voxel), voxel, size: size.as_uvec3() }
    }

    pub(super) fn depths(&self, sizes: VoxelSizes, triangle: usize, run: &Run) -> Depths {
        match (&self.creases, run.voxel) {
            (Some(creases), None) => sizes.depths(&creases[triangle]),
            (Some(_), Some(voxel)) => Depths::given(sizes.depth_for(voxel).min(MAX_DEPTH)),
            (None, _) => Depths::given(sizes.edge_depth),
        }
    }

    /// Each run, with its triangles.
    pub(super) fn runs(&self) -> impl Iterator<Item = (Range<usize>, &Run)> {
        self.runs.iter().scan(0, |start, run| Some((std::mem::replace(start, run.end)..run.end, run)))
    }

    fn run_of(&self, triangle: usize) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.end <= triangle)]
    }

    pub fn facets(&self, sizes: VoxelSizes) -> Vec<Facet> {
        let numbered = self.triangles.par_iter().with_min_len(1024).enumerate();
        numbered.map(|(at, &corners)| Facet::new(corners, self.depths(sizes, at, self.run_of(at)))).collect()
    }

    /// A hash of everything that the baked volume depends on.
    pub fn source(&self, sizes: VoxelSizes) -> u128 {
        let mut hash = Xxh3::with_seed(crate::baker_hash());
        hash.update(bytemuck::cast_slice(&self.triangles));
        hash.update(bytemuck::bytes_of(&[
            sizes.edge_voxel,
            sizes.voxel(0),
            f64::from(self.creases.is_some()),
            f64::from(sizes.starved),
        ]));
        for (triangles, run) in self.runs().filter(|(_, run)| run.voxel.is_some()) {
            hash.update(bytemuck::bytes_of(&[triangles.start as f64, run.end as f64, run.voxel.unwrap_or(0.0)]));
        }
        hash.digest128()
    }
}
