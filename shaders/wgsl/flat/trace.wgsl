// Traces from a pixel to a light, and the functions for hosts' own sprite shaders. `pixel` is the fragment's position.

// A light that gives less than this is not traced.
const SB_FAINTEST = 0.01;
// A gentle ease, since 2D lights are there to be seen.
const SB_EASE = 0.0;
// Near outlines a ray walks the mask pixel by pixel. It may do so this far, besides leaving its own sprite.
const SB_WALK_PIXELS = 256.0;

// The share of a shadow that is left this far from its caster.
fn sb_fade(t: f32) -> f32 {
    return saturate(3.0 - 3.0 * t / sb_flat.max_distance);
}

// Whether a point this far from a light is in full shadow, if it can escape that far through its own sprite.
fn sb_is_beyond(horizon: SbHorizon, length: f32, escape: f32) -> bool {
    return horizon.stopped < SB_NEVER && horizon.stopped + escape < length && sb_fade(length - horizon.clear) == 1.0;
}

fn sb_trace_2d(point: vec2<f32>, owner: u32, light: SbLight2d) -> f32 {
    if light.radius < 0.0 || light.range == 0.0 || sb_sprites[owner].receives == 0u {
        return 1.0;
    }
    var origin = point;
    if sb_flat.snap > 0.0 {
        origin = (floor((point - sb_flat.grid) / sb_flat.snap) + 0.5) * sb_flat.snap + sb_flat.grid;
    }
    let length = max(distance(origin, light.position), 1e-3);
    let escape = sb_sprites[owner].escape;
    let horizon = sb_horizon(light, origin);
    if length <= horizon.clear {
        return 1.0;
    }
    if sb_is_beyond(horizon, length, escape) {
        return 0.0;
    }
    let toward = (light.position - origin) / length;
    let end = min(min(length - max(sb_sunk(light), horizon.clear - 1.0), sb_flat.max_distance), sb_within_mask(origin, toward).y);
    let around_light = sb_distance(light.position);

    var penumbra = sb_penumbra_start(1.0);
    var most_room = 0.0;
    var step = 0.0;
    var t = 0.0;
    // Short steps cost only as much as walking their length would.
    var left = f32(sb_flat.steps);
    let walk_cost = left / (SB_WALK_PIXELS + escape);
    while t < end {
        let at = origin + toward * t;
        let room = sb_distance(at);
        // Nor is the cone wider than the most room so far, so the walls around the pixel dim nothing.
        most_room = max(most_room, room);
        let radius = min(min(2.0 * light.radius * t / length, 0.8 * most_room - sb_flat.texel), sb_widest_cone(light, around_light, length - t));
        penumbra = sb_penumbra_add(penumbra, select(2.0, mix(1.0, max(room + 0.5, 0.0) / radius, sb_fade(t)), radius > 0.5), step);
        if length - t < horizon.open {
            // The way is known to be open from here, so only the penumbra is left to find.
            step = max(room, sb_flat.texel);
        } else {
            step = select(0.0, sb_step_2d(at, toward, room, end - t, select(0u, owner, t <= escape)), left > 0.0);
            left -= min(1.0, step * walk_cost);
        }
        // Out of steps is dark, never a leak.
        if step == 0.0 {
            return min(sb_penumbra_ease(penumbra.least), 1.0 - sb_fade(t));
        }
        t += step;
    }
    return sb_penumbra_ease(penumbra.least);
}

// Further than this, a light is too faint.
fn sb_reach(light: SbLight2d) -> f32 {
    return select(light.range * (1.0 - sqrt(SB_FAINTEST)), 1e30, light.range == 0.0);
}

// A light's colour at a point, before shadows; zero where it is too faint, or the surface faces away. `surface` is a
// normal, with y up and z out of the screen, and an elevation. A zero normal takes light from any direction above it.
fn sb_unshadowed(point: vec2<f32>, surface: vec4<f32>, light: SbLight2d) -> vec3<f32> {
    if light.range == 0.0 {
        return light.colour;
    }
    let offset = light.position - point;
    let falloff = saturate(1.0 - length(offset) / light.range);
    let toward = vec3(offset * vec2(1.0, -1.0) / sb_flat.pixels_per_unit, light.height - surface.w);
    let facing = select(saturate(dot(surface.xyz, normalize(toward))), f32(toward.z > 0.0), all(surface.xyz == vec3(0.0)));
    // Less the faintest, so that the gate leaves no ring.
    return light.colour * facing * saturate((falloff * falloff - SB_FAINTEST) / (1.0 - SB_FAINTEST));
}

// The signed distance to the nearest caster, in world units.
fn shadow_2d_distance(pixel: vec2<f32>) -> f32 {
    return sb_distance(pixel + sb_flat.corner) / sb_flat.pixels_per_unit;
}

// One light's bare visibility: 0 blocked, 1 clear.
fn shadow_2d_visibility(pixel: vec2<f32>, light: u32) -> f32 {
    let point = pixel + sb_flat.corner;
    return sb_trace_2d(point, sb_in_mask(sb_owners, point), sb_lights[light]);
}

// One light's colour with its falloff and its styled shadow.
fn shadow_2d_light(pixel: vec2<f32>, normal: vec3<f32>, elevation: f32, light: u32) -> vec3<f32> {
    let colour = sb_unshadowed(pixel + sb_flat.corner, vec4(normal, elevation), sb_lights[light]);
    if all(colour == vec3(0.0)) {
        return colour;
    }
    return colour * sb_styled(sb_flat.style, shadow_2d_visibility(pixel, light), vec2<u32>(pixel));
}
