// Pass 6. Writes every pixel of the mask.

// The next pass mends these.
fn sb_left_over(pixel: vec2<i32>, layer: u32, cell: SbCell) -> f32 {
    return 0.0;
}

// A workgroup writes each quartet in another tile, since the tiles that have much to write lie together.
fn sb_tile_for(group: vec2<u32>, quartet: u32) -> vec2<u32> {
    let rows = sb_tile_count().y;
    return vec2(group.x, (group.y + quartet * rows / sb_quartet_count()) % rows);
}

@compute @workgroup_size(SB_RESOLVERS.x, SB_RESOLVERS.y)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var quartets = 1u;
    if SB_LAMPS {
        let has_work = thread < sb_quartet_count() && sb_doubtful_in(sb_tile_for(group.xy, thread), thread) != 0u;
        quartets = sb_gather_lights(thread, sb_light_bit(thread, has_work)).x;
    }
    if quartets == 0u {
        return;
    }
    loop {
        let quartet = firstTrailingBit(quartets);
        sb_resolve(select(group.xy, sb_tile_for(group.xy, quartet), SB_LAMPS), quartet, thread);
        quartets &= quartets - 1u;
        if quartets == 0u {
            break;
        }
    }
}
