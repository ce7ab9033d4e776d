// Writes a tile of the mask: four lights, each joined by `min` with what is found pixel by pixel.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

// Pixels are filtered only where a penumbra is narrow.
const SB_APRON = 3;
// Each thread takes a column of this many pixels, which are in one cell and so share its records.
const SB_COLUMN = 2u;
const SB_RESOLVERS = vec2(SB_TILE.x, SB_TILE.y / SB_COLUMN);

fn sb_cell_of(pixel: vec2<i32>) -> vec2<i32> {
    return vec2<i32>(vec2<u32>(pixel) / u32(SB_CELL));
}

fn sb_corner_visibilities(cell: vec2<i32>, layer: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(vec4(
        textureLoad(sb_probes, sb_corner_of(cell, 0), layer, 0).r,
        textureLoad(sb_probes, sb_corner_of(cell, 1), layer, 0).r,
        textureLoad(sb_probes, sb_corner_of(cell, 2), layer, 0).r,
        textureLoad(sb_probes, sb_corner_of(cell, 3), layer, 0).r,
    ));
}

// A pixel's visibility before it is shared, if it is neither dark nor sky.
fn sb_own_visibility(pixel: vec2<i32>, cell: SbCell, corners: vec4<f32>) -> f32 {
    let bit = sb_pixel_bit(pixel);
    if (cell.listed & bit) != 0u {
        let rays = sb_pixel_rays(cell);
        return sb_mean_result(cell.first_ray + rays * countOneBits(cell.listed & (bit - 1u)), rays);
    }
    let share = vec2<f32>(vec2<u32>(pixel) % u32(SB_CELL)) / f32(SB_CELL);
    let ends = mix(corners.xy, corners.zw, share.y);
    return mix(ends.x, ends.y, share.x);
}

fn sb_site_visibility(pixel: vec2<i32>, layer: u32) -> f32 {
    let cell = sb_cell(sb_cell_of(pixel), layer);
    let corners = sb_corner_visibilities(sb_cell_of(pixel), layer);
    if ((cell.dark | cell.sky) & sb_pixel_bit(pixel)) != 0u || cell.is_left_over {
        return -1.0;
    }
    return sb_own_visibility(pixel, cell, corners);
}

// Whether a cell's listed pixels share their rays. In the narrowest penumbrae they do not.
fn sb_shares(cell: SbCell) -> bool {
    return cell.is_sampled && cell.listed != 0u && any(cell.grades > vec2(0u));
}

// The visibilities that the field gives a column, a byte each.
fn sb_marched(top: vec2<i32>, layer: u32, cell: SbCell, corners: vec4<f32>) -> u32 {
    var width = SB_FAR;
    if sb_shares(cell) {
        for (var index = 0; index < 4; index++) {
            width = min(width, sb_corner(sb_corner_of(sb_cell_of(top), index), layer).width);
        }
    }
    var column = 0u;
    for (var row = 0u; row < SB_COLUMN; row++) {
        let pixel = top + vec2(0, i32(row));
        let bit = sb_pixel_bit(pixel);
        let is_listed = (cell.listed & bit) != 0u;
        var visibility: f32;
        if ((cell.dark | cell.sky) & bit) != 0u {
            visibility = f32((cell.sky & bit) != 0u);
        } else if is_listed && cell.is_left_over {
            visibility = sb_left_over(pixel, layer, cell);
        } else if is_listed && sb_shares(cell) {
            visibility = sb_shared_visibility(pixel, layer, 1, cell.grades, width);
        } else {
            visibility = sb_own_visibility(pixel, cell, corners);
        }
        column |= sb_pack_share(visibility) << (8u * row);
    }
    return column;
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

// `marched` is 0 for each light that the pixel's tile does not have.
fn sb_write_pixel(pixel: vec2<i32>, quartet: u32, marched: vec4<f32>) {
    var channels = marched;
    var glass = vec3(1.0);
    let has_glass = SB_MAPS && !SB_LAMPS && sb_frame.glass_layer != 0u;
    if (SB_SCREEN_TRACES || SB_MAPS) && !sb_is_sky(sb_texel(pixel)) {
        let surface = sb_surface(sb_texel(pixel));
        for (var channel = 0u; channel < 4u; channel++) {
            if marched[channel] > 0.0 {
                channels[channel] = sb_joined(sb_light_of(4u * quartet + channel), surface, pixel, marched[channel]);
            }
        }
        if has_glass {
            glass = sb_glass_colour(surface);
        }
    }
    textureStore(sb_mask_out, pixel, select(0u, 1u + quartet, SB_LAMPS), channels);
    if has_glass {
        textureStore(sb_mask_out, pixel, sb_frame.glass_layer, vec4(glass, 1.0));
    }
}

// `quartet` counts the lights of this pass by fours. Every thread of the workgroup must call this.
fn sb_resolve(tile: vec2<u32>, quartet: u32, thread: u32) {
    var lights = (1u << sb_frame.sun_count) - 1u;
    if SB_LAMPS {
        lights = extractBits(textureLoad(sb_tiles, tile, 0)[quartet / 8u], 4u * (quartet % 8u), 4u);
    }
    if lights == 0u {
        return;
    }
    let top = vec2<i32>(tile * SB_TILE + vec2(thread % SB_TILE.x, thread / SB_TILE.x * SB_COLUMN));
    let is_on_screen = all(top < sb_view.size);
    var columns = vec4(0u);
    for (var left = lights; left != 0u; left &= left - 1u) {
        let channel = firstTrailingBit(left);
        let layer = 4u * quartet + channel;
        let cell = sb_cell(sb_cell_of(top), layer);
        let corners = sb_corner_visibilities(sb_cell_of(top), layer);
        if sb_group_any(is_on_screen && sb_shares(cell), thread) {
            sb_stage(tile, layer, 1, thread, SB_RESOLVERS.x * SB_RESOLVERS.y);
        }
        if is_on_screen {
            columns = select(columns, vec4(sb_marched(top, layer, cell, corners)), vec4(channel) == vec4(0u, 1u, 2u, 3u));
        }
    }
    for (var row = 0u; row < SB_COLUMN; row++) {
        let pixel = top + vec2(0, i32(row));
        if all(pixel < sb_view.size) {
            sb_write_pixel(pixel, quartet, vec4<f32>(extractBits(columns, 8u * row, 8u)) / 255.0);
        }
    }
}
