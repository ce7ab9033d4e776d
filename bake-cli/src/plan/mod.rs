//! Divides a model into volumes: one for each mesh that is placed many times, one for each named part, and the
//! rest merged, because each volume on a ray's way costs time.

pub mod budget;

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DVec3, I64Vec3};
use rayon::prelude::*;
use shadowbake_format::{Bounds, stretches};
use xxhash_rust::xxh3::xxh3_128;

use crate::Settings;
use crate::error::{Checked, Fault};
use crate::import::{Instance, MAX_COORDINATE, Mesh, Model, Triangle};
use crate::rounding::{power_of_two_below, round_scale};
use crate::voxel::{Run, Soup};

/// Fewer copies than this are merged.
const MIN_COPIES: usize = 8;
/// Copies are merged if their boxes overlap this many deep on average, as the leaves of a tree do.
const MAX_CROWDING: f64 = 4.0;
/// A copy that would stretch its voxels more than this is merged.
const MAX_STRETCH: f64 = 2.5;
/// Merged geometry that is wider than this is split, so that `f32` still resolves fine voxels in each piece.
const TILE_METRES: f64 = 4096.0;
const MAX_MERGED_TRIANGLES: usize = 100_000_000;

/// A volume to bake, and its placements with their names.
pub struct Planned {
    pub soup: Soup,
    pub placements: Vec<(DAffine3, String)>,
}

pub struct Plan {
    pub volumes: Vec<Planned>,
    pub bounds: Bounds,
    pub triangles: u64,
}

/// A mesh, and its transform into a volume.
type Piece = (usize, DAffine3);
/// Which triangles of its pieces a volume has, if not all.
type Keep<'a> = Option<&'a dyn Fn([DVec3; 3]) -> bool>;

/// Plans `model` as scaled and turned by `shape`.
pub fn plan(model: &Model, shape: DMat3, settings: &Settings) -> Checked<Plan> {
    let shape = DAffine3::from_mat3(shape);
    let instances: Vec<_> =
        model.instances.iter().map(|&one| Instance { transform: shape * one.transform, ..one }).collect();
    let boxes: Vec<_> = model.meshes.par_iter().map(Mesh::bounds).collect();
    let planner = Planner { model, boxes, settings };
    let bounds = planner.tight_bounds(&instances);
    if !bounds.min.abs().max(bounds.max.abs()).cmplt(DVec3::splat(MAX_COORDINATE.into())).all() {
        return Err(Fault::new(format_args!("it spans {} to {}", bounds.min, bounds.max), "check its nodes' scales"));
    }

    let mut parts = vec![Vec::new(); model.parts.len()];
    let mut loose = Vec::new();
    for instance in &instances {
        instance.part.map_or(&mut loose, |part| &mut parts[part]).push((instance.mesh, instance.transform));
    }
    let (copied, merged) = planner.find_copies(&loose);
    let merged_triangles: usize =
        merged.iter().chain(parts.iter().flatten()).map(|&(mesh, _)| model.meshes[mesh].triangles.len()).sum();
    if merged_triangles > MAX_MERGED_TRIANGLES {
        let problem = format_args!("{merged_triangles} triangles are over the limit of {MAX_MERGED_TRIANGLES}");
        return Err(Fault::new(problem, "split the level"));
    }

    let mut volumes = planner.merge(&merged);
    volumes.par_extend(copied.into_par_iter().map(|(piece, placements)| Planned {
        soup: planner.prop(&[piece]),
        placements: placements.into_iter().map(|transform| (transform, String::new())).collect(),
    }));
    for (part, pieces) in model.parts.iter().zip(parts).filter(|(_, pieces)| !pieces.is_empty()) {
        // The pivot stays at the node's origin. Its scale is baked in, which keeps the voxels cubes.
        let frame = rigid(shape * part.transform);
        let pieces: Vec<_> =
            pieces.into_iter().map(|(mesh, transform)| (mesh, denoise(frame.inverse() * transform))).collect();
        volumes.push(Planned { soup: planner.prop(&pieces), placements: vec![(frame, part.name.clone())] });
    }
    Ok(Plan { volumes, bounds, triangles: instances.iter().map(|one| model.meshes[one.mesh].source_triangles).sum() })
}

