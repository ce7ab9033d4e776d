// What the sky's passes tell each other.
//
// Sky light changes slowly, so it is found at sites, which are every pixel of a small view and fewer of a large one.
// Each site traces one ray. The 64 directions repeat every 8 sites each way, and a filter then holds each of them once.

@group(1) @binding(10) var sb_sky_sites: texture_2d<u32>;

struct SbSkySite {
    depth: f32,
    // Zero where nothing is drawn.
    normal: vec3<f32>,
    // The mean of the clear rays' directions, with 0 for each blocked one; and then the visibility.
    light: vec4<f32>,
    // The share of the wanted directions that `light` is a mean of.
    coverage: f32,
}

fn sb_pack_sky_site(site: SbSkySite) -> vec4<u32> {
    let light = vec2(pack2x16snorm(site.light.xy), pack2x16snorm(site.light.zw));
    return vec4(bitcast<u32>(site.depth), pack4x8snorm(vec4(site.normal, site.coverage)), light);
}

// A site that is off the screen has no surface.
fn sb_sky_site(site: vec2<i32>) -> SbSkySite {
    let nearest = clamp(site, vec2(0), sb_view.sky_sites - 1);
    let words = textureLoad(sb_sky_sites, nearest, 0);
    let facing = unpack4x8snorm(select(0u, words.y, all(site == nearest)));
    return SbSkySite(bitcast<f32>(words.x), facing.xyz, vec4(unpack2x16snorm(words.z), unpack2x16snorm(words.w)), facing.w);
}

// A surface, as what decides which sites it shares with.
struct SbSkyPlane {
    depth: f32,
    normal: vec3<f32>,
    // From a step in sites and in depth to a height over the surface, in the widths of a site.
    heights: vec3<f32>,
}

fn sb_sky_plane(texel: SbTexel, normal: vec3<f32>) -> SbSkyPlane {
    let changes = sb_unprojected(texel).changes;
    let heights = normal * changes / length(changes[0]);
    return SbSkyPlane(texel.place.z, normal, vec3(heights.xy, heights.z / f32(sb_view.sky_spacing)));
}

fn sb_plane_of_site(site: vec2<i32>, own: SbSkySite) -> SbSkyPlane {
    let place = vec3(vec2<f32>(site * sb_view.sky_spacing) + 0.5, own.depth);
    return sb_sky_plane(SbTexel(place, 0), own.normal);
}

// A site may be this many widths off a plane and still be on it, and this many more for each that it is away.
const SB_SKY_FLATNESS = vec2(1.0, 0.3);
// Normals whose cosine is under the first of these are on different surfaces, and over the second on the same.
const SB_SKY_COSINES = vec2(0.5, 0.9);
// What is near counts this much even on another surface. That steadies a surface that is too small for 64 sites.
const SB_SKY_LEAST_LIKENESS = 0.05;
const SB_SKY_NEAR_WIDTHS = 12.0;

// From 0 to 1, how far a site at `offset` sees the same sky as a plane.
fn sb_sky_likeness(plane: SbSkyPlane, other: SbSkySite, offset: vec2<f32>) -> f32 {
    let height = abs(dot(plane.heights, vec3(offset, other.depth - plane.depth)));
    let is_flat = saturate(2.0 - 2.0 * height / (SB_SKY_FLATNESS.x + SB_SKY_FLATNESS.y * length(offset)));
    let is_parallel = saturate((dot(plane.normal, other.normal) - SB_SKY_COSINES.x) / (SB_SKY_COSINES.y - SB_SKY_COSINES.x));
    let is_near = saturate(1.0 - height / SB_SKY_NEAR_WIDTHS);
    return max(is_flat * is_parallel, SB_SKY_LEAST_LIKENESS * is_near);
}
