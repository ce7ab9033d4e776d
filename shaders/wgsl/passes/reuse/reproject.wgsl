// Pass 0, in a large view with a light that has not changed. Fills the mask from the last frame's, and notes the pixels
// that the other passes must shade again. A workgroup takes a tile, and a thread takes four of its pixels.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;
@group(1) @binding(14) var sb_depth_out: texture_storage_2d<r32float, write>;
@group(1) @binding(15) var sb_doubts_out: texture_storage_2d_array<r32uint, write>;
@group(1) @binding(16) var sb_tile_doubts_out: texture_storage_2d<rgba32uint, write>;

const SB_CELLS_ACROSS = SB_TILE.x / u32(SB_CELL);
const SB_TILE_CELLS = SB_CELLS_ACROSS * SB_CELLS_ACROSS;
const SB_THREADS = SB_TILE.x * SB_TILE.y / 4u;
// The filter takes a penumbra's rays this many of the light's radii to the side.
const SB_FILTERED_SPREAD = 1.0 + 2.0 * SB_SHARING_REACH;

// Each cell's packed doubts, layer after layer, and the tile's.
var<workgroup> sb_cell_doubts: array<atomic<u32>, SB_TILE_CELLS * select(SB_SUNS, SB_LIGHTS - SB_SUNS, SB_LAMPS)>;
var<workgroup> sb_doubtful_lights: array<atomic<u32>, 4>;

fn sb_note_doubts(pixel: vec2<i32>, layer: u32, doubts: SbDoubts) {
    if (doubts.stale | doubts.steep) == 0u {
        return;
    }
    let cell = (vec2<u32>(pixel) % SB_TILE) / u32(SB_CELL);
    atomicOr(&sb_cell_doubts[SB_TILE_CELLS * layer + cell.x + SB_CELLS_ACROSS * cell.y], sb_pack_doubts(doubts));
    atomicOr(&sb_doubtful_lights[layer / 32u + select(2u, 0u, doubts.stale != 0u)], 1u << (layer % 32u));
}

// Whether a moved caster could shade any point of a box, or could have.
fn sb_is_disturbed(light: u32, low: vec3<f32>, high: vec3<f32>) -> bool {
    let centre = mix(low, high, 0.5);
    let disc = sb_disc(light, centre);
    var ray = sb_plain_ray(sb_in_air(centre, disc.toward), disc.toward, disc.distance, 0u);
    ray.spread = SB_FILTERED_SPREAD * disc.slope;
    let inverse = sb_inverse(disc.toward);
    // A ray's start may be moved this far.
    let margin = high - centre + sb_frame.max_mismatch;
    var is_disturbed = false;
    for (var index = 0u; index < sb_history.moved_count; index++) {
        let moved = sb_history.moved[index];
        is_disturbed |= sb_cone_meets_node(ray, inverse, SbNode(moved.low - margin, 0u, moved.high + margin, 0u));
    }
    return is_disturbed;
}

// `kept` has the lights that may be recalled there.
fn sb_reproject_pixel(texel: SbTexel, lights: vec2<u32>, kept: vec2<u32>) {
    let pixel = vec2<i32>(texel.place.xy);
    let is_sky = sb_is_sky(texel);
    var footprint: SbFootprint;
    if !is_sky && any(kept != vec2(0u)) {
        footprint = sb_footprint(texel);
    }
    // The drift adds up, so a surface that creeps is soon traced again.
    textureStore(sb_depth_out, pixel, vec4(texel.place.z + select(0.0, footprint.drift, footprint.is_found)));

    for (var quartet = 0u; 4u * quartet < sb_layer_count(); quartet++) {
        let channels = sb_quartet_of(lights, quartet);
        var visibilities = vec4(1.0);
        for (var left = select(channels, 0u, is_sky); left != 0u; left &= left - 1u) {
            let channel = firstTrailingBit(left);
            let layer = 4u * quartet + channel;
            var doubts = SbDoubts(sb_pixel_bit(pixel), 0u);
            if footprint.is_found && sb_has_layer(kept, layer) {
                let recalled = sb_recall(texel, footprint, layer);
                visibilities = select(visibilities, vec4(recalled.visibility), vec4(channel) == vec4(0u, 1u, 2u, 3u));
                doubts = SbDoubts(0u, select(0u, sb_pixel_bit(pixel), recalled.is_steep));
            }
            sb_note_doubts(pixel, layer, doubts);
        }
        if channels != 0u {
            textureStore(sb_mask_out, pixel, sb_mask_layer(quartet), visibilities);
        }
    }
}

