// Marches one ray for each light at each corner of the cells. The result is negative if it passed near something,
// and 2 larger if nothing but proxies mattered.

@group(1) @binding(3) var sb_corners_out: texture_storage_2d_array<r32float, write>;

// A corner vouches for this many pixels around it. The middle of a cell is 0.71 cells from each, and a margin
// keeps the penumbra of a thin wire from slipping between them.
const SB_GUARD_PIXELS = 0.85 * f32(SB_CELL);

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    // Bottom rows first: the ground has the longest rays and the sky has none, so the pass ends sooner.
    let corner = vec3(thread.x, 8u * groups.y - 1u - thread.y, thread.z);
    if all(corner == vec3(0u)) {
        atomicStore(&sb_list.count, 0u);
    }
    let pixel = vec2<i32>(corner.xy) * SB_CELL;
    if any(pixel >= sb_view.size + SB_CELL) {
        return;
    }
    if SB_LAMPS {
        // A corner serves the cells on all four sides of it.
        var lamps = 0u;
        for (var side = 0; side < 4; side++) {
            let beside = clamp(pixel - vec2(side & 1, side >> 1u), vec2(0), sb_view.size - 1);
            lamps |= textureLoad(sb_tiles, vec2<u32>(beside) / SB_TILE, 0)[corner.z / 32u];
        }
        if (lamps >> (corner.z % 32u) & 1u) == 0u {
            return;
        }
    }
    let light = select(corner.z % SB_SUNS, SB_SUNS + corner.z, SB_LAMPS);
    let trace = sb_shade(light, sb_texel(pixel), SB_GUARD_PIXELS);
    let size = trace.visibility + select(0.0, 2.0, sb_only_proxies);
    textureStore(sb_corners_out, corner.xy, light, vec4(select(-size, size, trace.resolved)));
}
