// Blurs away the grain that 64 directions leave, along `SB_SKY_AXIS`. A change that is larger than grain stays.

@group(1) @binding(3) var sb_sites_out: texture_storage_2d<rgba32uint, write>;

// The filter has left nothing finer than this many sites.
const SB_SKY_STRIDE = 3;
const SB_SKY_TAPS = 4;
// Visibilities that differ by more than this are not averaged.
const SB_SKY_GRAIN = 0.12;
// A site that got less than this share of the directions would sparkle, as on a slope that is seen edge on. So it takes
// from any surface around it.
const SB_SKY_LEAST_COVERAGE = 0.125;

fn sb_smoothed(site: vec2<i32>, own: SbSkySite) -> SbSkySite {
    let plane = sb_plane_of_site(site, own);
    // Each side counts only as much as the other, so that a slope which ends at a wall is not flattened.
    var sum = own.light;
    var total = 1.0;
    let loneliness = saturate(1.0 - own.coverage / SB_SKY_LEAST_COVERAGE);
    for (var tap = 1; tap <= SB_SKY_TAPS; tap++) {
        let offset = SB_SKY_AXIS * SB_SKY_STRIDE * tap;
        let next = sb_sky_site(site + offset);
        let last = sb_sky_site(site - offset);
        let likeness = min(sb_sky_likeness(plane, next, vec2<f32>(offset)), sb_sky_likeness(plane, last, -vec2<f32>(offset)));
        let mean = 0.5 * (next.light + last.light);
        let is_grain = saturate(2.0 - 2.0 * abs(mean.w - own.light.w) / SB_SKY_GRAIN);
        let weight = 2.0 * max(likeness * is_grain, loneliness) * min(next.coverage, last.coverage);
        sum += mean * weight;
        total += weight;
    }
    return SbSkySite(own.depth, own.normal, sum / total, own.coverage);
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let site = vec2<i32>(id.xy);
    if any(site >= sb_view.sky_sites) {
        return;
    }
    var own = sb_sky_site(site);
    if own.coverage > 0.0 {
        own = sb_smoothed(site, own);
    }
    textureStore(sb_sites_out, site, sb_pack_sky_site(own));
}
