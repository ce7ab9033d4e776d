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

@compute @workgroup_size(SB_RESOLVERS.x, SB_RESOLVERS.y)
fn main(
    @builtin(workgroup_id) first: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    if !sb_group_any(thread == 0u && atomicLoad(&sb_list.count) > sb_list_capacity(), thread) {
        return;
    }
    // Few workgroups are started, since there is seldom work for them.
    let tiles = sb_tile_count();
    for (var job = first.x; job < tiles.x * tiles.y * sb_quartet_count(); job += groups.x) {
        sb_resolve(vec2(job % tiles.x, job / tiles.x % tiles.y), job / (tiles.x * tiles.y), thread);
    }
}
