// What the passes tell each other. Each record is packed and unpacked here, and nowhere else.
//
// The screen is cut into cells of 4×4 pixels. For each light there is a layer of probes and a layer of corners, with
// a texel at each cell's top left pixel, and a layer of cells.

@group(1) @binding(4) var sb_tiles: texture_2d<u32>;
// The probes, until the filter replaces them with each corner's visibility.
@group(1) @binding(5) var sb_probes: texture_2d_array<u32>;
@group(1) @binding(6) var sb_corners: texture_2d_array<u32>;
@group(1) @binding(7) var sb_cells: texture_2d_array<u32>;
// A view has two masks. A pass that writes one has the other here, and the other passes have the one that is being made.
@group(1) @binding(11) var sb_other_mask: texture_2d_array<f32>;

// The number in the frame of the light in a layer. Suns and lamps take turns with the layers.
fn sb_light_of(layer: u32) -> u32 {
    return select(layer % SB_SUNS, SB_SUNS + layer, SB_LAMPS);
}

fn sb_corner_count() -> vec2<i32> {
    return (sb_view.size + SB_CELL - 1) / SB_CELL + 1;
}

// One of a cell's corners, from 0 to 3 in reading order.
fn sb_corner_of(cell: vec2<i32>, index: i32) -> vec2<i32> {
    return cell + vec2(index & 1, index >> 1u);
}

// One of the places of a square with this side, in reading order.
fn sb_nth_place(index: u32, side: u32) -> vec2<u32> {
    return vec2(index % side, index / side);
}

fn sb_layer_count() -> u32 {
    return select(sb_frame.sun_count, sb_frame.lamp_count, SB_LAMPS);
}

fn sb_quartet_count() -> u32 {
    return select(1u, (sb_frame.lamp_count + 3u) / 4u, SB_LAMPS);
}

// The mask has four lights in each layer: first the suns, and then the lamps. `quartet` counts this pass's by fours.
fn sb_mask_layer(quartet: u32) -> u32 {
    return select(0u, 1u + quartet, SB_LAMPS);
}

fn sb_tile_of(pixel: vec2<i32>) -> vec2<u32> {
    return vec2<u32>(clamp(pixel, vec2(0), sb_view.size - 1)) / SB_TILE;
}

fn sb_tile_count() -> vec2<u32> {
    return (vec2<u32>(sb_view.size) + SB_TILE - 1u) / SB_TILE;
}

// A bit for each layer whose light may reach a pixel's tile.
fn sb_tile_lights(pixel: vec2<i32>) -> vec2<u32> {
    if !SB_LAMPS {
        return vec2((1u << sb_frame.sun_count) - 1u, 0u);
    }
    return textureLoad(sb_tiles, sb_tile_of(pixel), 0).xy;
}

fn sb_has_layer(lights: vec2<u32>, layer: u32) -> bool {
    return extractBits(select(lights.x, lights.y, layer >= 32u), layer % 32u, 1u) != 0u;
}

// The bits of four of the layers.
fn sb_quartet_of(lights: vec2<u32>, quartet: u32) -> u32 {
    return extractBits(select(lights.x, lights.y, quartet >= 8u), 4u * (quartet % 8u), 4u);
}

// A corner that faces away from the light has no ray, and so no stretch.
fn sb_corner_has_ray(corner: SbCorner) -> bool {
    return corner.near_last < 1e11;
}

// A length in ten bits, with sixteen steps to each doubling.
fn sb_pack_length(length: f32) -> u32 {
    return u32(clamp(16.0 * (log2(max(length, 1e-9)) + 24.0) + 0.5, 0.0, 1023.0));
}

fn sb_unpack_length(word: u32, offset: u32) -> f32 {
    return exp2(f32(extractBits(word, offset, 10u)) / 16.0 - 24.0);
}

fn sb_pack_share(share: f32) -> u32 {
    return u32(255.0 * share + 0.5);
}

// Nothing that the light reaches is at the probe's pixel.
const SB_PROBE_NONE = 0u;
const SB_PROBE_FACES_AWAY = 1u;
const SB_PROBE_BLOCKED = 2u;
const SB_PROBE_CLEAR = 3u;
// It got through, but came near something.
const SB_PROBE_NEAR = 4u;

// The first ray from a corner.
struct SbProbe {
    kind: u32,
    visibility: f32,
    near_first: f32,
    near_last: f32,
}

fn sb_pack_probe(probe: SbProbe) -> vec4<u32> {
    let stretch = sb_pack_length(probe.near_first) | (sb_pack_length(probe.near_last) << 10u);
    return vec4(probe.kind | (sb_pack_share(probe.visibility) << 4u) | (stretch << 12u));
}

