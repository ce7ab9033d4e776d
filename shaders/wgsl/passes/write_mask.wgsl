// Pass 6. Writes every pixel of the mask.

// The next pass mends these.
fn sb_left_over(pixel: vec2<i32>, layer: u32, cell: SbCell) -> f32 {
    return 0.0;
}

@compute @workgroup_size(SB_RESOLVERS.x, SB_RESOLVERS.y)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    sb_resolve(tile.xy, tile.z, thread);
}