fn sb_note_disturbed(quad: vec2<i32>, lights: vec2<u32>) {
    var low = vec3(SB_FAR);
    var high = vec3(-SB_FAR);
    for (var index = 0; index < 4; index++) {
        let texel = sb_texel(sb_corner_of(quad, index));
        if !sb_is_sky(texel) {
            low = min(low, sb_position(texel));
            high = max(high, sb_position(texel));
        }
    }
    for (var layer = 0u; layer < sb_layer_count() && low.x <= high.x; layer++) {
        if sb_has_layer(lights, layer) && sb_is_disturbed(sb_light_of(layer), low, high) {
            sb_note_doubts(quad, layer, SbDoubts(sb_quad_bits(vec4(true), quad), 0u));
        }
    }
}

fn sb_kept_in_row(row: u32) -> vec2<u32> {
    let is_renewed = row >= sb_history.renewed_rows.x && row < sb_history.renewed_rows.y;
    // A host may record a frame and never submit it.
    let follows_last = sb_list.last_frames[u32(SB_LAMPS)] + 1u == sb_history.frame;
    return select(vec2(0u), sb_kept_lights(), follows_last && !is_renewed);
}

// One of the places of a square with this side, in reading order.
fn sb_nth_place(index: u32, side: u32) -> vec2<u32> {
    return vec2(index % side, index / side);
}

@compute @workgroup_size(SB_THREADS)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first_pixel = tile.xy * SB_TILE;
    let lights = select(vec2(0u), sb_tile_lights(vec2<i32>(first_pixel)), sb_reuses());
    let kept = lights & sb_kept_in_row(tile.y);
    let records = SB_TILE_CELLS * sb_layer_count();
    for (var index = thread; index < records; index += SB_THREADS) {
        atomicStore(&sb_cell_doubts[index], 0u);
    }
    if thread < 4u {
        atomicStore(&sb_doubtful_lights[thread], 0u);
    }
    workgroupBarrier();

    for (var turn = 0u; turn < 4u; turn++) {
        let pixel = vec2<i32>(first_pixel + sb_nth_place(thread + turn * SB_THREADS, SB_TILE.x));
        if all(pixel < sb_view.size) {
            sb_reproject_pixel(sb_texel(pixel), lights, kept);
        }
    }
    if sb_history.moved_count > 0u {
        sb_note_disturbed(vec2<i32>(first_pixel + 2u * sb_nth_place(thread, SB_TILE.x / 2u)), kept);
    }
    workgroupBarrier();

    let stale = vec2(atomicLoad(&sb_doubtful_lights[0]), atomicLoad(&sb_doubtful_lights[1]));
    let doubtful = stale | vec2(atomicLoad(&sb_doubtful_lights[2]), atomicLoad(&sb_doubtful_lights[3]));
    if thread == 0u {
        textureStore(sb_tile_doubts_out, tile.xy, vec4(stale, doubtful));
    }
    for (var index = thread; index < records && any(doubtful != vec2(0u)); index += SB_THREADS) {
        let layer = index / SB_TILE_CELLS;
        let cell = tile.xy * SB_CELLS_ACROSS + sb_nth_place(index % SB_TILE_CELLS, SB_CELLS_ACROSS);
        if sb_has_layer(doubtful, layer) {
            textureStore(sb_doubts_out, cell, layer, vec4(atomicLoad(&sb_cell_doubts[index])));
        }
    }
}
