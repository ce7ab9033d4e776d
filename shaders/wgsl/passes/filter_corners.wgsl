// Pass 5. Gives each corner its visibility, from its own rays and those of its neighbours.

@group(1) @binding(3) var sb_visibility_out: texture_storage_2d_array<r32uint, write>;

const SB_APRON = 4;

fn sb_site_visibility(site: vec2<i32>, layer: u32) -> f32 {
    let corner = sb_corner(site, layer);
    if corner.kind == SB_CORNER_SAMPLED {
        return sb_mean_result(corner.first_ray, sb_corner_rays(corner));
    }
    return select(-1.0, corner.visibility, corner.kind == SB_CORNER_KNOWN && sb_corner_has_ray(corner));
}

// Deep under leaves, all the probes around a corner may be blocked by chance. It would show as a black spot, so it is
// filtered as its sampled neighbours are. Returns one of those, or else the corner.
fn sb_sampled_beside(site: vec2<i32>, layer: u32, own: SbCorner) -> SbCorner {
    var found = own;
    for (var side = 0; side < 4; side++) {
        let step = select(vec2(2, 0), vec2(0, 2), side >= 2) * select(1, -1, side % 2 == 1);
        let other = sb_corner(clamp(site + step, vec2(0), sb_corner_count() - 1), layer);
        if other.kind == SB_CORNER_SAMPLED {
            found = other;
        }
    }
    return found;
}

// Every thread of the workgroup must call this.
fn sb_filter_corner(site: vec2<i32>, tile: vec2<u32>, layer: u32, thread: u32) {
    let is_on_screen = all(site < sb_corner_count());
    let corner = sb_corner(min(site, sb_corner_count() - 1), layer);
    var filtered_as = corner;
    if corner.kind == SB_CORNER_KNOWN && corner.visibility == 0.0 && sb_corner_has_ray(corner) {
        filtered_as = sb_sampled_beside(site, layer, corner);
    }
    let is_sampled = is_on_screen && filtered_as.kind == SB_CORNER_SAMPLED;
    if sb_group_any(is_sampled, thread) {
        sb_stage(tile, layer, SB_CELL, thread, SB_TILE.x * SB_TILE.y);
    }
    var visibility = corner.visibility;
    if is_sampled {
        visibility = sb_shared_visibility(site, layer, SB_CELL, sb_corner_grades(filtered_as.grades), filtered_as.width);
    }
    if is_on_screen {
        textureStore(sb_visibility_out, site, layer, vec4(bitcast<u32>(visibility)));
    }
}

@compute @workgroup_size(SB_TILE.x, SB_TILE.y)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let watched = sb_region_pixel(group.xy, u32(SB_CELL), thread);
    var lights = sb_skip_lights(sb_region_lights(watched, sb_stale_lights(watched), thread), group.z);
    if all(lights == vec2(0u)) {
        return;
    }
    loop {
        sb_filter_corner(vec2<i32>(id.xy), group.xy, sb_first_light(lights), thread);
        if sb_is_last_turn(&lights, groups.z) {
            break;
        }
    }
}
