//! Finds how sharply a surface bends at each edge. A shadow's outline can only come from such edges.

use glam::Vec3;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::import::Triangle;

/// The bend of an edge that no other triangle continues.
const OPEN: f32 = 2.0;
/// About 60°.
const SHARP: f32 = 1.0;
/// How far rounding to `f32` may move a corner against an edge, as a share of their largest coordinate.
const CORNER_NOISE: f32 = 2.0 * f32::EPSILON;
/// Noise in a bend matters in this range: less asks for no bricks, and more would hide real creases.
const HIDDEN_BENDS: std::ops::Range<f32> = 1e-3..0.1;
/// Past this many triangles on one edge, the rest are not compared.
const MAX_NEIGHBOURS: usize = 8;

#[derive(Clone, Copy)]
pub struct Crease {
    /// The chord of the angle turned: 0 flat, √2 square, 2 open or folded back.
    pub bend: f32,
    /// The mean height of the triangles beside the edge: how far away the next crease is.
    pub spacing: f32,
}

impl Crease {
    /// Whether the bend could be nothing but the rounding of the corners, as it can between slivers.
    pub fn is_lost_in_noise(self, largest_coordinate: f32) -> bool {
        let noise = 2.0 * CORNER_NOISE * largest_coordinate / self.spacing;
        noise > HIDDEN_BENDS.start && self.bend < noise.min(HIDDEN_BENDS.end)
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
    let edges = EdgeIndex::new(triangles);
    let crease = |edge: usize| {
        let [start, end, apex] = edges.corners(edge);
        let along = (end - start).normalize_or_zero();
        let inward = |apex: Vec3| (apex - start).reject_from_normalized(along).normalize_and_length();
        let (direction, height) = inward(apex);
        let mut flattest = Crease { bend: OPEN, spacing: height };
        if height == 0.0 || is_cut_out[edge / 3] {
            return flattest;
        }
        for other in edges.with_same_hash(edge).filter(|other| !is_cut_out[other / 3]) {
            let [other_start, other_end, other_apex] = edges.corners(other);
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

/// Finds edges with the same ends. Edges are numbered three to a triangle.
struct EdgeIndex<'a> {
    triangles: &'a [Triangle],
    /// The low half of each number is an edge and the high half a hash of its ends, so equal edges sort together.
    sorted: Vec<u64>,
    /// Where each edge is in `sorted`.
    places: Vec<u32>,
}

impl<'a> EdgeIndex<'a> {
    fn new(triangles: &'a [Triangle]) -> Self {
        let mut index = Self { triangles, sorted: Vec::new(), places: vec![0; 3 * triangles.len()] };
        let entry = |edge: usize| {
            let [start, end, _] = index.corners(edge);
            // Adding zero turns -0 into 0.
            let [start, end] = [start, end].map(|corner| xxh3_64(bytemuck::bytes_of(&(corner + 0.0))));
            start.wrapping_add(end) & !u64::from(u32::MAX) | edge as u64
        };
        index.sorted = (0..index.places.len()).into_par_iter().map(entry).collect();
        index.sorted.par_sort_unstable();
        for (place, &entry) in index.sorted.iter().enumerate() {
            index.places[entry as u32 as usize] = place as u32;
        }
        index
    }

    /// The start and end of an edge, and the third corner of its triangle.
    fn corners(&self, edge: usize) -> Triangle {
        [0, 1, 2].map(|step| self.triangles[edge / 3][(edge + step) % 3])
    }

    fn with_same_hash(&self, edge: usize) -> impl Iterator<Item = usize> {
        let place = self.places[edge] as usize;
        let hash = self.sorted[place] >> 32;
        let has_hash = move |entry: &&u64| **entry >> 32 == hash;
        let before = self.sorted[..place].iter().rev().take(MAX_NEIGHBOURS).take_while(has_hash);
        let after = self.sorted[place + 1..].iter().take(MAX_NEIGHBOURS).take_while(has_hash);
        before.chain(after).map(|&entry| entry as u32 as usize)
    }
}
