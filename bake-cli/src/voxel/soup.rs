//! A volume's triangles, and the grid and depths that they get at a given detail.

use std::ops::Range;

use glam::DVec3;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::{Bounds, CHUNK_LEVELS, Grid, MAX_DEPTH};

use super::band::BAND_VOXELS;
use super::crease::{self, Crease};
use super::detail::{Depths, Detail, MAX_VOXELS_ALONG, Part, Role, SPIKE_VOXELS_ALONG, VoxelSizes};
use crate::cache::hash::SourceHasher;
use crate::import::cutout::{Corner, Cutout, CutoutSurface};
use crate::import::{Triangle, bounds_of};
use crate::rounding::SizeStep;

/// The most bricks in a top grid. It is always resident, so a prop's must be small. A level's saves baking coarse
/// levels exactly, which matters most when one voxel size is given, or when there are millions of triangles.
const MAX_PROP_TOP_BRICKS: f64 = 256.0;
const MAX_LEVEL_TOP_BRICKS: f64 = 4096.0;
const MAX_DENSE_TOP_BRICKS: f64 = 12_000.0;
/// From this many triangles, whose facets would take about 260 MB, a volume counts as dense.
const MIN_DENSE_TRIANGLES: usize = 2_000_000;
/// A top grid that leaves its chunks partly empty must be no larger than this.
const MAX_SHALLOW_TOP_BRICKS: f64 = 1500.0;
/// A volume with fewer edge voxels than this along its longest side gets a grid that fits it tightly.
const TIGHT_VOXELS_ALONG: f64 = 128.0;
/// A volume that is smaller than this is taken for a point, since `f32` could not square its voxels.
const POINT_SIZE: f64 = 1e-9;

/// A run of triangles from one span of a mesh.
#[derive(Clone)]
pub struct Run {
    pub triangles: Range<usize>,
    pub mesh: usize,
    /// A voxel size that was asked for, in the volume's units.
    pub voxel: Option<f64>,
    /// If there is one, the triangles cast only where it is solid.
    pub cutout: Option<CutoutSurface>,
}

/// The triangles of one volume, in its own space.
pub struct Soup {
    pub(super) triangles: Vec<Triangle>,
    pub(super) runs: Vec<Run>,
    pub bounds: Bounds,
    role: Role,
    /// `None` when one voxel size is given for everything.
    creases: Option<Vec<[Crease; 3]>>,
    /// Soups with equal hashes bake to equal volumes.
    pub hash: u128,
}

impl Soup {
    /// The runs must cover the triangles in order. `is_uniform` says that one voxel size is given for everything.
    pub fn new(triangles: Vec<Triangle>, runs: Vec<Run>, role: Role, is_uniform: bool) -> Self {
        let mut hasher = SourceHasher::new();
        hasher.value([role as u8, is_uniform.into()]);
        hasher.list(&triangles);
        let mut is_cut_out = vec![false; triangles.len()];
        for run in runs.iter().filter(|run| run.voxel.is_some() || run.cutout.is_some()) {
            hasher.count(run.triangles.start);
            hasher.count(run.triangles.end);
            hasher.option(run.voxel);
            hasher.option(run.cutout.as_ref().map(CutoutSurface::hash));
            is_cut_out[run.triangles.clone()].fill(run.cutout.is_some());
        }
        let creases = (!is_uniform).then(|| crease::find(&triangles, &is_cut_out));
        Self { bounds: bounds_of(&triangles), triangles, runs, role, creases, hash: hasher.finish() }
    }

    pub fn len(&self) -> usize {
        self.triangles.len()
    }

    pub(super) fn is_dense(&self) -> bool {
        self.len() >= MIN_DENSE_TRIANGLES
    }

    /// The length of its longest side.
    pub fn extent(&self) -> f64 {
        self.bounds.size().max_element()
    }

    /// How many edges of triangles that have any area are sharp or open.
    pub fn sharp_edges(&self) -> usize {
        self.creases.iter().flatten().flatten().filter(|crease| crease.is_sharp() && crease.spacing > 0.0).count()
    }

    /// The smallest voxel that was asked for.
    pub fn finest_asked(&self) -> Option<f64> {
        self.runs.iter().filter_map(|run| run.voxel).min_by(f64::total_cmp)
    }

