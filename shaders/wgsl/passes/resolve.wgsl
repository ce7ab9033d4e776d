// Writes a tile of the mask, for four lights.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

// Pixels are filtered only where a penumbra is narrow.
const SB_APRON = 3;
// Each thread takes a column of this many pixels, which are in one cell and so share its records.
const SB_COLUMN = 2u;
const SB_RESOLVERS = vec2(SB_TILE.x, SB_TILE.y / SB_COLUMN);

// A light that is in no doubt in a tile has no records there.
const SB_SETTLED_CELL = SbCell(0u, 0u, SB_WHOLE_CELL, 0u, false, 0u, false, vec2(0u));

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

// A pixel's visibility before it is shared, if it is neither dark nor settled.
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

fn sb_settled_visibility(pixel: vec2<i32>, layer: u32) -> f32 {
    if !sb_reuses() {
        return 1.0;
    }
    let texel = sb_texel(pixel);
    if sb_is_sky(texel) {
        return 1.0;
    }
    return sb_recall(texel, sb_footprint(texel), layer).visibility;
}

// What a settled pixel shares with its neighbours, or a negative number. It is blurred anyway, so this can be rough.
fn sb_settled_share(pixel: vec2<i32>, layer: u32) -> f32 {
    if !sb_reuses() {
        return -1.0;
    }
    let texel = sb_texel(pixel);
    let footprint = sb_rough_footprint(texel.place);
    let visibility = dot(footprint.weights, sb_last_visibilities(footprint.middle, layer));
    return select(-1.0, visibility, footprint.is_whole && !sb_is_sky(texel));
}

fn sb_site_visibility(pixel: vec2<i32>, layer: u32) -> f32 {
    let cell = sb_cell(sb_cell_of(pixel), layer);
    let corners = sb_corner_visibilities(sb_cell_of(pixel), layer);
    if (cell.settled & sb_pixel_bit(pixel)) != 0u {
        return sb_settled_share(pixel, layer);
    }
    if (cell.dark & sb_pixel_bit(pixel)) != 0u || cell.is_left_over {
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
        if (cell.dark & bit) != 0u {
            visibility = 0.0;
        } else if (cell.settled & bit) != 0u {
            visibility = sb_settled_visibility(pixel, layer);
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

// Whether reprojection has written all of a cell, for each of these lights of a quartet.
fn sb_is_written(cell: vec2<i32>, quartet: u32, lights: u32) -> bool {
    var is_written = sb_reuses();
    for (var left = select(0u, lights, is_written); left != 0u; left &= left - 1u) {
        is_written &= sb_cell(cell, 4u * quartet + firstTrailingBit(left)).settled == SB_WHOLE_CELL;
    }
    return is_written;
}

// The lights of a quartet that reprojection has not finished in a tile.
fn sb_doubtful_in(tile: vec2<u32>, quartet: u32) -> u32 {
    let pixel = vec2<i32>(tile * SB_TILE);
    return sb_quartet_of(sb_tile_lights(pixel) & sb_lights_in_doubt(pixel), quartet);
}

// `quartet` counts the lights of this pass by fours. Every thread of the workgroup must call this.
fn sb_resolve(tile: vec2<u32>, quartet: u32, thread: u32) {
    let first_pixel = vec2<i32>(tile * SB_TILE);
    let lights = sb_quartet_of(sb_tile_lights(first_pixel), quartet);
    let doubtful = sb_doubtful_in(tile, quartet);
    if doubtful == 0u {
        return;
    }
    let top = vec2<i32>(tile * SB_TILE + vec2(thread % SB_TILE.x, thread / SB_TILE.x * SB_COLUMN));
    let is_wanted = all(top < sb_view.size) && !sb_is_written(sb_cell_of(top), quartet, doubtful);
    var columns = vec4(0u);
    for (var left = lights; left != 0u; left &= left - 1u) {
        let channel = firstTrailingBit(left);
        let layer = 4u * quartet + channel;
        var cell = sb_cell(sb_cell_of(top), layer);
        if extractBits(doubtful, channel, 1u) == 0u {
            cell = SB_SETTLED_CELL;
        }
        let corners = sb_corner_visibilities(sb_cell_of(top), layer);
        if sb_group_any(is_wanted && sb_shares(cell), thread) {
            sb_stage(tile, layer, 1, thread, SB_RESOLVERS.x * SB_RESOLVERS.y);
        }
        if is_wanted {
            columns = select(columns, vec4(sb_marched(top, layer, cell, corners)), vec4(channel) == vec4(0u, 1u, 2u, 3u));
        }
    }
    for (var row = 0u; row < SB_COLUMN; row++) {
        let pixel = top + vec2(0, i32(row));
        if is_wanted && all(pixel < sb_view.size) {
            textureStore(sb_mask_out, pixel, sb_mask_layer(quartet), vec4<f32>(extractBits(columns, 8u * row, 8u)) / 255.0);
        }
    }
}
