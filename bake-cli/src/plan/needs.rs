//! How much detail an asset can use, judged by its own proportions and never by its unit.
//!
//! A crate and an empty room can be the same box at two scales, so they get the same bake. What tells a level from a
//! prop is that it has many triangles or edges, or is far wider than it is tall.

use super::pieces::{self, PlacedTriangle, Sample};
use crate::polygon;
use crate::voxel::{MAX_VOXELS_ALONG, Soup};

/// An asset's median triangle needs no more voxels than this along its length,
const MAX_VOXELS_ALONG_TRIANGLE: f64 = 2048.0;
/// and no more than this,
const AMPLE_VOXELS_ALONG_TRIANGLE: f64 = 128.0;
/// once the asset has this many across.
const AMPLE_VOXELS_ACROSS: f64 = 16_384.0;
/// A dense mesh has this many median triangles along its height,
const DENSE_TRIANGLES_ALONG: f64 = 64.0;
/// and by default gets no more voxels than this along it. Its triangles say little about its size.
const DENSE_VOXELS_ALONG: f64 = 1024.0;
/// Smaller voxels could not be squared in `f32`.
const LEAST_VOXEL: f64 = 1e-12;

/// An asset can use the greatest of these: so many bricks for each triangle,
const BRICKS_PER_TRIANGLE: f64 = 16.0;
/// for each sharp edge of a triangle,
const BRICKS_PER_SHARP_EDGE: f64 = 16.0;
/// for each volume,
const BRICKS_PER_VOLUME: f64 = 8000.0;
/// and for each time that its width holds its height.
const BRICKS_PER_ASPECT: f64 = 32_000.0;

/// In a landscape, more than this share of the broad triangles have no edge that is level or plumb,
const LANDSCAPE_SHARE: f64 = 0.55;
/// to within this slope.
const SLOPE_TOLERANCE: f64 = 1e-3;

pub struct Needs {
    /// Smaller voxels would show nothing new.
    pub finest_voxel: f64,
    /// Smaller voxels would be out of proportion.
    pub usual_voxel: f64,
    /// More bricks would be out of proportion.
    pub bricks: f64,
    /// A quarter of its triangles are narrower than this.
    pub small_features: f64,
    /// Whether its broad triangles are mostly hills and rocks, not walls and floors.
    pub is_landscape: bool,
}

impl Needs {
    pub fn new(sample: &Sample, volumes: &[Soup]) -> Self {
        let core = pieces::core(sample.triangles.iter()).size();
        let lengths = sorted_sizes(sample, PlacedTriangle::length);
        let widths = sorted_sizes(sample, PlacedTriangle::width);

        let median_length = quantile(&lengths, 0.5);
        let ample = (median_length / AMPLE_VOXELS_ALONG_TRIANGLE).min(core.max_element() / AMPLE_VOXELS_ACROSS);
        let resolvable = volumes.iter().map(Soup::extent).fold(f64::INFINITY, f64::min) / MAX_VOXELS_ALONG;
        let finest_voxels = [median_length / MAX_VOXELS_ALONG_TRIANGLE, ample, resolvable];

        let finest_voxel = finest_voxels.into_iter().fold(LEAST_VOXEL, f64::max);
        let width = core.x.max(core.z);
        // A tower counts as no taller than it is wide.
        let height = core.y.min(width);
        let is_dense = median_length > 0.0 && height > DENSE_TRIANGLES_ALONG * median_length;

        let total = |count: fn(&Soup) -> usize| volumes.iter().map(count).sum::<usize>() as f64;
        let bricks = [
            BRICKS_PER_TRIANGLE * total(Soup::len),
            BRICKS_PER_SHARP_EDGE * total(Soup::sharp_edges),
            BRICKS_PER_VOLUME * volumes.len() as f64,
            BRICKS_PER_ASPECT * (width / core.y).max(1.0),
        ];

        let broad_width = quantile(&widths, 0.75);
        let broad = || sample.triangles.iter().filter(|triangle| triangle.width() >= broad_width);
        let irregular = broad().filter(|triangle| !has_level_or_plumb_edge(triangle));
        Self {
            finest_voxel,
            usual_voxel: if is_dense { finest_voxel.max(height / DENSE_VOXELS_ALONG) } else { finest_voxel },
            bricks: bricks.into_iter().fold(0.0, f64::max),
            small_features: quantile(&widths, 0.25),
            is_landscape: irregular.count() as f64 > LANDSCAPE_SHARE * broad().count() as f64,
        }
    }
}

/// A size of each sampled triangle that has any area. That of a cut-out is 0, as its features may be of any size.
fn sorted_sizes(sample: &Sample, size: fn(&PlacedTriangle) -> f64) -> Vec<f64> {
    let with_area = sample.triangles.iter().zip(&sample.is_cut_out).filter(|(triangle, _)| triangle.width() > 0.0);
    let mut sizes: Vec<_> =
        with_area.map(|(triangle, &is_cut_out)| if is_cut_out { 0.0 } else { size(triangle) }).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    sizes
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted.get((share * sorted.len() as f64) as usize).copied().unwrap_or(0.0)
}

fn has_level_or_plumb_edge(triangle: &PlacedTriangle) -> bool {
    polygon::edges(&triangle.0).any(|[from, to]| {
        let rise = (to.y - from.y).abs();
        let run = (to - from).with_y(0.0).length();
        rise.min(run) <= SLOPE_TOLERANCE * rise.max(run)
    })
}
