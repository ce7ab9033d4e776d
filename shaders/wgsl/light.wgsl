// From a light and a surface to a ray, and from that to the cones that stand for the light's disc.

// Where glTF's range window, 1 - (distance / range)^4, is under 2%, a lamp gives too little light to shadow.
const SB_USEFUL_RANGE = 0.995;
// A penumbra this many guards wide is smooth between rays, however near they pass to its edge.
const SB_SMOOTH_GUARDS = 4.0;
// A lone cone that is wider than this does not sidestep, since rays that did and rays that did not would mottle.
const SB_HARD_SPREAD = 0.008;
// Cones lie on a ring of this radius and have this width, in diameters of the light. Each reaches as far as the next
// begins, so the penumbra has no steps, and easing their mean centres it on the edge.
const SB_RING = 0.4;
const SB_CONE_WIDTH = 0.6;

fn sb_reaches(light: u32, position: vec3<f32>) -> bool {
    let lamp = &sb_frame.lights[light];
    let away = position - (*lamp).place;
    let distance = length(away);
    return light < SB_SUNS || (distance < SB_USEFUL_RANGE * (*lamp).reach && dot(away, (*lamp).axis) >= (*lamp).cone_cosine * distance);
}

fn sb_ray_to(light: u32, position: vec3<f32>, normal: vec3<f32>, guard: f32) -> SbRay {
    let source = &sb_frame.lights[light];
    let size = (*source).size;
    var ray = SbRay(position, normal, (*source).place, (*source).reach, size, 1e30, guard, SB_SMOOTH_GUARDS * guard, 0.0, (*source).steps);
    if light >= SB_SUNS {
        ray.length = max(distance((*source).place, position), 1e-12);
        ray.toward = ((*source).place - position) / ray.length;
        ray.spread = 2.0 * size / ray.length;
        // Nothing further from the ray than the lamp's radius can hide it, so walls beside a large lamp do not dim it.
        ray.widest = size;
        ray.steps *= 2u;
    }
    ray.sidestep = saturate(2.0 - ray.spread / SB_HARD_SPREAD);
    return ray;
}

fn sb_faces_away(ray: SbRay) -> bool {
    return dot(ray.normal, ray.toward) <= 0.0;
}

// One cone gives only the outer half of a penumbra, so a light of high quality has several.
fn sb_cone(light: u32, whole: SbRay, cone: u32) -> SbRay {
    if sb_frame.lights[light].cones == 1u {
        return whole;
    }
    let side = sb_beside(whole.toward);
    // Turned a little, so that no two have the same offset from an upright or a level edge.
    let angle = 0.3 + 6.2831853 * f32(cone) / f32(sb_frame.lights[light].cones);
    var toward = whole.toward + SB_RING * whole.spread * (cos(angle) * side + sin(angle) * cross(whole.toward, side));
    // The part of the disc that is under the horizon is the host's N·L to dim, not ours.
    toward += whole.normal * max(0.25 * dot(whole.toward, whole.normal) - dot(toward, whole.normal), 0.0);
    var ray = whole;
    ray.toward = normalize(toward);
    ray.spread *= SB_CONE_WIDTH;
    // Together the cones make a wider penumbra than any one does.
    ray.sharp *= 0.17;
    ray.sidestep = 1.0;
    return ray;
}
