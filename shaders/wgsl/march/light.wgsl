// From a light and a receiver to a ray.

// Where glTF's range window, 1 - (distance / range)^4, is under 2%, a lamp gives too little light to shadow.
const SB_USEFUL_RANGE = 0.995;
// A ray to any part of a light rises from its receiver at least this share as fast as the ray to its centre.
const SB_LEAST_RISE = 0.25;

fn sb_is_lamp(light: u32) -> bool {
    return SB_BULBS && light >= SB_SUNS;
}

// A point is at least this far inside a lamp's range and cone, or if that is negative, as far outside them.
fn sb_depth_in_reach(light: u32, position: vec3<f32>) -> f32 {
    let lamp = &sb_frame.lights[light];
    let away = position - (*lamp).place;
    let in_range = SB_USEFUL_RANGE * (*lamp).reach - length(away);
    let in_cone = 0.5 * (dot(away, (*lamp).axis) - (*lamp).cone_cosine * length(away));
    return min(in_range, in_cone);
}

fn sb_reaches(light: u32, position: vec3<f32>) -> bool {
    return !sb_is_lamp(light) || sb_depth_in_reach(light, position) >= 0.0;
}

// A light as one point sees it.
struct SbDisc {
    toward: vec3<f32>,
    // How far away a lamp is, or the length of a sun's rays.
    distance: f32,
    // Its radius, over its distance.
    slope: f32,
}

fn sb_disc(light: u32, position: vec3<f32>) -> SbDisc {
    let source = &sb_frame.lights[light];
    if !sb_is_lamp(light) {
        return SbDisc((*source).place, (*source).reach, tan(0.5 * (*source).size));
    }
    let to_lamp = (*source).place - position;
    let distance = max(length(to_lamp), 1e-12);
    return SbDisc(to_lamp / distance, distance, min((*source).size / distance, 1.0));
}

// How wide a penumbra is at the receiver, if its caster is this far along the ray.
fn sb_penumbra_width(light: u32, disc: SbDisc, along: f32) -> f32 {
    // A caster that is near a lamp throws a wider one.
    let left = select(1.0, max(1.0 - along / disc.distance, 0.01), sb_is_lamp(light));
    return 2.0 * disc.slope * along / left;
}

// Whether a face gets 0 for being turned from the light, with no ray.
fn sb_faces_away(light: u32, position: vec3<f32>, normal: vec3<f32>) -> bool {
    return sb_frame.lights[light].back_faces == 0u && dot(normal, sb_disc(light, position).toward) <= 0.0;
}

// The other side of a thin surface. The eye does not see it, so only a short way out along the normal counts as free.
fn sb_far_side(receiver: SbReceiver) -> SbReceiver {
    return SbReceiver(receiver.position, -receiver.normal, -receiver.normal * sb_frame.max_mismatch, receiver.pixel_width);
}

// A hard ray to one point of the light's unit disc.
fn sb_ray_to(light: u32, receiver: SbReceiver, point: vec2<f32>) -> SbRay {
    let source = &sb_frame.lights[light];
    let disc = sb_disc(light, receiver.position);
    let right = sb_beside(disc.toward);
    var toward = disc.toward + disc.slope * (point.x * right + point.y * cross(disc.toward, right));
    // The part of the disc that is under the horizon is for the host's N·L to dim, not for us.
    let centre_rise = dot(disc.toward, receiver.normal);
    let least_rise = min(SB_LEAST_RISE * centre_rise, centre_rise);
    toward += receiver.normal * max(least_rise - dot(toward, receiver.normal), 0.0);
    toward = normalize(toward);

    var ray = sb_plain_ray(receiver, toward, disc.distance, (*source).steps);
    if sb_is_lamp(light) {
        let along = disc.distance * dot(disc.toward, toward);
        let beside = disc.distance * length(cross(disc.toward, toward));
        let radius = (*source).size;
        ray.bulb = SbBulb(along, beside, radius);
        ray.last = max(along - sqrt(max(radius * radius - beside * beside, 0.0)), 0.0);
        // Nothing further from the ray than the lamp's radius can hide it, so walls beside a large lamp do not dim it.
        ray.widest = radius;
    }
    return ray;
}
