// The one march: a ray through one volume, or through the host's field. Suns, lamps, the passes and hosts' shaders all
// use it.
//
// It is sphere tracing (Hart, 1996): nothing is nearer than the field's distance, so the ray can step that far. It
// works in the shape's own space, so that any transform casts.

// Filtered and chamfered distances read a little high, so a full step could cross a wall.
const SB_SAFE_SHARE = 0.88;
// A ray oversteps by this share of a surface's thickness, and a sample may read as much too high. It is still stopped.
const SB_OVERSTEP = 0.3;
// A software adapter rounds a filtered distance to a sixteenth of a voxel, so a sample on a thin wall can read this many
// times its thickness. The step from such a sample is halved, so that the wall gets another.
const SB_DOUBTFUL = 1.05;
// A surface up to this many voxels outside a lamp's sphere counts as part of the lamp.
const SB_BULB_VOXELS = 0.25;
// Top bricks hold no distance beyond 16 voxels, so a cone wider than this many bricks would be dimmed by nothing.
const SB_WIDEST_CONE = 2.2;
// A soft cone that spreads more than this does not sidestep, since rays that did and rays that did not would mottle.
const SB_HARD_SPREAD = 0.008;

// A march that is under way. Lengths are in the shape's units.
struct SbMarch {
    path: SbPath,
    // The shape's units in one of the world's.
    scale: f32,
    // Where the ray leaves the shape's box.
    end: f32,
    // The last sample that was free, and how far past it the next one is.
    free_at: f32,
    step: f32,
    // How far past a surface that step may go. It matters where the voxels become finer.
    overshoot: f32,
    // The share of a brick's blur that the ray may still sidestep.
    sidestep: f32,
    penumbra: SbPenumbra,
}

// What a march finds at one sample.
struct SbPlace {
    found: SbSample,
    along: f32,
    // To the nearest surface.
    distance: f32,
    // Over the surface that the ray started from.
    height: f32,
    cone_radius: f32,
    // Whether the nearest surface is within a few voxels, where its thickness matters.
    is_near: bool,
    // Whether that surface is part of the lamp.
    is_bulb: bool,
}

fn sb_local_receiver(shape: SbShape, receiver: SbReceiver, scale: f32) -> SbLocalReceiver {
    // Normals go by the cofactors, which a mirror flips.
    let rows = mat3x3(shape.to_local[0].xyz, shape.to_local[1].xyz, shape.to_local[2].xyz);
    let cofactors = mat3x3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    let handedness = sign(dot(rows[0], cofactors[0]));
    return SbLocalReceiver(
        vec4(receiver.position, 1.0) * shape.to_local,
        normalize(receiver.normal * cofactors) * handedness,
        vec4(receiver.to_eye, 0.0) * shape.to_local,
        scale,
        receiver.pixel_width * scale,
    );
}

// The distance to the thickened surface. The thickening fades out by the distance where voxels may double, so
// that it does not jump there.
fn sb_thinned(distance: f32, thickness: f32, voxel: f32) -> f32 {
    let fade_end = SB_NEAR_VOXELS * voxel;
    return distance - thickness * saturate((fade_end - distance) / (fade_end - thickness));
}

// The direction, across a ray, away from the surface that it grazed.
fn sb_away(texel: vec3<f32>, toward: vec3<f32>) -> vec3<f32> {
    let right = sb_beside(toward);
    let up = cross(toward, right);
    let away = right * sb_growth(texel, 0.6 * right) + up * sb_growth(texel, 0.6 * up);
    return away / max(length(away), 0.05);
}

// A penumbra only a few voxels wide needs closer samples, or it shows where they happened to fall.
fn sb_needs_short_steps(found: SbSample, cone_radius: f32, height: f32) -> bool {
    let is_narrow = abs(cone_radius - 1.6 * found.voxel) < 1.4 * found.voxel;
    return found.blur > 0.0 && is_narrow && found.distance < min(2.0 * found.voxel, 0.7 * height);
}

fn sb_is_soft(ray: SbRay) -> bool {
    return SB_SOFT_CONES && ray.is_soft;
}

