// The one march, for suns and lamps, passes and hosts' shaders.

// A ray keeps this many voxels off the plane that it started from, or that plane would stop it.
const SB_LIFT = 0.87;
// Filtered and chamfered distances read a little high, so a full step could cross a wall.
const SB_SAFE_SHARE = 0.88;
// A ray oversteps by this share of a surface's thickness, and a sample may read as much too high. It is still stopped.
const SB_OVERSTEP = 0.3;
// The cone stays within this share of the ray's height, or the floor itself would dim a wide or low sun.
const SB_CONE_OVER_HEIGHT = 0.75;
// Half of a true disc shows at the edge itself, so the sooner the light comes back the less shadows swell.
const SB_EASE = 1.5;
// Top bricks hold no distance beyond 16 voxels, so a cone wider than this many bricks would be dimmed by nothing.
const SB_WIDEST_CONE = 2.2;
// A brick that reads more than this has no finer brick near, so its own voxel size says nothing of any surface.
const SB_NEAR_VOXELS = 1.35;

struct SbRay {
    origin: vec3<f32>,
    normal: vec3<f32>,
    toward: vec3<f32>,
    length: f32,
    // The cone's radius at t is min(t * spread, widest); `spread` is 1 / k.
    spread: f32,
    widest: f32,
    // The ray also stands for its neighbours this far away, unless it passes nearer than that to something.
    guard: f32,
    // It may pass nearer where the cone's radius is over this, as the shadow is smooth there.
    sharp: f32,
    // How much of a brick's blur it may sidestep, from 0 to 1.
    sidestep: f32,
    steps: u32,
}

struct SbTrace {
    // The least distance over the cone's radius, up to 1. `sb_penumbra_ease` makes a visibility of it.
    ratio: f32,
    // Nothing sharp came within the guard.
    resolved: bool,
    steps: u32,
    // How far along the ray it was stopped, if it was.
    hit: f32,
}

// Where a ray enters and leaves a box.
fn sb_span(origin: vec3<f32>, inverse: vec3<f32>, low: vec3<f32>, high: vec3<f32>, length: f32) -> vec2<f32> {
    let a = (low - origin) * inverse;
    let b = (high - origin) * inverse;
    let near = min(a, b);
    let far = max(a, b);
    return vec2(max(max(near.x, near.y), max(near.z, 0.0)), min(min(far.x, far.y), min(far.z, length)));
}

fn sb_inverse(direction: vec3<f32>) -> vec3<f32> {
    return 1.0 / select(direction, vec3(1e-12), abs(direction) < vec3(1e-12));
}

// The distance to the thickened surface. The thickening fades out by the distance where voxels may double, so
// that it does not jump there.
fn sb_thinned(distance: f32, thickness: f32, voxel: f32) -> f32 {
    return distance - thickness * saturate((SB_NEAR_VOXELS * voxel - distance) / (SB_NEAR_VOXELS * voxel - thickness));
}

// Any unit vector at right angles to one.
fn sb_beside(direction: vec3<f32>) -> vec3<f32> {
    return normalize(cross(direction, select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), abs(direction.y) > 0.99)));
}

// The direction, across a ray, away from the surface that it grazed.
fn sb_away(texel: vec3<f32>, toward: vec3<f32>) -> vec3<f32> {
    let right = sb_beside(toward);
    let up = cross(toward, right);
    let away = right * sb_growth(texel, 0.6 * right) + up * sb_growth(texel, 0.6 * up);
    return away / max(length(away), 0.05);
}

