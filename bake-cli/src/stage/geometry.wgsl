@group(0) @binding(0) var<uniform> clip_from_eye: mat4x4<f32>;

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) position: vec3<f32>,
}

@vertex
fn vertex(
    @location(0) corner: vec3<f32>,
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
) -> Corner {
    let position = mat4x4(x, y, z, w) * vec4(corner, 1.0);
    return Corner(clip_from_eye * position, position.xyz);
}

// The normal of the face, on the side that is seen.
@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    let normal = normalize(cross(normalize(dpdy(corner.position)), normalize(dpdx(corner.position))));
    return vec4(normal * 0.5 + 0.5, 1.0);
}
