// Finds what the last frame knew of a pixel.

@group(1) @binding(12) var sb_last_depth: texture_2d<f32>;

// A place this near to a pixel's centre counts as on it, so that a still camera blurs nothing.
const SB_SNAP = 1.0 / 64.0;
// Its neighbours still count toward an edge. That mends the dark line where something stood on a floor a frame ago.
const SB_LEAST_SHARE = 1e-6;
// A surface that was smaller on the screen than this share of its size now had too few pixels.
const SB_LEAST_SCALE = 0.85;
// The slope of depth across the screen may change by this share in a frame.
const SB_SLOPE_CHANGE = 0.1;
// Where a visibility changes more than this from one pixel to the next, linear interpolation would soon blur it.
const SB_GENTLE_CHANGE = 0.06;

// The 2×2 pixels of the last frame around the place where a surface was.
struct SbFootprint {
    // In texture coordinates.
    middle: vec2<f32>,
    // In reading order. A pixel that showed another surface has none.
    weights: vec4<f32>,
    // How far across and down the place is, from 0 to 1.
    share: vec2<f32>,
    // Whether the surface was in view.
    is_found: bool,
    // Whether all four pixels showed it.
    is_whole: bool,
    // How far it has moved in depth since it was traced.
    drift: f32,
    // How far the four pixels' depths are from the surface's, and may be.
    gaps: vec4<f32>,
    tolerance: f32,
}

// The lesser of the changes of depth to each side of a pixel, or none if they go opposite ways.
fn sb_gentler_slope(texel: SbTexel, step: vec2<i32>) -> f32 {
    let pixel = vec2<i32>(texel.place.xy);
    let ahead = sb_texel(pixel + step).place.z - texel.place.z;
    let behind = texel.place.z - sb_texel(pixel - step).place.z;
    return clamp(0.0, min(ahead, behind), max(ahead, behind));
}

// This is all that most pixels need. One that it finds may yet turn out to have been hidden, unless it is whole.
fn sb_rough_footprint(place: vec3<f32>) -> SbFootprint {
    let projected = sb_history.to_last * vec4(place, 1.0);
    let last = projected.xyz / projected.w;
    let among_pixels = last.xy - sb_view.samples[0].xy;
    let first = floor(among_pixels + SB_SNAP);
    let share = max((among_pixels - first - SB_SNAP) / (1.0 - 2.0 * SB_SNAP), vec2(SB_LEAST_SHARE));
    let weights = vec2(1.0 - share.x, share.x).xyxy * vec2(1.0 - share.y, share.y).xxyy;
    let size = vec2<f32>(sb_view.size);
    let middle = (first + 1.0) / size;
    let gaps = textureGather(0, sb_last_depth, sb_nearest, middle).wzxy - last.z;

    let step = sb_history.to_last[0].xy - last.xy * sb_history.to_last[0].w;
    let was_large_enough = (projected.w > 0.0) & (length(step) > SB_LEAST_SCALE * projected.w);
    let was_on_screen = was_large_enough & all(last.xy >= vec2(0.0)) & all(last.xy < size);
    let tolerance = sb_pixel_depths(vec4(last.z)).x;
    let drift = dot(weights, gaps);
    let is_whole = was_on_screen & (abs(drift) <= tolerance);
    return SbFootprint(middle, weights, share, was_on_screen, is_whole, select(0.0, drift, is_whole), gaps, tolerance);
}

fn sb_footprint(texel: SbTexel) -> SbFootprint {
    var footprint = sb_rough_footprint(texel.place);
    if !footprint.is_found || footprint.is_whole {
        return footprint;
    }

    // At an outline or a crease, only some of the four are in the surface's plane.
    let slope = vec2(sb_gentler_slope(texel, vec2(1, 0)), sb_gentler_slope(texel, vec2(0, 1)));
    let share = footprint.share;
    let expected = slope.x * (vec4(0.0, 1.0, 0.0, 1.0) - share.x) + slope.y * (vec4(0.0, 0.0, 1.0, 1.0) - share.y);
    let matches = abs(footprint.gaps - expected) <= vec4(footprint.tolerance + SB_SLOPE_CHANGE * length(slope));
    footprint.is_found = any(matches);
    let matching = select(vec4(0.0), footprint.weights + SB_SNAP, matches | vec4(!footprint.is_found));
    footprint.weights = matching / dot(matching, vec4(1.0));
    return footprint;
}

