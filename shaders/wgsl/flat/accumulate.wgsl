// Adds up every light. Pixels share a ray in blocks of 2×2, unless they lie on different sprites, on an outline, or
// on a field as fine as they are. A light's horizon shows most blocks to be lit or dark, so a tile lists the rays that
// are left, and its threads trace those side by side.

@group(1) @binding(0) var sb_light_out: texture_storage_2d<rgba16float, write>;
@group(1) @binding(1) var sb_surfaces: texture_2d<f32>;

const SB_BLOCKS = SB_TILE_BLOCKS.x * SB_TILE_BLOCKS.y;
const SB_LIST_ROOM = 3u * SB_BLOCKS;
// Sums are integers, which can be added atomically and in any order.
const SB_SUM_STEPS = 16384.0;
const SB_PIXEL_BITS = vec4(1u, 2u, 4u, 8u);

// The lights that are culled at once. A set of them is the bits of two words.
const SB_BATCH = 64u;
// A set of a block's pixels is four bits. This is the set of all.
const SB_WHOLE_BLOCK = 15u;

struct SbBlockRay {
    block: u32,
    // Counted from the start of the batch.
    light: u32,
    // The pixels of the block that it stands for.
    pixels: u32,
}

var<workgroup> sb_rays: array<u32, SB_LIST_ROOM>;
var<workgroup> sb_ray_count: atomic<u32>;
var<workgroup> sb_rays_wanted: u32;
// Red, green and blue for each of a block's four pixels.
var<workgroup> sb_sums: array<array<atomic<i32>, SB_BLOCKS>, 12>;

fn sb_pack_block_ray(ray: SbBlockRay) -> u32 {
    return (ray.block << 10u) | (ray.light << 4u) | ray.pixels;
}

fn sb_unpack_block_ray(word: u32) -> SbBlockRay {
    return SbBlockRay(word >> 10u, (word >> 4u) & (SB_BATCH - 1u), word & SB_WHOLE_BLOCK);
}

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
    return vec4(
        sb_in_mask(mask, first),
        sb_in_mask(mask, first + vec2(1.0, 0.0)),
        sb_in_mask(mask, first + vec2(0.0, 1.0)),
        sb_in_mask(mask, first + 1.0),
    );
}

// The sets of a block's pixels that share a ray, in four bits each.
fn sb_alike_sets(owners: vec4<u32>, casters: vec4<u32>) -> u32 {
    let kinds = owners ^ (casters << vec4(16u));
    let touch_only_at_corners = kinds.x != kinds.y && kinds.y == kinds.z && kinds.x == kinds.w;
    if sb_flat.texel < 2.0 || sb_flat.snap > 0.0 || touch_only_at_corners {
        // Each pixel is a set of its own.
        return 0x8421u;
    }
    var sets = 0u;
    for (var left = SB_WHOLE_BLOCK; left != 0u; left &= ~sets) {
        let is_alike = kinds == vec4(kinds[firstTrailingBit(left)]);
        sets = (sets << 4u) | dot(select(vec4(0u), SB_PIXEL_BITS, is_alike), vec4(1u));
    }
    return sets;
}

fn sb_escape(owner: u32) -> f32 {
    return select(1e30, sb_sprites[owner].escape, sb_sprites[owner].receives != 0u);
}

// A normal and an elevation.
fn sb_surface_at(pixel: vec2<i32>, owner: u32) -> vec4<f32> {
    let surface = textureLoad(sb_surfaces, clamp(pixel, vec2(0), vec2<i32>(textureDimensions(sb_surfaces)) - 1), 0);
    return surface + vec4(0.0, 0.0, 0.0, sb_sprites[owner].elevation);
}

fn sb_block_surfaces(first: vec2<i32>, owner: u32) -> mat4x4<f32> {
    return mat4x4(
        sb_surface_at(first, owner),
        sb_surface_at(first + vec2(1, 0), owner),
        sb_surface_at(first + vec2(0, 1), owner),
        sb_surface_at(first + 1, owner),
    );
}

