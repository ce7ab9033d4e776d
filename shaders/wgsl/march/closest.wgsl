// The surface that is closest to a point, for collisions and for the debug views.

struct ShadowSurface {
    // How far away it is. Inside a proxy or the host's field this is negative; baked surfaces have no inside.
    distance: f32,
    // The distance's gradient: a unit vector away from the surface, or zero where there is none to tell.
    away: vec3<f32>,
    // The size of the voxels that were read, which near a surface is about how far `distance` can be off.
    voxel: f32,
    // Whether finer voxels exist here, and are not resident.
    is_coarse: bool,
}

struct SbClosest {
    surface: ShadowSurface,
    shape: u32,
}

fn sb_unit_or_zero(vector: vec3<f32>) -> vec3<f32> {
    return select(vec3(0.0), normalize(vector), dot(vector, vector) > 1e-30);
}

fn sb_brick_gradient(texel: vec3<f32>) -> vec3<f32> {
    // Half a voxel in from the brick's sides, each difference spans a whole voxel.
    let first = floor(texel / 8.0) * 8.0 + 1.0;
    let centre = clamp(texel, first, first + 6.0);
    let half = vec2(0.5, 0.0);
    return vec3(sb_growth(centre, half.xyy), sb_growth(centre, half.yxy), sb_growth(centre, half.yyx));
}

fn sb_closest_of_volume(shape: SbShape, point: vec3<f32>) -> ShadowSurface {
    let side = clamp(point, max(shape.low, vec3(0.0)), min(shape.high, shape.size));
    let found = sb_sample_volume(shape, side, vec3(0.0), true);
    var away = found.sheet_normal;
    if all(away == vec3(0.0)) {
        away = sb_unit_or_zero(sb_brick_gradient(found.texel));
    }
    // From the surface to the box's side, and on to the point. Every surface is in the box, so that way never turns back.
    let outside = point - side;
    let way = away * found.distance + outside;
    let distance = max(length(way), length(vec2(found.distance, length(outside))));
    return ShadowSurface(distance, sb_unit_or_zero(way + away * 1e-9), found.voxel, found.coarse);
}

fn sb_closest_of_proxy(shape: SbShape, point: vec3<f32>) -> ShadowSurface {
    let beyond = abs(point) - shape.size;
    let most = max(beyond.x, max(beyond.y, beyond.z));
    let outside = max(beyond, vec3(0.0));
    // Inside the core, the way out is through the nearest face.
    let way = select(outside, step(vec3(most), beyond), most <= 0.0) * select(vec3(1.0), vec3(-1.0), point < vec3(0.0));
    return ShadowSurface(length(outside) + min(most, 0.0) - shape.extent, sb_unit_or_zero(way), 0.0, false);
}

fn sb_closest_of_host(shape: SbShape, point: vec3<f32>) -> ShadowSurface {
    let distance = shadow_host_distance(point);
    let step = vec2(shape.voxel, 0.0);
    let beside = vec3(shadow_host_distance(point + step.xyy), shadow_host_distance(point + step.yxy), shadow_host_distance(point + step.yyx));
    return ShadowSurface(distance, sb_unit_or_zero(beside - distance), shape.voxel, false);
}

fn sb_closest_of(shape: SbShape, position: vec3<f32>) -> ShadowSurface {
    let point = vec4(position, 1.0) * shape.to_local;
    var local: ShadowSurface;
    if shape.kind == SB_PROXY {
        local = sb_closest_of_proxy(shape, point);
    } else if sb_is_host(shape) {
        local = sb_closest_of_host(shape, point);
    } else {
        local = sb_closest_of_volume(shape, point);
    }
    // The gradient's length in the world is the shape's scale across the surface, however the shape is stretched.
    let gradient = (shape.to_local * local.away).xyz;
    let scale = length(select(gradient, shape.to_local[0].xyz, all(local.away == vec3(0.0))));
    return ShadowSurface(local.distance / scale, gradient / scale, local.voxel / scale, local.is_coarse);
}

// A veil dims light, and has nothing to touch.
fn sb_has_surface(shape: SbShape) -> bool {
    return sb_is_present(shape) && !sb_is_kind(shape.kind, SB_VEIL);
}

// If nothing is within `reach`, the distance is `reach` and there is no shape.
fn sb_closest(position: vec3<f32>, reach: f32) -> SbClosest {
    var closest = SbClosest(ShadowSurface(reach, vec3(0.0), 0.0, false), SB_NO_SHAPE);
    for (var tree = 0u; tree < 3u; tree++) {
        let nodes = sb_frame.trees[tree].xy;
        var next = 0u;
        while next < nodes.y {
            let node = sb_nodes[nodes.x + next];
            let is_near = distance(position, clamp(position, node.low, node.high)) <= max(closest.surface.distance, 0.0);
            next = sb_node_after(next, node, is_near);
            if is_near && node.shape != SB_NO_SHAPE && sb_has_surface(sb_shapes[node.shape]) {
                let surface = sb_closest_of(sb_shapes[node.shape], position);
                if surface.distance < closest.surface.distance {
                    closest = SbClosest(surface, node.shape);
                }
            }
        }
    }
    return closest;
}