fn sb_last_layer(layer: u32) -> u32 {
    if !SB_LAMPS {
        return layer;
    }
    return extractBits(sb_history.last_lamps[layer / 16u][layer / 4u % 4u], 8u * (layer % 4u), 8u);
}

// One channel of the last frame's mask, in the 2×2 pixels around a point.
fn sb_last_channel(middle: vec2<f32>, mask_layer: u32, channel: u32) -> vec4<f32> {
    switch channel {
        case 0u: {
            return textureGather(0, sb_other_mask, sb_nearest, middle, mask_layer).wzxy;
        }
        case 1u: {
            return textureGather(1, sb_other_mask, sb_nearest, middle, mask_layer).wzxy;
        }
        case 2u: {
            return textureGather(2, sb_other_mask, sb_nearest, middle, mask_layer).wzxy;
        }
        default: {
            return textureGather(3, sb_other_mask, sb_nearest, middle, mask_layer).wzxy;
        }
    }
}

// The same for a light.
fn sb_last_visibilities(middle: vec2<f32>, layer: u32) -> vec4<f32> {
    let last_layer = sb_last_layer(layer);
    return sb_last_channel(middle, sb_mask_layer(last_layer / 4u), last_layer % 4u);
}

fn sb_catmull_rom_weights(share: f32) -> vec4<f32> {
    let bend = 0.5 * share * (1.0 - share);
    return vec4(0.0, 1.0 - share, share, 0.0) + bend * vec4(share - 1.0, 2.0 - 3.0 * share, 3.0 * share - 1.0, -share);
}

// Interpolates the 4×4 pixels around a footprint.
fn sb_cubic_visibility(footprint: SbFootprint, layer: u32) -> f32 {
    let across = sb_catmull_rom_weights(footprint.share.x);
    let down = sb_catmull_rom_weights(footprint.share.y);
    let step = 1.0 / vec2<f32>(sb_view.size);
    var visibility = 0.0;
    for (var quad = 0; quad < 4; quad++) {
        let side = sb_corner_of(vec2(0), quad);
        let weights = select(across.xyxy, across.zwzw, side.x == 1) * select(down.xxyy, down.zzww, side.y == 1);
        visibility += dot(weights, sb_last_visibilities(footprint.middle + step * vec2<f32>(2 * side - 1), layer));
    }
    return visibility;
}

struct SbRecalled {
    visibility: f32,
    // Full light lies beside full shadow there. Interpolating would blur that edge, so the pixel needs a ray.
    is_steep: bool,
}

fn sb_least_and_most(values: vec4<f32>) -> vec2<f32> {
    let least = min(values.xy, values.zw);
    let most = max(values.xy, values.zw);
    return vec2(min(least.x, least.y), max(most.x, most.y));
}

// What `sb_recall` would give, where that takes only linear interpolation. Elsewhere it is negative.
fn sb_recall_gentle(footprint: SbFootprint, visibilities: vec4<f32>) -> f32 {
    let range = sb_least_and_most(visibilities);
    return select(-1.0, dot(footprint.weights, visibilities), footprint.is_whole & (range.y - range.x <= SB_GENTLE_CHANGE));
}

fn sb_recall(texel: SbTexel, footprint: SbFootprint, layer: u32) -> SbRecalled {
    if SB_LAMPS && !sb_reaches(sb_light_of(layer), sb_position(texel)) {
        return SbRecalled(0.0, false);
    }
    let visibilities = sb_last_visibilities(footprint.middle, layer);
    let counts = footprint.weights > vec4(0.0);
    let is_steep = any(counts & (visibilities == vec4(0.0))) && any(counts & (visibilities == vec4(1.0)));
    let range = sb_least_and_most(visibilities);
    if range.y - range.x > SB_GENTLE_CHANGE && footprint.is_whole && !is_steep {
        // The clamp keeps it from ringing, and limits what the outer pixels can add from another surface.
        return SbRecalled(clamp(sb_cubic_visibility(footprint, layer), range.x, range.y), false);
    }
    return SbRecalled(dot(footprint.weights, visibilities), is_steep);
}
