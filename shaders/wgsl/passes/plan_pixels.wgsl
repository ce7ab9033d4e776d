// Pass 3. Lists rays for the pixels that cannot be interpolated from their cell's corners: those beside a sharp edge,
// and those that do not lie in the corners' plane.

@group(1) @binding(3) var sb_cells_out: texture_storage_2d_array<rg32uint, write>;

// A visibility that changes more than this across a cell is not straight enough to interpolate.
const SB_MAX_CHANGE = 0.4;
// A pixel is in its cell's plane if it is within this many pixels' widths of it. A huge view allows twice as many,
// as they are half as wide.
const SB_PLANE_PIXELS = 2.0;

struct SbCellPlan {
    cell: SbCell,
    // The pixels that the corners' probes tell of.
    in_plane: u32,
}

// What a cell's four corners say together.
struct SbVerdict {
    is_smooth: bool,
    in_penumbra: bool,
    faces_light: bool,
    grades: vec2<u32>,
    halvings: u32,
}

fn sb_judge_corners(cell: vec2<i32>, layer: u32) -> SbVerdict {
    var verdict = SbVerdict(true, false, true, vec2(SB_WIDEST_GRADE), SB_MOST_HALVINGS);
    var least = 1.0;
    var most = 0.0;
    for (var index = 0; index < 4; index++) {
        let corner = sb_corner(sb_corner_of(cell, index), layer);
        verdict.is_smooth &= corner.kind == SB_CORNER_KNOWN || corner.kind == SB_CORNER_SAMPLED;
        verdict.in_penumbra |= corner.kind >= SB_CORNER_SAMPLED;
        verdict.faces_light &= sb_corner_has_ray(corner);
        verdict.halvings = min(verdict.halvings, corner.halvings);
        verdict.grades = min(verdict.grades, corner.grades);
        if corner.kind == SB_CORNER_KNOWN {
            least = min(least, corner.visibility);
            most = max(most, corner.visibility);
        }
    }
    verdict.is_smooth &= most - least < SB_MAX_CHANGE;
    return verdict;
}

fn sb_pixel_of(cell: vec2<i32>, index: u32) -> vec2<i32> {
    return cell * SB_CELL + vec2<i32>(vec2(index % u32(SB_CELL), index / u32(SB_CELL)));
}

// The pixels that are outside a lamp's range or cone. If the corners are inside, so is all that lies between them.
fn sb_unreached(cell: vec2<i32>, light: u32, plan: SbCellPlan) -> u32 {
    var reaches_corners = true;
    for (var index = 0; index < 4; index++) {
        reaches_corners &= sb_reaches(light, sb_position(sb_texel(sb_corner_of(cell, index) * SB_CELL)));
    }
    var unreached = 0u;
    let doubtful = SB_WHOLE_CELL & ~(plan.cell.settled | select(0u, plan.in_plane, reaches_corners));
    for (var left = doubtful; left != 0u; left &= left - 1u) {
        let index = firstTrailingBit(left);
        unreached |= u32(!sb_reaches(light, sb_position(sb_texel(sb_pixel_of(cell, index))))) << index;
    }
    return unreached;
}

// Sorts a cell's pixels by their depths, a quad of 2×2 at a time.
fn sb_sort_pixels(cell: vec2<i32>, light: u32) -> SbCellPlan {
    var corners: vec4<f32>;
    corners.x = sb_texel(sb_corner_of(cell, 0) * SB_CELL).place.z;
    corners.y = sb_texel(sb_corner_of(cell, 1) * SB_CELL).place.z;
    corners.z = sb_texel(sb_corner_of(cell, 2) * SB_CELL).place.z;
    corners.w = sb_texel(sb_corner_of(cell, 3) * SB_CELL).place.z;

    let plane_pixels = SB_PLANE_PIXELS * select(1.0, 2.0, sb_view.size.x * sb_view.size.y > SB_HUGE_VIEW_PIXELS);
    var plan: SbCellPlan;
    for (var quad = 0; quad < 4; quad++) {
        let first = 2 * sb_corner_of(vec2(0), quad);
        let pixel = cell * SB_CELL + first;
        let depths = sb_quad_depths(pixel);
        let across = (f32(first.x) + vec4(0.0, 1.0, 0.0, 1.0)) / f32(SB_CELL);
        let down = (f32(first.y) + vec4(0.0, 0.0, 1.0, 1.0)) / f32(SB_CELL);
        let left = corners.x - depths + (corners.z - corners.x) * down;
        let right = corners.y - depths + (corners.w - corners.y) * down;

        plan.cell.settled |= sb_quad_bits((depths == vec4(sb_view.sky_depth)) | !sb_quad_on_screen(pixel), first);
        plan.in_plane |= sb_quad_bits(abs(mix(left, right, across)) <= plane_pixels * sb_pixel_depths(depths), first);
    }
    if SB_LAMPS {
        plan.cell.dark = sb_unreached(cell, light, plan);
    }
    plan.in_plane &= ~(plan.cell.settled | plan.cell.dark);
    return plan;
}

