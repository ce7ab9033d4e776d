// What has changed since the last frame. A still world under a still light has the same visibility as it had then.

// A box that holds casters which have moved, both where they were and where they are.
struct SbMoved {
    low: vec3<f32>,
    high: vec3<f32>,
}

struct SbHistory {
    // From (pixel x, pixel y, depth) to the same in the last frame.
    to_last: mat4x4<f32>,
    // A bit for each lamp and each sun whose visibility from the last frame still holds.
    kept_lamps: vec2<u32>,
    kept_suns: u32,
    // Counts this view's frames.
    frame: u32,
    // The rows of tiles from the first up to the second are traced again, whatever is known of them.
    renewed_rows: vec2<u32>,
    moved_count: u32,
    moved: array<SbMoved, SB_MOVED_BOXES>,
    // The number that each kept lamp had in the last frame, a byte each.
    last_lamps: array<vec4<u32>, 4>,
}

@group(1) @binding(13) var<uniform> sb_history: SbHistory;

// A bit for each layer.
fn sb_kept_lights() -> vec2<u32> {
    return select(vec2(sb_history.kept_suns, 0u), sb_history.kept_lamps, SB_LAMPS);
}

fn sb_reuses() -> bool {
    return SB_REUSES && any(sb_kept_lights() != vec2(0u));
}
