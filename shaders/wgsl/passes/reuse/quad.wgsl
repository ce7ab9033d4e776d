// Reprojects 2×2 pixels at once, where linear interpolation will do. The code for each is written out, so that their
// loads overlap.

struct SbQuad {
    first: vec2<i32>,
    is_on_screen: vec4<bool>,
    is_surface: vec4<bool>,
    is_found: vec4<bool>,
    depths: vec4<f32>,
    // A sphere around them, if they are all on surfaces.
    position: vec3<f32>,
    radius: f32,
    footprints: array<SbFootprint, 4>,
}

fn sb_quad(first: vec2<i32>) -> SbQuad {
    let depths = sb_quad_depths(first);
    let place = vec2<f32>(first) + sb_view.samples[0].xy;
    let places = mat4x3(
        vec3(place, depths.x),
        vec3(place + vec2(1.0, 0.0), depths.y),
        vec3(place + vec2(0.0, 1.0), depths.z),
        vec3(place + 1.0, depths.w),
    );
    let footprints = array(
        sb_rough_footprint(places[0]),
        sb_rough_footprint(places[1]),
        sb_rough_footprint(places[2]),
        sb_rough_footprint(places[3]),
    );
    let is_on_screen = sb_quad_on_screen(first);
    let is_surface = is_on_screen & (depths != vec4(sb_view.sky_depth));
    let is_found = vec4(footprints[0].is_found, footprints[1].is_found, footprints[2].is_found, footprints[3].is_found);
    let position = sb_unproject(places[0]);
    let furthest = max(distance(position, sb_unproject(places[1])), distance(position, sb_unproject(places[2])));
    let radius = max(furthest, distance(position, sb_unproject(places[3])));
    return SbQuad(first, is_on_screen, is_surface, is_found, depths, position + sb_view.eye, radius, footprints);
}

fn sb_copy_depth(quad: SbQuad, index: i32, drifts: bool) {
    // The drift adds up, so a surface that creeps is soon traced again.
    let drift = select(0.0, quad.footprints[index].drift, drifts & quad.is_surface[index]);
    if quad.is_on_screen[index] {
        textureStore(sb_depth_out, sb_corner_of(quad.first, index), vec4(quad.depths[index] + drift));
    }
}

fn sb_quad_channel(quad: SbQuad, mask_layer: u32, channel: u32) -> mat4x4<f32> {
    return mat4x4(
        sb_last_channel(quad.footprints[0].middle, mask_layer, channel),
        sb_last_channel(quad.footprints[1].middle, mask_layer, channel),
        sb_last_channel(quad.footprints[2].middle, mask_layer, channel),
        sb_last_channel(quad.footprints[3].middle, mask_layer, channel),
    );
}

// The channel is chosen once for all four, since a branch between two loads keeps them from overlapping.
fn sb_quad_visibilities(quad: SbQuad, layer: u32) -> mat4x4<f32> {
    let last_layer = sb_last_layer(layer);
    let mask_layer = sb_mask_layer(last_layer / 4u);
    switch last_layer % 4u {
        case 0u: {
            return sb_quad_channel(quad, mask_layer, 0u);
        }
        case 1u: {
            return sb_quad_channel(quad, mask_layer, 1u);
        }
        case 2u: {
            return sb_quad_channel(quad, mask_layer, 2u);
        }
        default: {
            return sb_quad_channel(quad, mask_layer, 3u);
        }
    }
}

// Each pixel's visibility, or a negative number if that is not easy to recall.
fn sb_recall_quad(quad: SbQuad, layer: u32) -> vec4<f32> {
    let last = sb_quad_visibilities(quad, layer);
    let recalled = vec4(
        sb_recall_gentle(quad.footprints[0], last[0]),
        sb_recall_gentle(quad.footprints[1], last[1]),
        sb_recall_gentle(quad.footprints[2], last[2]),
        sb_recall_gentle(quad.footprints[3], last[3]),
    );
    if !SB_LAMPS {
        return recalled;
    }
    let depth = sb_depth_in_reach(sb_light_of(layer), quad.position);
    let is_on_one_side = all(quad.is_surface) & (abs(depth) > quad.radius);
    return select(vec4(-1.0), select(vec4(0.0), recalled, depth > 0.0), is_on_one_side);
}

fn sb_write_in_quad(quad: SbQuad, index: i32, quartet: u32, bytes: vec4<u32>, is_hard: vec4<bool>) {
    if quad.is_on_screen[index] & !is_hard[index] {
        textureStore(sb_mask_out, sb_corner_of(quad.first, index), sb_mask_layer(quartet), unpack4x8unorm(~bytes[index]));
    }
}

// Writes a layer of the mask that has some of `lights`, in the pixels of a quad that are easy. Returns those that are not.
fn sb_reproject_quad(quad: SbQuad, quartet: u32, lights: vec2<u32>, kept: vec2<u32>) -> vec4<bool> {
    // A loop over suns would make the pass take half as long again, so only a lone sun is easy.
    var is_hard = quad.is_surface & vec4(!SB_LAMPS && sb_frame.sun_count > 1u);
    // Each pixel's shadows, a byte for each light.
    var shadows = vec4(0u);
    var left = select(1u, sb_quartet_of(lights, quartet), SB_LAMPS);
    loop {
        let channel = select(0u, firstTrailingBit(left), SB_LAMPS);
        let layer = 4u * quartet + channel;
        let is_recalled = quad.is_surface & quad.is_found & vec4(sb_has_layer(kept, layer));
        let visibilities = sb_recall_quad(quad, layer);
        is_hard |= is_recalled & (visibilities < vec4(0.0));
        shadows |= select(vec4(0u), 255u - vec4<u32>(255.0 * saturate(visibilities) + 0.5), is_recalled) << vec4(8u * channel);
        sb_note_doubts(quad.first, layer, SbDoubts(sb_quad_bits(quad.is_surface & !is_recalled, quad.first), 0u));
        left &= left - 1u;
        if !SB_LAMPS || left == 0u {
            break;
        }
    }
    sb_write_in_quad(quad, 0, quartet, shadows, is_hard);
    sb_write_in_quad(quad, 1, quartet, shadows, is_hard);
    sb_write_in_quad(quad, 2, quartet, shadows, is_hard);
    sb_write_in_quad(quad, 3, quartet, shadows, is_hard);
    return is_hard;
}
