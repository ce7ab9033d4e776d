// Writes a pixel of the mask: four lights, each joined by `min` with what is found pixel by pixel.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

fn sb_interpolated(pixel: vec2<i32>, layer: u32) -> f32 {
    let cell = vec2<i32>(vec2<u32>(pixel) / u32(SB_CELL));
    let corners = bitcast<vec4<f32>>(vec4(
        textureLoad(sb_probes, sb_corner_of(cell, 0), layer, 0).r,
        textureLoad(sb_probes, sb_corner_of(cell, 1), layer, 0).r,
        textureLoad(sb_probes, sb_corner_of(cell, 2), layer, 0).r,
        textureLoad(sb_probes, sb_corner_of(cell, 3), layer, 0).r,
    ));
    let share = vec2<f32>(pixel - cell * SB_CELL) / f32(SB_CELL);
    let ends = mix(corners.xy, corners.zw, share.y);
    return mix(ends.x, ends.y, share.x);
}

fn sb_cell_at(pixel: vec2<i32>, layer: u32) -> SbCell {
    return sb_cell(vec2<i32>(vec2<u32>(pixel) / u32(SB_CELL)), layer);
}

fn sb_site_visibility(pixel: vec2<i32>, layer: u32) -> f32 {
    let cell = sb_cell_at(pixel, layer);
    let bit = sb_pixel_bit(pixel);
    if ((cell.dark | cell.sky) & bit) != 0u || cell.is_left_over {
        return -1.0;
    }
    if (cell.listed & bit) == 0u {
        return sb_interpolated(pixel, layer);
    }
    let rays = select(1u, SB_PIXEL_RAYS, cell.is_sampled);
    return sb_mean_result(cell.first_ray + rays * countOneBits(cell.listed & (bit - 1u)), rays);
}

// The visibility that the field gives.
fn sb_marched(pixel: vec2<i32>, layer: u32) -> f32 {
    let cell = sb_cell_at(pixel, layer);
    let bit = sb_pixel_bit(pixel);
    if ((cell.dark | cell.sky) & bit) != 0u {
        return f32((cell.sky & bit) != 0u);
    }
    if (cell.listed & bit) == 0u {
        return sb_interpolated(pixel, layer);
    }
    if cell.is_left_over {
        return sb_left_over(pixel, layer, cell);
    }
    if !cell.is_sampled {
        return sb_site_visibility(pixel, layer);
    }
    var width = SB_FAR;
    for (var index = 0; index < 4; index++) {
        width = min(width, sb_corner(sb_corner_of(pixel / SB_CELL, index), layer).width);
    }
    return sb_shared_visibility(pixel, layer, 1, cell.grades, width);
}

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

// `quartet` counts the lights of this pass by fours.
fn sb_resolve(pixel: vec2<i32>, quartet: u32) {
    var lights = (1u << sb_frame.sun_count) - 1u;
    if SB_LAMPS {
        let tile = textureLoad(sb_tiles, vec2<u32>(pixel) / SB_TILE, 0);
        lights = extractBits(tile[quartet / 8u], 4u * (quartet % 8u), 4u);
    }
    if lights == 0u || any(pixel >= sb_view.size) {
        return;
    }
    var surface: SbSurface;
    let is_joined = (SB_SCREEN_TRACES || SB_MAPS) && !sb_is_sky(sb_texel(pixel));
    if is_joined {
        surface = sb_surface(sb_texel(pixel));
    }
    var channels = vec4(0.0);
    for (var left = lights; left != 0u; left &= left - 1u) {
        let channel = firstTrailingBit(left);
        let layer = 4u * quartet + channel;
        var visibility = sb_marched(pixel, layer);
        if is_joined && visibility > 0.0 {
            visibility = sb_joined(sb_light_of(layer), surface, pixel, visibility);
        }
        channels = select(channels, vec4(visibility), vec4(channel) == vec4(0u, 1u, 2u, 3u));
    }
    textureStore(sb_mask_out, pixel, select(0u, 1u + quartet, SB_LAMPS), channels);
    if SB_MAPS && !SB_LAMPS && sb_frame.glass_layer != 0u {
        let glass = select(vec3(1.0), sb_glass_colour(surface), is_joined);
        textureStore(sb_mask_out, pixel, sb_frame.glass_layer, vec4(glass, 1.0));
    }
}
