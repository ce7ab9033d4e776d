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
// The pixels on an outline or a shadow's edge are few and slow, so the threads share them out. Each word has a pixel's
// place in the tile, and over that the quartets that it has yet to get.
var<workgroup> sb_hard_pixels: array<u32, SB_TILE.x * SB_TILE.y>;
var<workgroup> sb_hard_count: atomic<u32>;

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

// `quartets` has a bit for each of the mask's layers that is to be written, and `kept` has the lights that may be recalled.
fn sb_reproject_pixel(pixel: vec2<i32>, quartets: u32, lights: vec2<u32>, kept: vec2<u32>) {
    let texel = sb_texel(pixel);
    let footprint = sb_footprint(texel);
    for (var quartets_left = quartets; quartets_left != 0u; quartets_left &= quartets_left - 1u) {
        let quartet = firstTrailingBit(quartets_left);
        var visibilities = vec4(1.0);
        for (var left = sb_quartet_of(lights, quartet); left != 0u; left &= left - 1u) {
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
        textureStore(sb_mask_out, pixel, sb_mask_layer(quartet), visibilities);
    }
}

// Does what is easy in a quad, and lists the rest.
fn sb_sort_quad(quad: SbQuad, lights: vec2<u32>, kept: vec2<u32>) {
    let drifts = any(kept != vec2(0u));
    sb_copy_depth(quad, 0, drifts);
    sb_copy_depth(quad, 1, drifts);
    sb_copy_depth(quad, 2, drifts);
    sb_copy_depth(quad, 3, drifts);

    var hard_quartets = vec4(0u);
    for (var quartet = 0u; quartet < sb_quartet_count(); quartet++) {
        if sb_quartet_of(lights, quartet) != 0u {
            hard_quartets |= vec4<u32>(sb_reproject_quad(quad, quartet, lights, kept)) << vec4(quartet);
        }
    }
    for (var index = 0; index < 4; index++) {
        if hard_quartets[index] != 0u {
            let within = vec2<u32>(sb_corner_of(quad.first, index)) % SB_TILE;
            sb_hard_pixels[atomicAdd(&sb_hard_count, 1u)] = (within.x + SB_TILE.x * within.y) | (hard_quartets[index] << 16u);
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

@compute @workgroup_size(SB_THREADS)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first_pixel = tile.xy * SB_TILE;
    let quad = sb_quad(vec2<i32>(first_pixel + 2u * sb_nth_place(thread, SB_TILE.x / 2u)));
    let lights = select(vec2(0u), sb_tile_lights(vec2<i32>(first_pixel)), sb_reuses());
    let kept = lights & sb_kept_in_row(tile.y);
    let records = SB_TILE_CELLS * sb_layer_count();
    for (var index = thread; index < records; index += SB_THREADS) {
        atomicStore(&sb_cell_doubts[index], 0u);
    }
    if thread < 4u {
        atomicStore(&sb_doubtful_lights[thread], 0u);
        atomicStore(&sb_hard_count, 0u);
    }
    workgroupBarrier();

    sb_sort_quad(quad, lights, kept);
    if sb_history.moved_count > 0u {
        sb_note_disturbed(quad.first, kept);
    }
    workgroupBarrier();

    let hard_count = atomicLoad(&sb_hard_count);
    for (var index = thread; index < hard_count; index += SB_THREADS) {
        let hard = sb_hard_pixels[index];
        sb_reproject_pixel(vec2<i32>(first_pixel + sb_nth_place(hard & 0xffffu, SB_TILE.x)), hard >> 16u, lights, kept);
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
