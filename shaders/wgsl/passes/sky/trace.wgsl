// Traces one ray to the sky from each site.

@group(1) @binding(3) var sb_sites_out: texture_storage_2d<rgba32uint, write>;

// Each row of a period covers the sky, and so does each column.
fn sb_sky_sample(site: vec2<u32>) -> u32 {
    let phase = site % SB_SKY_PERIOD;
    return SB_SKY_PERIOD * ((phase.x + 3u * phase.y) % SB_SKY_PERIOD) + phase.y;
}

fn sb_trace_site(site: vec2<u32>) -> SbSkySite {
    let texel = sb_texel(vec2<i32>(site) * sb_view.sky_spacing);
    if sb_is_sky(texel) {
        return SbSkySite(texel.place.z, vec3(0.0), vec4(0.0), 0.0);
    }
    let surface = sb_surface(texel);
    let receiver = SbReceiver(surface.position, surface.normal, surface.to_eye, surface.pixel_width);
    let direction = sb_sky_direction(surface.shading_normal, sb_sky_sample(site), SB_SKY_PERIOD * SB_SKY_PERIOD);
    let ray = sb_sky_ray(receiver, direction);
    let visibility = sb_visibility(sb_trace(ray, false));
    return SbSkySite(texel.place.z, surface.shading_normal, vec4(ray.toward, 1.0) * visibility, 1.0);
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    // A workgroup takes sites that are a period apart. Their rays are parallel, and so take about as many steps.
    let block = group.xy / SB_SKY_PERIOD;
    let site = (block * SB_GROUP_SIDE + thread.xy) * SB_SKY_PERIOD + group.xy % SB_SKY_PERIOD;
    if all(vec2<i32>(site) < sb_view.sky_sites) {
        textureStore(sb_sites_out, site, sb_pack_sky_site(sb_trace_site(site)));
    }
}