fn rigid(transform: DAffine3) -> DAffine3 {
    let x = transform.matrix3.x_axis.normalize_or(DVec3::X);
    let y = transform.matrix3.y_axis.reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    DAffine3::from_cols(x, y, x.cross(y), transform.translation)
}

/// Drops the rounding left by a transform and its inverse, so that a moved part bakes to the same bytes.
fn denoise(transform: DAffine3) -> DAffine3 {
    let step = power_of_two_below(stretches(transform.matrix3).1) / f64::from(1 << 24);
    DAffine3::from_cols_array(&transform.to_cols_array().map(|number| (number / step).round() * step + 0.0))
}

struct Planner<'a> {
    model: &'a Model,
    boxes: Vec<Bounds>,
    settings: &'a Settings,
}

impl Planner<'_> {
    /// Transforms every vertex only of the copies whose boxes could widen the result.
    fn tight_bounds(&self, instances: &[Instance]) -> Bounds {
        let around = |instance: &Instance, step: usize| {
            let corners = self.model.meshes[instance.mesh].triangles.as_flattened();
            let some = corners.iter().step_by(corners.len().div_ceil(step));
            Bounds::around(some.map(|corner| instance.transform.transform_point3(corner.as_dvec3())))
        };
        let inner = instances.iter().fold(Bounds::EMPTY, |bounds, instance| bounds.union(around(instance, 4)));
        let widen = |bounds: Bounds, instance: &Instance| {
            let within = bounds.grown(1e-9).union(self.boxes[instance.mesh].transformed(instance.transform))
                == bounds.grown(1e-9);
            if within { bounds } else { bounds.union(around(instance, usize::MAX)) }
        };
        instances.par_chunks(256).map(|some| some.iter().fold(inner, widen)).reduce(|| inner, Bounds::union)
    }

    /// Returns each piece to bake once with its placements, and the pieces to merge.
    fn find_copies(&self, pieces: &[Piece]) -> (Vec<(Piece, Vec<DAffine3>)>, Vec<Piece>) {
        // By content, since exporters often write each copy out as a mesh of its own.
        let content = |mesh: &Mesh| {
            let voxels: Vec<_> =
                mesh.spans.iter().filter_map(|span| Some([span.end as f64, span.voxel_metres?])).collect();
            xxh3_128(bytemuck::cast_slice(&mesh.triangles)) ^ xxh3_128(bytemuck::cast_slice(&voxels))
        };
        let contents: Vec<_> = self.model.meshes.par_iter().map(content).collect();
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (at, &(mesh, transform)) in pieces.iter().enumerate() {
            let proportions = proportions(transform.matrix3);
            let (least, most) = stretches(transform.matrix3 * DMat3::from_diagonal(proportions.recip()));
            if most < MAX_STRETCH * least {
                groups.entry((contents[mesh], proportions.to_array().map(f64::to_bits))).or_default().push(at);
            }
        }

        let (mut copied, mut is_copy) = (Vec::new(), vec![false; pieces.len()]);
        for ((_, proportions), members) in groups.into_iter().filter(|(_, members)| members.len() >= MIN_COPIES) {
            let (mesh, proportions) = (pieces[members[0]].0, DVec3::from_array(proportions.map(f64::from_bits)));
            let transforms = || members.iter().map(|&at| pieces[at].1);
            let boxes = || transforms().map(|transform| self.boxes[mesh].transformed(transform));
            let room = boxes().fold(Bounds::EMPTY, Bounds::union).size().element_product();
            let is_light = members.len() * self.model.meshes[mesh].triangles.len() < 1_000_000;
            if is_light && boxes().map(|bounds| bounds.size().element_product()).sum::<f64>() > MAX_CROWDING * room {
                continue;
            }
            // Baked at the size of the largest copy, so that no copy's voxels are larger than they should be.
            let largest = transforms().map(|to| stretches(to.matrix3 * DMat3::from_diagonal(proportions.recip())).1);
            let baked = DAffine3::from_scale(proportions * round_scale(largest.fold(0.0, f64::max)));
            copied.push(((mesh, baked), transforms().map(|transform| transform * baked.inverse()).collect()));
            members.iter().for_each(|&at| is_copy[at] = true);
        }
        (copied, pieces.iter().zip(is_copy).filter(|(_, is_copy)| !is_copy).map(|(piece, _)| *piece).collect())
    }

    fn merge(&self, pieces: &[Piece]) -> Vec<Planned> {
        let bounds = pieces.iter().fold(Bounds::EMPTY, |all, &(mesh, to)| all.union(self.boxes[mesh].transformed(to)));
        let extent = bounds.size().max_element();
        let tile = (TILE_METRES * self.settings.units_per_metre).max(power_of_two_below(extent / 4.0));
        if extent <= tile {
            return Vec::from_iter((!pieces.is_empty()).then(|| self.anchored(pieces, bounds, None)));
        }
        // Huge triangles, such as an ocean's, have no tile and make a volume of their own.
        let tile_of = |corners: [DVec3; 3]| {
            let bounds = Bounds::around(corners);
            (bounds.size().max_element() < tile / 4.0)
                .then(|| I64Vec3::to_array(&(bounds.centre() / tile).round().as_i64vec3()))
        };
        let mut tiles = BTreeMap::<_, (Bounds, Vec<Piece>)>::new();
        for &piece in pieces {
            for corners in self.model.meshes[piece.0].triangles.iter().map(|corners| transformed(corners, &piece.1)) {
                let (bounds, members) = tiles.entry(tile_of(corners)).or_insert((Bounds::EMPTY, Vec::new()));
                *bounds = bounds.union(Bounds::around(corners));
                members.extend((members.last() != Some(&piece)).then_some(piece));
            }
        }
        let volume = |(tile, (bounds, members)): (_, (_, Vec<_>))| {
            self.anchored(&members, bounds, Some(&|corners| tile_of(corners) == tile))
        };
        tiles.into_iter().map(volume).collect()
    }

    /// A merged volume, moved near the origin so that its `f32` corners keep their precision.
    fn anchored(&self, pieces: &[Piece], bounds: Bounds, keep: Keep) -> Planned {
        let step = power_of_two_below(4.0 * bounds.size().max_element().max(self.settings.units_per_metre));
        let anchor = (bounds.centre() / step).round() * step + 0.0;
        let soup = self.soup(pieces, anchor, false, keep);
        Planned { soup, placements: vec![(DAffine3::from_translation(anchor), String::new())] }
    }

    fn prop(&self, pieces: &[Piece]) -> Soup {
        self.soup(pieces, DVec3::ZERO, true, None)
    }

    fn soup(&self, pieces: &[Piece], anchor: DVec3, is_prop: bool, keep: Keep) -> Soup {
        let (mut triangles, mut runs) = (Vec::new(), Vec::new());
        triangles.reserve(pieces.iter().map(|&(mesh, _)| self.model.meshes[mesh].triangles.len()).sum());
        for (number, transform) in pieces {
            let (mesh, mut start) = (&self.model.meshes[*number], 0);
            for span in &mesh.spans {
                let own = &mesh.triangles[start..span.end];
                let place =
                    |corners: &Triangle| transformed(corners, transform).map(|corner| (corner - anchor).as_vec3());
                match keep {
                    Some(keep) => {
                        triangles.extend(own.iter().filter(|own| keep(transformed(own, transform))).map(place))
                    }
                    None => triangles.par_extend(own.par_iter().with_min_len(4096).map(place)),
                }
                let metres = self.settings.voxel_metres.or(span.voxel_metres);
                let voxel = metres.map(|metres| metres * self.settings.units_per_metre);
                runs.push(Run { end: triangles.len(), mesh: *number, voxel });
                start = span.end;
            }
        }
        triangles.shrink_to_fit();
        Soup::new(triangles, runs, self.settings, is_prop)
    }
}

fn transformed(corners: &Triangle, transform: &DAffine3) -> [DVec3; 3] {
    corners.map(|corner| transform.transform_point3(corner.as_dvec3()))
}

/// The lengths of a transform's axes against the longest, each to the nearest power of two.
fn proportions(matrix: DMat3) -> DVec3 {
    let lengths = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
    (lengths / lengths.max_element() * std::f64::consts::SQRT_2).map(power_of_two_below)
}
