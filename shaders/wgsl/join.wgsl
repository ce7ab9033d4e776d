// Writes a pixel of the mask: four lights.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

fn sb_store(pixel: vec2<i32>, layer: u32, field: vec4<f32>) {
    textureStore(sb_mask_out, pixel, layer, sb_join(pixel, field));
}

// Joins the field's visibilities, by `min`, with what is found pixel by pixel.
fn sb_join(pixel: vec2<i32>, field: vec4<f32>) -> vec4<f32> {
    var joined = field;
    if SB_CONTACT && any(field > vec4(0.0)) {
        let texel = sb_texel(pixel);
        if !sb_is_sky(texel) {
            let surface = sb_surface(texel);
            for (var sun = 0u; sun < sb_frame.sun_count; sun++) {
                let own = vec4(0u, 1u, 2u, 3u) == vec4(sun);
                if any(own & (field > vec4(0.0))) {
                    joined = select(joined, min(joined, vec4(sb_contact(surface, sb_frame.lights[sun].place))), own);
                }
            }
        }
    }
    return joined;
}
