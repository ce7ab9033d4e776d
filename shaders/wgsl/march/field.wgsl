// Samples a shape's distance field. `Field::sample` in the format crate is its twin on the CPU.
//
// A table entry has a kind in its top two bits. A brick's has its atlas slot in three bytes and then its depth.
// A node's has an offset into the pages. A sheet's has the place of a record, the depth of the brick above it,
// and its axis. `codes.rs` has the numbers.

const SB_OFFSET = (1u << SB_KIND_SHIFT) - 1u;

// A surface between samples reads up to half a voxel, plus rounding, and the outside of a corner a little more.
// Any thinner, and light gets through walls and their seams.
const SB_BRICK_THICKNESS = 0.56;
// The thickness widens the outline of a solid by about this much.
const SB_BLUR = 0.4;
// Heights have no such blur. This only has to close the seams between sheets.
const SB_SHEET_THICKNESS = 0.3;
// Nothing but a sheet is within 3 of its voxels of its box.
const SB_LEAP = 2.6;
// A brick that reads more than this has no finer brick near, so its own voxel size says nothing of any surface.
const SB_NEAR_VOXELS = 1.35;

struct SbSample {
    distance: f32,
    // How far outside the volume's grid the point was; `distance` is from the grid's side.
    outside: f32,
    voxel: f32,
    // Nearer than this is a hit.
    thickness: f32,
    // Finer detail exists here but is not resident.
    coarse: bool,
    // How much of the thickness is only the filter's blur, and where in the atlas that was.
    blur: f32,
    texel: vec3<f32>,
    // The ray meets nothing within this distance, which over a sheet can be far more than `distance`.
    leap: f32,
    // On the side of the sheet that the point is on, or zero if `distance` is a brick's.
    sheet_normal: vec3<f32>,
}

// A layer of a sheet, as one point sees it. Lengths are in the sheet's voxels.
struct SbLayer {
    distance: f32,
    // How far a ray can go before it could meet the layer.
    leap: f32,
    normal: vec3<f32>,
}

fn sb_is_kind(entry: u32, kind: u32) -> bool {
    return (entry >> SB_KIND_SHIFT) == (kind >> SB_KIND_SHIFT);
}

fn sb_atlas_voxels(texel: vec3<f32>) -> f32 {
    return textureSampleLevel(sb_atlas, sb_filter, texel * sb_frame.atlas_texel, 0.0).r * (255.0 / SB_BRICK_STEPS_PER_VOXEL);
}

// How much the distance grows along `direction`, without leaving the brick.
fn sb_growth(texel: vec3<f32>, direction: vec3<f32>) -> f32 {
    let first = floor(texel / 8.0) * 8.0 + 0.5;
    return sb_atlas_voxels(clamp(texel + direction, first, first + 7.0)) - sb_atlas_voxels(clamp(texel - direction, first, first + 7.0));
}

fn sb_descend(node: u32, fixed: vec3<u32>, shift: u32) -> u32 {
    let child = (fixed >> vec3(shift)) & vec3(7u);
    return sb_pages[(node & SB_OFFSET) + child.x + 8u * child.y + 64u * child.z];
}

// `may_have_sheets` is a constant at each call, so that a veil's march is compiled without them.
fn sb_sample_volume(shape: SbShape, point: vec3<f32>, toward: vec3<f32>, may_have_sheets: bool) -> SbSample {
    let top = shape.kind & SB_OFFSET;
    let size = shape.size;
    let sheet_voxel = shape.voxel;
    let position = clamp(point, vec3(0.0), size * 0.9999995);
    let fixed = vec3<u32>(position * f32(1u << SB_MAX_DEPTH));
    let cell = fixed >> vec3(SB_MAX_DEPTH);
    var entry = sb_tops[top + cell.x + u32(size.x) * (cell.y + u32(size.y) * cell.z)];
    // Written out, because wgpu adds a counter to each loop of a host's shader, and registers are short.
    if sb_is_kind(entry, SB_NODE) {
        entry = sb_descend(entry, fixed, 12u);
        if sb_is_kind(entry, SB_NODE) {
            entry = sb_descend(entry, fixed, 9u);
            if sb_is_kind(entry, SB_NODE) {
                entry = sb_descend(entry, fixed, 6u);
                if sb_is_kind(entry, SB_NODE) {
                    entry = sb_descend(entry, fixed, 3u);
                    if sb_is_kind(entry, SB_NODE) {
                        entry = sb_descend(entry, fixed, 0u);
                    }
                }
            }
        }
    }
    let depth = (entry >> SB_DEPTH_SHIFT) & 15u;
    let scale = bitcast<f32>((127u + depth) << 23u);
    let voxel = bitcast<f32>((127u - depth) << 23u) * (1.0 / 7.0);

    // A march waits on each load that needs another's result, so a sheet's entry says enough to load all of it.
    let has_sheet = may_have_sheets && sb_is_kind(entry, SB_SHEET);
    let axis = (entry >> SB_AXIS_SHIFT) & 3u;
    var about = 0u;
    var sheet: SbLayer;
    if has_sheet {
        let record = sb_record(entry);
        entry = sb_pages[record];
        about = sb_pages[record + 1u];
        sheet = sb_layer(record, about, axis, position * scale, toward, sheet_voxel / voxel);
    }
    let slot = vec3<f32>(vec3(entry, entry >> 8u, entry >> 16u) & vec3(255u));
    let texel = slot * 8.0 + fract(position * scale) * 7.0 + 0.5;
    let voxels = sb_atlas_voxels(texel);
    let outside = distance(point, position);
    if !has_sheet {
        let is_coarse = sb_is_kind(entry, SB_COARSE);
        return SbSample(voxels * voxel, outside, voxel, SB_BRICK_THICKNESS * voxel, is_coarse, SB_BLUR * voxel, texel, 0.0, vec3(0.0));
    }
    if (about & SB_HAS_SECOND_LAYER) != 0u && voxels < SB_SHEET_REACH {
        sheet = sb_nearer_layer(sheet, sb_layer(sb_record(about), about, axis, position * scale, toward, sheet_voxel / voxel));
    }
    let is_near = voxels < SB_SHEET_REACH;
    let lengths = select(vec2(voxels, 0.0), 0.5 * vec2(sheet.distance, sheet.leap), is_near) * voxel;
    let normal = select(vec3(0.0), sheet.normal, is_near);
    return SbSample(lengths.x, outside, sheet_voxel, SB_SHEET_THICKNESS * sheet_voxel, false, 0.0, texel, lengths.y, normal);
}

