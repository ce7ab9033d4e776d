// The one march, for suns and lamps, passes and hosts' shaders.

// A ray keeps this many voxels off the plane that it started from, or that plane would stop it.
const SB_LIFT = 0.87;
// Filtered and chamfered distances read a little high, so a full step could cross a wall.
const SB_SAFE_SHARE = 0.9;
// The cone stays within this share of the ray's height, or the floor itself would dim a wide or low sun.
const SB_CONE_OVER_HEIGHT = 0.75;
// Top bricks hold no distance beyond 16 voxels, so a cone wider than this many bricks would be dimmed by nothing.
const SB_WIDEST_CONE = 2.2;
// The share of the longest step that the last two samples predict to be safe.
const SB_DARING = 0.85;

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
    steps: u32,
}

struct SbTrace {
    visibility: f32,
    // Nothing came within the guard.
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
fn sb_thinned(distance: f32, found: SbSample) -> f32 {
    return min(distance, (distance - found.thickness) * (1.75 / (1.75 - SB_BRICK_THICKNESS)));
}

// Marches in the shape's own space, so that any transform casts.
fn sb_march(shape: SbShape, ray: SbRay, so_far: SbTrace) -> SbTrace {
    let origin = vec4(ray.origin, 1.0) * shape.to_local;
    if shape.kind == SB_REMOVED || (shape.kind == SB_PROXY && sb_proxy(shape.size, shape.extent, origin) < shape.voxel) {
        return so_far;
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
    let widest = ray.widest * scale;
    let inverse = sb_inverse(toward);
    let furthest = min(ray.length * scale, length(max(abs(shape.low - origin), abs(shape.high - origin))));
    let margin = min(furthest * ray.spread, widest) + guard;
    let span = sb_span(origin, inverse, shape.low - margin, shape.high + margin, ray.length * scale);
    if span.x > span.y {
        return so_far;
    }

    var trace = so_far;
    var penumbra = sb_penumbra_start(so_far.visibility);
    var lift = SB_LIFT * select(shape.voxel, shape.extent, shape.kind < SB_PROXY);
    // The last accepted sample: where it was, its distance, and how far on the ray is clear.
    var t = span.x;
    var last = 0.0;
    var clear = 0.0;
    var step = 0.0;
    for (var left = ray.steps; left > 0u; left--) {
        trace.steps++;
        // Sliding along at the lift until the true ray rises past it leaves distant shadows where they belong.
        let at = min(t + step, span.y);
        let height = max(at * rise, lift);
        let found = sb_sample(shape, origin + toward * at + normal * (height - at * rise));
        let distance = found.distance + found.outside;
        let needed = min(SB_LIFT * found.voxel, select(1e30, sb_frame.max_lift * scale, found.coarse));
        if distance < needed && height < 0.99 * needed {
            lift = needed;
            continue;
        }
        if distance < found.thickness {
            return SbTrace(0.0, false, trace.steps, at / scale);
        }

        let thinned = sb_thinned(distance, found);
        let room = max(SB_CONE_OVER_HEIGHT * sb_thinned(height, found), 0.0);
        let radius = min(min(at * ray.spread, widest), min(room, select(1e30, SB_WIDEST_CONE + found.outside, shape.kind < SB_PROXY)));
        let watched = select(0.0, min(guard, room), trace.resolved);
        // The length of ray that this sample proves clear, out to the widest radius that still matters.
        let safe = SB_SAFE_SHARE * length(vec2(found.distance, found.outside));
        let matters = max(radius * penumbra.least, watched);
        let proven = sqrt(max(safe * safe - matters * matters - 0.6 * found.voxel * found.voxel, 0.0));
        if step > last * SB_SAFE_SHARE && clear + proven < at - t {
            // The dare failed: something may lie between the two samples.
            step = last * SB_SAFE_SHARE;
            continue;
        }

        trace.resolved = trace.resolved && thinned >= watched;
        penumbra = sb_penumbra_add(penumbra, thinned / max(radius, 1e-20), max(at - t, 1e-20));
        if at >= span.y {
            trace.visibility = penumbra.least;
            return trace;
        }
        // If the distance keeps changing at this rate, a much longer step will still leave the two proofs touching.
        let reach = safe / SB_SAFE_SHARE;
        let rate = select(clamp((reach - last) / (at - t), -1.0, 0.7), rise * 0.5, at <= t);
        step = max(reach * SB_SAFE_SHARE, SB_DARING * 2.0 * proven / (1.0 - rate * proven / reach));
        t = at;
        last = reach;
        clear = proven;
        lift = min(lift, needed);
    }
    // Out of steps means hugging a wall, and dark is the safe guess.
    return SbTrace(0.0, false, trace.steps, t / scale);
}

// Marches every shape whose box the ray's cone touches.
fn sb_trace(ray: SbRay) -> SbTrace {
    var trace = SbTrace(1.0, true, 0u, ray.length);
    let inverse = sb_inverse(ray.toward);
    var tree = 0u;
    var at = 0u;
    var range = sb_frame.trees[0].xy;
    while trace.visibility > 0.0 {
        // Find the next shape first, so that neighbouring rays march together.
        var shape = SB_NO_SHAPE;
        while shape == SB_NO_SHAPE && tree < 3u {
            if at >= range.y {
                tree++;
                at = 0u;
                range = sb_frame.trees[min(tree, 2u)].xy;
                continue;
            }
            let node = sb_nodes[range.x + at];
            let furthest = dot(select(node.low, node.high, ray.toward > vec3(0.0)) - ray.origin, ray.toward);
            let margin = min(clamp(furthest, 0.0, ray.length) * ray.spread, ray.widest) + ray.guard;
            let span = sb_span(ray.origin, inverse, node.low - margin, node.high + margin, ray.length);
            at = select(node.skip, at + 1u, span.x <= span.y);
            shape = select(SB_NO_SHAPE, node.shape, span.x <= span.y);
        }
        if shape == SB_NO_SHAPE {
            break;
        }
        trace = sb_march(sb_shapes[shape], ray, trace);
    }
    return trace;
}
