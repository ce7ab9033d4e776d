// Lights a picture by the sun, the sky and the lamps.

const ZENITH = vec3(0.09, 0.27, 0.95);
const HORIZON = vec3(0.62, 0.85, 1.3);
const SKYLIGHT = vec3(0.42, 0.56, 0.9);
const SUNLIGHT = vec3(2.9, 2.4, 1.75);
const LAMPLIGHT = vec3(3.0, 1.8, 0.8);
// Stands in for light that has bounced, which the field does not give.
const BOUNCE = vec3(0.27, 0.22, 0.17);
const DARKEST_BOUNCE = 0.45;
const HAZE_METRES = 900.0;

fn sky_colour(toward: vec3<f32>) -> vec3<f32> {
    let glow = pow(saturate(dot(toward, sb_frame.lights[0].place)), 12.0);
    return mix(HORIZON, ZENITH, sqrt(saturate(toward.y))) + 0.2 * glow * SUNLIGHT;
}

// Rolls bright light off, and encodes it.
fn tone_mapped(light: vec3<f32>) -> vec3<f32> {
    let exposed = light * (light + 0.05) / (light * (light + 0.55) + 0.07);
    return pow(saturate(exposed), vec3(1.0 / 2.2));
}

fn ambient_light(pixel: vec2<f32>, normal: vec3<f32>) -> vec3<f32> {
    let visibility = shadow_sky_visibility(pixel);
    let upward = 0.5 + 0.5 * shadow_sky_bent_normal(pixel, normal).y;
    // It varies a little with the normal, so that a sealed room still has a shape.
    let bounce = (1.0 - 0.25 * normal.y + 0.15 * normal.x) * mix(DARKEST_BOUNCE, 1.0, visibility * (2.0 - visibility));
    return SKYLIGHT * visibility * upward + BOUNCE * bounce;
}

fn show_shaded(pixel: vec2<f32>) -> vec3<f32> {
    if is_sky(pixel) {
        return tone_mapped(sky_colour(normalize(unproject(pixel, 0.5))));
    }
    let normal = normal_at(pixel);
    let position = position_at(pixel);
    var light = ambient_light(pixel, normal);
    light += SUNLIGHT * saturate(dot(normal, sb_frame.lights[0].place)) * shadow_sun(pixel, 0u);
    for (var index = 0u; index < sb_frame.lamp_count; index++) {
        let lamp = sb_frame.lights[SB_SUNS + index];
        let toward = lamp.place - sb_frame.eye - position;
        let falloff = saturate(1.0 - length(toward) / lamp.reach);
        light += LAMPLIGHT * falloff * falloff * saturate(dot(normal, normalize(toward))) * shadow_lamp(pixel, index);
    }
    let colour = textureLoad(colours, min(vec2<u32>(pixel), textureDimensions(colours) - 1u), 0).rgb;
    let haze = min(1.0 - exp(-length(position) / (HAZE_METRES * sb_frame.metre)), 0.3);
    return tone_mapped(mix(0.75 * colour * light, HORIZON, haze * haze));
}
