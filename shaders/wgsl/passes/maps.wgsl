// Samples the shadow maps, and joins them to the field. A sun has two squares, one for its dynamic layer and one for its
// static and peel layers. The constants come from `maps.rs`.

struct SbMaps {
    // To a map's u, v and depth: the dynamic square, the static one, and six faces for each lamp.
    to_map: array<mat4x4<f32>, SB_MAP_MATRICES>,
    // The width of a texel in each square, and in a lamp's face at a distance of 1.
    texels: vec3<f32>,
    taps: u32,
    // From depth to the distance behind a square's centre, for each square: a scale and an offset.
    to_distance: vec4<f32>,
    // Shadows fade between these distances from their caster.
    fade: vec2<f32>,
    strength: f32,
    // The radius of the filter for a sun 1 radian wide.
    blur: f32,
}

@group(3) @binding(0) var<uniform> sb_maps: SbMaps;
@group(3) @binding(1) var sb_sun_maps: texture_depth_2d_array;
@group(3) @binding(2) var sb_lamp_maps: texture_depth_2d_array;
@group(3) @binding(3) var sb_compare: sampler_comparison;
@group(3) @binding(4) var sb_glass_map: texture_2d<f32>;
@group(3) @binding(5) var sb_gather: sampler;

fn sb_in_map(matrix: u32, position: vec3<f32>) -> vec3<f32> {
    let place = sb_maps.to_map[matrix] * vec4(position, 1.0);
    return place.xyz / place.w;
}

// 1 well inside a square, and 0 at its edge.
fn sb_map_weight(square: u32, position: vec3<f32>) -> f32 {
    let inside = 1.0 - abs(2.0 * sb_in_map(square, position) - 1.0);
    return saturate(min(inside.x, inside.y) / SB_MAP_BAND) * saturate(inside.z / (0.1 * SB_MAP_BAND));
}

// How far the map stands in for the field.
fn sb_map_share(light: u32, position: vec3<f32>) -> f32 {
    let replaces_field = light < SB_SUNS && (sb_frame.lights[light].map & SB_MAP_REPLACES_FIELD) != 0u;
    return select(0.0, sb_map_weight(SB_STATIC_SQUARE, position), replaces_field);
}

// A tap of the filter's disc. It lies in the receiver's plane, raised by just what the four texels that a compare
// reads could differ by, so there is no bias to tune.
fn sb_tap(surface: SbSurface, toward: vec3<f32>, radius: f32, texel: f32, tap: u32, pixel: vec2<i32>) -> vec3<f32> {
    let angle = 2.39996323 * f32(tap) + 6.2831853 * sb_bayer(vec2<u32>(pixel));
    let side = sb_beside(toward);
    let outward = cos(angle) * side + sin(angle) * cross(toward, side);
    let offset = outward * radius * sqrt((f32(tap) + 0.5) / f32(sb_maps.taps));
    let facing = max(dot(surface.normal, toward), 0.01);
    let raised = texel * (1.42 * sqrt(saturate(1.0 - facing * facing)) + 0.1) + 0.05 * radius;
    return surface.position + offset + surface.normal * (raised - dot(offset, surface.normal));
}

// The share of the sun that a square's layers let through.
fn sb_sun_square(square: u32, layers: u32, surface: SbSurface, sun: u32, pixel: vec2<i32>) -> f32 {
    let weight = sb_map_weight(square, surface.position);
    let light = sb_frame.lights[sun];
    var blocked = 0.0;
    for (var tap = 0u; tap < sb_maps.taps && weight > 0.0; tap++) {
        let point = sb_tap(surface, light.place, light.size * sb_maps.blur, sb_maps.texels[square], tap, pixel);
        let place = sb_in_map(square, point);
        var most = 0.0;
        for (var layer = square; layer < square + layers; layer++) {
            var share = 1.0 - textureSampleCompareLevel(sb_sun_maps, sb_compare, place.xy, layer, place.z);
            if sb_maps.fade.y > 0.0 {
                let depths = textureGather(sb_sun_maps, sb_gather, place.xy, layer);
                let casters = select(vec4(0.0), depths, depths < vec4(place.z));
                let nearest = max(max(casters.x, casters.y), max(casters.z, casters.w));
                let distance = (place.z - nearest) * sb_maps.to_distance[2u * square];
                share *= 1.0 - smoothstep(sb_maps.fade.x, sb_maps.fade.y, distance);
            }
            most = max(most, share);
        }
        blocked += most;
    }
    return 1.0 - weight * sb_maps.strength * blocked / f32(sb_maps.taps);
}

fn sb_lamp_map(surface: SbSurface, lamp: u32, pixel: vec2<i32>) -> f32 {
    let light = sb_frame.lights[lamp];
    let distance = distance(light.place, surface.position);
    let toward = (light.place - surface.position) / distance;
    var clear = 0.0;
    for (var tap = 0u; tap < sb_maps.taps; tap++) {
        let point = sb_tap(surface, toward, 0.5 * light.size, sb_maps.texels.z * distance, tap, pixel);
        let away = point - light.place;
        let axis = select(select(2u, 1u, abs(away.y) > abs(away.z)), 0u, abs(away.x) > max(abs(away.y), abs(away.z)));
        let face = light.map - 1u + 2u * axis + u32(away[axis] < 0.0);
        let place = sb_in_map(SB_FIRST_FACE_MATRIX + face, point);
        clear += textureSampleCompareLevel(sb_lamp_maps, sb_compare, place.xy, face, place.z);
    }
    return clear / f32(sb_maps.taps);
}

// `field` was already faded out by `sb_map_share`.
fn sb_join_map(light: u32, surface: SbSurface, pixel: vec2<i32>, field: f32) -> f32 {
    let bits = sb_frame.lights[light].map;
    if SB_LAMPS {
        return min(field, sb_lamp_map(surface, light, pixel));
    }
    var joined = field;
    if (bits & SB_MAP_STATIC) != 0u {
        let layers = select(1u, 2u, (bits & SB_MAP_PEEL) != 0u);
        let still = sb_sun_square(SB_STATIC_SQUARE, layers, surface, light, pixel);
        // In the band, the two cross-fade.
        joined = select(saturate(field + still - 1.0), min(field, still), sb_map_share(light, surface.position) == 1.0);
    }
    if (bits & SB_MAP_DYNAMIC) != 0u {
        joined = min(joined, sb_sun_square(SB_DYNAMIC_SQUARE, 1u, surface, light, pixel));
    }
    return joined;
}

fn sb_glass_colour(surface: SbSurface) -> vec3<f32> {
    let place = sb_in_map(SB_STATIC_SQUARE, surface.position);
    let size = vec2<f32>(textureDimensions(sb_glass_map));
    let pane = textureLoad(sb_glass_map, vec2<i32>(clamp(place.xy * size, vec2(0.0), size - 1.0)), 0);
    let behind = place.z * sb_maps.to_distance.z + sb_maps.to_distance.w > pane.a;
    return mix(vec3(1.0), pane.rgb, select(0.0, sb_map_weight(SB_STATIC_SQUARE, surface.position), behind));
}
