// Traces from a pixel to a light, and the functions for hosts' own sprite shaders. `pixel` is the fragment's position.

// A light that gives less than this is not traced.
const SB_FAINTEST = 0.01;
// A gentle ease, since 2D lights are there to be seen.
const SB_EASE = 0.0;
// Near outlines a ray walks the mask pixel by pixel. It may do so this far, besides leaving its own sprite.
const SB_WALK_PIXELS = 256.0;

struct SbRay2d {
    origin: vec2<f32>,
    toward: vec2<f32>,
    // How far away the light is, and how much of that way must be marched.
    length: f32,
    end: f32,
    // The sprite that it starts on, and how far it may pass through that.
    owner: u32,
    escape: f32,
}

// The share of a shadow that is left this far from its caster.
fn sb_fade(t: f32) -> f32 {
    return saturate(3.0 - 3.0 * t / sb_flat.max_distance);
}

// Whether a point this far from a light is in full shadow, if it can escape that far through its own sprite.
fn sb_is_beyond(horizon: SbHorizon, length: f32, escape: f32) -> bool {
    return horizon.stopped < SB_NEVER && horizon.stopped + escape < length && sb_fade(length - horizon.clear) == 1.0;
}

// The middle of the point's square of the pixel-art grid, if there is one.
fn sb_snapped(point: vec2<f32>) -> vec2<f32> {
    if sb_flat.snap > 0.0 {
        return (floor((point - sb_flat.grid) / sb_flat.snap) + 0.5) * sb_flat.snap + sb_flat.grid;
    }
    return point;
}

// A light's visibility from a point on the sprite `owner`. The light's horizon answers for most points.
fn sb_trace_2d(point: vec2<f32>, owner: u32, light: SbLight2d) -> f32 {
    if light.radius < 0.0 || light.range == 0.0 || sb_sprites[owner].receives == 0u {
        return 1.0;
    }
    let origin = sb_snapped(point);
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
    let known_clear = max(sb_sunk(light), horizon.clear - 1.0);
    // No mask is as wide as the second limit, which keeps a march finite from a point that was snapped far away.
    let leaves_mask = min(sb_within_mask(origin, toward).y, SB_NEVER);
    let end = min(min(length - known_clear, sb_flat.max_distance), leaves_mask);
    return sb_march_2d(SbRay2d(origin, toward, length, end, owner, escape), light, horizon);
}

// How far a ray goes through nothing but the sprite that it starts on. That takes far less work than a march's steps.
fn sb_within_own_sprite(ray: SbRay2d) -> f32 {
    let last = select(min(ray.escape, ray.end) - 1.0, 0.0, ray.owner == 0u);
    var t = 0.0;
    for (; t < last; t += 1.0) {
        let at = ray.origin + ray.toward * t;
        let next = at + ray.toward;
        // The second pixel tells of a diagonal wall.
        if (sb_in_mask(sb_casters, next) != ray.owner) | (sb_in_mask(sb_casters, vec2(at.x, next.y)) != ray.owner) {
            break;
        }
    }
    return t;
}

// Follows a cone that widens toward the light.
fn sb_march_2d(ray: SbRay2d, light: SbLight2d, horizon: SbHorizon) -> f32 {
    let around_light = sb_distance(light.position);
    var penumbra = sb_penumbra_start(1.0);
    var most_room = 0.0;
    var step = 0.0;
    var t = sb_within_own_sprite(ray);
    // Short steps cost only as much as walking their length would.
    var steps_left = f32(sb_flat.steps);
    let walk_cost = steps_left / (SB_WALK_PIXELS + ray.escape);
    steps_left -= t * walk_cost;
    while t < ray.end && penumbra.least > SB_UMBRA {
        let at = ray.origin + ray.toward * t;
        let room = sb_distance(at);

        // The cone is no wider than the most room so far, so the walls around the pixel dim nothing.
        most_room = max(most_room, room);
        let cone = min(2.0 * light.radius * t / ray.length, 0.8 * most_room - sb_flat.texel);
        let radius = min(cone, sb_widest_cone(light, around_light, ray.length - t));
        let ratio = mix(1.0, max(room + 0.5, 0.0) / radius, sb_fade(t));
        // A cone that is under a pixel wide has no penumbra.
        penumbra = sb_penumbra_add(penumbra, select(2.0, ratio, radius > 0.5), step);

        if ray.length - t < horizon.open {
            // The way is known to be open from here, so only the penumbra is left to find.
            step = max(room, sb_flat.texel);
        } else {
            let escaping = select(0u, ray.owner, t <= ray.escape);
            step = select(0.0, sb_step_2d(at, ray.toward, room, ray.end - t, escaping), steps_left > 0.0);
            steps_left -= min(1.0, step * walk_cost);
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
    let has_no_normal = all(surface.xyz == vec3(0.0));
    let facing = select(saturate(dot(surface.xyz, normalize(toward))), f32(toward.z > 0.0), has_no_normal);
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