fn sb_unpack_probe(word: u32) -> SbProbe {
    let visibility = f32(extractBits(word, 4u, 8u)) / 255.0;
    return SbProbe(word & 15u, visibility, sb_unpack_length(word, 12u), sb_unpack_length(word, 22u));
}

const SB_CORNER_NONE = 0u;
// Its probe said enough.
const SB_CORNER_KNOWN = 1u;
// It is in a penumbra that is wide enough to interpolate, and has rays in the list.
const SB_CORNER_SAMPLED = 2u;
// It is beside an edge that is too sharp to interpolate, so the pixels around it have rays in the list.
const SB_CORNER_SHARP = 3u;

struct SbCorner {
    kind: u32,
    // These two share their bits.
    visibility: f32,
    first_ray: u32,
    // The stretch in which the probes around it came near something.
    near_first: f32,
    near_last: f32,
    // The narrowest penumbra there: in the world, and as a grade of its width across and down the screen.
    width: f32,
    grades: vec2<u32>,
    // How many times its rays are halved.
    halvings: u32,
}

fn sb_pack_grades(grades: vec2<u32>) -> u32 {
    return (grades.x << 26u) | (grades.y << 29u);
}

fn sb_unpack_grades(word: u32) -> vec2<u32> {
    return vec2(extractBits(word, 26u, 3u), word >> 29u);
}

fn sb_pack_corner(corner: SbCorner) -> vec4<u32> {
    let value = select(sb_pack_share(corner.visibility), corner.first_ray, corner.kind == SB_CORNER_SAMPLED);
    let stretch = sb_pack_length(corner.near_first) | (sb_pack_length(corner.near_last) << 10u);
    let first = value | (corner.kind << 24u) | sb_pack_grades(corner.grades);
    return vec4(first, stretch | (sb_pack_length(corner.width) << 20u) | (corner.halvings << 30u), 0u, 0u);
}

fn sb_corner(corner: vec2<i32>, layer: u32) -> SbCorner {
    let words = textureLoad(sb_corners, corner, layer, 0);
    let value = extractBits(words.x, 0u, 24u);
    return SbCorner(
        extractBits(words.x, 24u, 2u),
        f32(value) / 255.0,
        value,
        sb_unpack_length(words.y, 0u),
        sb_unpack_length(words.y, 10u),
        sb_unpack_length(words.y, 20u),
        sb_unpack_grades(words.x),
        words.y >> 30u,
    );
}

const SB_WHOLE_CELL = 0xffffu;

struct SbCell {
    // A bit for each pixel, in reading order. A pixel in none of these is interpolated from the cell's corners.
    listed: u32,
    dark: u32,
    // These show the sky, or keep their visibility from the last frame.
    settled: u32,
    // The listed pixels' rays follow each other from here.
    first_ray: u32,
    // Whether they have several rays each, not one.
    is_sampled: bool,
    halvings: u32,
    // The list had no room for them.
    is_left_over: bool,
    grades: vec2<u32>,
}

// These stand in a packed cell for its first ray and for its halvings.
const SB_NO_ROOM = 0xffffffu;
const SB_NOT_SAMPLED = 3u;

fn sb_pack_cell(cell: SbCell) -> vec4<u32> {
    let first_ray = select(extractBits(cell.first_ray, 0u, 24u), SB_NO_ROOM, cell.is_left_over);
    let first = first_ray | (select(SB_NOT_SAMPLED, cell.halvings, cell.is_sampled) << 24u) | sb_pack_grades(cell.grades);
    return vec4(first, (cell.listed | cell.settled) | ((cell.dark | cell.settled) << 16u), 0u, 0u);
}

fn sb_cell(cell: vec2<i32>, layer: u32) -> SbCell {
    let words = textureLoad(sb_cells, cell, layer, 0);
    let low = words.y & SB_WHOLE_CELL;
    let high = words.y >> 16u;
    return SbCell(
        low & ~high,
        high & ~low,
        low & high,
        extractBits(words.x, 0u, 24u),
        extractBits(words.x, 24u, 2u) != SB_NOT_SAMPLED,
        extractBits(words.x, 24u, 2u),
        extractBits(words.x, 0u, 24u) == SB_NO_ROOM,
        sb_unpack_grades(words.x),
    );
}

// A pixel's bit in its cell.
fn sb_pixel_bit(pixel: vec2<i32>) -> u32 {
    let within = vec2<u32>(pixel) % u32(SB_CELL);
    return 1u << (within.x + u32(SB_CELL) * within.y);
}

// The same for the flagged ones of 2×2 pixels, given the first.
fn sb_quad_bits(flags: vec4<bool>, first: vec2<i32>) -> u32 {
    return dot(vec4<u32>(flags), vec4(1u, 2u, 16u, 32u)) * sb_pixel_bit(first);
}
