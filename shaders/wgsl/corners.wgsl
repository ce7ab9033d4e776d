// Marches one ray for each light at each corner of the cells. The result is negative if it passed near something,
// and 2 larger if nothing but proxies mattered.

@group(1) @binding(3) var sb_corners_out: texture_storage_2d_array<r32float, write>;

// A corner vouches for this many pixels around it. The middle of a cell is 0.71 cells from each, and a margin
// keeps the penumbra of a thin wire from slipping between them.
const SB_GUARD_PIXELS = 0.85 * f32(SB_CELL);

// A corner serves the cells on all four sides of it.
fn sb_lamp_is_near(lamp: u32, pixel: vec2<i32>) -> bool {
    var lamps = 0u;
    for (var side = 0; side < 4; side++) {
        let beside = clamp(pixel - vec2(side & 1, side >> 1u), vec2(0), sb_view.size - 1);
        lamps |= textureLoad(sb_tiles, vec2<u32>(beside) / SB_TILE, 0)[lamp / 32u];
    }
    return (lamps >> (lamp % 32u) & 1u) != 0u;
}

@compute @workgroup_size(SB_THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // Bottom rows first: the ground has the longest rays and the sky has none, so the pass ends sooner.
    let team = thread / SB_TEAM;
    let corner = vec2(group.x, groups.y - 1u - group.y) * SB_CORNERS + vec2(team % SB_CORNERS.x, team / SB_CORNERS.x);
    if all(group == vec3(0u)) && thread == 0u {
        atomicStore(&sb_list.count, 0u);
    }
    let pixel = vec2<i32>(corner) * SB_CELL;
    let light = select(group.z % SB_SUNS, SB_SUNS + group.z, SB_LAMPS);
    let is_wanted = all(pixel < sb_view.size + SB_CELL) && (!SB_LAMPS || sb_lamp_is_near(group.z, pixel));
    var trace: SbTrace;
    if is_wanted {
        trace = sb_shade(light, sb_texel(pixel), SB_GUARD_PIXELS, thread);
    }
    let mean = sb_team_mean(vec4(trace.ratio, f32(trace.resolved), f32(sb_only_proxies), 0.0), thread);
    if is_wanted && thread % SB_TEAM == 0u {
        let size = sb_penumbra_ease(mean.x) + select(0.0, 2.0, mean.z > 0.99);
        textureStore(sb_corners_out, corner, light, vec4(select(-size, size, mean.y > 0.99)));
    }
}
