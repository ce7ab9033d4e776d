//! Traces a model's cut-outs into plain triangles, for a renderer that has no alpha test.

use glam::{DVec3, Mat3, Vec3};
use rayon::prelude::*;
use shadowbake_format::stretches;

use super::colour::Tint;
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
    let whole_tints = std::mem::take(&mut mesh.tints);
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
            for piece in &mesh.triangles[first_piece..] {
                let corners = piece.map(|corner| weights_at(whole, corner));
                if let Some(&normals) = whole_normals.get(at) {
                    mesh.normals.push(corners.map(|weights| normal_at(normals, weights)));
                }
                if let Some(&tints) = whole_tints.get(at) {
                    mesh.tints.push(corners.map(|weights| tint_at(tints, weights)));
                }
            }
        }
        *triangles = start..mesh.triangles.len();
        *cutout = None;
    }
}

/// The weight of each of a triangle's corners at a point on it.
fn weights_at(triangle: Triangle, point: Vec3) -> Vec3 {
    let [a, b, c] = triangle.map(|corner| (corner - point).as_dvec3());
    // Each is the area of the triangle between the point and the other two corners.
    let areas = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(DVec3::length));
    (areas / areas.element_sum().max(f64::MIN_POSITIVE)).as_vec3()
}

fn normal_at([a, b, c]: [Vec3; 3], weights: Vec3) -> Vec3 {
    (Mat3::from_cols(a, b, c) * weights).normalize_or_zero()
}

fn tint_at([a, b, c]: [Tint; 3], weights: Vec3) -> Tint {
    let colour = Mat3::from_cols(a.colour, b.colour, c.colour) * weights;
    Tint { colour, uv: a.uv * weights.x + b.uv * weights.y + c.uv * weights.z, ..a }
}
