// Shades one pixel for one light, with a ray.

// The pixels that need rays of their own. The first word has x, y and a bit for each light of the layer that needs
// one. The second has a byte for each other light, and in the byte of the first that does, the layer and a
// top bit if only proxies are in doubt.
struct SbList {
    count: atomic<u32>,
    pixels: array<vec2<u32>>,
}

@group(1) @binding(4) var sb_tiles: texture_2d<u32>;
@group(1) @binding(6) var<storage, read_write> sb_list: SbList;

// With cones or maps a pixel takes several traces, and one's finding says nothing of the next.
const SB_ONE_TRACE = !SB_HAS_CONES && !SB_MAPS;

fn sb_shade(light: u32, texel: SbTexel, guard_pixels: f32) -> SbTrace {
    if sb_is_sky(texel) {
        return SbTrace(1.0, false, 0u, 0.0);
    }
    let surface = sb_surface(texel);
    let ray = sb_ray_to(light, surface.position, surface.normal, guard_pixels * surface.footprint);
    let mapped = sb_map_share(light, surface.position);
    sb_only_host = SB_MAPS && mapped > 0.0;
    var trace = sb_visibility(light, ray);
    if SB_MAPS && mapped > 0.0 && mapped < 1.0 {
        // At a map's edge, the field fades in.
        sb_only_host = false;
        let whole = sb_visibility(light, ray);
        trace.visibility = min(trace.visibility, mix(whole.visibility, 1.0, mapped));
        trace.resolved = whole.resolved;
    }
    if SB_LAMPS && trace.visibility > 0.0 {
        let steps = sb_frame.lights[light].steps;
        if sb_screen_trace(surface, ray.toward, ray.length, steps, ray.length / f32(steps)) < 1.0 {
            trace.visibility = 0.0;
        }
    }
    return trace;
}
