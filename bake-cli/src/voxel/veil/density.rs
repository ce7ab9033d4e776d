//! Fills a veil's brick with the light that its triangles stop.

use glam::{IVec3, UVec3, Vec3};
use shadowbake_format::brick::{Brick, SIDE, VOXELS};
use shadowbake_format::{cell_index, cell_position, veil};

use super::sliver::Sliver;
use crate::voxel::kernel::BrickSite;

/// The brick, and a sample more on each side, so that a piece just outside it needs no special case.
const PADDED_SIDE: usize = SIDE + 2;
const PIECES_PER_VOXEL: f32 = 2.0;

/// `distances` is what the brick would hold in a distance field. `opacities` has one for each of the site's facets.
pub fn brick(site: &BrickSite, opacities: &[f32], distances: &Brick) -> Brick {
    let padded = UVec3::splat(PADDED_SIDE as u32);
    let low = site.origin - site.voxel;
    let high = site.origin + (VOXELS + 1.0) * site.voxel;
    let mut depths = [0.0; PADDED_SIDE.pow(3)];
    for facet in site.near.iter().map(|near| near.facet()) {
        for piece in Sliver::new(&site.facets[facet]).pieces(site.voxel / PIECES_PER_VOXEL, low, high) {
            let position = (piece.centre - low) / site.voxel;
            if position.min_element() < 0.0 || position.max_element() >= (PADDED_SIDE - 1) as f32 {
                continue;
            }
            // Each piece is shared among the eight samples around it.
            let depth = opacities[facet] * (piece.area / site.voxel) / site.voxel;
            let first = position.as_uvec3();
            let past = position - first.as_vec3();
            for corner in (0..8).map(|corner| cell_position(corner, UVec3::splat(2))) {
                let shares = Vec3::select(corner.as_ivec3().cmpeq(IVec3::ONE), past, 1.0 - past);
                depths[cell_index(first + corner, padded)] += depth * shares.element_product();
            }
        }
    }
    std::array::from_fn(|at| {
        let sample = cell_position(at, UVec3::splat(SIDE as u32));
        veil::encode(depths[cell_index(sample + 1, padded)], distances[at])
    })
}
