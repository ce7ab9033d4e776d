@group(0) @binding(0) var<uniform> eye_from_clip: mat4x4<f32>;
@group(0) @binding(1) var depths: Input;
@group(0) @binding(2) var normals: Input;
// One texel, if all has the same colour.
@group(0) @binding(3) var colours: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
    return vec4(vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    return vec4(colour(position.xy), 1.0);
}

fn unproject(pixel: vec2<f32>, depth: f32) -> vec3<f32> {
    let point = eye_from_clip * vec4((pixel / vec2<f32>(textureDimensions(depths)) - 0.5) * vec2(2.0, -2.0), depth, 1.0);
    return point.xyz / point.w;
}

fn is_sky(pixel: vec2<f32>) -> bool {
    return textureLoad(depths, vec2<i32>(pixel), 0).r == select(1.0, 0.0, REVERSED);
}

fn position_at(pixel: vec2<f32>) -> vec3<f32> {
    return unproject(pixel, textureLoad(depths, vec2<i32>(pixel), 0).r);
}

fn normal_at(pixel: vec2<f32>) -> vec3<f32> {
    return normalize(textureLoad(normals, vec2<i32>(pixel), 0).xyz * 2.0 - 1.0);
}

fn show_sun(pixel: vec2<f32>) -> vec3<f32> {
    return vec3(shadow_sun_visibility(pixel, 0u));
}

fn show_lamp(pixel: vec2<f32>) -> vec3<f32> {
    return vec3(shadow_lamp_visibility(pixel, 0u));
}

fn show_sky(pixel: vec2<f32>) -> vec3<f32> {
    return vec3(shadow_sky_visibility(pixel));
}
