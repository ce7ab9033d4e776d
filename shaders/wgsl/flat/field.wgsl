// Reads the 2D field and masks, and steps along a ray through them.

@group(SB_GROUP) @binding(2) var<storage> sb_lights: array<SbLight2d>;
@group(SB_GROUP) @binding(3) var sb_field: texture_2d<f32>;
@group(SB_GROUP) @binding(4) var sb_filter: sampler;
@group(SB_GROUP) @binding(5) var sb_casters: texture_2d<u32>;
@group(SB_GROUP) @binding(6) var sb_owners: texture_2d<u32>;

fn sb_distance(point: vec2<f32>) -> f32 {
    return textureSampleLevel(sb_field, sb_filter, point / sb_flat.mask_size, 0.0).r * sb_flat.pixels_per_unit;
}

fn sb_in_mask(mask: texture_2d<u32>, point: vec2<f32>) -> u32 {
    return textureLoad(mask, vec2<u32>(clamp(point, vec2(0.0), sb_flat.mask_size - 1.0)), 0).r;
}

// Whether a caster other than `own` is at a point.
fn sb_stops(point: vec2<f32>, own: u32) -> bool {
    let caster = sb_in_mask(sb_casters, point);
    return caster != 0u && caster != own;
}

// How far a ray may go from a point where the field reads `room`, or 0 if it is stopped. Near outlines it walks the
// mask pixel by pixel, but looks no further than `left`.
fn sb_step_2d(at: vec2<f32>, toward: vec2<f32>, room: f32, left: f32, own: u32) -> f32 {
    let step = room - 0.75 * sb_flat.texel;
    if step >= 1.0 {
        return step;
    }
    let next = at + toward * min(1.0, left);
    // A diagonal wall's pixels touch only at their corners.
    let stopped = sb_stops(next, own) | (sb_stops(vec2(at.x, next.y), own) & sb_stops(vec2(next.x, at.y), own));
    return f32(!stopped);
}

// Where a ray enters and leaves the mask.
fn sb_within_mask(origin: vec2<f32>, toward: vec2<f32>) -> vec2<f32> {
    let inverse = 1.0 / select(toward, vec2(1e-9), toward == vec2(0.0));
    let a = -origin * inverse;
    let b = (sb_flat.mask_size - origin) * inverse;
    return vec2(max(min(a.x, b.x), min(a.y, b.y)), min(max(a.x, b.x), max(a.y, b.y)));
}

// A torch that is sunk into its wall shines out of it, through this much.
fn sb_sunk(light: SbLight2d) -> f32 {
    return select(0.0, max(light.radius, 2.0 * sb_flat.texel), sb_stops(light.position, 0u));
}

// The widest that a cone is, this far from its light, so that the walls around the light dim nothing.
fn sb_widest_cone(light: SbLight2d, around_light: f32, from_light: f32) -> f32 {
    return min(light.radius, 0.8 * (max(around_light, 0.0) + 0.05 * from_light) - sb_flat.texel);
}