// A proxy is a box with a radius around it, so a ray's nearest approach to it needs no march.
fn sb_pass_proxy(shape: SbShape, origin: vec3<f32>, ray: SbRay, so_far: SbTrace) -> SbTrace {
    let core = shape.size;
    if distance(origin, clamp(origin, -core, core)) < shape.extent + shape.voxel {
        return so_far;
    }
    // The squared distance to the core is convex along the ray, so halving on its slope finds the least.
    let toward = vec4(ray.toward, 0.0) * shape.to_local;
    var t = -dot(origin, toward);
    var step = 0.5 * dot(core, abs(toward));
    for (var halvings = 0; halvings < 8; halvings++) {
        let point = origin + toward * t;
        t -= step * sign(dot(point - clamp(point, -core, core), toward));
        step *= 0.5;
    }
    t = clamp(t, 0.0, ray.length);
    let point = origin + toward * t;
    // Halving could step over a thin core.
    let through = sb_span(origin, sb_inverse(toward), -core, core, ray.length);
    let gap = select(distance(point, clamp(point, -core, core)), 0.0, through.x <= through.y) - shape.extent;
    let room = SB_CONE_OVER_HEIGHT * t * dot(ray.normal, ray.toward);
    let radius = min(min(t * ray.spread, ray.widest), room);
    let ratio = min(so_far.ratio, saturate((gap - 0.1 * shape.voxel) / max(radius, 1e-20)));
    let resolved = so_far.resolved && (gap >= min(ray.guard, room) || radius > ray.sharp);
    return SbTrace(ratio, resolved, so_far.steps + 1u, select(so_far.hit, t, ratio == 0.0));
}

// Marches in the shape's own space, so that any transform casts.
fn sb_march(shape: SbShape, ray: SbRay, so_far: SbTrace) -> SbTrace {
    var origin = vec4(ray.origin, 1.0) * shape.to_local;
    if shape.kind == SB_REMOVED {
        return so_far;
    }
    if shape.kind == SB_PROXY {
        return sb_pass_proxy(shape, origin, ray, so_far);
    }
    let stretched = vec4(ray.toward, 0.0) * shape.to_local;
    let scale = length(stretched);
    let toward = stretched / scale;
    // Normals go by the cofactors. A mirror flips them, so take the side that the ray is on.
    let rows = mat3x3(shape.to_local[0].xyz, shape.to_local[1].xyz, shape.to_local[2].xyz);
    let across = normalize(ray.normal * mat3x3(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1])));
    let rise = abs(dot(across, toward));
    let normal = select(across, -across, dot(across, toward) < 0.0);

    let guard = ray.guard * scale;
    let inverse = sb_inverse(toward);
    let furthest = min(ray.length * scale, length(max(abs(shape.low - origin), abs(shape.high - origin))));
    let margin = min(furthest * ray.spread, ray.widest * scale) + guard;
    let span = sb_span(origin, inverse, shape.low - margin, shape.high + margin, ray.length * scale);
    if span.x > span.y {
        return so_far;
    }

    var trace = so_far;
    var penumbra = sb_penumbra_start(so_far.ratio);
    var lift = SB_LIFT * select(shape.extent, shape.voxel, shape.kind == SB_HOST);
    // The last sample that was free, and the step from there.
    var t = span.x;
    var step = 0.0;
    // How far past a surface that step may have gone. It matters where the voxels become finer.
    var overshoot = 0.0;
    var dodged = false;
    var left = ray.steps;
    // Out of steps means hugging a wall, and dark is the safe guess.
    trace.ratio = 0.0;
    for (; left > 0u; left--) {
        // Sliding along at the lift until the true ray rises past it leaves distant shadows where they belong.
        let at = t + step;
        let point = origin + toward * at + normal * max(lift - at * rise, 0.0);
        let found = sb_sample(shape, point, toward - normal * select(0.0, rise, at * rise < lift));
        let distance = found.distance + found.outside;
        let height = max(at * rise, lift);
        let held = select(SB_WIDEST_CONE + found.outside, 1e30, SB_HAS_HOST && shape.kind == SB_HOST);
        let radius = min(min(at * ray.spread, ray.widest * scale), held);
        var room = SB_CONE_OVER_HEIGHT * height;
        var thinned = distance;
        let may_be_past = overshoot;
        overshoot = 0.0;
        if distance < max(SB_NEAR_VOXELS * found.voxel, may_be_past) {
            let needed = min(SB_LIFT * found.voxel, select(1e30, sb_frame.max_lift * scale, found.coarse));
            if height < 0.99 * needed && distance < needed {
                lift = needed;
                continue;
            }
            lift = min(lift, needed);
            let blur = select(found.blur * ray.sidestep, 0.0, dodged);
            if distance < max(found.thickness, may_be_past) {
                if blur == 0.0 || found.coarse || step == 0.0 || distance >= found.thickness {
                    trace.hit = at / scale;
                    break;
                }
                // Once, a ray may sidestep the blur, which takes outlines back to where they belong. It does so
                // from its last free sample, so a wall still stops it.
                origin += sb_away(found.texel, toward) * blur;
                dodged = true;
                trace.resolved &= radius > ray.sharp * scale;
                step = 0.0;
                penumbra = sb_penumbra_start(penumbra.least);
                continue;
            }
            overshoot = 2.0 * SB_OVERSTEP * found.thickness;
            thinned = sb_thinned(distance, found.thickness - blur, found.voxel);
            room = SB_CONE_OVER_HEIGHT * max(sb_thinned(height, found.thickness, found.voxel), 0.0);
        }

        trace.resolved = trace.resolved && (thinned >= min(guard, room) || min(radius, room) > ray.sharp * scale);
        penumbra = sb_penumbra_add(penumbra, thinned / max(min(radius, room), 1e-20), step);
        if penumbra.least <= SB_UMBRA {
            trace.hit = at / scale;
            break;
        }
        if at >= span.y {
            trace.ratio = penumbra.least;
            break;
        }
        step = max(SB_SAFE_SHARE * max(found.distance, found.outside) + 0.5 * overshoot, found.leap);
        // A penumbra only a few voxels wide needs closer samples, or it shows where they happened to fall.
        if found.blur > 0.0 && ray.sidestep < 1.0 && abs(radius - 1.6 * found.voxel) < 1.4 * found.voxel && distance < min(2.0 * found.voxel, 0.7 * height) {
            step = max(distance - 0.7 * found.voxel, 0.4 * found.voxel);
        }
        // A grazing ray that is short of steps, with only its own plane near, climbs away from it. That loses only
        // low and distant occluders.
        if 8u * left < 3u * ray.steps && abs(distance - height) < 0.1 * height {
            lift = 1.25 * height;
            step *= 0.9;
        }
        step = min(step, 1.00001 * span.y - at);
        t = at;
    }
    trace.steps += ray.steps - left + 1u;
    return trace;
}

