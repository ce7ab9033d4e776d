// The 2D scene. Positions count screen pixels from the corner of the mask, which is the screen and a guard band.

struct SbSprite {
    centre: vec2<f32>,
    // From the centre to the middle of its right side, and of its bottom.
    right: vec2<f32>,
    down: vec2<f32>,
    escape: f32,
    elevation: f32,
    uv: vec4<f32>,
    casts: u32,
    receives: u32,
}

struct SbLight2d {
    position: vec2<f32>,
    height: f32,
    // Zero for ambient light.
    range: f32,
    colour: vec3<f32>,
    // Negative if it does not cast.
    radius: f32,
    // Where its horizon starts, and how many directions that has; none if it was not surveyed.
    horizon: u32,
    directions: u32,
}

struct SbFlat {
    // Where the screen's corner is.
    corner: vec2<f32>,
    mask_size: vec2<f32>,
    // A corner of the pixel-art grid, and its spacing or 0.
    grid: vec2<f32>,
    snap: f32,
    pixels_per_unit: f32,
    // The pixels along a texel of the field.
    texel: f32,
    max_distance: f32,
    steps: u32,
    light_count: u32,
    style: SbStyle,
}

@group(SB_GROUP) @binding(0) var<uniform> sb_flat: SbFlat;
// A mask holds indices into these. The first stands for the ground, and the second for the host's own casters.
@group(SB_GROUP) @binding(1) var<storage> sb_sprites: array<SbSprite>;
