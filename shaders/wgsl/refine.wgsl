// Marches the listed pixels.

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var at = thread.x; at < min(atomicLoad(&sb_list.count), arrayLength(&sb_list.pixels)); at += 64u * groups.x) {
        let listed = sb_list.pixels[at];
        let pixel = vec2<i32>(vec2(listed.x, listed.x >> 14u) & vec2(0x3fffu));
        let shift = 8u * firstTrailingBit(listed.x >> 28u);
        let layer = select(0u, listed.y >> shift & 127u, SB_LAMPS);
        var bytes = listed.y & ~(255u << shift);
        for (var left = listed.x >> 28u; left != 0u; left &= left - 1u) {
            let channel = firstTrailingBit(left) % 4u;
            sb_only_proxies = (listed.y >> shift & 128u) != 0u;
            bytes |= u32(sb_shade(4u * layer + channel, sb_texel(pixel), 0.0).visibility * 255.0 + 0.5) << (8u * channel);
        }
        sb_store(pixel, layer, unpack4x8unorm(bytes));
    }
}
