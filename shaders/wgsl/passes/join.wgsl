// Pass 8, in a frame with shadow maps or traces of the depth buffer. Joins those with what the field gave, by `min`. They
// hold for only one frame, so the result goes to another texture than the one that the next frame recalls.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

fn sb_joined(light: u32, surface: SbSurface, pixel: vec2<i32>, marched: f32) -> f32 {
    var visibility = marched;
    if SB_MAPS && sb_frame.lights[light].map != 0u {
        visibility = sb_join_map(light, surface, pixel, visibility);
    }
    // The depth buffer knows nothing of a surface's far side.
    let is_lit_in_view = dot(surface.normal, sb_disc(light, surface.position).toward) > 0.0;
    if SB_SCREEN_TRACES && is_lit_in_view {
        if sb_frame.contact_reach > 0.0 {
            visibility = min(visibility, sb_contact(light, surface));
        }
        if SB_LAMPS && sb_frame.lights[light].depth_steps > 0u && sb_depth_hides_lamp(light, surface) {
            visibility = 0.0;
        }
    }
    return visibility;
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = vec2<i32>(id.xy);
    let quartet = id.z;
    let lights = sb_quartet_of(sb_tile_lights(pixel), quartet);
    if lights == 0u || any(pixel >= sb_view.size) {
        return;
    }
    var channels = textureLoad(sb_other_mask, pixel, sb_mask_layer(quartet), 0);
    var glass = vec3(1.0);
    let has_glass = SB_MAPS && !SB_LAMPS && sb_frame.glass_layer != 0u;
    if (SB_SCREEN_TRACES || SB_MAPS) && !sb_is_sky(sb_texel(pixel)) {
        let surface = sb_surface(sb_texel(pixel));
        for (var left = lights; left != 0u; left &= left - 1u) {
            let channel = firstTrailingBit(left);
            if channels[channel] > 0.0 {
                channels[channel] = sb_joined(sb_light_of(4u * quartet + channel), surface, pixel, channels[channel]);
            }
        }
        if has_glass {
            glass = sb_glass_colour(surface);
        }
    }
    textureStore(sb_mask_out, pixel, sb_mask_layer(quartet), channels);
    if has_glass {
        textureStore(sb_mask_out, pixel, sb_frame.glass_layer, vec4(glass, 1.0));
    }
}
