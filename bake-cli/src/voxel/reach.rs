//! Which triangles come within the band of which bricks, and whether they ask for those bricks.

use std::ops::Range;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::Vec3;
use shadowbake_format::brick::VOXELS;

use super::bits::Bits;
use super::facet::{Facet, gap};

/// A triangle that is shorter than this is tested only by its box,
const MAX_BOXED_VOXELS: f32 = 2.0;
/// and one that is shorter than this only by its box and its plane, if all of it asks for bricks.
const MAX_UNTESTED_EDGE_VOXELS: f32 = 6.0;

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

    /// The edges that shape the brick's distances. Unless it has all three, no corner does.
    pub fn edges(self) -> u8 {
        self.0 as u8 & ALL_EDGES
    }
}

/// Sets of a parent's eight children, x running fastest.
pub struct Children {
    pub reached: u8,
    /// Those reached where the triangle or one of its edges asks for this depth.
    asked: u8,
    /// Those that may have a sample within [`Scale::measured`] of it.
    measured: u8,
    /// For each edge, those that it matters to.
    by_edge: [u8; 3],
}

/// The level that children are tested at.
#[derive(Clone, Copy)]
pub struct Scale {
    pub voxel: f32,
    /// How near a triangle must come, as a length.
    pub reach: f32,
    /// A triangle that is further than this from a brick changes none of its samples.
    pub measured: f32,
    pub depth: u8,
}

impl Scale {
    /// For finding only which children are reached.
    pub fn of_reach(voxel: f32, reach: f32) -> Self {
        Self { voxel, reach, measured: reach, depth: 0 }
    }
}

impl Children {
    /// Given the least distance that each child may be at. All edges matter, and nothing is asked for.
    #[inline(always)]
    fn within<S: Simd>(squared_distances: f32x8<S>, scale: Scale) -> Self {
        Self {
            reached: squared_distances.simd_lt(scale.reach * scale.reach).to_bitmask() as u8,
            asked: 0,
            measured: squared_distances.simd_lt(scale.measured * scale.measured).to_bitmask() as u8,
            by_edge: [u8::MAX; 3],
        }
    }

    #[inline(always)]
    fn asking(self, asked: u8) -> Self {
        Self { asked: asked & self.reached, ..self }
    }
}

/// Tests the children of the brick at `origin`. It may keep a few too many.
#[inline(always)]
pub fn children<S: Simd>(simd: S, facet: &Facet, origin: Vec3, scale: Scale) -> Children {
    let Scale { voxel, reach: band, depth, .. } = scale;
    let half = VOXELS / 2.0 * voxel;
    let x = f32x8::from_slice(simd, &[1., 3., 1., 3., 1., 3., 1., 3.]) * half;
    let y = f32x8::from_slice(simd, &[1., 1., 3., 3., 1., 1., 3., 3.]) * half;
    let z = f32x8::from_slice(simd, &[1., 1., 1., 1., 3., 3., 3., 3.]) * half;
    let [low, high] = facet.box_from(origin.into());
    let low = low - half;
    let high = high + half;
    let gaps = [gap(x, low.x, high.x), gap(y, low.y, high.y), gap(z, low.z, high.z)];
    let to_box = gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2];
    if facet.lengths[0] < MAX_BOXED_VOXELS * voxel {
        let is_asked = facet.depths.edges.into_iter().fold(facet.depths.face, u8::max) >= depth;
        return Children::within(to_box, scale).asking(if is_asked { u8::MAX } else { 0 });
    }

    let start = facet.local(origin.into());
    let mut centres = [x; 3];
    for (at, centres) in centres.iter_mut().enumerate() {
        let axis = facet.axis(at);
        *centres = x * axis.x + y * axis.y + z * axis.z + start[at];
    }
    let reach = facet.cube_reach() * half;
    let mut apart = (centres[2].abs() - reach.w).max(0.0);
    // Its edges would cull little, and it has a corner near every child.
    if facet.depths.face >= depth && facet.lengths[0] < MAX_UNTESTED_EDGE_VOXELS * voxel {
        return Children::within(to_box.max(apart * apart), scale).asking(u8::MAX);
    }
    let mut by_edge = [u8::MAX; 3];
    let mut asked = if facet.depths.face >= depth { u8::MAX } else { 0 };
    let inside = facet.inside_edges(centres[0], centres[1]);
    for (edge, inside) in inside.iter().enumerate() {
        let reach = reach[edge];
        apart = apart.max(-(*inside + reach));
        by_edge[edge] = inside.simd_le(reach).to_bitmask() as u8;
        if facet.depths.edges[edge] >= depth {
            asked |= inside.simd_lt(reach + band).to_bitmask() as u8;
        }
    }
    let mut found = Children::within(to_box.max(apart * apart), scale).asking(asked);
    // Past the end of an edge, its corner is nearest, which takes the whole triangle.
    let diagonal = 1.7321 * half;
    if facet.lengths[0] > 2.0 * diagonal {
        let mut at_corner = 0;
        for (edge, along) in facet.along_edges(centres[0], centres[1]).iter().enumerate() {
            let middle = facet.lengths[edge] / 2.0;
            at_corner |= by_edge[edge] & (*along - middle).abs().simd_gt(middle - diagonal).to_bitmask() as u8;
        }
        found.by_edge = [by_edge[0] | at_corner, by_edge[1] | at_corner, by_edge[2] | at_corner];
    }
    found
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
            let [first, second, third] = found.by_edge;
            // A child that is asked for will be a brick. Only a sheet needs to know of what is too far to measure.
            for child in Bits((found.measured | found.reached & !found.asked).into()) {
                let edges = first >> child & 1 | (second >> child & 1) << 1 | (third >> child & 1) << 2;
                room[ends[child]] = Near::new(near.facet(), edges);
                ends[child] += 1;
            }
        }
        self.ranges = std::array::from_fn(|child| starts[child]..ends[child]);
        asked
    }
}
