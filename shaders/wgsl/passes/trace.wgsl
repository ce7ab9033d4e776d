// Pass 4. Traces the listed rays, a thread for each.

fn sb_stretch_of(ray: SbListedRay) -> vec2<f32> {
    if ray.stretch == SB_WHOLE_RAY {
        return vec2(0.0, SB_FAR);
    }
    var near = vec2(SB_FAR, 0.0);
    for (var index = 0; index < 4; index++) {
        let place = sb_corner_of(ray.pixel / SB_CELL, select(0, index, ray.stretch == SB_STRETCH_OF_CELL));
        let corner = sb_corner(place, ray.layer);
        near = vec2(min(near.x, corner.near_first), max(near.y, corner.near_last));
    }
    return near;
}

@compute @workgroup_size(SB_GROUP_SIDE * SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let count = min(atomicLoad(&sb_list.count), sb_list_capacity());
    for (var turn = id.x; turn < count; turn += groups.x * SB_GROUP_SIDE * SB_GROUP_SIDE) {
        // Backward, since the pixels' rays are listed last and take longest.
        let index = count - 1u - turn;
        let ray = sb_listed_ray(index);
        let visibility = sb_shade_sample(sb_light_of(ray.layer), ray.pixel, ray.sample, sb_stretch_of(ray));
        sb_add_result(index - ray.rank, visibility);
    }
}
