// Pass 6. Writes every pixel of the mask.

// The next pass mends these.
fn sb_left_over(pixel: vec2<i32>, layer: u32, cell: SbCell) -> f32 {
    return 0.0;
}

@compute @workgroup_size(SB_TILE.x, SB_TILE.y)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    sb_resolve(vec2<i32>(id.xy), id.z);
}
