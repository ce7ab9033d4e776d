// A light's horizon: for each direction, how far its light goes undimmed, and where it is stopped.

@group(SB_GROUP) @binding(7) var<storage> sb_horizons: array<u32>;

const SB_NEVER = 32767.0;

// Distances from the light.
struct SbHorizon {
    // No caster comes into the light's cone before this,
    clear: f32,
    // none is in the way before this,
    open: f32,
    // and none of the light goes further than this.
    stopped: f32,
}

// Directions are even along a diamond, which needs no arc tangent.
fn sb_direction(turn: f32) -> vec2<f32> {
    let x = abs(4.0 * turn - 2.0) - 1.0;
    return normalize(vec2(x, (1.0 - abs(x)) * sign(0.5 - turn)));
}

// Packed so that a ray that was not stopped has the greater word.
fn sb_pack_horizon(clear: f32, open: f32, stopped: bool) -> u32 {
    return u32(min(clear, SB_NEVER)) | (u32(min(open, SB_NEVER)) << 16u) | (u32(!stopped) << 31u);
}

// What holds for both rays beside the way from a light to a point.
fn sb_horizon(light: SbLight2d, point: vec2<f32>) -> SbHorizon {
    if light.directions == 0u {
        return SbHorizon(0.0, 0.0, SB_NEVER);
    }
    let offset = point - light.position;
    let x = offset.x / max(abs(offset.x) + abs(offset.y), 1e-9);
    let first = min(u32(select(3.0 + x, 1.0 - x, offset.y > 0.0) * 0.25 * f32(light.directions)), light.directions - 1u);
    let a = sb_horizons[light.horizon + first];
    let b = sb_horizons[light.horizon + select(first + 1u, 0u, first + 1u == light.directions)];
    let least = min(vec2(a, a >> 16u) & vec2(0x7fffu), vec2(b, b >> 16u) & vec2(0x7fffu));
    // A ray is stopped within a pixel of where it was open, and that was rounded down.
    return SbHorizon(f32(least.x), f32(least.y), f32(max(a, b) >> 16u) + 2.0);
}
