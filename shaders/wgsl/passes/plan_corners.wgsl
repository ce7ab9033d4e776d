// Pass 2. Compares each probe with its neighbours. Where they disagree there is a penumbra, and if it is wide enough to
// interpolate, the corner's rays are listed.

@group(1) @binding(3) var sb_corners_out: texture_storage_2d_array<rg32uint, write>;

// A probe tells of a corner if they are within this many widths of the penumbra that it found.
const SB_PROBE_REACH = 2.5;
const SB_SITES = SB_GROUP_SIDE;
// Five by five corners hold every point of the disc that probes go to.
const SB_APRON = 2;

fn sb_has_ray(probe: SbProbe) -> bool {
    return probe.kind >= SB_PROBE_BLOCKED;
}

fn sb_disagree(own: SbProbe, other: SbProbe) -> bool {
    return other.kind == SB_PROBE_NEAR || (sb_has_ray(other) && other.kind != own.kind);
}

fn sb_site_word(corner: vec2<i32>, layer: u32) -> u32 {
    return textureLoad(sb_probes, corner, layer, 0).r;
}

// Most corners are in full light or full shadow, which the probes alone can tell.
fn sb_any_disagrees(corner: vec2<i32>, own: SbProbe) -> bool {
    let index = sb_staged_index(corner);
    var disagrees = false;
    for (var y = -SB_APRON; y <= SB_APRON; y++) {
        for (var x = -SB_APRON; x <= SB_APRON; x++) {
            disagrees |= sb_disagree(own, sb_unpack_probe(sb_staged[index + x + SB_STAGED_SIDE * y].word));
        }
    }
    return disagrees;
}

// What the probes around a corner found.
struct SbSurvey {
    is_penumbra: bool,
    near_first: f32,
    near_last: f32,
    // The narrowest of the probes' penumbrae, going by the furthest thing that each came near, and by the nearest.
    far_width: f32,
    near_width: f32,
}

fn sb_survey(corner: vec2<i32>, light: u32, own: SbProbe, surface: SbSurface) -> SbSurvey {
    let centre = sb_centre(corner, SB_CELL, sb_unprojected(sb_texel(corner * SB_CELL)));
    let disc = sb_disc(light, surface.position);
    let own_widest = sb_penumbra_width(light, disc, own.near_last);
    let adjacent = 1.5 * f32(SB_CELL) * (length(surface.across) + length(surface.down));
    let radius = select(0, SB_APRON, sb_is_sampled(light));
    var survey = SbSurvey(false, own.near_first, own.near_last, SB_FAR, SB_FAR);
    for (var y = -radius; y <= radius; y++) {
        for (var x = -radius; x <= radius; x++) {
            let neighbour = sb_neighbour(centre, x, y);
            let other = sb_unpack_probe(neighbour.word);
            // A penumbra must be this wide to reach from the neighbour to the corner.
            let least_width = sb_view_distance(disc, neighbour.offset) / SB_PROBE_REACH;
            let widest = sb_penumbra_width(light, disc, other.near_last);
            if sb_has_ray(other) && least_width <= max(widest, own_widest) {
                survey.is_penumbra |= sb_disagree(own, other);
                survey.near_first = min(survey.near_first, other.near_first);
                survey.near_last = max(survey.near_last, other.near_last);
            }
            let found_caster = sb_has_ray(other) && other.kind != SB_PROBE_CLEAR;
            let is_adjacent = length(neighbour.offset) < adjacent && max(abs(x), abs(y)) <= 1;
            if found_caster && (least_width <= widest || is_adjacent) {
                survey.far_width = min(survey.far_width, widest);
            }
            if found_caster && least_width <= widest {
                let narrowest = sb_penumbra_width(light, disc, other.near_first);
                survey.near_width = min(survey.near_width, select(widest, narrowest, least_width <= narrowest));
            }
        }
    }
    return survey;
}

// A corner whose probe says all.
fn sb_known_corner(own: SbProbe) -> SbCorner {
    let kind = select(SB_CORNER_KNOWN, SB_CORNER_NONE, own.kind == SB_PROBE_NONE);
    return SbCorner(kind, own.visibility, 0u, own.near_first, own.near_last, SB_FAR, vec2(SB_WIDEST_GRADE), SB_MOST_HALVINGS);
}

