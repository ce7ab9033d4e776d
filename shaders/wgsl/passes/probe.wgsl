// Pass 1. Traces one ray for each light from each corner of the cells, to find where shadows have their edges.

@group(1) @binding(3) var sb_probes_out: texture_storage_2d_array<r32uint, write>;

// A probe stands for this many pixels around it. The middle of a cell is 0.71 cells from each corner, and a margin
// keeps the shadow of a thin wire from slipping between them.
const SB_GUARD_PIXELS = 0.78 * f32(SB_CELL);
// Toward the horizon a pixel covers ever more ground, and its guard would take in a whole town.
const SB_LONGEST_PIXEL = 6.7;
// Each point of the light's disc is within this share of its radius from one of the sixteen probes of a 4×4 tile.
const SB_PROBE_CONE = 0.45;

const SB_NO_PROBE = SbProbe(SB_PROBE_NONE, 0.0, 0.0, SB_FAR);

// Twelve of a tile's probes go to the light's rim, which is where a penumbra starts and ends. Neighbours go far apart.
fn sb_probe_point(corner: vec2<i32>) -> vec2<f32> {
    let phase = vec2<u32>(corner) % 4u;
    let quarter = (phase.x + 2u * phase.y + phase.y / 2u) % 4u;
    let rank = (phase.x / 2u) + 2u * ((phase.y / 2u + phase.x) % 2u);
    let angle = 0.3 + 1.5707963 * (f32(quarter) + select(f32(rank) / 3.0, 0.5, rank == 3u));
    return vec2(cos(angle), sin(angle)) * select(0.95, 0.4, rank == 3u);
}

fn sb_trace_probe(corner: vec2<i32>, layer: u32) -> SbProbe {
    let texel = sb_texel(corner * SB_CELL);
    if sb_is_sky(texel) {
        return SB_NO_PROBE;
    }
    // A kept corner is probed only to tell its neighbours how far away its caster is.
    if sb_kept_visibility(corner, layer) == 1.0 {
        return SbProbe(SB_PROBE_CLEAR, 1.0, SB_FAR, 0.0);
    }
    let light = sb_light_of(layer);
    let surface = sb_surface(texel);
    if sb_faces_away(light, surface.position, surface.shading_normal) {
        return SbProbe(SB_PROBE_FACES_AWAY, 0.0, 0.0, SB_FAR);
    }

    let is_sampled = sb_is_sampled(light);
    var ray = sb_sample_ray(light, sb_receiver(light, surface), select(vec2(0.0), sb_probe_point(corner), is_sampled));
    if is_sampled {
        ray.spread = SB_PROBE_CONE * sb_disc(light, surface.position).slope;
    }
    let footprint = max(length(surface.across), length(surface.down));
    ray.guard = SB_GUARD_PIXELS * min(footprint, SB_LONGEST_PIXEL * surface.pixel_width);
    let shaded = sb_shade(light, ray);
    let trace = shaded.trace;
    var kind = select(SB_PROBE_CLEAR, SB_PROBE_NEAR, trace.near_first < SB_FAR);
    if shaded.visibility == 0.0 {
        kind = SB_PROBE_BLOCKED;
    }
    return SbProbe(kind, shaded.visibility, trace.near_first, trace.near_last);
}

// A corner serves the cells on all four sides of it, and tells the corners up to two away whether they are in a penumbra.
fn sb_wanted_lights(corner: vec2<i32>) -> vec2<u32> {
    var reaching = vec2(0u);
    var stale = vec2(0u);
    for (var side = 0; side < 4; side++) {
        reaching |= sb_tile_lights(sb_corner_of(corner * SB_CELL - 1, side));
        stale |= sb_stale_lights((corner - 2 + 4 * sb_corner_of(vec2(0), side)) * SB_CELL);
    }
    return reaching & stale;
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    if all(id == vec3(0u)) {
        atomicStore(&sb_list.count, 0u);
        sb_list.last_frames[u32(SB_LAMPS)] = sb_history.frame;
    }
    let corner = vec2<i32>(id.xy);
    let wanted = sb_wanted_lights(corner);
    let watched = sb_region_pixel(group.xy, SB_GROUP_TILES, thread);
    var lights = sb_skip_lights(sb_region_lights(watched, sb_stale_lights(watched), thread), group.z);
    if all(lights == vec2(0u)) || any(corner >= sb_corner_count()) {
        return;
    }
    loop {
        let layer = sb_first_light(lights);
        var probe = SB_NO_PROBE;
        if sb_has_layer(wanted, layer) {
            probe = sb_trace_probe(corner, layer);
        }
        textureStore(sb_probes_out, corner, layer, sb_pack_probe(probe));
        if sb_is_last_turn(&lights, groups.z) {
            break;
        }
    }
}
