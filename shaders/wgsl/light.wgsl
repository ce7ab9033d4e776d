// From a light and a surface to a ray, and from that to a visibility.

// Where glTF's range window, 1 - (distance / range)^4, is under 2%, a lamp gives too little light to shadow.
const SB_USEFUL_RANGE = 0.995;

fn sb_reaches(light: u32, position: vec3<f32>) -> bool {
    let lamp = &sb_frame.lights[light];
    let away = position - (*lamp).place;
    let distance = length(away);
    return light < SB_SUNS || (distance < SB_USEFUL_RANGE * (*lamp).reach && dot(away, (*lamp).axis) >= (*lamp).cone_cosine * distance);
}

fn sb_ray_to(light: u32, position: vec3<f32>, normal: vec3<f32>, guard: f32) -> SbRay {
    let source = &sb_frame.lights[light];
    let size = (*source).size;
    if light < SB_SUNS {
        return SbRay(position, normal, (*source).place, (*source).reach, size, 1e30, guard, (*source).steps);
    }
    let length = max(distance((*source).place, position), 1e-12);
    // Nothing further from the ray than the lamp's radius can hide it, so walls beside a large lamp do not dim it.
    return SbRay(position, normal, ((*source).place - position) / length, length, 2.0 * size / length, size, guard, 2u * (*source).steps);
}

// With `cones`, a ray that is not wholly clear is redone as that many narrow ones spread over the light's disc.
// That centres the penumbra on the true edge, where one cone gives only its outer half.
fn sb_visibility(light: u32, wide: SbRay) -> SbTrace {
    if dot(wide.normal, wide.toward) <= 0.0 {
        return SbTrace(0.0, false, 0u, 0.0);
    }
    let cones = select(0u, sb_frame.lights[light].cones, SB_HAS_CONES && wide.spread > 0.0);
    var ray = wide;
    if cones > 0u {
        ray.spread *= 0.5;
    }
    var result: SbTrace;
    for (var cone = 0u; ; cone++) {
        let trace = sb_trace(ray);
        if cone == 0u {
            if cones == 0u || trace.visibility >= 1.0 {
                return trace;
            }
            result = trace;
            result.visibility = 0.0;
        } else {
            result.visibility += trace.visibility / f32(cones);
            result.steps += trace.steps;
        }
        if cone == cones {
            break;
        }
        ray = sb_narrow_cone(wide, cone, cones);
    }
    return result;
}

// Cones lie on a sunflower spiral, which covers a disc evenly and gives no two the same offset from any edge.
fn sb_narrow_cone(wide: SbRay, cone: u32, cones: u32) -> SbRay {
    let side = sb_beside(wide.toward);
    let angle = 2.39996323 * f32(cone);
    let radius = 0.5 * wide.spread * sqrt((f32(cone) + 0.5) / f32(cones));
    var toward = wide.toward + radius * (cos(angle) * side + sin(angle) * cross(wide.toward, side));
    // The part of the disc that is under the horizon is the host's N·L to dim, not ours.
    toward += wide.normal * max(0.25 * dot(wide.toward, wide.normal) - dot(toward, wide.normal), 0.0);
    var ray = wide;
    ray.toward = normalize(toward);
    ray.spread = wide.spread / f32(cones);
    ray.guard = 0.0;
    return ray;
}
