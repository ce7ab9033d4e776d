// Pass 2. Compares each probe with its neighbours. Where they disagree there is a penumbra, and if it is wide enough to
// interpolate, the corner's rays are listed.

@group(1) @binding(3) var sb_corners_out: texture_storage_2d_array<rg32uint, write>;

// A probe tells of a corner if they are within this many widths of the penumbra that it found.
const SB_PROBE_REACH = 2.5;

fn sb_has_ray(probe: SbProbe) -> bool {
    return probe.kind >= SB_PROBE_BLOCKED;
}

fn sb_disagree(own: SbProbe, other: SbProbe) -> bool {
    return other.kind == SB_PROBE_NEAR || (sb_has_ray(other) && other.kind != own.kind);
}

// Most corners are in full light or full shadow, which the probes alone can tell.
fn sb_any_disagrees(corner: vec2<i32>, layer: u32, own: SbProbe, radius: i32) -> bool {
    var disagrees = false;
    for (var y = -radius; y <= radius; y++) {
        for (var x = -radius; x <= radius; x++) {
            disagrees |= sb_disagree(own, sb_probe(corner + vec2(x, y), layer));
        }
    }
    return disagrees;
}

fn sb_plan_corner(corner: vec2<i32>, layer: u32) -> SbCorner {
    let light = sb_light_of(layer);
    let own = sb_probe(corner, layer);
    let kind = select(SB_CORNER_KNOWN, SB_CORNER_NONE, own.kind == SB_PROBE_NONE);
    let known = SbCorner(kind, own.visibility, 0u, own.near_first, own.near_last, SB_FAR, vec2(SB_WIDEST_GRADE));
    // Five by five corners hold every probe of a tile. A ray to the light's centre needs no second opinion.
    let radius = select(0, 2, sb_is_sampled(light));
    if !sb_has_ray(own) || !sb_any_disagrees(corner, layer, own, radius) {
        return known;
    }

    let surface = sb_surface(sb_texel(corner * SB_CELL));
    let disc = sb_disc(light, surface.position);
    let own_widest = sb_penumbra_width(light, disc, own.near_last);
    let adjacent = 1.5 * f32(SB_CELL) * (length(surface.across) + length(surface.down));
    var plan = known;
    var is_penumbra = false;
    var nearest_width = SB_FAR;
    for (var y = -radius; y <= radius; y++) {
        for (var x = -radius; x <= radius; x++) {
            let other = sb_probe(corner + vec2(x, y), layer);
            let offset = sb_position(sb_texel((corner + vec2(x, y)) * SB_CELL)) - surface.position;
            let least_width = select(sb_view_distance(disc, offset) / SB_PROBE_REACH, 0.0, x == 0 && y == 0);
            let widest = sb_penumbra_width(light, disc, other.near_last);
            let is_adjacent = length(offset) < adjacent && max(abs(x), abs(y)) <= 1;
            if other.kind != SB_PROBE_CLEAR && sb_has_ray(other) && (least_width <= widest || is_adjacent) {
                plan.width = min(plan.width, widest);
            }
            if sb_has_ray(other) && least_width <= max(widest, own_widest) {
                is_penumbra |= sb_disagree(own, other);
                plan.near_first = min(plan.near_first, other.near_first);
                plan.near_last = max(plan.near_last, other.near_last);
                let narrowest = sb_penumbra_width(light, disc, other.near_first);
                if other.kind != SB_PROBE_CLEAR && least_width <= widest {
                    nearest_width = min(nearest_width, select(widest, narrowest, least_width <= narrowest));
                }
            }
        }
    }
    if !is_penumbra {
        return known;
    }
    let pixel_steps = vec2(sb_view_distance(disc, surface.across), sb_view_distance(disc, surface.down));
    plan.grades = sb_grades(plan.width / max(pixel_steps, vec2(1e-20)));
    if any(sb_grades(min(nearest_width, plan.width) / max(pixel_steps, vec2(1e-20))) < vec2(SB_SMOOTH_GRADE)) {
        plan.kind = SB_CORNER_SHARP;
    } else if sb_is_sampled(light) {
        plan.kind = SB_CORNER_SAMPLED;
    }
    return plan;
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let corner = vec2<i32>(id.xy);
    let is_on_screen = all(corner < sb_corner_count());
    var plan: SbCorner;
    if is_on_screen {
        plan = sb_plan_corner(corner, id.z);
    }
    let count = select(0u, sb_corner_rays(plan.grades), plan.kind == SB_CORNER_SAMPLED);
    plan.first_ray = sb_reserve(count, thread);
    if count > 0u {
        let sample = sb_first_sample(corner, sb_corner_periods(plan.grades), count);
        if !sb_list_rays(plan.first_ray, count, SbListedRay(corner * SB_CELL, SB_STRETCH_OF_CORNER, id.z, sample, 0u)) {
            plan.kind = SB_CORNER_SHARP;
        }
    }
    if is_on_screen {
        textureStore(sb_corners_out, corner, id.z, sb_pack_corner(plan));
    }
}
