// Marches the listed pixels.

var<workgroup> sb_listed: u32;

@compute @workgroup_size(SB_THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        sb_listed = min(atomicLoad(&sb_list.count), arrayLength(&sb_list.pixels));
    }
    let count = workgroupUniformLoad(&sb_listed);
    for (var first = group.x * SB_TEAMS; first < count; first += groups.x * SB_TEAMS) {
        let at = first + thread / SB_TEAM;
        let listed = select(vec2(0u), sb_list.pixels[min(at, count - 1u)], at < count);
        let pixel = vec2<i32>(vec2(listed.x, listed.x >> 14u) & vec2(0x3fffu));
        let unknown = listed.x >> 28u;
        let about = listed.y >> (8u * (firstTrailingBit(unknown) & 3u));
        let layer = select(0u, about & 127u, SB_LAMPS);
        var ratios = vec4(0.0);
        for (var left = unknown; left != 0u; left &= left - 1u) {
            let channel = firstTrailingBit(left) % 4u;
            sb_only_proxies = (about & 128u) != 0u;
            let trace = sb_shade(4u * layer + channel, sb_texel(pixel), 0.0, thread);
            ratios = select(ratios, vec4(trace.ratio), sb_channels(1u << channel));
        }
        ratios = sb_team_mean(ratios, thread);
        if unknown != 0u && thread % SB_TEAM == 0u {
            let eased = vec4(sb_penumbra_ease(ratios.x), sb_penumbra_ease(ratios.y), sb_penumbra_ease(ratios.z), sb_penumbra_ease(ratios.w));
            sb_store(pixel, layer, select(unpack4x8unorm(listed.y), eased, sb_channels(unknown)));
        }
    }
}
