@group(0) @binding(0) var<uniform> eye_from_clip: mat4x4<f32>;
@group(0) @binding(1) var depths: Input;
@group(0) @binding(2) var normals: Input;

const SKY = vec3(0.42, 0.6, 0.9);
const SUNLIGHT = vec3(1.0, 0.9, 0.74);
const LAMPLIGHT = vec3(1.0, 0.62, 0.3);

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

fn encoded(linear: vec3<f32>) -> vec3<f32> {
    return pow(saturate(linear), vec3(1.0 / 2.2));
}

fn show_sun(pixel: vec2<f32>) -> vec3<f32> {
    return vec3(shadow_sun_visibility(pixel, 0u));
}

fn show_lamp(pixel: vec2<f32>) -> vec3<f32> {
    return vec3(shadow_lamp_visibility(pixel, 0u));
}

fn show_shaded(pixel: vec2<f32>) -> vec3<f32> {
    if is_sky(pixel) {
        return encoded(SKY);
    }
    let normal = normal_at(pixel);
    var light = SKY * (0.17 + 0.07 * normal.y + 0.03 * normal.x);
    light += SUNLIGHT * saturate(dot(normal, sb_frame.lights[0].place)) * shadow_sun(pixel, 0u);
    for (var index = 0u; index < sb_frame.lamp_count; index++) {
        let lamp = sb_frame.lights[SB_SUNS + index];
        let toward = lamp.place - sb_frame.eye - position_at(pixel);
        let falloff = saturate(1.0 - length(toward) / lamp.reach);
        light += LAMPLIGHT * falloff * falloff * saturate(dot(normal, normalize(toward))) * shadow_lamp(pixel, index);
    }
    return encoded(0.8 * light);
}

fn show_steps(pixel: vec2<f32>) -> vec3<f32> {
    if is_sky(pixel) {
        return vec3(0.0);
    }
    let receiver = sb_host_receiver(position_at(pixel), normal_at(pixel), 0u);
    let trace = sb_trace(sb_ray_to(0u, receiver, vec2(0.0)), false);
    return saturate(1.5 - abs(4.0 * saturate(f32(trace.steps) / 64.0) - vec3(3.0, 2.0, 1.0)));
}

fn show_field(pixel: vec2<f32>) -> vec3<f32> {
    let near = unproject(pixel, select(0.0, 1.0, REVERSED));
    let toward = normalize(unproject(pixel, 0.5) - near);
    let in_the_air = SbReceiver(near + sb_frame.eye, toward, toward * 1e-6, 0.0);
    var ray = SbRay(in_the_air, toward, 0.0, 1e9, SB_NO_BULB, 0.0, 0.0, false, 0.0, 512u);
    // A trace stops at any hit, so shorten it until there is no nearer one.
    for (var tries = 0; tries < 16; tries++) {
        let trace = sb_trace(ray, false);
        if trace.clearance > 0.0 {
            break;
        }
        ray.last = trace.hit * 0.9999;
    }
    let hit = toward * ray.last;
    let normal = normalize(cross(normalize(dpdy(hit)), normalize(dpdx(hit))));
    return select(normal * 0.4 + 0.5, encoded(SKY), ray.last > 1e8);
}
