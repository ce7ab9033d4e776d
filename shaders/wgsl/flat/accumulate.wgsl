// Adds up every light. Pixels share a ray in blocks of 2×2, unless they lie on different sprites, on an outline, or
// on a field as fine as they are. Most lights are beyond the horizon for most blocks, so a tile lists the rays that
// are left, and its threads trace those side by side.

@group(1) @binding(0) var sb_light_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(1) var sb_surfaces: texture_2d<f32>;

const SB_BLOCKS = SB_TILE_BLOCKS.x * SB_TILE_BLOCKS.y;
const SB_LIST_ROOM = 3u * SB_BLOCKS;
// Sums are integers, which can be added atomically and in any order.
const SB_SUM_STEPS = 16384.0;
const SB_PIXEL_BITS = vec4(1u, 2u, 4u, 8u);

// A ray has its block, then its light, and in its lowest bits the pixels of the block that it stands for.
var<workgroup> sb_rays: array<u32, SB_LIST_ROOM>;
var<workgroup> sb_ray_count: atomic<u32>;
var<workgroup> sb_rays_wanted: u32;
var<workgroup> sb_sums: array<array<atomic<i32>, SB_BLOCKS>, 12>;

fn sb_within_block(at: u32) -> vec2<i32> {
    return vec2<i32>(vec2(at & 1u, at >> 1u));
}

// A block's first pixel. Blocks lie on the field's lattice, so they hold still as the camera pans.
fn sb_block_pixel(tile: vec2<u32>, block: u32) -> vec2<i32> {
    let place = tile * SB_TILE_BLOCKS + vec2(block % SB_TILE_BLOCKS.x, block / SB_TILE_BLOCKS.x);
    return 2 * vec2<i32>(place) - (vec2<i32>(round(sb_flat.corner)) & vec2(1));
}

fn sb_point(pixel: vec2<i32>) -> vec2<f32> {
    return vec2<f32>(pixel) + round(sb_flat.corner) + 0.5;
}

fn sb_block_in_mask(mask: texture_2d<u32>, first: vec2<f32>) -> vec4<u32> {
    return vec4(sb_in_mask(mask, first), sb_in_mask(mask, first + vec2(1.0, 0.0)), sb_in_mask(mask, first + vec2(0.0, 1.0)), sb_in_mask(mask, first + 1.0));
}

// The sets of a block's pixels that share a ray, in four bits each.
fn sb_alike_sets(owners: vec4<u32>, casters: vec4<u32>) -> u32 {
    let kinds = owners ^ (casters << vec4(16u));
    let touch_only_at_corners = kinds.x != kinds.y && kinds.y == kinds.z && kinds.x == kinds.w;
    if sb_flat.texel < 2.0 || sb_flat.snap > 0.0 || touch_only_at_corners {
        return 0x8421u;
    }
    var sets = 0u;
    for (var left = 15u; left != 0u; left &= ~sets) {
        sets = (sets << 4u) | dot(select(vec4(0u), SB_PIXEL_BITS, kinds == vec4(kinds[firstTrailingBit(left)])), vec4(1u));
    }
    return sets;
}

fn sb_escape(owner: u32) -> f32 {
    return select(1e30, sb_sprites[owner].escape, sb_sprites[owner].receives != 0u);
}

fn sb_first_light(lights: vec2<u32>) -> u32 {
    return select(firstTrailingBit(lights.x), 32u + firstTrailingBit(lights.y), lights.x == 0u);
}

fn sb_other_lights(lights: vec2<u32>) -> vec2<u32> {
    return lights & (lights - select(vec2(1u, 0u), vec2(0u, 1u), lights.x == 0u));
}

// Drops the lights that give a whole block nothing.
fn sb_lights_seen(lights: vec2<u32>, batch: u32, middle: vec2<f32>, escape: f32) -> vec2<u32> {
    let shadows_are_black = sb_flat.snap == 0.0 && all(sb_styled(sb_flat.style, 0.0, vec2(0u)) == vec3(0.0));
    var seen = lights;
    for (var left = lights; shadows_are_black && any(left != vec2(0u)); left = sb_other_lights(left)) {
        let light = sb_lights[batch + sb_first_light(left)];
        let offset = middle - light.position;
        let length = max(length(offset), 1e-3);
        let side = vec2(-offset.y, offset.x) * (0.7 / length);
        let hidden = sb_is_beyond(sb_horizon(light, middle - side), length, escape) & sb_is_beyond(sb_horizon(light, middle + side), length, escape);
        seen ^= select(vec2(0u), left ^ sb_other_lights(left), hidden | (length - 1.0 > sb_reach(light)));
    }
    return seen;
}

fn sb_colour_at(pixel: vec2<i32>, owner: u32, light: SbLight2d) -> vec3<f32> {
    let surface = textureLoad(sb_surfaces, clamp(pixel, vec2(0), vec2<i32>(textureDimensions(sb_surfaces)) - 1), 0);
    return sb_unshadowed(sb_point(pixel), surface + vec4(0.0, 0.0, 0.0, sb_sprites[owner].elevation), light);
}

