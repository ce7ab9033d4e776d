// Samples a shape's distance field. `Field::sample` in the format crate is its twin on the CPU.
//
// A table entry has a kind in its top two bits. A brick's has its atlas slot in three bytes and then its depth.
// A node's and a sheet's have an offset into the pages.

const SB_COARSE = 1u;
const SB_NODE = 2u;
const SB_SHEET = 3u;
const SB_OFFSET = 0x3fffffffu;
const SB_MAX_DEPTH = 15u;

// A surface between samples reads up to half a voxel, plus rounding, and the outside of a corner a little more.
// Any thinner, and light gets through walls and their seams.
const SB_BRICK_THICKNESS = 0.56;
// Heights have no such blur. This only has to close the seams between sheets.
const SB_SHEET_THICKNESS = 0.3;
const SB_SHEET_REACH = 0.95;

struct SbSample {
    distance: f32,
    // How far outside the volume's grid the point was; `distance` is from the grid's side.
    outside: f32,
    voxel: f32,
    // Nearer than this is a hit.
    thickness: f32,
    // Finer detail exists here but is not resident.
    coarse: bool,
}

fn sb_sample_volume(top: u32, size: vec3<f32>, sheet_voxel: f32, point: vec3<f32>) -> SbSample {
    let position = clamp(point, vec3(0.0), size * 0.9999995);
    let fixed = vec3<u32>(position * f32(1u << SB_MAX_DEPTH));
    let cell = fixed >> vec3(SB_MAX_DEPTH);
    var entry = sb_tops[top + cell.x + u32(size.x) * (cell.y + u32(size.y) * cell.z)];
    var shift = SB_MAX_DEPTH;
    while entry >> 30u == SB_NODE {
        shift -= 3u;
        let child = (fixed >> vec3(shift)) & vec3(7u);
        entry = sb_pages[(entry & SB_OFFSET) + child.x + 8u * child.y + 64u * child.z];
    }
    let has_sheet = entry >> 30u == SB_SHEET;
    let record = entry & SB_OFFSET;
    if has_sheet {
        entry = sb_pages[record];
    }

    let depth = (entry >> 24u) & 15u;
    let scale = bitcast<f32>((127u + depth) << 23u);
    let slot = vec3<f32>(vec3(entry, entry >> 8u, entry >> 16u) & vec3(255u));
    let texel = slot * 8.0 + fract(position * scale) * 7.0 + 0.5;
    let voxels = textureSampleLevel(sb_atlas, sb_filter, texel * sb_frame.atlas_texel, 0.0).r * (255.0 / 16.0);
    let voxel = bitcast<f32>((127u - depth) << 23u) * (1.0 / 7.0);
    var found = SbSample(voxels * voxel, distance(point, position), voxel, SB_BRICK_THICKNESS * voxel, entry >> 30u == SB_COARSE);
    if has_sheet {
        found.voxel = sheet_voxel;
        found.thickness = SB_SHEET_THICKNESS * sheet_voxel;
        if voxels < SB_SHEET_REACH {
            found.distance = min(found.distance, sb_sheet(record, fract(position * scale * 2.0) * 7.0) * voxel * 0.5);
        }
    }
    return found;
}

// A layer's record is the entry of the brick above it; its axis, and the offset of a second layer; and its heights.
fn sb_sheet(first: u32, position: vec3<f32>) -> f32 {
    let about = sb_pages[first + 1u];
    let turned = select(select(position, position.yzx, (about & 3u) == 1u), position.zxy, (about & 3u) == 2u);
    var nearest = sb_layer(first + 2u, turned);
    if about > 3u {
        nearest = min(nearest, sb_layer((about >> 2u) + 2u, turned));
    }
    return nearest;
}

fn sb_layer(heights: u32, position: vec3<f32>) -> f32 {
    let cell = min(vec2<u32>(position.yz), vec2(6u));
    let share = position.yz - vec2<f32>(cell);
    // Two heights are in each word, so neighbours are in one word or two.
    let first = heights + 4u * cell.y + (cell.x >> 1u);
    let odd = cell.x & 1u;
    let words = vec4(sb_pages[first], sb_pages[first + odd], sb_pages[first + 4u], sb_pages[first + 4u + odd]);
    let steps = (words >> (vec4(odd, 1u - odd, odd, 1u - odd) * 16u)) & vec4(0xffffu);
    let corners = (vec4<f32>(steps) - 29184.0) * (1.0 / 1024.0);
    let rows = mix(corners.xz, corners.yw, share.x);
    let slope = vec3(1.0, mix(corners.y - corners.x, corners.w - corners.z, share.y), rows.y - rows.x);
    return abs(position.x - mix(rows.x, rows.y, share.y)) * inverseSqrt(dot(slope, slope));
}

// A sphere, a capsule and a box are each a box with a radius around it.
fn sb_proxy(core: vec3<f32>, radius: f32, point: vec3<f32>) -> f32 {
    let beyond = abs(point) - core;
    return length(max(beyond, vec3(0.0))) + min(max(beyond.x, max(beyond.y, beyond.z)), 0.0) - radius;
}

fn sb_sample(shape: SbShape, point: vec3<f32>) -> SbSample {
    if shape.kind < SB_PROXY {
        return sb_sample_volume(shape.kind, shape.size, shape.voxel, point);
    }
    var exact = sb_proxy(shape.size, shape.extent, point);
    if shape.kind == SB_HOST {
        exact = shadow_host_distance(point);
    }
    // The thickness ends a ray in a finite number of steps. Adding it to the distance keeps the outline true.
    let thickness = SB_SHEET_THICKNESS * shape.voxel;
    return SbSample(exact + thickness, 0.0, shape.voxel, thickness, false);
}
