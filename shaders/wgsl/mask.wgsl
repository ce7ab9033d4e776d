// Fills one tile of one layer of the mask: four lights.
//
// Most pixels need no ray. One is marched at each corner of a grid of cells; a pixel takes its value from its
// cell's corners when it lies in their plane and they agree, and only the rest are listed and marched.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;
@group(1) @binding(4) var sb_tiles_in: texture_2d<u32>;

const SB_THREADS = 256u;
const SB_CELL = 4u;
const SB_CORNERS = SB_TILE / SB_CELL + 1u;
const SB_PIXELS = SB_TILE.x * SB_TILE.y;
// A corner vouches for this many pixels around it. The middle of a cell is 0.71 cells from each, and a margin
// keeps the penumbra of a thin wire from slipping between them.
const SB_GUARD_PIXELS = 1.0 * f32(SB_CELL);
// A penumbra that changes more than this across a cell is not straight enough to interpolate.
const SB_MAX_CHANGE = 0.25;

// Depth, and visibility: negative for a corner that passed near something.
var<workgroup> sb_corners: array<vec2<f32>, SB_CORNERS.x * SB_CORNERS.y>;
// A byte for each light.
var<workgroup> sb_results: array<u32, SB_PIXELS>;
var<workgroup> sb_listed: array<u32, SB_PIXELS>;
var<workgroup> sb_list_end: atomic<u32>;
var<workgroup> sb_uniform: u32;

fn sb_in_tile(index: u32) -> vec2<u32> {
    return vec2(index % SB_TILE.x, index / SB_TILE.x);
}

fn sb_keep(index: u32, light: u32, visibility: f32) {
    sb_results[index] |= u32(saturate(visibility) * 255.0 + 0.5) << (8u * (light % 4u));
}

fn sb_shade(light: u32, texel: SbTexel, guard_pixels: f32) -> SbTrace {
    if sb_is_sky(texel) {
        return SbTrace(1.0, false, 0u, 0.0);
    }
    let surface = sb_surface(texel);
    let ray = sb_ray_to(light, surface.position, surface.normal, guard_pixels * surface.footprint);
    var trace = sb_visibility(light, ray);
    if SB_LAMPS && trace.visibility > 0.0 {
        let steps = sb_frame.lights[light].steps;
        if sb_screen_trace(surface, ray.toward, ray.length, steps, ray.length / f32(steps)) < 1.0 {
            trace.visibility = 0.0;
        }
    }
    return trace;
}

// A pixel's visibility from its cell's corners, or -1 if it needs a ray.
fn sb_infer(light: u32, texel: SbTexel, within: vec2<u32>) -> f32 {
    if sb_is_sky(texel) {
        return 1.0;
    }
    if SB_LAMPS && !sb_reaches(light, sb_unproject(texel.place) + sb_view.eye) {
        return 0.0;
    }
    let first = within.x / SB_CELL + within.y / SB_CELL * SB_CORNERS.x;
    let corners = mat4x2(sb_corners[first], sb_corners[first + 1u], sb_corners[first + SB_CORNERS.x], sb_corners[first + SB_CORNERS.x + 1u]);
    if all(within % SB_CELL == vec2(0u)) {
        return abs(corners[0].y);
    }
    let share = vec2<f32>(within % SB_CELL) / f32(SB_CELL);
    let blend = mix(mix(corners[0], corners[1], share.x), mix(corners[2], corners[3], share.x), share.y);
    let least = min(min(corners[0].y, corners[1].y), min(corners[2].y, corners[3].y));
    let most = max(max(corners[0].y, corners[1].y), max(corners[2].y, corners[3].y));
    let tolerance = sb_view.depth_per_pixel.x * abs(texel.place.z - sb_view.depth_per_pixel.y) + sb_view.depth_per_pixel.z;
    let agree = (least > 0.0 && most - least < SB_MAX_CHANGE) || (least == 0.0 && most == 0.0);
    return select(-1.0, blend.y, agree && abs(blend.x - texel.place.z) <= tolerance);
}

@compute @workgroup_size(SB_THREADS)
fn main(@builtin(workgroup_id) tile: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let layer = select(0u, tile.z + 1u, SB_LAMPS);
    let origin = tile.xy * SB_TILE;
    var lights = (1u << sb_frame.sun_count) - 1u;
    if SB_LAMPS {
        if thread == 0u {
            sb_uniform = textureLoad(sb_tiles_in, tile.xy, 0)[tile.z / 8u] >> (4u * (tile.z % 8u)) & 15u;
        }
        lights = workgroupUniformLoad(&sb_uniform);
        if lights == 0u {
            return;
        }
    }
    for (var index = thread; index < SB_PIXELS; index += SB_THREADS) {
        sb_results[index] = 0u;
    }

    for (; lights != 0u; lights &= lights - 1u) {
        let light = 4u * layer + firstTrailingBit(lights);
        if thread == 0u {
            atomicStore(&sb_list_end, 0u);
        }
        // The corners, then the listed pixels, in one loop so that the march is compiled once.
        for (var listed = 0u; listed < 2u; listed++) {
            let count = select(SB_CORNERS.x * SB_CORNERS.y, atomicLoad(&sb_list_end), listed == 1u);
            for (var at = thread; at < count; at += SB_THREADS) {
                let within = select(vec2(at % SB_CORNERS.x, at / SB_CORNERS.x) * SB_CELL, sb_in_tile(sb_listed[at]), listed == 1u);
                let texel = sb_texel(vec2<i32>(origin + within));
                let trace = sb_shade(light, texel, select(SB_GUARD_PIXELS, 0.0, listed == 1u));
                if listed == 1u {
                    sb_keep(sb_listed[at], light, trace.visibility);
                } else {
                    sb_corners[at] = vec2(texel.place.z, select(-trace.visibility, trace.visibility, trace.resolved));
                }
            }
            workgroupBarrier();
            for (var index = thread; index < SB_PIXELS && listed == 0u; index += SB_THREADS) {
                let pixel = vec2<i32>(origin + sb_in_tile(index));
                let visibility = select(1.0, sb_infer(light, sb_texel(pixel), sb_in_tile(index)), all(pixel < sb_view.size));
                if visibility < 0.0 {
                    sb_listed[atomicAdd(&sb_list_end, 1u)] = index;
                } else {
                    sb_keep(index, light, visibility);
                }
            }
            workgroupBarrier();
        }
    }

    for (var index = thread; index < SB_PIXELS; index += SB_THREADS) {
        let pixel = origin + sb_in_tile(index);
        if all(vec2<i32>(pixel) < sb_view.size) {
            textureStore(sb_mask_out, pixel, layer, sb_join(vec2<i32>(pixel), unpack4x8unorm(sb_results[index])));
        }
    }
}

// Joins the field's visibilities, by `min`, with what is found pixel by pixel.
fn sb_join(pixel: vec2<i32>, field: vec4<f32>) -> vec4<f32> {
    var joined = field;
    if SB_CONTACT && any(field > vec4(0.0)) {
        let texel = sb_texel(pixel);
        if !sb_is_sky(texel) {
            let surface = sb_surface(texel);
            for (var sun = 0u; sun < sb_frame.sun_count; sun++) {
                if joined[sun] > 0.0 {
                    joined[sun] = min(joined[sun], sb_contact(surface, sb_frame.lights[sun].place));
                }
            }
        }
    }
    return joined;
}
