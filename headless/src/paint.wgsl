@group(0) @binding(0) var<uniform> clip_from_eye: mat4x4<f32>;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

struct Corner {
    @builtin(position) @invariant clip: vec4<f32>,
    @location(0) colour: vec3<f32>,
    @location(1) uv: vec2<f32>,
}

@vertex
fn vertex(
    @location(0) corner: vec3<f32>,
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
    @location(5) colour: vec3<f32>,
    @location(6) uv: vec2<f32>,
) -> Corner {
    let position = mat4x4(x, y, z, w) * vec4(corner, 1.0);
    return Corner(clip_from_eye * position, colour, uv);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    return vec4(corner.colour * textureSample(image, image_sampler, corner.uv).rgb, 1.0);
}
