//! Traces a model's cut-outs into plain triangles, for a renderer that has no textures.

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use shadowbake_format::stretches;

use super::cutout::{Corner, EVERYWHERE};
use super::model::{Mesh, Model, Span, Triangle};

/// The cut-outs of a model share at least this many samples, evenly by area,
const MIN_SAMPLES: f64 = 16e6;
/// and at least this many for each of their triangles.
const SAMPLES_PER_TRIANGLE: f64 = 256.0;

pub fn trace_cutouts(model: &mut Model) {
    let mut scales = vec![0.0f64; model.meshes.len()];
    for instance in &model.instances {
        let (_, scale) = stretches(instance.transform.matrix3);
        scales[instance.mesh] = scales[instance.mesh].max(scale);
    }
    let mut area = 0.0;
    let mut triangles = 0.0;
    for (mesh, scale) in model.meshes.iter().zip(&scales) {
        let cut_out = mesh.spans.iter().filter(|span| span.cutout.is_some());
        for triangle in cut_out.flat_map(|span| &mesh.triangles[span.triangles.clone()]) {
            let [a, b, c] = triangle.map(Vec3::as_dvec3);
            area += (b - a).cross(c - a).length() / 2.0 * scale * scale;
            triangles += 1.0;
        }
    }
    let spacing = (area / MIN_SAMPLES.max(SAMPLES_PER_TRIANGLE * triangles)).sqrt();
    let meshes = model.meshes.par_iter_mut().zip(scales);
    meshes.for_each(|(mesh, scale)| trace_mesh(mesh, (spacing / scale) as f32));
    model.instances.retain(|instance| !model.meshes[instance.mesh].triangles.is_empty());
}

fn trace_mesh(mesh: &mut Mesh, spacing: f32) {
    if mesh.spans.iter().all(|span| span.cutout.is_none()) {
        return;
    }
    let whole_triangles = std::mem::take(&mut mesh.triangles);
    let whole_normals = std::mem::take(&mut mesh.normals);
    for Span { triangles, cutout, .. } in &mut mesh.spans {
        let start = mesh.triangles.len();
        for (within, at) in triangles.clone().enumerate() {
            let whole = whole_triangles[at];
            let first_piece = mesh.triangles.len();
            match cutout {
                Some(surface) => {
                    let corners = Corner::of_triangle(whole, surface.paint[within]);
                    surface.cutout.trace(corners, spacing, EVERYWHERE, &mut mesh.triangles);
                }
                None => mesh.triangles.push(whole),
            }
            if let Some(&normals) = whole_normals.get(at) {
                let pieces = &mesh.triangles[first_piece..];
                mesh.normals.extend(pieces.iter().map(|piece| piece.map(|corner| normal_at(whole, normals, corner))));
            }
        }
        *triangles = start..mesh.triangles.len();
        *cutout = None;
    }
}

/// The interpolated normal at a point on a triangle.
fn normal_at(triangle: Triangle, normals: [Vec3; 3], point: Vec3) -> Vec3 {
    let [a, b, c] = triangle.map(|corner| (corner - point).as_dvec3());
    // Each corner's weight is the area of the triangle between the point and the other two corners.
    let weights = [b.cross(c), c.cross(a), a.cross(b)].map(DVec3::length);
    let weighted = normals.into_iter().zip(weights).map(|(normal, weight)| normal.as_dvec3() * weight);
    weighted.sum::<DVec3>().normalize_or_zero().as_vec3()
}
