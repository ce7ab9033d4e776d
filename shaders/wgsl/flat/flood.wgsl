// From the outlines in the mask to a signed field. Each texel finds any outline that is near it exactly. A sparse
// lattice of texels then spreads those by jump flooding (Rong and Tan, 2006). Seeds are integers, so large targets
// lose nothing.

const SB_NO_SEED = 0x7fff7fffu;

@group(0) @binding(2) var sb_casters: texture_2d<u32>;
@group(0) @binding(3) var sb_seeds: texture_2d<u32>;
@group(0) @binding(4) var sb_seeds_out: texture_storage_2d<r32uint, write>;
@group(0) @binding(5) var sb_field_out: texture_storage_2d<rgba16float, write>;
@group(0) @binding(6) var<uniform> sb_jump: i32;

// A workgroup seeds a tile. With this margin around it, each row's texels are the bits of a word.
const SB_MARGIN = 8;
const SB_ROWS = SB_SEED_TILE.y + 2 * SB_MARGIN;

var<workgroup> sb_solid: array<atomic<u32>, SB_ROWS>;
var<workgroup> sb_outline: array<u32, SB_ROWS>;

// A texel is solid if any of its pixels is, so a wall one pixel thick is kept.
fn sb_is_solid(texel: vec2<i32>) -> bool {
    let side = i32(sb_flat.texel);
    let first = clamp(texel, vec2(0), vec2<i32>(textureDimensions(sb_seeds)) - 1) * side;
    var any_caster = 0u;
    for (var y = 0; y < side; y += 2) {
        for (var x = 0; x < side; x += 2) {
            let near = first + vec2(x, y);
            let far = min(near + 1, first + side - 1);
            any_caster |= textureLoad(sb_casters, near, 0).r | textureLoad(sb_casters, vec2(far.x, near.y), 0).r;
            any_caster |= textureLoad(sb_casters, far, 0).r | textureLoad(sb_casters, vec2(near.x, far.y), 0).r;
        }
    }
    return any_caster != 0u;
}

@compute @workgroup_size(SB_SEED_TILE.x, SB_SEED_TILE.y)
fn seed(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>, @builtin(local_invocation_index) index: u32) {
    let thread = i32(index);
    if thread < SB_ROWS {
        atomicStore(&sb_solid[thread], 0u);
    }
    workgroupBarrier();
    let corner = vec2<i32>(id.xy - local.xy) - SB_MARGIN;
    for (var row = thread >> 5u; row < SB_ROWS; row += SB_SEED_TILE.x * SB_SEED_TILE.y / 32) {
        if sb_is_solid(corner + vec2(thread & 31, row)) {
            atomicOr(&sb_solid[row], 1u << (index & 31u));
        }
    }
    workgroupBarrier();
    if thread > 0 && thread < SB_ROWS - 1 {
        let solid = atomicLoad(&sb_solid[thread]);
        sb_outline[thread] = solid & ~((solid << 1u) & (solid >> 1u) & atomicLoad(&sb_solid[thread - 1]) & atomicLoad(&sb_solid[thread + 1]));
    }
    workgroupBarrier();

    // The squared distance, then the offset, so that the least is the nearest.
    var best = 0xffffffffu;
    for (var down = 1; down < 2 * SB_MARGIN; down++) {
        let row = sb_outline[i32(local.y) + down] >> local.x;
        let left = countLeadingZeros((row & 0x1feu) << 23u);
        let right = countTrailingZeros((row >> 8u) & 0xffu);
        let offset = vec2(select(i32(right), -i32(left), left < right), down - SB_MARGIN);
        best = min(best, u32((dot(offset, offset) << 16u) | ((offset.x + SB_MARGIN) << 8u) | down));
    }
    let nearest = vec2<u32>(max(vec2<i32>(id.xy + vec2((best >> 8u) & 255u, best & 255u)) - SB_MARGIN, vec2(0)));
    if all(id.xy < textureDimensions(sb_seeds)) {
        // An empty row counts 32 zeros.
        textureStore(sb_seeds_out, id.xy, vec4(select(SB_NO_SEED, nearest.x | (nearest.y << 16u), (best >> 16u) < 32u * 32u)));
    }
}

// The nearer of a seed so far, which has its squared distance beside it, and the one that `other` knows of.
fn sb_nearer(best: vec2<u32>, at: vec2<i32>, other: vec2<i32>) -> vec2<u32> {
    let seed = textureLoad(sb_seeds, other, 0).r;
    let offset = vec2<i32>(vec2(seed & 0xffffu, seed >> 16u)) - at;
    let squared = u32(dot(offset, offset));
    return select(best, vec2(seed, squared), squared < best.y);
}

fn sb_on_lattice(texel: vec2<i32>) -> vec2<i32> {
    return clamp(texel, vec2(0), vec2<i32>(textureDimensions(sb_seeds)) - SB_SPACING);
}

// Five taps each way, since a pass over so few texels costs more to start than to run.
@compute @workgroup_size(SB_FLOOD_GROUP.x, SB_FLOOD_GROUP.y)
fn flood(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = sb_on_lattice(vec2<i32>(id.xy) * SB_SPACING);
    var best = vec2(SB_NO_SEED, 0xffffffffu);
    for (var y = -2; y <= 2; y++) {
        // Written out, so that the loads overlap.
        best = sb_nearer(best, at, sb_on_lattice(at + vec2(-2, y) * sb_jump));
        best = sb_nearer(best, at, sb_on_lattice(at + vec2(-1, y) * sb_jump));
        best = sb_nearer(best, at, sb_on_lattice(at + vec2(0, y) * sb_jump));
        best = sb_nearer(best, at, sb_on_lattice(at + vec2(1, y) * sb_jump));
        best = sb_nearer(best, at, sb_on_lattice(at + vec2(2, y) * sb_jump));
    }
    textureStore(sb_seeds_out, at, vec4(best.x));
}

@compute @workgroup_size(SB_FLOOD_GROUP.x, SB_FLOOD_GROUP.y)
fn finish(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = vec2<i32>(min(id.xy, textureDimensions(sb_seeds) - 1u));
    var best = sb_nearer(vec2(SB_NO_SEED, 0xffffffffu), at, at);
    let near = at & vec2(-SB_SPACING);
    let far = sb_on_lattice(near + SB_SPACING);
    best = sb_nearer(sb_nearer(best, at, near), at, far);
    best = sb_nearer(sb_nearer(best, at, vec2(near.x, far.y)), at, vec2(far.x, near.y));
    let distance = sqrt(f32(best.y));
    let texels = select(distance, -distance, sb_is_solid(at)) - 0.5;
    textureStore(sb_field_out, at, vec4(clamp(texels * sb_flat.texel / sb_flat.pixels_per_unit, -6e4, 6e4)));
}
