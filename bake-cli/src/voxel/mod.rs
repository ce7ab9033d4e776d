//! Triangles in, a volume out.
//!
//! The top grid is chamfer-transformed. Each of its bricks is then halved, level by level, wherever a
//! triangle is within the band, until a sheet can hold what is there or the voxels are fine enough.
//!
//! `soup` holds the triangles, and `detail` says how fine each must be. `top` makes the top grid and `chunk` all below
//! it, with `kernel` for a brick and `sheet` for a sheet. `estimate` predicts the cost without baking. What is thinner
//! than a voxel goes through the same steps into a second volume, as `veil` describes.

mod band;
mod bits;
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
mod part;
mod reach;
mod sheet;
mod soup;
mod top;
mod traced;
mod veil;
mod volume;

use shadowbake_format::VolumeKind;

use self::cells::TopCells;
pub use self::detail::{Detail, MAX_VOXELS_ALONG, Role};
use self::detail::{Part, VoxelSizes};
pub use self::estimate::Estimate;
use self::part::PartCells;
pub use self::soup::{Run, Soup};
use self::veil::ThinPlaces;
use self::volume::VolumeBaker;
pub use self::volume::{Context, Goal};
use crate::cache::{BakedVolume, Cache};

/// A soup's volume, and then its veil if it has one.
pub type BakedSoup = Vec<BakedVolume>;

/// Bakes a soup. `advance` is told each share of the work as it is done.
pub fn bake(soup: &Soup, detail: Detail, goal: Goal, context: &Context, advance: &(dyn Fn(f64) + Sync)) -> BakedSoup {
    let sizes = soup.voxel_sizes(detail);
    if let Some(baked) = cached(soup, sizes, context.cache) {
        advance(1.0);
        return baked;
    }
    let all = TopCells::new(context.simd, soup, sizes);
    // What is far outside the level is coarse on purpose, and should not fade for that.
    let may_be_thin = matches!(sizes.role, Role::Level | Role::Prop);
    let thin = may_be_thin.then(|| ThinPlaces::find(context.simd, &all, &soup.grid(sizes), sizes)).flatten();
    let cells = PartCells { all: &all, thin: thin.as_ref() };
    VolumeBaker { soup, sizes, cells, goal, context }.bake(advance)
}

fn cached(soup: &Soup, sizes: VoxelSizes, cache: &Cache) -> Option<BakedSoup> {
    let mut baked = vec![cache.volume(soup.source(sizes, Part::Solid))?];
    if baked[0].volume.kind == VolumeKind::Veiled {
        baked.push(cache.volume(soup.source(sizes, Part::Veil))?);
    }
    Some(baked)
}