fn sb_plan_afresh(cell: vec2<i32>, layer: u32) -> SbCellPlan {
    let light = sb_light_of(layer);
    var plan = sb_sort_pixels(cell, light);
    let verdict = sb_judge_corners(cell, layer);
    let unknown = SB_WHOLE_CELL & ~(plan.cell.settled | plan.cell.dark | select(0u, plan.in_plane, verdict.is_smooth));
    for (var left = unknown & ~select(0u, plan.in_plane, verdict.faces_light); left != 0u; left &= left - 1u) {
        let index = firstTrailingBit(left);
        let texel = sb_texel(sb_pixel_of(cell, index));
        let point = sb_unprojected(texel);
        if sb_faces_away(light, point.position + sb_view.eye, sb_shading_normal(texel, point)) {
            plan.cell.dark |= 1u << index;
        }
    }
    plan.cell.listed = unknown & ~plan.cell.dark;
    plan.cell.is_sampled = verdict.in_penumbra && sb_is_sampled(light);
    plan.cell.halvings = verdict.halvings;
    plan.cell.grades = verdict.grades;
    return plan;
}

fn sb_plan_cell(cell: vec2<i32>, layer: u32) -> SbCellPlan {
    let doubts = sb_doubts_of(cell, layer);
    var plan: SbCellPlan;
    plan.cell.listed = SB_WHOLE_CELL;
    if doubts.stale != 0u {
        plan = sb_plan_afresh(cell, layer);
    }
    let kept = plan.cell.listed & ~(doubts.stale | doubts.steep);
    plan.cell.listed &= ~kept;
    plan.cell.settled |= kept;
    return plan;
}

// Every thread of the workgroup must call this.
fn sb_write_cell(cell: vec2<i32>, layer: u32, thread: u32) {
    let is_on_screen = all(cell * SB_CELL < sb_view.size);
    var plan: SbCellPlan;
    plan.cell.dark = SB_WHOLE_CELL;
    if is_on_screen && sb_has_layer(sb_tile_lights(cell * SB_CELL), layer) {
        plan = sb_plan_cell(cell, layer);
    }
    let rays = sb_pixel_rays(plan.cell);
    plan.cell.first_ray = sb_reserve(rays * countOneBits(plan.cell.listed), thread);
    var next_ray = plan.cell.first_ray;
    for (var left = plan.cell.listed; left != 0u; left &= left - 1u) {
        let index = firstTrailingBit(left);
        let pixel = sb_pixel_of(cell, index);
        let stretch = select(SB_WHOLE_RAY, SB_STRETCH_OF_CELL, extractBits(plan.in_plane, index, 1u) != 0u);
        let sample = sb_first_pixel_sample(pixel, plan.cell);
        plan.cell.is_left_over = !sb_list_rays(next_ray, rays, SbListedRay(pixel, stretch, layer, sample, 0u));
        next_ray += rays;
    }
    if is_on_screen {
        textureStore(sb_cells_out, cell, layer, sb_pack_cell(plan.cell));
    }
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let watched = sb_region_pixel(group.xy, SB_GROUP_TILES, thread);
    var lights = sb_skip_lights(sb_region_lights(watched, sb_lights_in_doubt(watched), thread), group.z);
    if all(lights == vec2(0u)) {
        return;
    }
    loop {
        sb_write_cell(vec2<i32>(id.xy), sb_first_light(lights), thread);
        if sb_is_last_turn(&lights, groups.z) {
            break;
        }
    }
}
