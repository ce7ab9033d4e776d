// What the passes that plan rays read of reprojection's work.

// The later passes have the cells in this binding.
@group(1) @binding(7) var sb_doubts: texture_2d_array<u32>;

fn sb_doubts_of(cell: vec2<i32>, layer: u32) -> SbDoubts {
    if !sb_reuses() {
        return SbDoubts(SB_WHOLE_CELL, 0u);
    }
    if !sb_has_layer(sb_lights_in_doubt(cell * SB_CELL), layer) {
        return SbDoubts(0u, 0u);
    }
    return sb_unpack_doubts(textureLoad(sb_doubts, cell, layer, 0).r);
}

// Whether any of the four cells around a corner has stale pixels.
fn sb_borders_stale(corner: vec2<i32>, layer: u32) -> bool {
    var stale = 0u;
    for (var side = 0; side < 4; side++) {
        let cell = clamp(sb_corner_of(corner - 1, side), vec2(0), sb_corner_count() - 2);
        stale |= sb_doubts_of(cell, layer).stale;
    }
    return stale != 0u;
}

// The visibility that reprojection gave a corner, or a negative number if the corner must be traced.
fn sb_kept_visibility(corner: vec2<i32>, layer: u32) -> f32 {
    if !sb_reuses() || sb_borders_stale(corner, layer) {
        return -1.0;
    }
    return textureLoad(sb_other_mask, min(corner * SB_CELL, sb_view.size - 1), sb_mask_layer(layer / 4u), 0)[layer % 4u];
}