fn sb_begin_march(shape: SbShape, ray: SbRay, receiver: SbLocalReceiver, toward: vec3<f32>, span: vec2<f32>) -> SbMarch {
    var march: SbMarch;
    march.scale = receiver.scale;
    march.end = span.y;
    march.free_at = span.x;
    var start = SbStart(receiver.position, 0.0, 0.0, 0.0);
    let box_distance = distance(receiver.position, clamp(receiver.position, shape.low, shape.high));
    let is_on_surface = ray.first == 0.0 && !sb_is_in_air(ray.receiver);
    if is_on_surface && box_distance < sb_max_mismatch(ray.receiver.pixel_width) * receiver.scale {
        start = sb_start(shape, receiver, SB_BULBS && ray.bulb.radius >= 0.0);
        march.free_at = 0.0;
        // A ray that starts from another place may leave the box later.
        let moved = sb_span(start.origin, sb_inverse(toward), shape.low, shape.high, vec2(0.0, ray.last * receiver.scale));
        march.end = max(span.y, moved.y);
    }
    march.path = sb_path(start, toward, receiver.normal);
    march.step = min(SB_SAFE_SHARE * start.free, march.end);
    march.sidestep = select(1.0, saturate(2.0 - ray.spread / SB_HARD_SPREAD), sb_is_soft(ray));
    return march;
}

fn sb_next_place(shape: SbShape, ray: SbRay, march: SbMarch) -> SbPlace {
    let along = march.free_at + march.step;
    let found = sb_sample_path(shape, march.path, along);
    let distance = found.distance + found.outside;
    let is_near = distance < max(SB_NEAR_VOXELS * found.voxel, march.overshoot);

    let bulb_distance = sb_bulb_distance(ray.bulb, along / march.scale) * march.scale;
    let bulb_margin = select(0.0, SB_BULB_VOXELS * found.voxel, is_near);
    let is_bulb = SB_BULBS && !(is_near && found.coarse) && bulb_distance < distance + bulb_margin;

    let widest_held = select(SB_WIDEST_CONE + found.outside, SB_FAR, sb_is_host(shape));
    let cone_radius = min(sb_cone_radius(ray, along / march.scale) * march.scale, widest_held);
    return SbPlace(found, along, distance, sb_path_height(march.path, along), cone_radius, is_near, is_bulb);
}

// The ground's thickness follows the size of its voxels, and so must the lift. Returns whether the path had to rise.
fn sb_fit_lift(march: ptr<function, SbMarch>, place: SbPlace) -> bool {
    let lift = sb_lift_over(place.found, (*march).scale);
    let must_rise = place.height < 0.99 * lift && place.distance < lift;
    let ground = (*march).path.ground;
    let lowered = min((*march).path.lift, ground + SB_LIFT * place.found.voxel);
    (*march).path.lift = select(lowered, ground + lift, must_rise);
    return must_rise;
}

// Once, a ray may sidestep a brick's blur, which takes outlines back to where they belong. It does so from its last
// free sample, so a wall still stops it. Returns whether it did.
fn sb_sidestep(march: ptr<function, SbMarch>, trace: ptr<function, SbTrace>, place: SbPlace) -> bool {
    let found = place.found;
    let blur = found.blur * (*march).sidestep;
    // A path that slides off the true ray casts no outline, and on a crease it could step out of a room.
    let is_astray = (*march).path.rise < 0.0;
    if blur == 0.0 || found.coarse || is_astray || (*march).step == 0.0 || place.distance >= found.thickness {
        return false;
    }
    (*march).path.origin += sb_away(found.texel, (*march).path.toward) * blur;
    sb_note_near(trace, place.along / (*march).scale);
    (*march).penumbra = sb_penumbra_start((*march).penumbra.least);
    (*march).sidestep = 0.0;
    (*march).overshoot = 0.0;
    (*march).step = 0.0;
    return true;
}

// Notes what enters the ray's cone. Returns whether that leaves a soft cone in full shadow.
fn sb_watch_cone(march: ptr<function, SbMarch>, trace: ptr<function, SbTrace>, ray: SbRay, place: SbPlace) -> bool {
    let found = place.found;
    var distance = place.distance;
    var headroom = SB_CONE_OVER_HEIGHT * place.height;
    if place.is_near {
        distance = sb_thinned(distance, found.thickness - found.blur * (*march).sidestep, found.voxel);
        headroom = SB_CONE_OVER_HEIGHT * max(sb_thinned(place.height, found.thickness, found.voxel), 0.0);
    }
    if SB_PROBES && distance < min(place.cone_radius + ray.guard * (*march).scale, headroom) {
        sb_note_near(trace, place.along / (*march).scale);
    }
    if !sb_is_soft(ray) {
        return false;
    }
    let clearance = distance / max(min(place.cone_radius, headroom), 1e-20);
    (*march).penumbra = sb_penumbra_add((*march).penumbra, clearance, (*march).step);
    (*trace).clearance = (*march).penumbra.least;
    return (*march).penumbra.least <= SB_UMBRA;
}

