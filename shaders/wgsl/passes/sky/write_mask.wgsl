// Writes the sky's layer of the mask, from the four sites around each pixel.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

// The bent normal and the visibility.
fn sb_sky_at(pixel: vec2<i32>) -> vec4<f32> {
    let texel = sb_texel(pixel);
    if sb_is_sky(texel) {
        return vec4(0.0, 1.0, 0.0, 1.0);
    }
    let plane = sb_sky_plane(texel, sb_shading_normal(texel, sb_unprojected(texel)));
    // The nudge keeps a pixel that has a site from rounding down to the one before.
    let place = (vec2<f32>(pixel) + 0.01) / f32(sb_view.sky_spacing);
    let first = vec2<i32>(place);
    let within = fract(place);
    // A wire that has no site is in front of the sky, and so in the open.
    var sum = vec4(plane.normal, 1.0) * 1e-12;
    var total = 1e-12;
    for (var index = 0; index < 4; index++) {
        let step = sb_corner_of(vec2(0), index);
        let other = sb_sky_site(first + step);
        let offset = vec2<f32>(step) - within;
        let nearness = (1.001 - abs(offset.x)) * (1.001 - abs(offset.y));
        let weight = nearness * (sb_sky_likeness(plane, other, offset) + 1e-4) * other.coverage;
        sum += other.light * weight;
        total += weight;
    }
    let light = sum / total;
    // Where hardly any sky shows, the bent normal goes back to the surface's own.
    return vec4(normalize(light.xyz + 0.01 * plane.normal), light.w);
}

@compute @workgroup_size(SB_TILE.x, SB_TILE.y)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = vec2<i32>(id.xy);
    if all(pixel < sb_view.size) {
        let sky = sb_sky_at(pixel);
        textureStore(sb_mask_out, pixel, sb_frame.sky_layer, vec4(0.5 * sky.xyz + 0.5, sky.w));
    }
}
