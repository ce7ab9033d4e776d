// Jump flooding (Rong and Tan, 2006) from the outlines in the mask to a signed field. Seeds are integers, so large
// targets lose nothing. Short jumps are made by every texel, and then long ones by a sparse lattice of them.

const SB_NO_SEED = 0x7fff7fffu;

@group(0) @binding(2) var sb_casters: texture_2d<u32>;
@group(0) @binding(3) var sb_seeds: texture_2d<u32>;
@group(0) @binding(4) var sb_seeds_out: texture_storage_2d<r32uint, write>;
@group(0) @binding(5) var sb_field_out: texture_storage_2d<rgba16float, write>;
// How far a flood looks, and the spacing of the texels that take part.
@group(0) @binding(6) var<uniform> sb_flood: vec2<i32>;

// A texel is solid if any of its pixels is, so a wall one pixel thick is kept.
fn sb_is_solid(texel: vec2<i32>) -> bool {
    let side = i32(sb_flat.texel);
    let first = clamp(texel, vec2(0), vec2<i32>(textureDimensions(sb_seeds)) - 1) * side;
    var any_caster = 0u;
    for (var y = 0; y < side; y++) {
        for (var x = 0; x < side; x++) {
            any_caster |= textureLoad(sb_casters, first + vec2(x, y), 0).r;
        }
    }
    return any_caster != 0u;
}

@compute @workgroup_size(16, 8)
fn seed(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = vec2<i32>(id.xy);
    let outline = sb_is_solid(at) && !(sb_is_solid(at + vec2(1, 0)) && sb_is_solid(at - vec2(1, 0)) && sb_is_solid(at + vec2(0, 1)) && sb_is_solid(at - vec2(0, 1)));
    textureStore(sb_seeds_out, at, vec4(select(SB_NO_SEED, id.x | id.y << 16u, outline)));
}

// The nearer of a seed so far, which has its squared distance beside it, and the one that `other` knows of.
fn sb_nearer(best: vec2<u32>, at: vec2<i32>, other: vec2<i32>, spacing: i32) -> vec2<u32> {
    let seed = textureLoad(sb_seeds, clamp(other, vec2(0), vec2<i32>(textureDimensions(sb_seeds)) - spacing), 0).r;
    let offset = vec2<i32>(vec2(seed & 0xffffu, seed >> 16u)) - at;
    let squared = u32(dot(offset, offset));
    return select(best, vec2(seed, squared), squared < best.y);
}

fn sb_nearest_of_nine(at: vec2<i32>, jump: i32, spacing: i32) -> vec2<u32> {
    var best = vec2(SB_NO_SEED, 0xffffffffu);
    for (var y = -1; y <= 1; y++) {
        best = sb_nearer(best, at, at + vec2(-1, y) * jump, spacing);
        best = sb_nearer(best, at, at + vec2(0, y) * jump, spacing);
        best = sb_nearer(best, at, at + vec2(1, y) * jump, spacing);
    }
    return best;
}

@compute @workgroup_size(16, 8)
fn flood(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = vec2<i32>(id.xy) * sb_flood.y;
    if all(vec2<u32>(at) < textureDimensions(sb_seeds)) {
        textureStore(sb_seeds_out, at, vec4(sb_nearest_of_nine(at, sb_flood.x, sb_flood.y).x));
    }
}

// One more jump of a texel mends most of flooding's mistakes, and the lattice gives what is far away.
@compute @workgroup_size(16, 8)
fn finish(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = vec2<i32>(id.xy);
    let spacing = sb_flood.y;
    let corner = at & vec2(-spacing);
    var best = sb_nearest_of_nine(at, 1, 1);
    for (var side = 0; side < 4; side++) {
        best = sb_nearer(best, at, corner + vec2(side & 1, side >> 1u) * spacing, spacing);
    }
    let distance = sqrt(f32(best.y));
    let texels = select(distance, -distance, sb_is_solid(at)) - 0.5;
    textureStore(sb_field_out, at, vec4(clamp(texels * sb_flat.texel / sb_flat.pixels_per_unit, -6e4, 6e4)));
}
