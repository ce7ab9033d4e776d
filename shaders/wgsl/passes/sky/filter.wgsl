// Averages a period of sites along `SB_SKY_AXIS`. It runs across the screen, and then down it.
//
// Each direction is traced once a period, so it is interpolated between the two sites that have it, one on each side.
// If only one of them is on this surface, it stands in for both. The directions then count the same right up to an
// edge, where a plain blur would show the period as a pattern.

@group(1) @binding(3) var sb_sites_out: texture_storage_2d<rgba32uint, write>;

fn sb_filtered(site: vec2<i32>, own: SbSkySite) -> SbSkySite {
    let plane = sb_plane_of_site(site, own);
    var sum = own.light * own.coverage;
    var total = own.coverage;
    for (var phase = 1; phase < i32(SB_SKY_PERIOD); phase++) {
        let ahead = SB_SKY_AXIS * phase;
        let behind = SB_SKY_AXIS * (phase - i32(SB_SKY_PERIOD));
        let next = sb_sky_site(site + ahead);
        let last = sb_sky_site(site + behind);
        let likeness = vec2(sb_sky_likeness(plane, next, vec2<f32>(ahead)), sb_sky_likeness(plane, last, vec2<f32>(behind)));
        let trust = likeness * vec2(next.coverage, last.coverage);
        let shares = trust * vec2(f32(SB_SKY_PERIOD) - f32(phase), f32(phase));
        let weight = max(trust.x, trust.y);
        sum += (next.light * shares.x + last.light * shares.y) * (weight / max(shares.x + shares.y, 1e-9));
        total += weight;
    }
    return SbSkySite(own.depth, own.normal, sum / total, total / f32(SB_SKY_PERIOD));
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let site = vec2<i32>(id.xy);
    if any(site >= sb_view.sky_sites) {
        return;
    }
    var own = sb_sky_site(site);
    if own.coverage > 0.0 {
        own = sb_filtered(site, own);
    }
    textureStore(sb_sites_out, site, sb_pack_sky_site(own));
}