// Whether any probe at the corners of a corner's apron disagrees with the tile's first. Together, the threads of a tile
// so look at all of it and its apron.
fn sb_differs_from_tile(corner: vec2<i32>, tile: vec2<u32>, layer: u32) -> bool {
    let last = sb_corner_count() - 1;
    let first = sb_unpack_probe(sb_site_word(min(vec2<i32>(tile * SB_SITES), last), layer));
    var differs = false;
    for (var index = 0; index < 4; index++) {
        let place = corner + SB_APRON * (2 * sb_corner_of(vec2(0), index) - 1);
        differs |= sb_disagree(first, sb_unpack_probe(sb_site_word(clamp(place, vec2(0), last), layer)));
    }
    return differs;
}

fn sb_plan_corner(corner: vec2<i32>, layer: u32, own: SbProbe) -> SbCorner {
    var known = sb_known_corner(own);
    if !sb_has_ray(own) {
        return known;
    }
    let kept = sb_kept_visibility(corner, layer);
    if kept >= 0.0 {
        known.visibility = kept;
        return known;
    }
    let light = sb_light_of(layer);
    // A ray to the light's centre needs no second opinion.
    if own.kind != SB_PROBE_NEAR && !(sb_is_sampled(light) && sb_any_disagrees(corner, own)) {
        return known;
    }
    let surface = sb_surface(sb_texel(corner * SB_CELL));
    let survey = sb_survey(corner, light, own, surface);
    if !survey.is_penumbra {
        return known;
    }

    let disc = sb_disc(light, surface.position);
    let pixel_steps = max(vec2(sb_view_distance(disc, surface.across), sb_view_distance(disc, surface.down)), vec2(1e-20));
    let grades = sb_grades(survey.far_width / pixel_steps);
    let halvings = sb_halvings(light, disc);
    var plan = SbCorner(known.kind, own.visibility, 0u, survey.near_first, survey.near_last, survey.far_width, grades, halvings);
    if any(sb_grades(min(survey.near_width, survey.far_width) / pixel_steps) < vec2(SB_SMOOTH_GRADE)) {
        plan.kind = SB_CORNER_SHARP;
    } else if sb_is_sampled(light) {
        plan.kind = SB_CORNER_SAMPLED;
    }
    return plan;
}

// Every thread of the workgroup must call this.
fn sb_with_listed_rays(corner: vec2<i32>, layer: u32, planned: SbCorner, thread: u32) -> SbCorner {
    var plan = planned;
    let count = select(0u, sb_corner_rays(plan), plan.kind == SB_CORNER_SAMPLED);
    plan.first_ray = sb_reserve(count, thread);
    if count > 0u {
        let sample = sb_first_sample(corner, sb_corner_periods(plan.grades), count);
        if !sb_list_rays(plan.first_ray, count, SbListedRay(corner * SB_CELL, SB_STRETCH_OF_CORNER, layer, sample, 0u)) {
            plan.kind = SB_CORNER_SHARP;
        }
    }
    return plan;
}

// Every thread of the workgroup must call this.
fn sb_write_corner(corner: vec2<i32>, tile: vec2<u32>, layer: u32, thread: u32) {
    let is_on_screen = all(corner < sb_corner_count());
    var own: SbProbe;
    if is_on_screen {
        own = sb_unpack_probe(sb_site_word(corner, layer));
    }
    var plan = sb_known_corner(own);
    if sb_group_any(sb_differs_from_tile(corner, tile, layer), thread) {
        sb_stage(tile, layer, SB_CELL, thread, SB_SITES * SB_SITES);
        plan = sb_with_listed_rays(corner, layer, sb_plan_corner(corner, layer, own), thread);
    }
    if is_on_screen {
        textureStore(sb_corners_out, corner, layer, sb_pack_corner(plan));
    }
}

@compute @workgroup_size(SB_SITES, SB_SITES)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let watched = sb_region_pixel(group.xy, SB_GROUP_TILES, thread);
    var lights = sb_skip_lights(sb_region_lights(watched, sb_stale_lights(watched), thread), group.z);
    if all(lights == vec2(0u)) {
        return;
    }
    loop {
        sb_write_corner(vec2<i32>(id.xy), group.xy, sb_first_light(lights), thread);
        if sb_is_last_turn(&lights, groups.z) {
            break;
        }
    }
}
