//! Divides a model into volumes, and chooses how finely to bake them.
//!
//! There is a volume for each mesh that is placed many times (`copies`) and for each named part. The rest is merged,
//! because each volume on a ray's way costs time, except for what lies far out (`outliers`). Then `budget` picks voxel
//! sizes for all the volumes of a pack, within what `needs` says that each asset can use.

pub mod budget;
mod copies;
mod needs;
mod outliers;
mod pieces;

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use shadowbake_format::{Bounds, Placement, stretches, without_scale};

use self::needs::Needs;
use self::pieces::{Meshes, Piece};
use crate::error::{Checked, Fault};
use crate::import::{MAX_COORDINATE, Model};
use crate::rounding::power_of_two_below;
use crate::settings::Settings;
use crate::voxel::{MAX_VOXELS_ALONG, Role, Soup};

const MAX_MERGED_TRIANGLES: usize = 100_000_000;

/// The volumes of one key.
pub struct Plan {
    /// No two are equal.
    pub volumes: Vec<Soup>,
    /// Their volumes are positions in `volumes`.
    pub placements: Vec<Placement>,
    pub bounds: Bounds,
    /// Source triangles that cast, with copies counted.
    pub triangles: u64,
    needs: Needs,
    /// The voxel size that was given for everything.
    uniform_voxel_metres: Option<f64>,
    units_per_metre: f64,
}

/// A volume, and where it stands.
struct PlacedSoup {
    soup: Soup,
    transforms: Vec<DAffine3>,
    /// The name of a part that the game may move; otherwise empty.
    name: String,
}

impl Plan {
    /// Plans `model` as scaled and turned by `shape`.
    pub fn new(model: &Model, shape: DMat3, settings: &Settings) -> Checked<Self> {
        let shape = DAffine3::from_mat3(shape);
        let meshes = Meshes::new(&model.meshes, settings);
        let pieces: Vec<_> =
            model.instances.iter().map(|one| Piece { mesh: one.mesh, transform: shape * one.transform }).collect();
        let bounds = meshes.tight_bounds(&pieces);
        if !bounds.min.abs().max(bounds.max.abs()).cmplt(DVec3::splat(MAX_COORDINATE.into())).all() {
            let problem = format_args!("it spans {} to {}", bounds.min, bounds.max);
            return Err(Fault::new(problem, "check its nodes' scales"));
        }

        let mut volumes = Vec::new();
        let mut placements = Vec::new();
        let mut numbers = HashMap::new();
        for PlacedSoup { soup, transforms, name } in divide(model, &meshes, &pieces, shape)? {
            check_precision(&soup, settings)?;
            let volume = *numbers.entry(soup.hash).or_insert_with(|| {
                volumes.push(soup);
                volumes.len() as u32 - 1
            });
            placements.extend(transforms.into_iter().map(|transform| Placement {
                volume,
                transform,
                name: name.clone(),
            }));
        }
        Ok(Self {
            needs: Needs::new(&meshes.sample(&pieces), &volumes),
            volumes,
            placements,
            bounds,
            triangles: pieces.iter().map(|piece| model.meshes[piece.mesh].source_triangles).sum(),
            uniform_voxel_metres: settings.voxel_metres,
            units_per_metre: settings.units_per_metre,
        })
    }

    /// The triangles of all its volumes.
    pub fn baked_triangles(&self) -> usize {
        self.volumes.iter().map(Soup::len).sum()
    }
}

/// Sorts the pieces, of which there is one for each of the model's instances, into volumes.
fn divide(model: &Model, meshes: &Meshes, pieces: &[Piece], shape: DAffine3) -> Checked<Vec<PlacedSoup>> {
    let mut pieces_of_parts = vec![Vec::new(); model.parts.len()];
    let mut loose = Vec::new();
    for (instance, &piece) in model.instances.iter().zip(pieces) {
        match instance.part {
            Some(part) => pieces_of_parts[part].push(piece),
            None => loose.push(piece),
        }
    }
    let (copied, merged) = copies::find(meshes, &loose);
    let merged_triangles = meshes.count_triangles(merged.iter().chain(pieces_of_parts.iter().flatten()));
    if merged_triangles > MAX_MERGED_TRIANGLES {
        let problem = format_args!("{merged_triangles} triangles are over the limit of {MAX_MERGED_TRIANGLES}");
        return Err(Fault::new(problem, "split the level"));
    }

    let place_copies = |pieces: &[Piece], role: Role, copies: &[DAffine3]| -> Vec<PlacedSoup> {
        let place = |(soup, anchor): (Soup, DVec3)| {
            let transforms = copies.iter().map(|&copy| copy * DAffine3::from_translation(anchor)).collect();
            PlacedSoup { soup, transforms, name: String::new() }
        };
        outliers::separate(meshes, pieces, role).into_iter().map(place).collect()
    };
    let mut volumes = place_copies(&merged, Role::Level, &[DAffine3::IDENTITY]);
    volumes.par_extend(copied.par_iter().flat_map_iter(|one| place_copies(&[one.piece], Role::Prop, &one.transforms)));

    let parts = model.parts.par_iter().zip(pieces_of_parts).filter(|(_, pieces)| !pieces.is_empty());
    volumes.par_extend(parts.map(|(part, mut pieces)| {
        // The pivot stays at the node's origin. Its scale is baked in, which keeps the voxels cubes.
        let frame = without_scale(shape * part.transform);
        for piece in &mut pieces {
            piece.transform = without_noise(frame.inverse() * piece.transform);
        }
        let soup = meshes.soup(&pieces, DVec3::ZERO, Role::Prop);
        PlacedSoup { soup, transforms: vec![frame], name: part.name.clone() }
    }));
    Ok(volumes)
}

/// Drops the rounding left by a transform and its inverse, so that a moved part bakes to the same bytes.
fn without_noise(transform: DAffine3) -> DAffine3 {
    let (_, scale) = stretches(transform.matrix3);
    let step = power_of_two_below(scale) / f64::from(1 << 24);
    // Adding zero turns -0 into 0.
    DAffine3::from_cols_array(&transform.to_cols_array().map(|number| (number / step).round() * step + 0.0))
}

/// Refuses a voxel size that was asked for, if `f32` cannot resolve it across its volume.
fn check_precision(soup: &Soup, settings: &Settings) -> Checked<()> {
    let least = soup.extent() / MAX_VOXELS_ALONG;
    let Some(voxel) = soup.finest_asked().filter(|&voxel| voxel < least) else { return Ok(()) };
    let [voxel, least] = [voxel, least].map(|size| (size / settings.units_per_metre) as f32);
    let problem = format_args!("a voxel of {voxel} m is too small for a volume this large");
    Err(Fault::new(problem, format_args!("use {least} m or more, or leave it to the baker")))
}
