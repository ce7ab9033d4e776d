@group(0) @binding(0) var<uniform> clip_from_eye: mat4x4<f32>;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

// A back that viewers leave out is painted as if it were this much further away. An outline is such a shell around a
// model, and would hide all of its colours.
const BEHIND_THE_FRONT = 0.85;

struct Corner {
    @builtin(position) @invariant clip: vec4<f32>,
    @location(0) colour: vec3<f32>,
    @location(1) uv: vec2<f32>,
    // 1 if viewers show only the front, -1 if a mirror makes that the back, and 0 if they show both.
    @location(2) @interpolate(flat) shown_side: f32,
}

struct Painted {
    @location(0) colour: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(
    @location(0) corner: vec3<f32>,
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
    @location(5) tint: vec4<f32>,
    @location(6) uv: vec2<f32>,
) -> Corner {
    let position = mat4x4(x, y, z, w) * vec4(corner, 1.0);
    let handedness = sign(determinant(mat3x3(x.xyz, y.xyz, z.xyz)));
    return Corner(clip_from_eye * position, tint.rgb, uv, tint.a * handedness);
}

@fragment
fn fragment(corner: Corner, @builtin(front_facing) is_front: bool) -> Painted {
    let colour = corner.colour * textureSample(image, image_sampler, corner.uv).rgb;
    let is_left_out = select(corner.shown_side, -corner.shown_side, is_front) > 0.0;
    return Painted(vec4(colour, 1.0), corner.clip.z * select(1.0, BEHIND_THE_FRONT, is_left_out));
}
