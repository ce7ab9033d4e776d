// What hosts call. Suns and lamps are numbered as in the frame; positions are relative to the frame's eye.

@group(SB_GROUP) @binding(7) var sb_mask: texture_2d_array<f32>;
@group(SB_GROUP) @binding(8) var sb_tiles: texture_2d<u32>;
@group(SB_GROUP) @binding(9) var<uniform> sb_masked_view: SbMaskedView;

struct SbMaskedView {
    // From the frame's eye to the view's camera.
    camera: vec3<f32>,
    // Where the view starts in the host's target. The mask covers only the view.
    origin: vec2<u32>,
}

// A host's shader has no neighbours to share rays with, so in a penumbra it traces this many.
const SB_HOST_SAMPLES = 16u;
// The points of a light that a ray through the air can go to.
const SB_AIR_SAMPLES = 64u;

fn sb_casts(light: u32) -> bool {
    return light < SB_LIGHTS && sb_frame.lights[light].reach > 0.0;
}

fn sb_mask_texel(pixel: vec2<f32>) -> vec2<u32> {
    return min(vec2<u32>(pixel) - sb_masked_view.origin, textureDimensions(sb_mask) - 1u);
}

fn sb_read_mask(pixel: vec2<f32>, light: u32) -> f32 {
    if !sb_casts(light) || light / 4u >= textureNumLayers(sb_mask) {
        return 1.0;
    }
    let place = sb_mask_texel(pixel);
    if light >= SB_SUNS {
        let lamp = light - SB_SUNS;
        if extractBits(textureLoad(sb_tiles, place / SB_TILE, 0)[lamp / 32u], lamp % 32u, 1u) == 0u {
            return 0.0;
        }
    }
    return textureLoad(sb_mask, place, light / 4u, 0)[light % 4u];
}

// Layer 0 stands for one that this frame does not have.
fn sb_read_layer(pixel: vec2<f32>, layer: u32, if_absent: vec4<f32>) -> vec4<f32> {
    if layer == 0u || layer >= textureNumLayers(sb_mask) {
        return if_absent;
    }
    return textureLoad(sb_mask, sb_mask_texel(pixel), layer, 0);
}

// A point that has no normal faces the light, which lies along `toward`.
fn sb_host_receiver(position: vec3<f32>, normal: vec3<f32>, toward: vec3<f32>) -> SbReceiver {
    let origin = position + sb_frame.eye;
    if all(normal == vec3(0.0)) {
        return SbReceiver(origin, toward, toward * 1e-6, 0.0);
    }
    let to_camera = sb_masked_view.camera - position;
    let receiver = SbReceiver(origin, normalize(normal), to_camera, 0.0);
    if dot(normal, toward) <= 0.0 {
        return sb_far_side(receiver);
    }
    // The host may have turned the normal around itself, to light a leaf from behind.
    if dot(normal, to_camera) <= 0.0 {
        return sb_far_side(SbReceiver(origin, -receiver.normal, to_camera, 0.0));
    }
    return receiver;
}

fn sb_march_light(position: vec3<f32>, normal: vec3<f32>, light: u32) -> f32 {
    if !sb_casts(light) {
        return 1.0;
    }
    let receiver = sb_host_receiver(position, normal, sb_disc(light, position + sb_frame.eye).toward);
    let has_normal = any(normal != vec3(0.0));
    if !sb_reaches(light, receiver.position) || (has_normal && sb_faces_away(light, receiver.position, normal)) {
        return 0.0;
    }
    // A probe goes to the light's centre first. The samples follow only if its cone came near something.
    var ray = sb_sample_ray(light, receiver, vec2(0.0));
    ray.spread = 2.0 * sb_disc(light, receiver.position).slope;
    var near_first = 0.0;
    var sum = 0.0;
    for (var traced = 0u; traced <= SB_HOST_SAMPLES; traced++) {
        let trace = sb_trace(ray, false);
        if traced > 0u {
            sum += sb_visibility(trace);
        } else if sb_is_sampled(light) && trace.near_first < SB_FAR {
            near_first = trace.near_first;
        } else {
            return sb_visibility(trace);
        }
        ray = sb_shortened(sb_ray_to(light, receiver, sb_disc_point(SB_HOST_SAMPLES + traced)), near_first, SB_FAR);
    }
    return sum / f32(SB_HOST_SAMPLES);
}

fn sb_light_in_air(position: vec3<f32>, light: u32, sample: u32) -> f32 {
    if !sb_casts(light) {
        return 1.0;
    }
    let origin = position + sb_frame.eye;
    if !sb_reaches(light, origin) {
        return 0.0;
    }
    let point = sb_disc_point(SB_AIR_SAMPLES + sample % SB_AIR_SAMPLES);
    let receiver = sb_in_air(origin, sb_disc(light, origin).toward);
    return sb_visibility(sb_trace(sb_ray_to(light, receiver, point), false));
}

