//! Which triangles come within the band of which bricks, and whether they ask for those bricks.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::Vec3;
use shadowbake_format::brick::VOXELS;

use super::BAND_VOXELS;
use super::facet::{Facet, gap};

/// A triangle in a brick's list.
#[derive(Clone, Copy, Default)]
pub struct Near(u32);

impl Near {
    pub fn new(facet: usize, covers: bool) -> Self {
        Self((facet as u32) << 1 | u32::from(covers))
    }

    pub fn facet(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Whether the whole brick projects onto the triangle, so that the plane alone gives its distances.
    pub fn covers(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Sets of a parent's eight children, x running fastest.
pub struct Children {
    pub reached: u8,
    pub covered: u8,
    /// Those reached where the triangle or one of its edges asks for this depth.
    pub asked: u8,
}

/// Tests the children, of the given voxel size and depth, of the brick at `origin`. It may keep a few too many.
#[inline(always)]
pub fn children<S: Simd>(simd: S, facet: &Facet, origin: Vec3, voxel: f32, depth: u8) -> Children {
    let (half, band) = (VOXELS / 2.0 * voxel, BAND_VOXELS * voxel);
    let x = f32x8::from_slice(simd, &[1., 3., 1., 3., 1., 3., 1., 3.]) * half;
    let y = f32x8::from_slice(simd, &[1., 1., 3., 3., 1., 1., 3., 3.]) * half;
    let z = f32x8::from_slice(simd, &[1., 1., 1., 1., 3., 3., 3., 3.]) * half;
    let (low, high) = (facet.min - origin - half, facet.max - origin + half);
    let gaps = [gap(x, low.x, high.x), gap(y, low.y, high.y), gap(z, low.z, high.z)];
    let mut reached =
        (gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2]).simd_lt(band * band).to_bitmask() as u8;
    // A small triangle's box is test enough.
    if facet.lengths[0] < 2.0 * voxel {
        let is_asked = facet.depths.edges.into_iter().fold(facet.depths.face, u8::max) >= depth;
        return Children { reached, covered: 0, asked: if is_asked { reached } else { 0 } };
    }

    let (start, mut centres) = (facet.local(origin), [x; 3]);
    for at in 0..3 {
        centres[at] = x * facet.axes[at].x + y * facet.axes[at].y + z * facet.axes[at].z + start[at];
    }
    reached &= centres[2].abs().simd_lt(half * facet.cube_reach[3] + band).to_bitmask() as u8;
    let (mut covered, mut asked) = (u8::MAX, if facet.depths.face >= depth { u8::MAX } else { 0 });
    let inside = facet.inside_edges(centres[0], centres[1]);
    for (edge, inside) in inside.iter().enumerate() {
        let reach = half * facet.cube_reach[edge];
        reached &= inside.simd_gt(-reach - band).to_bitmask() as u8;
        covered &= inside.simd_gt(reach).to_bitmask() as u8;
        if facet.depths.edges[edge] >= depth {
            asked |= inside.simd_lt(reach + band).to_bitmask() as u8;
        }
    }
    Children { reached, covered, asked: asked & reached }
}

/// The lists of a brick's eight children, in room that is kept from one brick to the next.
#[derive(Default)]
pub struct Lists {
    room: Vec<Near>,
    ranges: [Range<usize>; 8],
}

impl Lists {
    pub fn iter(&self) -> impl Iterator<Item = &[Near]> {
        self.ranges.iter().map(|range| &self.room[range.clone()])
    }

    /// Fills them from their parent's, and returns the children that an edge or a face asks for.
    #[inline(always)]
    pub fn split<S: Simd>(
        &mut self,
        simd: S,
        facets: &[Facet],
        list: &[Near],
        (origin, voxel, depth): (Vec3, f32, u8),
    ) -> u8 {
        self.room.resize(self.room.len().max(8 * list.len()), Near::default());
        let starts: [usize; 8] = std::array::from_fn(|child| child * list.len());
        let (mut asked, mut ends, room) = (0, starts, &mut self.room[..]);
        for near in list {
            let found = children(simd, &facets[near.facet()], origin, voxel, depth);
            asked |= found.asked;
            // Always written and only sometimes kept, since a branch here could not be predicted.
            for (child, end) in ends.iter_mut().enumerate() {
                room[*end] = Near::new(near.facet(), found.covered >> child & 1 == 1);
                *end += usize::from(found.reached >> child & 1);
            }
        }
        self.ranges = std::array::from_fn(|child| starts[child]..ends[child]);
        asked
    }
}
