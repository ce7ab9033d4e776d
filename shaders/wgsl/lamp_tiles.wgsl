// Lists the lamps that reach each tile of the screen.

@group(1) @binding(3) var sb_tiles_out: texture_storage_2d<rgba32uint, write>;

const SB_ONE_TRACE = false;

var<workgroup> sb_lows: array<vec3<f32>, 64>;
var<workgroup> sb_highs: array<vec3<f32>, 64>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // A box for each thread's patch of pixels, since one around a tile with a depth edge in it would be huge.
    let patch_size = SB_TILE / 8u;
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
    sb_lows[thread] = low;
    sb_highs[thread] = high;
    workgroupBarrier();

    let lamp = sb_frame.lights[SB_SUNS + thread];
    // The sphere around a spot light's cone.
    let narrow = lamp.cone_cosine > 0.5;
    let radius = select(lamp.reach, lamp.reach / (2.0 * lamp.cone_cosine), narrow);
    let centre = lamp.place + lamp.axis * select(0.0, radius, narrow);
    var reaches = false;
    for (var at = 0u; at < 64u && !reaches && lamp.reach > 0.0; at++) {
        reaches = sb_lows[at].x <= sb_highs[at].x && sb_sphere_meets_box(centre, radius, sb_lows[at], sb_highs[at]);
    }
    let lamps = sb_gather_lights(thread, reaches);
    if thread == 0u {
        textureStore(sb_tiles_out, tile.xy, vec4(lamps, 0u, 0u));
    }
}