fn sb_choose_step(march: ptr<function, SbMarch>, ray: SbRay, place: SbPlace) {
    let found = place.found;
    (*march).free_at = place.along;
    if (*march).path.rise < 0.0 && place.distance > 1.5 * sb_path_offset((*march).path, place.along) {
        // The ray has slid past the end of a facet that faces away, and the true ray is now in the open.
        (*march).path.rise = 1.0;
        (*march).path.closing = 1.0;
        (*march).path.lift = 0.0;
        (*march).step = 0.0;
        return;
    }
    (*march).overshoot = select(0.0, 2.0 * SB_OVERSTEP * found.thickness, place.is_near);
    var step = max(SB_SAFE_SHARE * max(found.distance, found.outside) + 0.5 * (*march).overshoot, found.leap);
    if sb_is_soft(ray) && ray.spread > SB_HARD_SPREAD && sb_needs_short_steps(found, place.cone_radius, place.height) {
        step = max(place.distance - 0.7 * found.voxel, 0.4 * found.voxel);
    }
    if place.distance < SB_DOUBTFUL * found.thickness {
        step *= 0.5;
    }
    (*march).step = min(step, 1.00001 * (*march).end - place.along);
}

fn sb_step_through(march: ptr<function, SbMarch>, trace: ptr<function, SbTrace>, shape: SbShape, ray: SbRay) {
    for (var taken = 0u; ; taken++) {
        if taken == ray.steps {
            // The ray is hugging a wall, and dark is the safe guess.
            sb_note_hit(trace, ((*march).free_at + (*march).step) / (*march).scale);
            (*trace).ran_out = true;
            break;
        }
        (*trace).steps++;
        let place = sb_next_place(shape, ray, *march);
        if place.is_near {
            if !sb_is_in_air(ray.receiver) && sb_fit_lift(march, place) {
                continue;
            }
            if place.distance < max(place.found.thickness, (*march).overshoot) {
                if place.is_bulb {
                    break;
                }
                if sb_sidestep(march, trace, place) {
                    continue;
                }
                sb_note_hit(trace, place.along / (*march).scale);
                break;
            }
        }
        if !place.is_bulb && sb_watch_cone(march, trace, ray, place) {
            sb_note_hit(trace, place.along / (*march).scale);
            break;
        }
        if place.along >= (*march).end {
            break;
        }
        sb_choose_step(march, ray, place);
    }
}

fn sb_march(shape: SbShape, ray: SbRay, so_far: SbTrace) -> SbTrace {
    let stretched = vec4(ray.toward, 0.0) * shape.to_local;
    let scale = length(stretched);
    let toward = stretched / scale;
    let receiver = sb_local_receiver(shape, ray.receiver, scale);

    let furthest = length(max(abs(shape.low - receiver.position), abs(shape.high - receiver.position)));
    let margin = (sb_cone_radius(ray, min(ray.last, furthest / scale)) + ray.guard) * scale;
    let stretch = vec2(ray.first, ray.last) * scale;
    let span = sb_span(receiver.position, sb_inverse(toward), shape.low - margin, shape.high + margin, stretch);
    if span.x > span.y {
        return so_far;
    }
    if sb_is_kind(shape.kind, SB_VEIL) {
        // A leaf's own density lies within a voxel of it.
        let lifted = SbStart(receiver.position, sb_finest_voxel(shape), 0.0, 0.0);
        return sb_cross_veil(shape, ray, sb_path(lifted, toward, receiver.normal), span, scale, so_far);
    }
    var march = sb_begin_march(shape, ray, receiver, toward, span);
    march.penumbra = sb_penumbra_start(so_far.clearance);
    var trace = so_far;
    sb_step_through(&march, &trace, shape, ray);
    return trace;
}
