// Writes a pixel of the mask: four lights, each joined by `min` with what is found pixel by pixel.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

fn sb_channels(bits: u32) -> vec4<bool> {
    return (vec4(bits) & vec4(1u, 2u, 4u, 8u)) != vec4(0u);
}

fn sb_store(pixel: vec2<i32>, layer: u32, field: vec4<f32>) {
    var joined = field;
    if (SB_CONTACT || SB_MAPS) && any(field > vec4(0.0)) {
        let texel = sb_texel(pixel);
        var glass = vec3(1.0);
        if !sb_is_sky(texel) {
            let surface = sb_surface(texel);
            for (var channel = 0u; channel < select(sb_frame.sun_count, 4u, SB_LAMPS); channel++) {
                let light = 4u * layer + channel;
                let own = sb_channels(1u << channel);
                var visibility = dot(field, vec4<f32>(own));
                if SB_MAPS && visibility > 0.0 && sb_frame.lights[light].map != 0u {
                    visibility = sb_join_map(light, surface, pixel, visibility);
                }
                if SB_CONTACT && visibility > 0.0 {
                    visibility = min(visibility, sb_contact(surface, sb_frame.lights[light].place));
                }
                joined = select(joined, vec4(visibility), own);
            }
            if SB_MAPS && !SB_LAMPS {
                glass = sb_glass_colour(surface);
            }
        }
        if SB_MAPS && !SB_LAMPS && sb_frame.glass_layer != 0u {
            textureStore(sb_mask_out, pixel, sb_frame.glass_layer, vec4(glass, 1.0));
        }
    }
    textureStore(sb_mask_out, pixel, layer, joined);
}
