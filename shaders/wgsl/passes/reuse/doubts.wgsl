// What reprojection leaves for the other passes to do. In a frame without it, that is everything.

// The sky's passes have their sites in this binding.
@group(1) @binding(10) var sb_tile_doubts: texture_2d<u32>;

// A bit for each pixel of a cell, in reading order.
struct SbDoubts {
    // The last frame says nothing of these.
    stale: u32,
    // These are on a hard edge, and need one ray each.
    steep: u32,
}

fn sb_pack_doubts(doubts: SbDoubts) -> u32 {
    return doubts.stale | (doubts.steep << 16u);
}

fn sb_unpack_doubts(word: u32) -> SbDoubts {
    return SbDoubts(word & SB_WHOLE_CELL, word >> 16u);
}

// A bit for each layer that has stale pixels in a pixel's tile.
fn sb_stale_lights(pixel: vec2<i32>) -> vec2<u32> {
    if !sb_reuses() {
        return vec2(0xffffffffu);
    }
    return textureLoad(sb_tile_doubts, sb_tile_of(pixel), 0).xy;
}

// The same for stale or steep ones.
fn sb_lights_in_doubt(pixel: vec2<i32>) -> vec2<u32> {
    if !sb_reuses() {
        return vec2(0xffffffffu);
    }
    return textureLoad(sb_tile_doubts, sb_tile_of(pixel), 0).zw;
}
