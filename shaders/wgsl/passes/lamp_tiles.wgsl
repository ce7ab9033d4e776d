// Lists the lamps that reach each tile of the screen.

@group(1) @binding(3) var sb_tiles_out: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(32)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // A box for each thread's patch of pixels, since one around a tile with a depth edge in it would be huge.
    let patch_size = SB_TILE / vec2(8u, 4u);
    let corner = tile.xy * SB_TILE + vec2(thread % 8u, thread / 8u) * patch_size;
    var low = vec3(1e30);
    var high = vec3(-1e30);
    for (var at = 0u; at < patch_size.x * patch_size.y; at++) {
        let texel = sb_texel(vec2<i32>(corner + vec2(at % patch_size.x, at / patch_size.x)));
        if !sb_is_sky(texel) {
            let position = sb_unproject(texel.place) + sb_view.eye;
            low = min(low, position);
            high = max(high, position);
        }
    }
    var found = vec2(0u);
    for (var index = 0u; index < sb_frame.lamp_count && low.x <= high.x; index++) {
        let sphere = sb_frame.lamp_spheres[index];
        found |= sb_light_bit(index, sb_sphere_meets_box(sphere.xyz, sphere.w, low, high));
    }
    let lamps = sb_gather_lights(thread, found);
    if thread == 0u {
        textureStore(sb_tiles_out, tile.xy, vec4(lamps, 0u, 0u));
    }
}
