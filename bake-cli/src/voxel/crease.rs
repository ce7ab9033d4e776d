//! Finds how sharply a surface bends at each edge. A shadow's outline can only come from such edges.

use glam::Vec3;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::import::Triangle;

/// The bend of an edge that no other triangle continues.
const OPEN: f32 = 2.0;
/// Past this many triangles on one edge, the rest are not compared.
const MAX_NEIGHBOURS: usize = 8;

#[derive(Clone, Copy)]
pub struct Crease {
    /// The chord of the angle turned: 0 flat, √2 square, 2 open or folded back.
    pub bend: f32,
    /// The mean height of the triangles beside the edge: how far away the next crease is.
    pub spacing: f32,
}

/// Edge `n` runs from corner `n` to the next. Triangles are joined where their corners are equal.
pub fn find(triangles: &[Triangle]) -> Vec<[Crease; 3]> {
    let ends = |edge: usize| [0, 1, 2].map(|step| triangles[edge / 3][(edge + step) % 3]);
    // The low half of each number is the edge and the high half a hash of its ends, so equal edges sort together.
    let hashed = (0..3 * triangles.len()).into_par_iter().map(|edge| {
        // Adding zero turns -0 into 0.
        let [a, b] = [0, 1].map(|end| xxh3_64(bytemuck::bytes_of(&(ends(edge)[end] + 0.0))));
        a.wrapping_add(b) & !u64::from(u32::MAX) | edge as u64
    });
    let mut sorted: Vec<u64> = hashed.collect();
    sorted.par_sort_unstable();
    let mut places = vec![0u32; sorted.len()];
    for (place, &entry) in sorted.iter().enumerate() {
        places[entry as u32 as usize] = place as u32;
    }

    let crease = |edge: usize| {
        let (place, [a, b, apex]) = (places[edge] as usize, ends(edge));
        let along = (b - a).normalize_or_zero();
        let inward = |apex: Vec3| (apex - a).reject_from_normalized(along).normalize_and_length();
        let (direction, height) = inward(apex);
        let shares_hash = |entry: &&u64| **entry >> 32 == sorted[place] >> 32;
        let before = sorted[..place].iter().rev().take(MAX_NEIGHBOURS).take_while(shares_hash);
        let after = sorted[place + 1..].iter().take(MAX_NEIGHBOURS).take_while(shares_hash);
        let neighbours = before.chain(after).map(|&entry| ends(entry as u32 as usize));
        let joined = neighbours.filter(|&[c, d, _]| height > 0.0 && ((a, b) == (c, d) || (a, b) == (d, c)));
        let creases =
            joined.map(|[_, _, apex]| inward(apex)).filter(|&(_, other)| other > 0.0).map(|(other, other_height)| {
                Crease { bend: (direction + other).length(), spacing: (height + other_height) / 2.0 }
            });
        creases
            .fold(Crease { bend: OPEN, spacing: height }, |best, next| if next.bend < best.bend { next } else { best })
    };
    (0..triangles.len()).into_par_iter().map(|triangle| [0, 1, 2].map(|edge| crease(3 * triangle + edge))).collect()
}
