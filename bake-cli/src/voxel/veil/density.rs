//! Fills a veil's brick with the light that its triangles stop.

use fearless_simd::{Level, dispatch};
use glam::{UVec3, Vec3A, Vec4};
use shadowbake_format::brick::{Brick, SIDE, VOXELS};
use shadowbake_format::{cell_index, veil};

use super::sliver::Sliver;
use crate::rounding::truncate;
use crate::voxel::kernel::BrickSite;

/// The brick, and a sample more on each side, so that a piece just outside it needs no special case.
const PADDED_SIDE: usize = SIDE + 2;
const PADDED: UVec3 = UVec3::splat(PADDED_SIDE as u32);
const PIECES_PER_VOXEL: f32 = 2.0;

/// The samples of a brick that has no density. `distances` is what it would hold in a distance field.
#[inline(always)]
pub fn clear_brick(distances: &Brick) -> Brick {
    let mut brick = *distances;
    for sample in &mut brick {
        *sample = veil::encode(0.0, *sample);
    }
    brick
}

/// Adds the densities of a brick that was made with the greatest distances. Denser samples are smaller.
pub fn overlay(brick: &mut Brick, densities: &Brick) {
    for (sample, density) in brick.iter_mut().zip(densities) {
        *sample = (*sample).min(*density);
    }
}

/// `opacities` has one for each of the site's facets.
pub fn brick(simd: Level, site: &BrickSite, opacities: &[f32], distances: &Brick) -> Brick {
    dispatch!(simd, _simd => fill(site, opacities, distances))
}

#[inline(always)]
fn fill(site: &BrickSite, opacities: &[f32], distances: &Brick) -> Brick {
    let depths = optical_depths(site, opacities);
    let mut brick = clear_brick(distances);
    let rows = brick.as_chunks_mut::<SIDE>().0.iter_mut().zip(distances.as_chunks::<SIDE>().0);
    for (row, (samples, distances)) in rows.enumerate() {
        let first = UVec3::new(0, (row % SIDE) as u32, (row / SIDE) as u32);
        let depths = &depths[cell_index(first + 1, PADDED)..][..SIDE];
        if depths.iter().fold(0, |bits, depth| bits | depth.to_bits()) != 0 {
            *samples = std::array::from_fn(|x| veil::encode(depths[x], distances[x]));
        }
    }
    brick
}

/// Over one voxel, at each sample of the padded brick.
#[inline(always)]
fn optical_depths(site: &BrickSite, opacities: &[f32]) -> [f32; PADDED_SIDE.pow(3)] {
    let low = site.origin - site.voxel;
    let high = site.origin + (VOXELS + 1.0) * site.voxel;
    let voxels_per_unit = site.voxel.recip();
    let mut depths = [0.0; _];
    for number in site.near.iter().map(|near| near.facet()) {
        let facet = &site.facets[number];
        if facet.min.cmpgt(high).any() || facet.max.cmplt(low).any() {
            continue;
        }
        let depth_per_area = opacities[number] * voxels_per_unit * voxels_per_unit;
        for piece in Sliver::new(facet).pieces(site.voxel / PIECES_PER_VOXEL, low, high) {
            let position = Vec3A::from(piece.centre - low) * voxels_per_unit;
            if (position.cmpge(Vec3A::ZERO) & position.cmplt(Vec3A::splat((PADDED_SIDE - 1) as f32))).all() {
                share_out(&mut depths, position, piece.area * depth_per_area);
            }
        }
    }
    depths
}

/// Shares a depth among the eight samples around a position.
#[inline(always)]
fn share_out(depths: &mut [f32], position: Vec3A, depth: f32) {
    let first = truncate(position);
    let past = position - first.as_ivec3().as_vec3a();
    let before = 1.0 - past;
    let square = Vec4::new(before.x, past.x, before.x, past.x) * Vec4::new(before.y, before.y, past.y, past.y);
    let around = &mut depths[cell_index(first, PADDED)..][..PADDED_SIDE * (PADDED_SIDE + 1) + 2];
    for (slice, share) in [(0, before.z), (PADDED_SIDE * PADDED_SIDE, past.z)] {
        for (offset, depth) in
            [0, 1, PADDED_SIDE, PADDED_SIDE + 1].into_iter().zip((square * (share * depth)).to_array())
        {
            around[slice + offset] += depth;
        }
    }
}
