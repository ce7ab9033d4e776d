//! Which triangles come within the band of which bricks, and whether they ask for those bricks.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::Vec3;
use shadowbake_format::brick::VOXELS;

use super::facet::{Facet, gap};

/// A triangle in a brick's list.
#[derive(Clone, Copy, Default)]
pub struct Near(u32);

/// A bit for each edge of a triangle.
pub const ALL_EDGES: u8 = 7;

impl Near {
    pub fn new(facet: usize, edges: u8) -> Self {
        Self((facet as u32) << 3 | u32::from(edges))
    }

    pub fn facet(self) -> usize {
        (self.0 >> 3) as usize
    }

    /// With no edges the triangle is as good as a plane, and with one as half of a plane.
    pub fn has_one_edge_at_most(self) -> bool {
        self.edges() & self.edges().wrapping_sub(1) == 0
    }

    /// The edges that shape the brick's distances.
    pub fn edges(self) -> u8 {
        self.0 as u8 & ALL_EDGES
    }
}

/// Sets of a parent's eight children, x running fastest.
pub struct Children {
    pub reached: u8,
    /// For each edge, those that it matters to.
    pub by_edge: [u8; 3],
    /// Those reached where the triangle or one of its edges asks for this depth.
    pub asked: u8,
}

/// The level that children are tested at.
#[derive(Clone, Copy)]
pub struct Scale {
    pub voxel: f32,
    /// How near a triangle must come, as a length.
    pub reach: f32,
    pub depth: u8,
}

/// Tests the children of the brick at `origin`. It may keep a few too many.
#[inline(always)]
pub fn children<S: Simd>(simd: S, facet: &Facet, origin: Vec3, scale: Scale) -> Children {
    let Scale { voxel, reach: band, depth } = scale;
    let half = VOXELS / 2.0 * voxel;
    let x = f32x8::from_slice(simd, &[1., 3., 1., 3., 1., 3., 1., 3.]) * half;
    let y = f32x8::from_slice(simd, &[1., 1., 3., 3., 1., 1., 3., 3.]) * half;
    let z = f32x8::from_slice(simd, &[1., 1., 1., 1., 3., 3., 3., 3.]) * half;
    let low = facet.min - origin - half;
    let high = facet.max - origin + half;
    let gaps = [gap(x, low.x, high.x), gap(y, low.y, high.y), gap(z, low.z, high.z)];
    let mut reached =
        (gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2]).simd_lt(band * band).to_bitmask() as u8;
    // A small triangle's box is test enough.
    if facet.lengths[0] < 2.0 * voxel {
        let is_asked = facet.depths.edges.into_iter().fold(facet.depths.face, u8::max) >= depth;
        return Children { reached, by_edge: [u8::MAX; 3], asked: if is_asked { reached } else { 0 } };
    }

    let start = facet.local(origin);
    let mut centres = [x; 3];
    for at in 0..3 {
        centres[at] = x * facet.axes[at].x + y * facet.axes[at].y + z * facet.axes[at].z + start[at];
    }
    reached &= centres[2].abs().simd_lt(half * facet.cube_reach[3] + band).to_bitmask() as u8;
    let mut by_edge = [u8::MAX; 3];
    let mut asked = if facet.depths.face >= depth { u8::MAX } else { 0 };
    let inside = facet.inside_edges(centres[0], centres[1]);
    for (edge, inside) in inside.iter().enumerate() {
        let reach = half * facet.cube_reach[edge];
        reached &= inside.simd_gt(-reach - band).to_bitmask() as u8;
        by_edge[edge] = inside.simd_le(reach).to_bitmask() as u8;
        if facet.depths.edges[edge] >= depth {
            asked |= inside.simd_lt(reach + band).to_bitmask() as u8;
        }
    }
    // Past the end of an edge, its corner is nearest, which takes the whole triangle.
    let mut at_corner = u8::MAX;
    let diagonal = 1.7321 * half;
    if facet.lengths[0] > 2.0 * diagonal {
        at_corner = 0;
        for (edge, along) in facet.along_edges(centres[0], centres[1]).iter().enumerate() {
            let middle = facet.lengths[edge] / 2.0;
            at_corner |= by_edge[edge] & (*along - middle).abs().simd_gt(middle - diagonal).to_bitmask() as u8;
        }
    }
    Children { reached, by_edge: by_edge.map(|children| children | at_corner), asked: asked & reached }
}

/// Each bit as a byte.
#[inline(always)]
fn spread(bits: u8) -> u64 {
    (u64::from(bits).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101).swap_bytes()
}

/// The lists of a brick's eight children, in room that is kept from one brick to the next.
#[derive(Default)]
pub struct ChildLists {
    room: Vec<Near>,
    ranges: [Range<usize>; 8],
}

impl ChildLists {
    pub fn iter(&self) -> impl Iterator<Item = &[Near]> {
        self.ranges.iter().map(|range| &self.room[range.clone()])
    }

    /// Fills them from their parent's, and returns the children that an edge or a face asks for.
    #[inline(always)]
    pub fn split<S: Simd>(&mut self, simd: S, facets: &[Facet], list: &[Near], origin: Vec3, scale: Scale) -> u8 {
        self.room.resize(self.room.len().max(8 * list.len()), Near::default());
        let starts: [usize; 8] = std::array::from_fn(|child| child * list.len());
        let mut asked = 0;
        let mut ends = starts;
        let room = &mut self.room[..];
        for near in list {
            let found = children(simd, &facets[near.facet()], origin, scale);
            asked |= found.asked;
            let edges = (spread(found.by_edge[0]) | spread(found.by_edge[1]) << 1 | spread(found.by_edge[2]) << 2)
                .to_le_bytes();
            // Always written and only sometimes kept, since a branch here could not be predicted.
            for (child, end) in ends.iter_mut().enumerate() {
                room[*end] = Near::new(near.facet(), edges[child]);
                *end += usize::from(found.reached >> child & 1);
            }
        }
        self.ranges = std::array::from_fn(|child| starts[child]..ends[child]);
        asked
    }
}