fn sb_nearer_layer(first: SbLayer, second: SbLayer) -> SbLayer {
    let normal = select(first.normal, second.normal, second.distance < first.distance);
    return SbLayer(min(first.distance, second.distance), min(first.leap, second.leap), normal);
}

// A layer's record is the entry of the brick above it; flags and the place of any second layer; and its heights.
fn sb_record(place: u32) -> u32 {
    return ((place >> 4u) & 0xfffffu) * SB_PAGE_WORDS + (place & 15u) * SB_RECORD_WORDS;
}

// `bricks` and `tolerance` are in the units of the brick above the sheet.
fn sb_layer(record: u32, about: u32, axis: u32, bricks: vec3<f32>, toward: vec3<f32>, tolerance: f32) -> SbLayer {
    let position = fract(2.0 * select(select(bricks, bricks.yzx, axis == 1u), bricks.zxy, axis == 2u)) * 7.0;
    let heading = select(select(toward, toward.yzx, axis == 1u), toward.zxy, axis == 2u);
    let cell = min(vec2<u32>(position.yz), vec2(6u));
    let share = position.yz - vec2<f32>(cell);
    // Two heights are in each word, so neighbours are in one word or two.
    let first = record + 2u + 4u * cell.y + (cell.x >> 1u);
    let odd = cell.x & 1u;
    let words = vec4(sb_pages[first], sb_pages[first + odd], sb_pages[first + 4u], sb_pages[first + 4u + odd]);
    let steps = (words >> (vec4(odd, 1u - odd, odd, 1u - odd) * 16u)) & vec4(0xffffu);
    let corners = (vec4<f32>(steps) - SB_HEIGHT_ZERO) * (1.0 / SB_HEIGHT_STEPS_PER_VOXEL);
    let rows = mix(corners.xz, corners.yw, share.x);
    let normal = normalize(vec3(1.0, mix(corners.x - corners.y, corners.z - corners.w, share.y), rows.x - rows.y));
    let above = (position.x - mix(rows.x, rows.y, share.y)) * normal.x;
    // The slope may change this much within a leap: by rounding if it is flat, or else as the tolerance allows.
    let bend = tolerance * select(8.0, 0.3, (about & SB_IS_FLAT) != 0u);
    let closing = bend - sign(above) * dot(normal, heading);
    let away = select(select(normal, normal.zxy, axis == 1u), normal.yzx, axis == 2u) * sign(above);
    return SbLayer(abs(above), min(abs(above) / max(closing, 1e-6), SB_LEAP), away);
}

fn sb_is_host(shape: SbShape) -> bool {
    return SB_HAS_HOST && shape.kind == SB_HOST;
}

fn sb_finest_voxel(shape: SbShape) -> f32 {
    return select(shape.extent, shape.voxel, sb_is_host(shape));
}

fn sb_sample(shape: SbShape, point: vec3<f32>, toward: vec3<f32>) -> SbSample {
    if !sb_is_host(shape) {
        return sb_sample_volume(shape, point, toward, true);
    }
    let exact = shadow_host_distance(point);
    // The thickness ends a ray in a finite number of steps. Adding it to the distance keeps the outline true.
    let thickness = SB_SHEET_THICKNESS * shape.voxel;
    return SbSample(exact + thickness, 0.0, shape.voxel, thickness, false, 0.0, vec3(0.0), 0.0, vec3(0.0));
}
