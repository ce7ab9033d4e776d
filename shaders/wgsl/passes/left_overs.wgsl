// Pass 7. Does nothing unless the list overflowed, as many lamps over fine detail can make it. It then writes the mask
// again, tracing the rays that had no room where they are needed.

// With no neighbours to share with, a pixel in a penumbra needs more rays of its own.
const SB_LEFT_OVER_RAYS = 8u;

fn sb_left_over(pixel: vec2<i32>, layer: u32, cell: SbCell) -> f32 {
    let count = select(1u, SB_LEFT_OVER_RAYS, cell.is_sampled);
    var sum = 0.0;
    for (var sample = count; sample < 2u * count; sample++) {
        sum += sb_shade_sample(sb_light_of(layer), pixel, sample, vec2(0.0, SB_FAR));
    }
    return sum / f32(count);
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    if atomicLoad(&sb_list.count) <= sb_list_capacity() {
        return;
    }
    // Few threads are started, since there is seldom work for them.
    let stride = groups.xy * SB_GROUP_SIDE;
    for (var y = id.y; y < u32(sb_view.size.y); y += stride.y) {
        for (var x = id.x; x < u32(sb_view.size.x); x += stride.x) {
            sb_resolve(vec2<i32>(vec2(x, y)), id.z);
        }
    }
}