fn sb_add(block: u32, first: vec2<i32>, at: u32, colour: vec3<f32>, visibility: f32) {
    let lit = colour * sb_styled(sb_flat.style, visibility, vec2<u32>(first + sb_within_block(at)));
    let steps = vec3<i32>(round(clamp(lit, vec3(-6e4), vec3(6e4)) * SB_SUM_STEPS));
    atomicAdd(&sb_sums[3u * at][block], steps.r);
    atomicAdd(&sb_sums[3u * at + 1u][block], steps.g);
    atomicAdd(&sb_sums[3u * at + 2u][block], steps.b);
}

fn sb_shade_ray(tile: vec2<u32>, batch: u32, ray: u32) {
    let block = ray >> 10u;
    let light = sb_lights[batch + ((ray >> 4u) & 63u)];
    let first = sb_block_pixel(tile, block);
    let point = sb_point(first + sb_within_block(firstTrailingBit(ray)));
    let owner = sb_in_mask(sb_owners, point);
    let shares = vec4<f32>((vec4(ray) & SB_PIXEL_BITS) != vec4(0u));
    let colours = mat4x3(
        shares.x * sb_colour_at(first, owner, light),
        shares.y * sb_colour_at(first + vec2(1, 0), owner, light),
        shares.z * sb_colour_at(first + vec2(0, 1), owner, light),
        shares.w * sb_colour_at(first + 1, owner, light),
    );
    if any(vec3(1.0) * colours != vec4(0.0)) {
        let visibility = sb_trace_2d(point + select(0.0, 0.5, (ray & 15u) == 15u), owner, light);
        sb_add(block, first, 0u, colours[0], visibility);
        sb_add(block, first, 1u, colours[1], visibility);
        sb_add(block, first, 2u, colours[2], visibility);
        sb_add(block, first, 3u, colours[3], visibility);
    }
}

@compute @workgroup_size(SB_BLOCKS)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = sb_block_pixel(tile.xy, thread);
    let owners = sb_block_in_mask(sb_owners, sb_point(first));
    let all_sets = sb_alike_sets(owners, sb_block_in_mask(sb_casters, sb_point(first)));
    let escape = 1.0 + max(max(sb_escape(owners.x), sb_escape(owners.y)), max(sb_escape(owners.z), sb_escape(owners.w)));
    for (var at = 0u; at < 12u; at++) {
        atomicStore(&sb_sums[at][thread], 0);
    }
    if thread == 0u {
        atomicStore(&sb_ray_count, 0u);
    }

    let low = vec3(sb_point(sb_block_pixel(tile.xy, 0u)), 0.0);
    for (var batch = 0u; batch < sb_flat.light_count; batch += 64u) {
        let own = sb_lights[min(batch + thread, sb_flat.light_count - 1u)];
        let reaches = sb_sphere_meets_box(vec3(own.position, 0.0), sb_reach(own), low, low + vec3(2.0 * vec2<f32>(SB_TILE_BLOCKS), 0.0));
        let near = sb_gather_lights(thread, sb_light_bit(thread, reaches && batch + thread < sb_flat.light_count));
        var lights = sb_lights_seen(near, batch, sb_point(first) + 0.5, escape);
        var sets = all_sets;
        // Rays that find the list full wait for the next round.
        for (var wanted = SB_LIST_ROOM + 1u; wanted > SB_LIST_ROOM;) {
            while any(lights != vec2(0u)) {
                let place = atomicAdd(&sb_ray_count, 1u);
                if place >= SB_LIST_ROOM {
                    break;
                }
                sb_rays[place] = (thread << 10u) | (sb_first_light(lights) << 4u) | (sets & 15u);
                lights = select(lights, sb_other_lights(lights), sets < 16u);
                sets = select(sets >> 4u, all_sets, sets < 16u);
            }
            workgroupBarrier();
            if thread == 0u {
                sb_rays_wanted = atomicExchange(&sb_ray_count, 0u);
            }
            wanted = workgroupUniformLoad(&sb_rays_wanted);
            for (var at = thread; at < min(wanted, SB_LIST_ROOM); at += SB_BLOCKS) {
                sb_shade_ray(tile.xy, batch, sb_rays[at]);
            }
            workgroupBarrier();
        }
    }
    for (var at = 0u; at < 4u; at++) {
        let pixel = first + sb_within_block(at);
        let sum = vec3(atomicLoad(&sb_sums[3u * at][thread]), atomicLoad(&sb_sums[3u * at + 1u][thread]), atomicLoad(&sb_sums[3u * at + 2u][thread]));
        if all(vec2<u32>(pixel) < textureDimensions(sb_light_out)) {
            textureStore(sb_light_out, pixel, vec4(vec3<f32>(sum) / SB_SUM_STEPS, 1.0));
        }
    }
}