// Set where a shadow map stands in for volumes and proxies.
var<private> sb_only_host = false;
// Set by a trace that found everything but the proxies well clear, and for one that may take that as known.
var<private> sb_only_proxies = false;

// Marches every shape whose box the ray's cone touches.
fn sb_trace(ray: SbRay) -> SbTrace {
    var trace = SbTrace(1.0, true, 0u, ray.length);
    let inverse = sb_inverse(ray.toward);
    // Still shapes, then moving ones, then proxies.
    var tree = select(0u, 2u, sb_only_proxies);
    var at = 0u;
    var range = select(sb_frame.trees[1].xy, sb_frame.trees[0].xy, sb_only_proxies);
    while trace.ratio > 0.0 {
        // Find the next shape first, so that neighbouring rays march together.
        var shape = SB_NO_SHAPE;
        while shape == SB_NO_SHAPE && tree < 3u {
            if at >= range.y {
                tree++;
                at = 0u;
                range = select(sb_frame.trees[0].xy, sb_frame.trees[2].xy, tree == 1u);
                sb_only_proxies |= SB_ONE_TRACE && tree == 2u && trace.resolved && trace.ratio == 1.0;
                continue;
            }
            let node = sb_nodes[range.x + at];
            let furthest = dot(select(node.low, node.high, ray.toward > vec3(0.0)) - ray.origin, ray.toward);
            let margin = min(clamp(furthest, 0.0, ray.length) * ray.spread, ray.widest) + min(ray.guard, SB_CONE_OVER_HEIGHT * max(furthest, 0.0));
            let span = sb_span(ray.origin, inverse, node.low - margin, node.high + margin, ray.length);
            // A fragment's helper invocations may read zeros, and must still get to the end.
            at = max(select(node.skip, 0u, span.x <= span.y), at + 1u);
            shape = select(SB_NO_SHAPE, node.shape, span.x <= span.y);
        }
        if shape == SB_NO_SHAPE {
            break;
        }
        if !sb_only_host || sb_shapes[shape].kind == SB_HOST {
            trace = sb_march(sb_shapes[shape], ray, trace);
        }
    }
    return trace;
}
