// The one march: a ray through one volume, or through the host's field. Suns, lamps, the passes and hosts' shaders all
// use it.
//
// It is sphere tracing (Hart, 1996): nothing is nearer than the field's distance, so the ray can step that far. It
// works in the shape's own space, so that any transform casts.
//
//                              .  true ray
//                           .
//     start + - - - - - -.
//           |  lift   .
//     ------o------------------  receiver's plane
//
// A ray slides along at its lift until the true ray rises past it, so that distant shadows stay where they belong.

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

// The line that a march follows, in the shape's space.
struct SbPath {
    origin: vec3<f32>,
    toward: vec3<f32>,
    normal: vec3<f32>,
    // How fast the true ray leaves the receiver's plane. Negative if only the smooth normal faces the light.
    rise: f32,
    // How fast the path closes on the true ray.
    closing: f32,
    lift: f32,
    ground: f32,
}

fn sb_path(start: SbStart, toward: vec3<f32>, normal: vec3<f32>) -> SbPath {
    let rise = dot(normal, toward);
    // A baked surface that is not the drawn one has another slope too, so the path climbs away from it as it slides.
    let climbs = rise > 0.0 && start.ground > 0.5 * start.lift;
    return SbPath(start.origin, toward, normal, rise, select(rise, 0.5 * rise, climbs), start.lift, start.ground);
}

// How far the path is from the true ray.
fn sb_path_offset(path: SbPath, along: f32) -> f32 {
    return max(path.lift - along * path.closing, 0.0);
}

// How far the path is over the baked surface that it started from.
fn sb_path_height(path: SbPath, along: f32) -> f32 {
    return along * path.rise + sb_path_offset(path, along) - path.ground;
}

fn sb_sample_path(shape: SbShape, path: SbPath, along: f32) -> SbSample {
    let offset = sb_path_offset(path, along);
    let is_sliding = offset > 0.01 * path.lift;
    let heading = path.toward - path.normal * select(0.0, path.closing, is_sliding);
    var found = sb_sample(shape, path.origin + path.toward * along + path.normal * offset, heading);
    if is_sliding && path.closing > 0.0 {
        // A leap holds for one heading, so it must end where the path turns up.
        found.leap = min(found.leap, offset / path.closing);
    }
    return found;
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
    var start = SbStart(receiver.position, 0.0, 0.0, 0.0);
    // The last sample that was free.
    var free_at = span.x;
    let box_distance = distance(receiver.position, clamp(receiver.position, shape.low, shape.high));
    if ray.first == 0.0 && box_distance < sb_max_mismatch(ray.receiver.pixel_width) * scale {
        start = sb_start(shape, receiver);
        free_at = 0.0;
    }
    var path = sb_path(start, toward, receiver.normal);

    let is_soft = SB_SOFT_CONES && ray.is_soft;
    // The share of a brick's blur that the ray may still sidestep.
    var sidestep = select(1.0, saturate(2.0 - ray.spread / SB_HARD_SPREAD), is_soft);
    var trace = so_far;
    var penumbra = sb_penumbra_start(so_far.clearance);
    var step = min(SB_SAFE_SHARE * start.free, span.y);
    // How far past a surface the last step may have gone. It matters where the voxels become finer.
    var overshoot = 0.0;
    for (var taken = 0u; ; taken++) {
        let along = free_at + step;
        if taken == ray.steps {
            // The ray is hugging a wall, and dark is the safe guess.
            sb_note_hit(&trace, along / scale);
            trace.ran_out = true;
            break;
        }
        trace.steps++;
        let found = sb_sample_path(shape, path, along);
        let distance = found.distance + found.outside;
        let height = sb_path_height(path, along);
        let bulb_distance = sb_bulb_distance(ray.bulb, along / scale) * scale;
        var is_bulb = SB_BULBS && bulb_distance < distance;
        var thinned = distance;
        var headroom = SB_CONE_OVER_HEIGHT * height;

        let is_near = distance < max(SB_NEAR_VOXELS * found.voxel, overshoot);
        if is_near {
            // The ground's thickness follows the size of its voxels, and so must the lift.
            let lift = sb_lift_over(found, scale);
            if height < 0.99 * lift && distance < lift {
                path.lift = path.ground + lift;
                continue;
            }
            path.lift = min(path.lift, path.ground + lift);

            is_bulb = SB_BULBS && !found.coarse && bulb_distance < distance + SB_BULB_VOXELS * found.voxel;
            let blur = found.blur * sidestep;
            if distance < max(found.thickness, overshoot) {
                if is_bulb {
                    break;
                }
                if blur == 0.0 || found.coarse || step == 0.0 || distance >= found.thickness {
                    sb_note_hit(&trace, along / scale);
                    break;
                }
                // Once, a ray may sidestep the blur, which takes outlines back to where they belong. It does so
                // from its last free sample, so a wall still stops it.
                path.origin += sb_away(found.texel, toward) * blur;
                sb_note_near(&trace, along / scale);
                penumbra = sb_penumbra_start(penumbra.least);
                sidestep = 0.0;
                overshoot = 0.0;
                step = 0.0;
                continue;
            }
            thinned = sb_thinned(distance, found.thickness - blur, found.voxel);
            headroom = SB_CONE_OVER_HEIGHT * max(sb_thinned(height, found.thickness, found.voxel), 0.0);
        }

        let widest_held = select(SB_WIDEST_CONE + found.outside, SB_FAR, sb_is_host(shape));
        let cone_radius = min(sb_cone_radius(ray, along / scale) * scale, widest_held);
        if SB_PROBES && !is_bulb && thinned < min(cone_radius + ray.guard * scale, headroom) {
            sb_note_near(&trace, along / scale);
        }
        if is_soft && !is_bulb {
            penumbra = sb_penumbra_add(penumbra, thinned / max(min(cone_radius, headroom), 1e-20), step);
            trace.clearance = penumbra.least;
            if penumbra.least <= SB_UMBRA {
                sb_note_hit(&trace, along / scale);
                break;
            }
        }
        if along >= span.y {
            break;
        }

        free_at = along;
        if path.rise < 0.0 && distance > 1.5 * sb_path_offset(path, along) {
            // The ray has slid past the end of a facet that faces away, and the true ray is now in the open.
            path.rise = 1.0;
            path.closing = 1.0;
            path.lift = 0.0;
            step = 0.0;
            continue;
        }
        overshoot = select(0.0, 2.0 * SB_OVERSTEP * found.thickness, is_near);
        step = max(SB_SAFE_SHARE * max(found.distance, found.outside) + 0.5 * overshoot, found.leap);
        if is_soft && ray.spread > SB_HARD_SPREAD && sb_needs_short_steps(found, cone_radius, height) {
            step = max(distance - 0.7 * found.voxel, 0.4 * found.voxel);
        }
        if distance < SB_DOUBTFUL * found.thickness {
            step *= 0.5;
        }
        step = min(step, 1.00001 * span.y - along);
    }
    return trace;
}