fn sb_block_colours(first: vec2<i32>, surfaces: mat4x4<f32>, light: SbLight2d) -> mat4x3<f32> {
    let point = sb_point(first);
    return mat4x3(
        sb_unshadowed(point, surfaces[0], light),
        sb_unshadowed(point + vec2(1.0, 0.0), surfaces[1], light),
        sb_unshadowed(point + vec2(0.0, 1.0), surfaces[2], light),
        sb_unshadowed(point + 1.0, surfaces[3], light),
    );
}

fn sb_add_to_pixel(block: u32, first: vec2<i32>, at: u32, colour: vec3<f32>, visibility: f32) {
    let lit = colour * sb_styled(sb_flat.style, visibility, vec2<u32>(first + sb_within_block(at)));
    let steps = vec3<i32>(round(clamp(lit, vec3(-6e4), vec3(6e4)) * SB_SUM_STEPS));
    atomicAdd(&sb_sums[3u * at][block], steps.r);
    atomicAdd(&sb_sums[3u * at + 1u][block], steps.g);
    atomicAdd(&sb_sums[3u * at + 2u][block], steps.b);
}

fn sb_add_to_block(block: u32, first: vec2<i32>, colours: mat4x3<f32>, visibility: f32) {
    sb_add_to_pixel(block, first, 0u, colours[0], visibility);
    sb_add_to_pixel(block, first, 1u, colours[1], visibility);
    sb_add_to_pixel(block, first, 2u, colours[2], visibility);
    sb_add_to_pixel(block, first, 3u, colours[3], visibility);
}

// A thread's own block.
struct SbBlock {
    index: u32,
    first: vec2<i32>,
    // The sprite of its first pixel.
    owner: u32,
    sets: u32,
    // How far any of its pixels may pass through its own sprite.
    escape: f32,
}

// Adds the lights that their horizons show to be clear, and drops those that give nothing. Returns the others.
fn sb_lights_to_trace(block: SbBlock, batch: u32, lights: vec2<u32>) -> vec2<u32> {
    let shadows_are_black = sb_flat.snap == 0.0 && all(sb_styled(sb_flat.style, 0.0, vec2(0u)) == vec3(0.0));
    let shares_one_ray = block.sets == SB_WHOLE_BLOCK;
    let middle = sb_point(block.first) + 0.5;
    let surfaces = sb_block_surfaces(block.first, block.owner);
    var colours = mat4x3<f32>();
    var traced = lights;
    for (var left = lights; any(left != vec2(0u)); left = sb_other_lights(left)) {
        let light = sb_lights[batch + sb_first_light(left)];
        let offset = middle - light.position;
        let length = max(length(offset), 1e-3);
        let side = vec2(-offset.y, offset.x) * select(0.7 / length, 0.0, shares_one_ray);
        let horizon = sb_horizon(light, middle - side);
        var is_dark = shadows_are_black && sb_is_beyond(horizon, length, block.escape);
        if is_dark && !shares_one_ray {
            is_dark = sb_is_beyond(sb_horizon(light, middle + side), length, block.escape);
        }
        let is_clear = shares_one_ray && length <= horizon.clear;
        if is_clear {
            colours += sb_block_colours(block.first, surfaces, light);
        }
        let is_too_far = length - 1.0 > sb_reach(light);
        traced ^= select(vec2(0u), left ^ sb_other_lights(left), is_clear | is_dark | is_too_far);
    }
    sb_add_to_block(block.index, block.first, colours, 1.0);
    return traced;
}

fn sb_shade_ray(tile: vec2<u32>, batch: u32, ray: SbBlockRay) {
    let light = sb_lights[batch + ray.light];
    let first = sb_block_pixel(tile, ray.block);
    let point = sb_point(first + sb_within_block(firstTrailingBit(ray.pixels)));
    let owner = sb_in_mask(sb_owners, point);
    let shares = vec4<f32>((vec4(ray.pixels) & SB_PIXEL_BITS) != vec4(0u));
    let each = sb_block_colours(first, sb_block_surfaces(first, owner), light);
    let colours = mat4x3(shares.x * each[0], shares.y * each[1], shares.z * each[2], shares.w * each[3]);
    if any(vec3(1.0) * colours != vec4(0.0)) {
        let visibility = sb_trace_2d(point + select(0.0, 0.5, ray.pixels == SB_WHOLE_BLOCK), owner, light);
        sb_add_to_block(ray.block, first, colours, visibility);
    }
}

