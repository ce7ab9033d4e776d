// Fills the pixels that need no ray: they lie in the plane of their cell's corners, and those agree. The rest are
// listed, so that the threads that march them are side by side.

@group(1) @binding(5) var sb_corners: texture_2d_array<f32>;

// A penumbra that changes more than this across a cell is not straight enough to interpolate.
const SB_MAX_CHANGE = 0.4;

var<workgroup> sb_tile_count: atomic<u32>;
var<workgroup> sb_tile_first: u32;

// Each light's visibility at a pixel from its cell's corners, or -1 less that if it needs a ray.
fn sb_infer(pixel: vec2<i32>, first_light: u32, lights: u32) -> vec4<f32> {
    let texel = sb_texel(pixel);
    if sb_is_sky(texel) {
        return vec4(1.0);
    }
    let cell = vec2<i32>(vec2<u32>(pixel) / u32(SB_CELL));
    let near = cell * SB_CELL;
    let far = near + SB_CELL;
    let share = vec2<f32>(pixel - near) / f32(SB_CELL);
    let weights = vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x) * vec4(1.0 - share.y, 1.0 - share.y, share.y, share.y);
    let depths = vec4(sb_texel(near).place.z, sb_texel(vec2(far.x, near.y)).place.z, sb_texel(vec2(near.x, far.y)).place.z, sb_texel(far).place.z);
    let tolerance = sb_view.depth_per_pixel.x * abs(texel.place.z - sb_view.depth_per_pixel.y) + sb_view.depth_per_pixel.z;
    let in_plane = abs(dot(depths - texel.place.z, weights)) <= 2.0 * tolerance;

    var inferred = vec4(0.0);
    sb_only_proxies = true;
    for (var left = lights; left != 0u; left &= left - 1u) {
        let light = first_light + firstTrailingBit(left);
        let stored = vec4(
            textureLoad(sb_corners, cell, light, 0).r,
            textureLoad(sb_corners, cell + vec2(1, 0), light, 0).r,
            textureLoad(sb_corners, cell + vec2(0, 1), light, 0).r,
            textureLoad(sb_corners, cell + 1, light, 0).r,
        );
        let field_is_clear = abs(stored) > vec4(1.5);
        let corners = select(stored, stored - 2.0 * sign(stored), field_is_clear);
        let least = min(min(corners.x, corners.y), min(corners.z, corners.w));
        let most = max(max(corners.x, corners.y), max(corners.z, corners.w));
        let agree = least >= 0.0 && most - least < SB_MAX_CHANGE;
        let blend = dot(abs(corners), weights);
        var visibility = select(-1.0 - blend, blend, (agree && in_plane) || weights.x == 1.0);
        if SB_LAMPS && !sb_reaches(light, sb_unproject(texel.place) + sb_view.eye) {
            visibility = 0.0;
        }
        if visibility < 0.0 {
            let surface = sb_surface(texel);
            visibility *= f32(dot(surface.normal, sb_ray_to(light, surface.position, surface.normal, 0.0).toward) > 0.0);
        }
        sb_only_proxies &= visibility >= 0.0 || (in_plane && all(field_is_clear));
        inferred = select(inferred, vec4(visibility), vec4(0u, 1u, 2u, 3u) == vec4(light % 4u));
    }
    return inferred;
}

@compute @workgroup_size(SB_TILE.x, SB_TILE.y)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let layer = select(0u, id.z + 1u, SB_LAMPS);
    let pixel = vec2<i32>(id.xy);
    var lights = (1u << sb_frame.sun_count) - 1u;
    if SB_LAMPS {
        lights = textureLoad(sb_tiles, id.xy / SB_TILE, 0)[id.z / 8u] >> (4u * (id.z % 8u)) & 15u;
    }
    if thread == 0u {
        atomicStore(&sb_tile_count, 0u);
    }
    workgroupBarrier();

    var inferred = vec4(0.0);
    var unknown = 0u;
    var place = 0u;
    if lights != 0u && all(pixel < sb_view.size) {
        inferred = sb_infer(pixel, 4u * layer, lights);
        unknown = dot(select(vec4(0u), vec4(1u, 2u, 4u, 8u), inferred < vec4(0.0)), vec4(1u));
        if unknown == 0u {
            sb_store(pixel, layer, inferred);
        } else {
            place = atomicAdd(&sb_tile_count, 1u);
        }
    }
    workgroupBarrier();
    if thread == 0u && atomicLoad(&sb_tile_count) > 0u {
        sb_tile_first = atomicAdd(&sb_list.count, atomicLoad(&sb_tile_count));
    }
    workgroupBarrier();
    if unknown != 0u {
        if sb_tile_first + place < arrayLength(&sb_list.pixels) {
            let known = pack4x8unorm(inferred) | (layer | u32(sb_only_proxies) << 7u) << (8u * firstTrailingBit(unknown));
            sb_list.pixels[sb_tile_first + place] = vec2(id.x | id.y << 14u | unknown << 28u, known);
        } else {
            // Only many lamps over fine detail fill the list. The corners' blend is then the best there is.
            textureStore(sb_mask_out, pixel, layer, select(inferred, -1.0 - inferred, inferred < vec4(0.0)));
        }
    }
}