    pub(super) fn voxel_sizes(&self, detail: Detail) -> VoxelSizes {
        let is_uniform = self.creases.is_none();
        let edge_voxel = if is_uniform { detail.edge_voxel } else { self.own_edge_voxel(detail) };
        let max_top_bricks = match self.role {
            Role::Prop | Role::Spike => MAX_PROP_TOP_BRICKS,
            _ if is_uniform || self.is_dense() => MAX_DENSE_TOP_BRICKS,
            _ => MAX_LEVEL_TOP_BRICKS,
        };
        let sizes =
            |edge_depth| VoxelSizes { edge_voxel, edge_depth, coarsen_broad: detail.coarsen_broad, role: self.role };
        let fits = |&edge_depth: &u8| {
            let bricks = self.top_extent(sizes(edge_depth)).1.element_product();
            let fills_chunks = usize::from(edge_depth).is_multiple_of(CHUNK_LEVELS);
            let is_shallow = usize::from(edge_depth) < CHUNK_LEVELS && bricks <= MAX_SHALLOW_TOP_BRICKS;
            bricks <= max_top_bricks && (fills_chunks || is_shallow)
        };
        sizes((1..MAX_DEPTH).find(fits).unwrap_or(MAX_DEPTH))
    }

    /// The asset's edge voxel, made finer for a small volume and coarser where `f32` could not resolve it.
    fn own_edge_voxel(&self, detail: Detail) -> f64 {
        let mut edge_voxel = detail.edge_voxel;
        if self.extent() > POINT_SIZE {
            edge_voxel = edge_voxel.min(SizeStep::below(self.extent() / detail.min_voxels_along).size());
        }
        // A part may lie far from its pivot.
        let farthest = self.bounds.min.abs().max(self.bounds.max.abs()).max_element();
        let mut least = self.extent().max(farthest / 4.0) / MAX_VOXELS_ALONG;
        if self.role == Role::Spike {
            // A triangle can be coarsened only so far from its volume's edge voxel, and a far shell needs more.
            least = least.max(self.extent() / f64::from(SPIKE_VOXELS_ALONG));
        }
        while edge_voxel < least {
            edge_voxel *= 2.0;
        }
        edge_voxel
    }

    /// The top grid's corner, in top voxels, and its size in bricks.
    fn top_extent(&self, sizes: VoxelSizes) -> (DVec3, DVec3) {
        let voxel = sizes.voxel(0);
        let brick_voxels = f64::from(VOXELS);
        let covered = self.bounds.grown(f64::from(BAND_VOXELS) / 2.0 * voxel);
        // A large volume's bricks lie on a lattice through the origin, so that edits do not shift them.
        let alignment = if self.extent() < TIGHT_VOXELS_ALONG * sizes.edge_voxel { 1.0 } else { brick_voxels };
        let corner = (covered.min / (alignment * voxel)).floor() * alignment;
        (corner, ((covered.max / voxel - corner) / brick_voxels).floor() + 1.0)
    }

    pub(super) fn grid(&self, sizes: VoxelSizes) -> Grid {
        let voxel = sizes.voxel(0);
        let (corner, size) = self.top_extent(sizes);
        Grid { origin: corner * voxel, voxel, size: size.as_uvec3() }
    }

    #[inline]
    pub(super) fn depths(&self, sizes: VoxelSizes, triangle: usize, run: &Run) -> Depths {
        match (&self.creases, run.voxel) {
            (Some(creases), None) => sizes.depths(&self.triangles[triangle], &creases[triangle], run.cutout.is_some()),
            (Some(_), Some(voxel)) => Depths::given(sizes.depth_for(voxel).min(MAX_DEPTH)),
            (None, _) => Depths::given(sizes.edge_depth),
        }
    }

    pub(super) fn run_of(&self, triangle: usize) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.triangles.end <= triangle)]
    }

    /// What cuts out a triangle of `run`, if anything does, and the triangle's corners.
    pub(super) fn cutout<'a>(&self, triangle: usize, run: &'a Run) -> Option<(&'a Cutout, [Corner; 3])> {
        let surface = run.cutout.as_ref()?;
        let paint = surface.paint[triangle - run.triangles.start];
        Some((&surface.cutout, Corner::of_triangle(self.triangles[triangle], paint)))
    }

    /// A hash of everything that the baked volume depends on.
    pub(super) fn source(&self, sizes: VoxelSizes, part: Part) -> u128 {
        let mut hasher = SourceHasher::new();
        hasher.value(self.hash);
        hasher.value(sizes.edge_voxel);
        hasher.value([sizes.edge_depth, sizes.coarsen_broad.into(), part as u8]);
        hasher.finish()
    }
}
