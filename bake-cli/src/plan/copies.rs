//! Finds the meshes that are placed often enough to be baked once.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use shadowbake_format::{Bounds, stretches};

use super::pieces::{Meshes, Piece};
use crate::import::Mesh;
use crate::rounding::{power_of_two_below, round_scale};

/// Fewer copies than this are merged.
const MIN_COPIES: usize = 8;
/// Copies are merged if their boxes overlap this many deep on average, as the leaves of a tree do,
const MAX_CROWDING: f64 = 4.0;
/// unless they have this many triangles in all.
const HEAVY_TRIANGLES: usize = 1_000_000;
/// A copy that would stretch its voxels more than this is merged.
const MAX_STRETCH: f64 = 2.5;

/// A piece to bake once, and where its copies go.
pub struct Copies {
    pub piece: Piece,
    pub transforms: Vec<DAffine3>,
}

/// Returns what to bake once, and the pieces to merge.
pub fn find(meshes: &Meshes, pieces: &[Piece]) -> (Vec<Copies>, Vec<Piece>) {
    // By content, since exporters often write each copy out as a mesh of its own.
    let contents: Vec<_> = meshes.list.par_iter().map(Mesh::content_hash).collect();
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (at, piece) in pieces.iter().enumerate() {
        let proportions = proportions(piece.transform.matrix3);
        let (least, most) = stretches_from(proportions, piece);
        if most < MAX_STRETCH * least {
            groups.entry((contents[piece.mesh], proportions.to_array().map(f64::to_bits))).or_default().push(at);
        }
    }

    let mut all_copies = Vec::new();
    let mut is_copy = vec![false; pieces.len()];
    for members in groups.into_values().filter(|members| members.len() >= MIN_COPIES) {
        let group: Vec<Piece> = members.iter().map(|&at| pieces[at]).collect();
        if meshes.count_triangles(&group) < HEAVY_TRIANGLES && is_crowded(meshes, &group) {
            continue;
        }
        all_copies.push(share_one_bake(&group));
        for at in members {
            is_copy[at] = true;
        }
    }
    let merged = pieces.iter().zip(is_copy).filter(|(_, is_copy)| !is_copy).map(|(piece, _)| *piece).collect();
    (all_copies, merged)
}

fn is_crowded(meshes: &Meshes, group: &[Piece]) -> bool {
    let boxes = || group.iter().map(|piece| meshes.loose_bounds(piece));
    let room = boxes().fold(Bounds::EMPTY, Bounds::union).size().element_product();
    let filled: f64 = boxes().map(|bounds| bounds.size().element_product()).sum();
    filled > MAX_CROWDING * room
}

/// The bake has the size of the largest copy, so that no copy's voxels are larger than they should be.
fn share_one_bake(group: &[Piece]) -> Copies {
    let proportions = proportions(group[0].transform.matrix3);
    let largest = group.iter().map(|piece| stretches_from(proportions, piece).1).fold(0.0, f64::max);
    let baked = DAffine3::from_scale(proportions * round_scale(largest));
    Copies {
        piece: Piece { mesh: group[0].mesh, transform: baked },
        transforms: group.iter().map(|piece| piece.transform * baked.inverse()).collect(),
    }
}

/// The lengths of a transform's axes against the longest, each to the nearest power of two.
fn proportions(matrix: DMat3) -> DVec3 {
    let lengths = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
    (lengths / lengths.max_element() * std::f64::consts::SQRT_2).map(power_of_two_below)
}

/// The least and the most that a piece would stretch a bake that has these proportions.
fn stretches_from(proportions: DVec3, piece: &Piece) -> (f64, f64) {
    stretches(piece.transform.matrix3 * DMat3::from_diagonal(proportions.recip()))
}
