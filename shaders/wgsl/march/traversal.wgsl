// Walks the three BVHs, and marches each shape whose box a ray's cone touches.

// Still instances come first, as they stop most of the rays that are stopped.
const SB_STILL_BVH = 1u;
const SB_MOVING_BVH = 2u;
const SB_PROXY_BVH = 0u;

// A place in the walk.
struct SbCursor {
    // The BVH's first node and its node count.
    nodes: vec2<u32>,
    next_node: u32,
    finished_bvhs: u32,
}

fn sb_cone_meets_node(ray: SbRay, inverse: vec3<f32>, node: SbNode) -> bool {
    let origin = ray.receiver.position;
    let far_corner = select(node.low, node.high, ray.toward > vec3(0.0));
    let furthest = clamp(dot(far_corner - origin, ray.toward), 0.0, ray.last);
    let margin = sb_cone_radius(ray, furthest) + min(ray.guard, SB_CONE_OVER_HEIGHT * furthest);
    let span = sb_span(origin, inverse, node.low - margin, node.high + margin, vec2(ray.first, ray.last));
    return span.x <= span.y;
}

// Into a node's children, or past them.
fn sb_node_after(index: u32, node: SbNode, descends: bool) -> u32 {
    // A fragment's helper invocations may read zeros, and must still get to the end.
    return max(select(node.skip, 0u, descends), index + 1u);
}

fn sb_is_present(shape: SbShape) -> bool {
    // A host's shader may have been compiled before the host's field was set.
    return shape.kind != SB_REMOVED && (SB_HAS_HOST || shape.kind != SB_HOST);
}

// The next shape on the ray's way, or `SB_NO_SHAPE` when there are no more.
fn sb_next_shape(cursor: ptr<function, SbCursor>, ray: SbRay) -> u32 {
    let inverse = sb_inverse(ray.toward);
    var shape = SB_NO_SHAPE;
    while shape == SB_NO_SHAPE && (*cursor).finished_bvhs < 3u {
        if (*cursor).next_node >= (*cursor).nodes.y {
            let finished = (*cursor).finished_bvhs + 1u;
            let nodes = select(sb_frame.trees[SB_PROXY_BVH].xy, sb_frame.trees[SB_MOVING_BVH].xy, finished == 1u);
            *cursor = SbCursor(nodes, 0u, finished);
            continue;
        }
        let node = sb_nodes[(*cursor).nodes.x + (*cursor).next_node];
        let is_met = sb_cone_meets_node(ray, inverse, node);
        (*cursor).next_node = sb_node_after((*cursor).next_node, node, is_met);
        shape = select(SB_NO_SHAPE, node.shape, is_met);
    }
    return shape;
}

// `only_host` leaves out volumes and proxies, where a shadow map stands in for them.
fn sb_trace(ray: SbRay, only_host: bool) -> SbTrace {
    var trace = SB_CLEAR_TRACE;
    var cursor = SbCursor(sb_frame.trees[SB_STILL_BVH].xy, 0u, 0u);
    while trace.clearance > 0.0 {
        // Finding the next shape in a loop of its own lets neighbouring rays march together.
        let index = sb_next_shape(&cursor, ray);
        if index == SB_NO_SHAPE {
            break;
        }
        let shape = sb_shapes[index];
        if !sb_is_present(shape) || (only_host && shape.kind != SB_HOST) {
            continue;
        }
        if shape.kind == SB_PROXY {
            trace = sb_pass_proxy(shape, ray, trace);
        } else {
            trace = sb_march(shape, ray, trace);
        }
    }
    return trace;
}
