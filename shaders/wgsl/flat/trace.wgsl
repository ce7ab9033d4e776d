// Traces the 2D field, and the functions for hosts' own sprite shaders. `pixel` is the fragment's position.

@group(SB_GROUP) @binding(2) var<storage> sb_lights: array<SbLight2d>;
@group(SB_GROUP) @binding(3) var sb_field: texture_2d<f32>;
@group(SB_GROUP) @binding(4) var sb_filter: sampler;
@group(SB_GROUP) @binding(5) var sb_casters: texture_2d<u32>;
@group(SB_GROUP) @binding(6) var sb_owners: texture_2d<u32>;

// A light that gives less than this is not traced.
const SB_FAINTEST = 0.01;
// Near outlines a ray walks the mask pixel by pixel. It may do so this far, besides leaving its own sprite.
const SB_WALK_PIXELS = 256.0;

fn sb_distance(point: vec2<f32>) -> f32 {
    return textureSampleLevel(sb_field, sb_filter, point / sb_flat.mask_size, 0.0).r * sb_flat.pixels_per_unit;
}

fn sb_in_mask(mask: texture_2d<u32>, point: vec2<f32>) -> u32 {
    return textureLoad(mask, vec2<u32>(clamp(point, vec2(0.0), sb_flat.mask_size - 1.0)), 0).r;
}

// Whether a caster other than `own` is at a point.
fn sb_stops(point: vec2<f32>, own: u32) -> bool {
    let caster = sb_in_mask(sb_casters, point);
    return caster != 0u && caster != own;
}

// The share of a shadow that is left this far from its caster.
fn sb_fade(t: f32) -> f32 {
    return saturate(3.0 - 3.0 * t / sb_flat.max_distance);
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
    let toward = (light.position - origin) / length;
    // A torch that is sunk into its wall shines out of it.
    let sunk = select(0.0, max(light.radius, 2.0 * sb_flat.texel), sb_stops(light.position, 0u));
    let leaves = (select(vec2(0.0), sb_flat.mask_size, toward > vec2(0.0)) - origin) / select(toward, vec2(-1e-9), toward == vec2(0.0));
    let end = min(min(length - sunk, sb_flat.max_distance), min(leaves.x, leaves.y));
    let escape = sb_sprites[owner].escape;
    let around_light = max(sb_distance(light.position), 0.0);

    var penumbra = sb_penumbra_start(1.0);
    var most_room = 0.0;
    var step = 0.0;
    var t = 0.0;
    // Short steps cost only as much as walking their length would.
    var left = f32(sb_flat.steps);
    let walk_cost = left / (SB_WALK_PIXELS + escape);
    while t < end {
        if left <= 0.0 {
            // Out of steps is dark, never a leak.
            return min(sb_penumbra_ease(penumbra.least), 1.0 - sb_fade(t));
        }
        let at = origin + toward * t;
        let room = sb_distance(at);
        // The cone is no wider than the room at either end, so the walls around them dim nothing.
        most_room = max(most_room, room);
        let radius = min(min(2.0 * light.radius * t / length, light.radius), 0.8 * min(most_room, around_light + 0.05 * (length - t)) - sb_flat.texel);
        penumbra = sb_penumbra_add(penumbra, select(2.0, mix(1.0, max(room + 0.5, 0.0) / radius, sb_fade(t)), radius > 0.5), step);
        step = room - 0.75 * sb_flat.texel;
        if step >= 1.0 {
            left -= min(1.0, step * walk_cost);
        } else {
            let own = select(0u, owner, t <= escape);
            let next = at + toward * min(1.0, end - t);
            // A diagonal wall's pixels touch only at their corners.
            if sb_stops(next, own) || (sb_stops(vec2(at.x, next.y), own) && sb_stops(vec2(next.x, at.y), own)) {
                return min(sb_penumbra_ease(penumbra.least), 1.0 - sb_fade(t));
            }
            step = 1.0;
            left -= walk_cost;
        }
        t += step;
    }
    return sb_penumbra_ease(penumbra.least);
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
