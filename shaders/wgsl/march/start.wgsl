// Where a ray starts in one volume.
//
// A receiver lies inside its own baked surface, which is about a voxel thick, so its ray must start a little above it.
// That is all that most rays need. Two cases need more, and both use the one thing that is certain: nothing that is
// drawn lies between the receiver and the eye.
//
//     eye .                                   eye .            |
//           .    start                              .  start   | wall
//     - - - - x - + - - -  baked                      + - >    |
//               . |                                     .      |
//     ------------o------  drawn               -----------o----+
//
// On the left, the drawn surface is under the baked one, as with another LOD or with displacement. The way to the eye
// crosses the baked surface, so that is not really there, and the ray starts above it. A real plate over a floor is
// not crossed, and keeps its shadow.
//
// On the right, the receiver is in a corner, where the point above it is inside a wall or through a roof. The start
// backs toward the eye until it is clear, and then returns as far as it stays clear. Where detail has yet to stream in,
// a voxel may be as tall as a room. Every start toward a sun is then found in that way, so it cannot jump a roof.

// A ray keeps this many voxels off the surface that it starts from, or that surface would stop it.
const SB_LIFT = 0.87;
// A start is clear of every surface at this many voxels.
const SB_CLEAR = 0.72;
// A baked surface may be this many pixels or voxels over the drawn one, if that is more than the frame's `max_mismatch`.
const SB_MISMATCH_PIXELS = 4.0;
const SB_MISMATCH_VOXELS = 2.0;
// The two surfaces may differ in slope by this much.
const SB_MISMATCH_SLOPE = 0.25;
// The gap to such a surface is not known exactly, so its voxels count as at least this share of the gap. With finer
// ones, the way to the eye would step over the surface, and the start would be too close to it.
const SB_MISMATCH_VOXEL_SHARE = 0.1;
// Over open ground, the field is the same this many voxels to the side. In a wedge, such as an eave, it is not.
const SB_WEDGE_PROBE = 2.5;
// A way to the eye that rises more slowly than this is tilted up, as it would take too long to get clear.
const SB_LEAST_EYE_RISE = 0.08;
// Over coarse voxels that tilt could take it through a roof, so it only has to rise at all.
const SB_LEAST_COARSE_EYE_RISE = 0.001;
// A start that is further than this many coarse voxels from its receiver would cast some other place's shadow.
const SB_COARSE_START_VOXELS = 3.0;
const SB_START_STEPS = 8;

// A receiver in a shape's own space.
struct SbLocalReceiver {
    position: vec3<f32>,
    normal: vec3<f32>,
    to_eye: vec3<f32>,
    // The shape's units in one of the world's.
    scale: f32,
    pixel_width: f32,
}

// A ray starts at `origin + lift * normal`.
struct SbStart {
    origin: vec3<f32>,
    lift: f32,
    // How far the baked surface is over `origin`.
    ground: f32,
    // Nothing is within this distance of the start, if that is known.
    free: f32,
}

// A start, or what it takes to find one along the way to the eye.
struct SbStartPlan {
    // If the way to the eye is needed, this is where the start should get as near to as it can.
    start: SbStart,
    needs_eye: bool,
    // How far along that way it crosses the baked surface.
    crossing: f32,
    is_coarse: bool,
    voxel: f32,
}

fn sb_settled(start: SbStart) -> SbStartPlan {
    return SbStartPlan(start, false, 0.0, false, 0.0);
}

fn sb_unmoved(receiver: SbLocalReceiver, under: SbSample) -> SbStartPlan {
    return sb_settled(SbStart(receiver.position, 0.0, 0.0, max(under.distance, under.outside)));
}

fn sb_distance_at(shape: SbShape, point: vec3<f32>) -> f32 {
    let found = sb_sample(shape, point, vec3(0.0));
    return found.distance + found.outside;
}