// Whether a light comes near enough to any pixel of a tile.
fn sb_reaches_tile(light: SbLight2d, tile: vec2<u32>) -> bool {
    let low = vec3(sb_point(sb_block_pixel(tile, 0u)), 0.0);
    let high = low + vec3(2.0 * vec2<f32>(SB_TILE_BLOCKS), 0.0);
    return sb_sphere_meets_box(vec3(light.position, 0.0), sb_reach(light), low, high);
}

// Each thread lists a ray for each of its block's lights and sets of pixels, and then they all trace the list.
fn sb_shade_batch(tile: vec2<u32>, thread: u32, batch: u32, all_lights: vec2<u32>, all_sets: u32) {
    var lights = all_lights;
    var sets = all_sets;
    // Rays that find the list full wait for the next round.
    for (var wanted = SB_LIST_ROOM + 1u; wanted > SB_LIST_ROOM;) {
        while any(lights != vec2(0u)) {
            let place = atomicAdd(&sb_ray_count, 1u);
            if place >= SB_LIST_ROOM {
                break;
            }
            sb_rays[place] = sb_pack_block_ray(SbBlockRay(thread, sb_first_light(lights), sets & SB_WHOLE_BLOCK));
            let is_last_set = sets <= SB_WHOLE_BLOCK;
            lights = select(lights, sb_other_lights(lights), is_last_set);
            sets = select(sets >> 4u, all_sets, is_last_set);
        }
        workgroupBarrier();
        if thread == 0u {
            sb_rays_wanted = atomicExchange(&sb_ray_count, 0u);
        }
        wanted = workgroupUniformLoad(&sb_rays_wanted);
        for (var at = thread; at < min(wanted, SB_LIST_ROOM); at += SB_BLOCKS) {
            sb_shade_ray(tile, batch, sb_unpack_block_ray(sb_rays[at]));
        }
        workgroupBarrier();
    }
}

fn sb_write_block(block: u32, first: vec2<i32>) {
    for (var at = 0u; at < 4u; at++) {
        let pixel = first + sb_within_block(at);
        let sum = vec3(
            atomicLoad(&sb_sums[3u * at][block]),
            atomicLoad(&sb_sums[3u * at + 1u][block]),
            atomicLoad(&sb_sums[3u * at + 2u][block]),
        );
        if all(vec2<u32>(pixel) < textureDimensions(sb_light_out)) {
            textureStore(sb_light_out, pixel, vec4(vec3<f32>(sum) / SB_SUM_STEPS, 1.0));
        }
    }
}

// A thread for each block of the tile.
@compute @workgroup_size(SB_BLOCKS)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = sb_block_pixel(tile.xy, thread);
    let owners = sb_block_in_mask(sb_owners, sb_point(first));
    let sets = sb_alike_sets(owners, sb_block_in_mask(sb_casters, sb_point(first)));
    let top_escape = max(sb_escape(owners.x), sb_escape(owners.y));
    let bottom_escape = max(sb_escape(owners.z), sb_escape(owners.w));
    let block = SbBlock(thread, first, owners.x, sets, 1.0 + max(top_escape, bottom_escape));
    for (var at = 0u; at < 12u; at++) {
        atomicStore(&sb_sums[at][thread], 0);
    }
    if thread == 0u {
        atomicStore(&sb_ray_count, 0u);
    }

    for (var batch = 0u; batch < sb_flat.light_count; batch += SB_BATCH) {
        // Each thread culls one light for the whole tile.
        let own = sb_lights[min(batch + thread, sb_flat.light_count - 1u)];
        let reaches = sb_reaches_tile(own, tile.xy) && batch + thread < sb_flat.light_count;
        let near = sb_gather_lights(thread, sb_light_bit(thread, reaches));
        sb_shade_batch(tile.xy, thread, batch, sb_lights_to_trace(block, batch, near), sets);
    }
    sb_write_block(thread, first);
}
