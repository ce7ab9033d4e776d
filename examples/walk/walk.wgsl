struct Scene {
    clip_from_eye: mat4x4<f32>,
    toward_sun: vec3<f32>,
    corners_per_joint: u32,
    torch: vec3<f32>,
    torch_range: f32,
    wind: vec4<f32>,
}

@group(0) @binding(0) var<uniform> scene: Scene;
@group(0) @binding(1) var<uniform> palette: array<mat4x4<f32>, 6>;

// The values of `Motion`.
const SKINNED = 1.0;
const WIND = 2.0;

// A matrix. Its last row holds the motion, and the x and z of the root that the wind sways it about.
struct Copy {
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
}

struct Corner {
    @builtin(position) @invariant clip: vec4<f32>,
    @location(0) position: vec3<f32>,
}

@vertex
fn vertex(@location(0) corner: vec3<f32>, copy: Copy, @builtin(vertex_index) index: u32) -> Corner {
    var posed = vec4(corner, 1.0);
    if copy.x.w == SKINNED {
        posed = palette[index / scene.corners_per_joint] * posed;
    }
    var position = (mat4x4(copy.x, copy.y, copy.z, copy.w) * posed).xyz;
    if copy.x.w == WIND {
        position += shadow_wind(vec3(copy.y.w, 0.0, copy.z.w), corner.y, scene.wind);
    }
    return Corner(scene.clip_from_eye * vec4(position, 1.0), position);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    let normal = normalize(cross(normalize(dpdy(corner.position)), normalize(dpdx(corner.position))));
    let to_torch = scene.torch - corner.position;
    let falloff = saturate(1.0 - length(to_torch) / scene.torch_range);

    // Each light is multiplied by its own shadow term, and ambient light by the sky's visibility.
    let ambient = vec3(0.11, 0.15, 0.24) * (0.15 + shadow_sky_visibility(corner.clip.xy));
    let sun = vec3(0.8, 0.72, 0.6) * saturate(dot(normal, scene.toward_sun)) * shadow_sun(corner.clip.xy, 0u);
    let torchlight = falloff * falloff * saturate(dot(normal, normalize(to_torch)));
    let torch = vec3(1.0, 0.55, 0.2) * torchlight * shadow_lamp(corner.clip.xy, 0u);
    return vec4(0.8 * (ambient + sun + torch), 1.0);
}