// How far over a receiver its own baked surface can be, in the world's units.
fn sb_max_mismatch(pixel_width: f32) -> f32 {
    return max(sb_frame.max_mismatch, SB_MISMATCH_PIXELS * pixel_width);
}

// Where detail is missing, a lift that is taken on trust is capped, so that it cannot jump a roof.
fn sb_lift_over(found: SbSample, scale: f32) -> f32 {
    return min(SB_LIFT * found.voxel, select(SB_FAR, sb_frame.max_lift * scale, found.coarse));
}

// How far along the way to the eye it crosses the surface that is over the receiver. Negative if it does not.
fn sb_eye_crossing(shape: SbShape, receiver: SbLocalReceiver, under: SbSample) -> f32 {
    let way = normalize(receiver.to_eye);
    var closing = max(dot(way, receiver.normal), 0.0) + SB_MISMATCH_SLOPE;
    let least_thickness = SB_BRICK_THICKNESS * SB_MISMATCH_VOXEL_SHARE * under.distance;
    var found = under;
    var along = 0.0;
    for (var step = 0; step < SB_START_STEPS; step++) {
        let thickness = max(found.thickness, least_thickness);
        if found.distance < thickness {
            return along;
        }
        let before = found.distance;
        let stride = (before + 0.9 * thickness) / closing;
        along += stride;
        found = sb_sample(shape, receiver.position + way * along, vec3(0.0));
        found.distance += found.outside;
        if found.distance > 1.5 * under.distance || along > length(receiver.to_eye) {
            // At a hill's outline the way may dip first, and only cross much later.
            if dot(way, receiver.normal) < SB_MISMATCH_SLOPE {
                break;
            }
            return -1.0;
        }
        // The first stride allows for any slope. Later ones go by the slope that was found.
        closing = clamp(1.15 * (before - found.distance) / stride, 0.4 * closing, closing);
    }
    // The way only skims the surface. If the gap is too small to see, it has no shadow to keep.
    return select(-1.0, along, under.distance < receiver.pixel_width);
}

// Backs toward the eye until clear, then returns toward the planned start as far as it stays clear.
fn sb_start_from_eye(shape: SbShape, receiver: SbLocalReceiver, plan: SbStartPlan) -> vec3<f32> {
    let voxel = plan.voxel;
    let goal = receiver.position + receiver.normal * plan.start.lift;
    var way = normalize(receiver.to_eye);
    let least_rise = select(SB_LEAST_EYE_RISE, SB_LEAST_COARSE_EYE_RISE, plan.is_coarse);
    way += receiver.normal * max(least_rise - dot(way, receiver.normal), 0.0);
    var along = plan.crossing + SB_LIFT * voxel / dot(way, receiver.normal);
    var start = goal;
    var is_clear = false;
    var next = receiver.position + way * min(along, length(receiver.to_eye));
    for (var step = 0; step < 2 * SB_START_STEPS; step++) {
        let found = sb_sample(shape, next, vec3(0.0));
        let distance = found.distance + found.outside;
        // A coarser brick on the way blurs a wall by more.
        if distance >= SB_CLEAR * max(voxel, select(0.0, found.voxel, found.coarse)) {
            is_clear = true;
            start = next;
            let left = length(goal - start);
            if left < 0.01 * voxel {
                break;
            }
            // The next point must be clear too, so this stride cannot pass through a surface.
            next = mix(start, goal, min((distance + 0.5 * voxel) / left, 1.0));
        } else if is_clear {
            // Halve the stride that failed, as long as there is something to gain.
            if length(next - start) < 0.5 * voxel {
                break;
            }
            next = mix(start, next, 0.5);
        } else {
            start = next;
            if step == SB_START_STEPS / 2 {
                break;
            }
            along = 1.4 * along + 0.3 * voxel;
            next = receiver.position + way * min(along, length(receiver.to_eye));
        }
    }
    return start;
}

