// A ray through a veil: a volume of things that are thinner than a voxel, such as wire and distant leaves. It dims the
// ray, and does not stop it. `veil.rs` in the format crate says what its samples mean.

// A ray with less of its light left than this counts as blocked.
const SB_LEAST_TRANSMITTANCE = 0.004;
// Where a brick has no finer one under it, its density only blurs in from this many voxels away or more.
const SB_REFINED_VOXELS = 1.5;

// `span` is the stretch of the path to march, and `scale` is the shape's units in one of the world's.
fn sb_cross_veil(shape: SbShape, ray: SbRay, path: SbPath, span: vec2<f32>, scale: f32, so_far: SbTrace) -> SbTrace {
    var trace = so_far;
    var along = span.x;
    for (var taken = 0u; taken < ray.steps && along < span.y; taken++) {
        if SB_BULBS && sb_bulb_distance(ray.bulb, along / scale) < 0.0 {
            return trace;
        }
        trace.steps++;
        let point = path.origin + path.toward * along + path.normal * sb_path_offset(path, along);
        let found = sb_sample_volume(shape, point, path.toward, false);
        let sample = found.distance / found.voxel * SB_BRICK_STEPS_PER_VOXEL - SB_VEIL_CLEAR;
        let holds_density = found.outside == 0.0 && (found.coarse || found.voxel < 1.5 * shape.extent);
        let free_voxels = max(sample, 0.0) / SB_VEIL_STEPS_PER_VOXEL;

        let gap = (free_voxels + select(SB_REFINED_VOXELS, 0.0, holds_density)) * found.voxel + found.outside;
        let cone_radius = min(sb_cone_radius(ray, along / scale) * scale, SB_WIDEST_CONE + found.outside);
        if SB_PROBES && gap <= min(cone_radius + ray.guard * scale, SB_CONE_OVER_HEIGHT * sb_path_height(path, along)) {
            sb_note_near(&trace, along / scale);
        }
        if holds_density && sample < 0.0 {
            trace.transmittance *= exp(sample / SB_VEIL_STEPS_PER_OPTICAL_DEPTH * min((span.y - along) / found.voxel, 1.0));
            if trace.transmittance < SB_LEAST_TRANSMITTANCE {
                sb_note_hit(&trace, along / scale);
                return trace;
            }
        }
        along += max((select(0.75, 1.0, holds_density) + SB_SAFE_SHARE * free_voxels) * found.voxel, found.outside);
    }
    // A ray that runs out keeps the light that it has left.
    trace.ran_out |= along < span.y;
    return trace;
}
