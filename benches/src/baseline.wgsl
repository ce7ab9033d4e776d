// The plain way: ten 9-tap floods at half resolution, then a 32-step trace for every pixel and light that passes
// the gates. It reads the same mask and lights as ours, through the library.

@group(1) @binding(0) var<storage> seeds: array<u32>;
@group(1) @binding(1) var<storage, read_write> seeds_out: array<u32>;
@group(1) @binding(2) var<uniform> jump: i32;

const HALF = vec2(960, 540);

fn offset_to(seed: u32, at: vec2<i32>) -> vec2<f32> {
    return vec2<f32>(vec2<i32>(vec2(seed & 0xffffu, seed >> 16u)) - at);
}

@compute @workgroup_size(16, 4)
fn seed(@builtin(global_invocation_id) id: vec3<u32>) {
    seeds_out[id.x + 960u * id.y] = select(0x7fff7fffu, id.x | (id.y << 16u), sb_stops(2.0 * vec2<f32>(id.xy) + sb_flat.corner, 0u));
}

@compute @workgroup_size(16, 4)
fn flood(@builtin(global_invocation_id) id: vec3<u32>) {
    var best = 0x7fff7fffu;
    var least = 1e30;
    for (var tap = 0; tap < 9; tap++) {
        let at = clamp(vec2<i32>(id.xy) + vec2(tap % 3 - 1, tap / 3 - 1) * jump, vec2(0), HALF - 1);
        let found = seeds[at.x + HALF.x * at.y];
        let offset = offset_to(found, vec2<i32>(id.xy));
        best = select(best, found, dot(offset, offset) < least);
        least = min(least, dot(offset, offset));
    }
    seeds_out[id.x + 960u * id.y] = best;
}

// Traces our field's texture, which holds the same distances, so that both get hardware filtering.
@compute @workgroup_size(16, 4)
fn trace(@builtin(global_invocation_id) id: vec3<u32>) {
    let point = vec2<f32>(id.xy) + 0.5 + sb_flat.corner;
    let escape = sb_sprites[sb_in_mask(sb_owners, point)].escape;
    var sum = vec3(0.0);
    for (var index = 0u; index < sb_flat.light_count; index++) {
        let light = sb_lights[index];
        let colour = sb_unshadowed(point, vec4(0.0), light);
        if any(colour != vec3(0.0)) {
            let length = distance(light.position, point);
            var t = escape;
            var visibility = 1.0;
            for (var step = 0; step < 32 && t < length && visibility > 0.0; step++) {
                let room = sb_distance(mix(point, light.position, t / length));
                visibility = f32(room > 0.25);
                t += max(room, 1.0);
            }
            sum += colour * visibility;
        }
    }
    seeds_out[id.x + 1920u * id.y] = pack4x8unorm(vec4(sum, 1.0));
}