// `voxel` is the one that a start must keep clear by.
fn sb_plan_over_detail(shape: SbShape, receiver: SbLocalReceiver, under: SbSample, voxel: f32) -> SbStartPlan {
    let position = receiver.position;
    let normal = receiver.normal;
    let gap = under.distance + under.outside;

    // Seen from a point above both, the nearest surface is this far over the receiver.
    let lift = SB_LIFT * voxel;
    let above = position + normal * (max(gap, 0.0) + lift);
    let distance_above = sb_distance_at(shape, above);
    let ground = max(gap, 0.0) + lift - distance_above;
    let touches = gap < under.thickness;
    if !touches && ground < 0.5 * gap && gap >= SB_CLEAR * voxel {
        return sb_unmoved(receiver, under);
    }

    var is_open = ground < (SB_LIFT - SB_CLEAR) * voxel;
    if under.blur == 0.0 {
        // A sheet has no corners, and lies within its thickness of the triangles.
        is_open = ground < under.thickness;
    } else if is_open {
        let eye_side = receiver.to_eye - normal * dot(receiver.to_eye, normal);
        let beside = above + eye_side * (SB_WEDGE_PROBE * voxel / length(receiver.to_eye));
        is_open = sb_distance_at(shape, beside) >= SB_CLEAR * voxel;
    }
    if is_open {
        return sb_settled(SbStart(position, max(ground, 0.0) + lift, max(ground, 0.0), 0.0));
    }

    let crossing = sb_eye_crossing(shape, receiver, under);
    if crossing < 0.0 && gap >= SB_CLEAR * voxel {
        return sb_unmoved(receiver, under);
    }
    if crossing > 0.0 && distance_above >= SB_CLEAR * voxel && ground > 0.8 * gap {
        return sb_settled(SbStart(position, ground + lift, ground, 0.0));
    }
    let buried = select(0.0, clamp(ground, 0.0, gap + 0.1 * voxel), crossing >= 0.0);
    return SbStartPlan(SbStart(position, buried + lift, buried, 0.0), true, max(crossing, 0.0), false, voxel);
}

fn sb_plan_start(shape: SbShape, receiver: SbLocalReceiver) -> SbStartPlan {
    let under = sb_sample(shape, receiver.position, vec3(0.0));
    let gap = under.distance + under.outside;
    let is_near = gap < SB_NEAR_VOXELS * under.voxel;
    let baked_voxel = select(min(under.voxel, sb_finest_voxel(shape)), under.voxel, is_near);
    let voxel = max(baked_voxel, SB_MISMATCH_VOXEL_SHARE * gap);
    let mismatch = max(sb_max_mismatch(receiver.pixel_width / receiver.scale) * receiver.scale, SB_MISMATCH_VOXELS * voxel);
    if gap > mismatch {
        return sb_unmoved(receiver, under);
    }
    if under.coarse {
        let lift = select(0.0, SB_LIFT * under.voxel, is_near);
        return SbStartPlan(SbStart(receiver.position, lift, 0.0, 0.0), is_near, 0.0, true, voxel);
    }
    return sb_plan_over_detail(shape, receiver, under, voxel);
}

fn sb_start(shape: SbShape, receiver: SbLocalReceiver, is_to_lamp: bool) -> SbStart {
    let plan = sb_plan_start(shape, receiver);
    if !plan.needs_eye {
        return plan.start;
    }
    let on_trust = SbStart(receiver.position, min(plan.start.lift, sb_frame.max_lift * receiver.scale), 0.0, 0.0);
    // A lamp's ray has an end. Moved by whole coarse voxels, it could end short of a wall.
    if plan.is_coarse && is_to_lamp {
        return on_trust;
    }
    let start = sb_start_from_eye(shape, receiver, plan);
    if plan.is_coarse && distance(start, receiver.position) > SB_COARSE_START_VOXELS * plan.voxel {
        return on_trust;
    }
    let height = dot(start - receiver.position, receiver.normal);
    return SbStart(start - receiver.normal * height, height, max(height - SB_LIFT * plan.voxel, 0.0), 0.0);
}
