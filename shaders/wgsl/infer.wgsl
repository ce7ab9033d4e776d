// Fills the pixels that need no ray: they lie in the plane of their cell's corners, and those agree. The rest are
// listed, so that the threads that march them are side by side.

@group(1) @binding(5) var sb_corners: texture_2d_array<f32>;

// A penumbra that changes more than this across a cell is not straight enough to interpolate.
const SB_MAX_CHANGE = 0.4;

var<workgroup> sb_tile_list: array<vec2<u32>, SB_TILE.x * SB_TILE.y>;
var<workgroup> sb_tile_count: atomic<u32>;
var<workgroup> sb_tile_first: u32;

// What a cell's corners say of one column of its pixels, at its top and its bottom.
struct SbColumn {
    depths: vec2<f32>,
    top: vec4<f32>,
    bottom: vec4<f32>,
    // Bits for the lights whose corners disagree, and for those that more than proxies came near.
    disputed: u32,
    near_field: u32,
}

fn sb_column(first: vec2<i32>, layer: u32, lights: u32) -> SbColumn {
    let cell = vec2<i32>(vec2<u32>(first) / u32(SB_CELL));
    let near = cell * SB_CELL;
    let far = near + SB_CELL;
    let share = f32(first.x - near.x) / f32(SB_CELL);
    let depths = vec4(sb_texel(near).place.z, sb_texel(vec2(near.x, far.y)).place.z, sb_texel(vec2(far.x, near.y)).place.z, sb_texel(far).place.z);
    var column = SbColumn(depths.xy + (depths.zw - depths.xy) * share, vec4(0.0), vec4(0.0), 0u, 0u);
    for (var left = lights; left != 0u; left &= left - 1u) {
        let channel = firstTrailingBit(left);
        let light = 4u * layer + channel;
        let stored = vec4(
            textureLoad(sb_corners, cell, light, 0).r,
            textureLoad(sb_corners, cell + vec2(0, 1), light, 0).r,
            textureLoad(sb_corners, cell + vec2(1, 0), light, 0).r,
            textureLoad(sb_corners, cell + 1, light, 0).r,
        );
        let field_is_clear = abs(stored) > vec4(1.5);
        let corners = select(stored, stored - 2.0 * sign(stored), field_is_clear);
        let least = min(min(corners.x, corners.y), min(corners.z, corners.w));
        let most = max(max(corners.x, corners.y), max(corners.z, corners.w));
        let ends = mix(abs(corners.xy), abs(corners.zw), share);
        column.top = select(column.top, ends.xxxx, sb_channels(1u << channel));
        column.bottom = select(column.bottom, ends.yyyy, sb_channels(1u << channel));
        column.disputed |= u32(least < 0.0 || most - least >= SB_MAX_CHANGE) << channel;
        column.near_field |= u32(!all(field_is_clear)) << channel;
    }
    return column;
}

fn sb_infer(pixel: vec2<i32>, layer: u32, lights: u32, column: SbColumn) {
    let texel = sb_texel(pixel);
    let within = pixel & vec2(SB_CELL - 1);
    let share = f32(within.y) / f32(SB_CELL);
    let tolerance = sb_view.depth_per_pixel.x * abs(texel.place.z - sb_view.depth_per_pixel.y) + sb_view.depth_per_pixel.z;
    let in_plane = abs(column.depths.x - texel.place.z + (column.depths.y - column.depths.x) * share) <= 2.0 * tolerance;
    var visibility = select(mix(column.top, column.bottom, share), vec4(1.0), sb_is_sky(texel));
    var unknown = select(select(lights, column.disputed, in_plane), 0u, all(within == vec2(0)) || sb_is_sky(texel));

    var dark = 0u;
    if SB_LAMPS && !sb_is_sky(texel) {
        let position = sb_unproject(texel.place) + sb_view.eye;
        for (var left = lights; left != 0u; left &= left - 1u) {
            dark |= u32(!sb_reaches(4u * layer + firstTrailingBit(left), position)) << firstTrailingBit(left);
        }
    }
    if (unknown & ~dark) != 0u {
        let surface = sb_surface(texel);
        for (var left = unknown; left != 0u; left &= left - 1u) {
            let toward = sb_ray_to(4u * layer + firstTrailingBit(left), surface.position, surface.normal, 0.0).toward;
            dark |= u32(dot(surface.normal, toward) <= 0.0) << firstTrailingBit(left);
        }
    }
    unknown &= ~dark;
    visibility = select(visibility, vec4(0.0), sb_channels(dark));
    // A listed pixel is written too. Many lamps over fine detail can fill the list, and this is then the best there is.
    sb_store(pixel, layer, visibility);
    if unknown != 0u {
        let only_proxies = in_plane && (unknown & column.near_field) == 0u;
        let known = pack4x8unorm(select(visibility, vec4(0.0), sb_channels(unknown)));
        sb_tile_list[atomicAdd(&sb_tile_count, 1u)] = vec2(
            u32(pixel.x | pixel.y << 14u) | unknown << 28u,
            known | (layer | u32(only_proxies) << 7u) << (8u * firstTrailingBit(unknown)),
        );
    }
}

const SB_COLUMNS = SB_TILE / vec2(1u, SB_CELL);

@compute @workgroup_size(SB_COLUMNS.x, SB_COLUMNS.y)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let layer = select(0u, id.z + 1u, SB_LAMPS);
    let first = vec2<i32>(id.xy) * vec2(1, SB_CELL);
    var lights = (1u << sb_frame.sun_count) - 1u;
    if SB_LAMPS {
        lights = textureLoad(sb_tiles, id.xy / SB_COLUMNS, 0)[id.z / 8u] >> (4u * (id.z % 8u)) & 15u;
    }
    if thread == 0u {
        atomicStore(&sb_tile_count, 0u);
    }
    workgroupBarrier();
    if lights != 0u && first.x < sb_view.size.x {
        let column = sb_column(first, layer, lights);
        for (var down = 0; down < SB_CELL; down++) {
            if first.y + down < sb_view.size.y {
                sb_infer(first + vec2(0, down), layer, lights, column);
            }
        }
    }
    workgroupBarrier();
    let count = atomicLoad(&sb_tile_count);
    if thread == 0u && count > 0u {
        sb_tile_first = atomicAdd(&sb_list.count, count);
    }
    workgroupBarrier();
    for (var at = thread; at < count && sb_tile_first + at < arrayLength(&sb_list.pixels); at += SB_COLUMNS.x * SB_COLUMNS.y) {
        sb_list.pixels[sb_tile_first + at] = sb_tile_list[at];
    }
}
