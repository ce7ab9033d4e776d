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

// With maps a thread takes several traces, and one's finding says nothing of the next.
const SB_ONE_TRACE = !SB_MAPS;
// A pixel is shaded by a team, with a thread for each of its cones.
const SB_TEAMS = SB_CORNERS.x * SB_CORNERS.y;
const SB_THREADS = SB_TEAMS * SB_TEAM;

var<workgroup> sb_shares: array<vec4<f32>, SB_THREADS>;

// Right for the first thread of each team.
fn sb_team_mean(share: vec4<f32>, thread: u32) -> vec4<f32> {
    var sum = share;
    if SB_TEAM > 1u {
        sb_shares[thread] = share;
        workgroupBarrier();
        for (var member = 1u; member < SB_TEAM; member++) {
            sum += sb_shares[(thread + member) % SB_THREADS];
        }
        workgroupBarrier();
    }
    return sum / f32(SB_TEAM);
}

fn sb_shade(light: u32, texel: SbTexel, guard_pixels: f32, thread: u32) -> SbTrace {
    if sb_is_sky(texel) {
        return SbTrace(1.0, false, 0u, 0.0);
    }
    let surface = sb_surface(texel);
    var ray = sb_ray_to(light, surface.position, surface.normal, guard_pixels * surface.footprint);
    if sb_faces_away(ray) {
        return SbTrace(0.0, false, 0u, 0.0);
    }
    if SB_TEAM > 1u {
        ray = sb_cone(light, ray, thread % SB_TEAM);
    }
    let mapped = sb_map_share(light, surface.position);
    sb_only_host = SB_MAPS && mapped > 0.0;
    var trace = sb_trace(ray);
    if SB_MAPS && mapped > 0.0 && mapped < 1.0 {
        // At a map's edge, the field fades in.
        sb_only_host = false;
        let whole = sb_trace(ray);
        trace.ratio = min(trace.ratio, sb_penumbra_ratio(mix(sb_penumbra_ease(whole.ratio), 1.0, mapped)));
        trace.resolved = whole.resolved;
    }
    if SB_LAMPS && trace.ratio > 0.0 {
        let steps = sb_frame.lights[light].steps;
        if sb_screen_trace(surface, ray.toward, ray.length, steps, ray.length / f32(steps)) < 1.0 {
            trace.ratio = 0.0;
        }
    }
    return trace;
}
