// Adds up every light. A thread shades 2×2 pixels, which share a ray unless they lie on different sprites, on an
// outline, or on a field as fine as they are.

@group(1) @binding(0) var sb_light_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(1) var sb_surfaces: texture_2d<f32>;

fn sb_add(sum: vec3<f32>, colour: vec3<f32>, visibility: f32, pixel: vec2<i32>) -> vec3<f32> {
    return sum + colour * sb_styled(sb_flat.style, visibility, vec2<u32>(pixel));
}

fn sb_surface_at(pixel: vec2<i32>, owner: u32) -> vec4<f32> {
    let last = vec2<i32>(textureDimensions(sb_surfaces)) - 1;
    return textureLoad(sb_surfaces, clamp(pixel, vec2(0), last), 0) + vec4(0.0, 0.0, 0.0, sb_sprites[owner].elevation);
}

fn sb_first_light(lights: vec2<u32>) -> u32 {
    return select(firstTrailingBit(lights.x), 32u + firstTrailingBit(lights.y), lights.x == 0u);
}

fn sb_other_lights(lights: vec2<u32>) -> vec2<u32> {
    return lights & (lights - select(vec2(1u, 0u), vec2(0u, 1u), lights.x == 0u));
}

fn sb_escape(owner: u32) -> f32 {
    return select(1e30, sb_sprites[owner].escape, sb_sprites[owner].receives != 0u);
}

// Drops the lights that give a whole block nothing. Then threads trace side by side, though to different lights.
fn sb_lights_seen(lights: vec2<u32>, batch: u32, middle: vec2<f32>, escape: f32) -> vec2<u32> {
    let shadows_are_black = sb_flat.snap == 0.0 && all(sb_styled(sb_flat.style, 0.0, vec2(0u)) == vec3(0.0));
    var seen = lights;
    for (var left = lights; shadows_are_black && any(left != vec2(0u)); left = sb_other_lights(left)) {
        let light = sb_lights[batch + sb_first_light(left)];
        let offset = middle - light.position;
        let length = max(length(offset), 1e-3);
        let side = vec2(-offset.y, offset.x) * (0.7 / length);
        if sb_is_beyond(sb_horizon(light, middle - side), length, escape) & sb_is_beyond(sb_horizon(light, middle + side), length, escape) {
            seen ^= left ^ sb_other_lights(left);
        }
    }
    return seen;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // Blocks lie on the field's lattice, so they hold still as the camera pans.
    let shift = vec2<i32>(round(sb_flat.corner)) & vec2(1);
    let first = 2 * vec2<i32>(id.xy) - shift;
    let middle = round(vec2<f32>(first) + 1.0 + sb_flat.corner);
    let points = mat4x2(middle - 0.5, middle + vec2(0.5, -0.5), middle + vec2(-0.5, 0.5), middle + 0.5);
    let owners = vec4(sb_in_mask(sb_owners, points[0]), sb_in_mask(sb_owners, points[1]), sb_in_mask(sb_owners, points[2]), sb_in_mask(sb_owners, points[3]));
    let surfaces = mat4x4(sb_surface_at(first, owners.x), sb_surface_at(first + vec2(1, 0), owners.y), sb_surface_at(first + vec2(0, 1), owners.z), sb_surface_at(first + 1, owners.w));
    let casters = vec4(sb_in_mask(sb_casters, points[0]), sb_in_mask(sb_casters, points[1]), sb_in_mask(sb_casters, points[2]), sb_in_mask(sb_casters, points[3]));
    // Pixels with the same sprite and the same caster are alike, but for those that touch only across a corner.
    let kinds = owners ^ casters << vec4(16u);
    let apart = sb_flat.texel < 2.0 || sb_flat.snap > 0.0 || (kinds.x != kinds.y && kinds.x != kinds.z && kinds.y == kinds.z && kinds.x == kinds.w);
    let low = vec3(vec2<f32>(16 * vec2<i32>(tile.xy) - shift) + sb_flat.corner - 1.0, 0.0);
    let escape = 1.0 + max(max(sb_escape(owners.x), sb_escape(owners.y)), max(sb_escape(owners.z), sb_escape(owners.w)));

    var sums: mat4x3<f32>;
    for (var batch = 0u; batch < sb_flat.light_count; batch += 64u) {
        let own = sb_lights[min(batch + thread, sb_flat.light_count - 1u)];
        let reaches = own.range == 0.0 || sb_sphere_meets_box(vec3(own.position, 0.0), own.range, low, low + vec3(18.0, 18.0, 0.0));
        let near = sb_gather_lights(thread, reaches && batch + thread < sb_flat.light_count);
        workgroupBarrier();
        for (var left = sb_lights_seen(near, batch, middle, escape); any(left != vec2(0u)); left = sb_other_lights(left)) {
            let light = sb_lights[batch + sb_first_light(left)];
            let colours = mat4x3(
                sb_unshadowed(points[0], surfaces[0], light),
                sb_unshadowed(points[1], surfaces[1], light),
                sb_unshadowed(points[2], surfaces[2], light),
                sb_unshadowed(points[3], surfaces[3], light),
            );
            var waiting = vec3(1.0) * colours != vec4(0.0);
            var visibilities = vec4(0.0);
            while any(waiting) {
                let at = select(select(select(3u, 2u, waiting.z), 1u, waiting.y), 0u, waiting.x);
                let alike = select(kinds == vec4(kinds[at]), vec4(0u, 1u, 2u, 3u) == vec4(at), apart);
                let point = select(middle + vec2(f32(at & 1u), f32(at >> 1u)) - 0.5, middle, all(alike));
                visibilities = select(visibilities, vec4(sb_trace_2d(point, owners[at], light)), alike);
                waiting &= !alike;
            }
            sums = mat4x3(
                sb_add(sums[0], colours[0], visibilities.x, first),
                sb_add(sums[1], colours[1], visibilities.y, first + vec2(1, 0)),
                sb_add(sums[2], colours[2], visibilities.z, first + vec2(0, 1)),
                sb_add(sums[3], colours[3], visibilities.w, first + 1),
            );
        }
    }
    for (var at = 0; at < 4; at++) {
        let pixel = first + vec2(at & 1, at >> 1u);
        if all(vec2<u32>(pixel) < textureDimensions(sb_light_out)) {
            textureStore(sb_light_out, pixel, vec4(sums[at], 1.0));
        }
    }
}
