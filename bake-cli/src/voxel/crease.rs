//! Finds how sharply a surface bends at each edge. A shadow's outline can only come from such edges.

use std::iter::successors;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::import::Triangle;
use crate::polygon;

/// The bend of an edge that no other triangle continues.
const OPEN: f32 = 2.0;
/// About 60°.
const SHARP: f32 = 1.0;
/// How far rounding to `f32` may move a corner against an edge, as a share of their largest coordinate.
const CORNER_NOISE: f32 = 2.0 * f32::EPSILON;
/// Noise in a bend matters in this range: less asks for no bricks, and more would hide real creases.
const HIDDEN_BENDS: std::ops::Range<f32> = 1e-3..0.1;
/// Past this many triangles on one edge, the rest are not compared.
const MAX_NEIGHBOURS: usize = 16;

#[derive(Clone, Copy)]
pub struct Crease {
    /// The chord of the angle turned: 0 flat, √2 square, 2 open or folded back.
    pub bend: f32,
    /// The mean height of the triangles beside the edge: how far away the next crease is.
    pub spacing: f32,
}

impl Crease {
    /// Whether the bend could be nothing but the rounding of the corners, as it can between slivers.
    #[inline]
    pub fn is_lost_in_noise(self, largest_coordinate: f32) -> bool {
        let shift = 2.0 * CORNER_NOISE * largest_coordinate;
        (shift > HIDDEN_BENDS.start.max(self.bend) * self.spacing) & (self.bend < HIDDEN_BENDS.end)
    }

    /// Whether it bends too much for any sheet to hold.
    pub fn is_sharp(self) -> bool {
        self.bend >= SHARP
    }
}

/// The crease at each edge of each triangle. Edge `n` runs from corner `n` to the next.
///
/// Triangles are joined where their corners are equal. One that is cut out is joined to nothing, since it may be clear
/// along any of its edges.
pub fn find(triangles: &[Triangle], is_cut_out: &[bool]) -> Vec<[Crease; 3]> {
    let rings = rings_of_edges(triangles);
    let crease = |edge: usize| {
        let [start, end, apex] = corners_from(triangles, edge);
        let along = (end - start).normalize_or_zero();
        let inward = |apex: Vec3| (apex - start).reject_from_normalized(along).normalize_and_length();
        let (direction, height) = inward(apex);
        let mut flattest = Crease { bend: OPEN, spacing: height };
        if height == 0.0 || is_cut_out[edge / 3] {
            return flattest;
        }
        let next = |&edge: &usize| Some(rings[edge].load(Relaxed) as usize);
        let others = successors(next(&edge), next).take_while(|&other| other != edge).take(MAX_NEIGHBOURS);
        for other in others.filter(|other| !is_cut_out[other / 3]) {
            let [other_start, other_end, other_apex] = corners_from(triangles, other);
            let is_joined = [start, end] == [other_start, other_end] || [start, end] == [other_end, other_start];
            let (other_direction, other_height) = inward(other_apex);
            let bend = (direction + other_direction).length();
            if is_joined && other_height > 0.0 && bend < flattest.bend {
                flattest = Crease { bend, spacing: (height + other_height) / 2.0 };
            }
        }
        flattest
    };
    (0..triangles.len()).into_par_iter().map(|triangle| [0, 1, 2].map(|edge| crease(3 * triangle + edge))).collect()
}

/// The start and end of an edge, and the third corner of its triangle. Edges are numbered three to a triangle.
#[inline]
fn corners_from(triangles: &[Triangle], edge: usize) -> Triangle {
    polygon::turned(&triangles[edge / 3], edge % 3)
}

/// For each edge, the next in a ring of all those whose ends have the same hash.
fn rings_of_edges(triangles: &[Triangle]) -> Vec<AtomicU32> {
    // The low half of each number is an edge and the high half that hash, so equal edges sort together.
    let entries_of = |(triangle, corners): (usize, &Triangle)| {
        // Adding zero turns -0 into 0.
        let hashes = corners.map(|corner| xxh3_64(bytemuck::bytes_of(&(corner + 0.0))));
        [0, 1, 2].map(|edge| {
            let hash = hashes[edge].wrapping_add(hashes[(edge + 1) % 3]);
            hash & !u64::from(u32::MAX) | (3 * triangle + edge) as u64
        })
    };
    let mut sorted = triangles.par_iter().enumerate().map(entries_of).collect::<Vec<_>>().into_flattened();
    sorted.par_sort_unstable();

    let rings: Vec<_> = sorted.par_iter().map(|_| AtomicU32::new(0)).collect();
    sorted.par_chunk_by(|a, b| a >> 32 == b >> 32).for_each(|ring| {
        let mut last = ring[ring.len() - 1];
        for &entry in ring {
            rings[last as u32 as usize].store(entry as u32, Relaxed);
            last = entry;
        }
    });
    rings
}