fn sb_sun(sun: u32) -> u32 {
    return select(SB_LIGHTS, sun, sun < SB_SUNS);
}

fn sb_term(light: u32, visibility: f32, pixel: vec2<f32>) -> vec3<f32> {
    return sb_styled(sb_frame.lights[min(light, SB_LIGHTS - 1u)].style, visibility, vec2<u32>(pixel));
}

// From the mask: 0 blocked, 1 clear. `pixel` is the fragment's position.
fn shadow_sun_visibility(pixel: vec2<f32>, sun: u32) -> f32 {
    return sb_read_mask(pixel, sb_sun(sun));
}

fn shadow_lamp_visibility(pixel: vec2<f32>, lamp: u32) -> f32 {
    return sb_read_mask(pixel, SB_SUNS + lamp);
}

// Where the camera of the bound mask is, relative to the frame's eye.
fn shadow_camera_position() -> vec3<f32> {
    return sb_masked_view.camera;
}

// The cosine-weighted share of the sky that a pixel sees. Multiply ambient light by it. It is 1 if the frame has no sky.
fn shadow_sky_visibility(pixel: vec2<f32>) -> f32 {
    return sb_read_layer(pixel, sb_frame.sky_layer, vec4(1.0)).a;
}

// The mean direction of the sky that it sees, or `normal` if the frame has no sky.
fn shadow_sky_bent_normal(pixel: vec2<f32>, normal: vec3<f32>) -> vec3<f32> {
    return normalize(2.0 * sb_read_layer(pixel, sb_frame.sky_layer, vec4(0.5 * normal + 0.5, 1.0)).xyz - 1.0);
}

// Marched now, for surfaces that are not in the depth buffer. `normal` is the surface's own, not a bumped one,
// or zero if it has none.
fn shadow_march_sun(position: vec3<f32>, normal: vec3<f32>, sun: u32) -> f32 {
    return sb_march_light(position, normal, sb_sun(sun));
}

fn shadow_march_lamp(position: vec3<f32>, normal: vec3<f32>, lamp: u32) -> f32 {
    return sb_march_light(position, normal, SB_SUNS + lamp);
}

fn shadow_march_sky(position: vec3<f32>, normal: vec3<f32>) -> f32 {
    if sb_frame.sky_layer == 0u {
        return 1.0;
    }
    var sum = 0.0;
    for (var sample = 0u; sample < SB_HOST_SAMPLES; sample++) {
        let toward = sb_sky_direction(sb_unit_or_zero(normal), sample, SB_HOST_SAMPLES);
        sum += sb_visibility(sb_trace(sb_sky_ray(sb_host_receiver(position, normal, toward), toward), false));
    }
    return sum / f32(SB_HOST_SAMPLES);
}

// One ray from a point in the air, for fog and particles. `sample` is any number, and picks a point of the light; the
// mean over neighbours or frames that count it up is the penumbra.
fn shadow_sun_in_air(position: vec3<f32>, sun: u32, sample: u32) -> f32 {
    return sb_light_in_air(position, sb_sun(sun), sample);
}

fn shadow_lamp_in_air(position: vec3<f32>, lamp: u32, sample: u32) -> f32 {
    return sb_light_in_air(position, SB_SUNS + lamp, sample);
}

// The closest surface that casts. If there is none within `reach`, the distance is `reach`.
fn shadow_closest_surface(position: vec3<f32>, reach: f32) -> ShadowSurface {
    return sb_closest(position + sb_frame.eye, reach).surface;
}

// A visibility in the light's style. Multiply that light's diffuse and specular by it, and nothing else.
fn shadow_style_sun(visibility: f32, pixel: vec2<f32>, sun: u32) -> vec3<f32> {
    return sb_term(sb_sun(sun), visibility, pixel);
}

fn shadow_style_lamp(visibility: f32, pixel: vec2<f32>, lamp: u32) -> vec3<f32> {
    return sb_term(SB_SUNS + lamp, visibility, pixel);
}

// The styled term from the mask.
fn shadow_sun(pixel: vec2<f32>, sun: u32) -> vec3<f32> {
    let term = shadow_style_sun(shadow_sun_visibility(pixel, sun), pixel, sun);
    let has_map = sb_frame.lights[sun % SB_SUNS].map != 0u;
    let glass = sb_read_layer(pixel, select(0u, sb_frame.glass_layer, has_map), vec4(1.0)).rgb;
    return term * mix(vec3(1.0), glass, shadow_sun_visibility(pixel, sun));
}

fn shadow_lamp(pixel: vec2<f32>, lamp: u32) -> vec3<f32> {
    return shadow_style_lamp(shadow_lamp_visibility(pixel, lamp), pixel, lamp);
}
