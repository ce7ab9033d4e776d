// A ray past a proxy. That is a box with a radius around it, so the nearest approach needs no march.

fn sb_box_distance(point: vec3<f32>, half_sides: vec3<f32>) -> f32 {
    return distance(point, clamp(point, -half_sides, half_sides));
}

// The squared distance to a box is convex along a line, so halving on its slope finds the least.
fn sb_nearest_approach(origin: vec3<f32>, toward: vec3<f32>, half_sides: vec3<f32>) -> f32 {
    var along = -dot(origin, toward);
    var step = 0.5 * dot(half_sides, abs(toward));
    for (var halvings = 0; halvings < 8; halvings++) {
        let point = origin + toward * along;
        along -= step * sign(dot(point - clamp(point, -half_sides, half_sides), toward));
        step *= 0.5;
    }
    return along;
}

fn sb_pass_proxy(shape: SbShape, ray: SbRay, so_far: SbTrace) -> SbTrace {
    let origin = vec4(ray.receiver.position, 1.0) * shape.to_local;
    let toward = vec4(ray.toward, 0.0) * shape.to_local;
    let core = shape.size;
    // A proxy does not shadow the mesh inside it.
    if sb_box_distance(origin, core) < shape.extent + shape.voxel {
        return so_far;
    }
    let along = clamp(sb_nearest_approach(origin, toward, core), 0.0, ray.last);
    var gap = sb_box_distance(origin + toward * along, core) - shape.extent - 0.1 * shape.voxel;
    // Halving could step over a thin core.
    let through = sb_span(origin, sb_inverse(toward), -core, core, vec2(0.0, ray.last));
    if through.x <= through.y {
        gap = 0.0;
    }

    var trace = so_far;
    trace.steps++;
    let headroom = SB_CONE_OVER_HEIGHT * along * abs(dot(ray.receiver.normal, ray.toward));
    let cone_radius = sb_cone_radius(ray, along);
    if gap < min(cone_radius + ray.guard, headroom) {
        sb_note_near(&trace, along);
    }
    if gap <= 0.0 {
        sb_note_hit(&trace, along);
    } else if SB_SOFT_CONES && ray.is_soft {
        trace.clearance = min(trace.clearance, gap / max(min(cone_radius, headroom), 1e-20));
    }
    return trace;
}
