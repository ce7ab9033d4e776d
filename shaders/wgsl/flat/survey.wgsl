// Surveys each light's horizon with rays that leave it. A few thousand of those spare most pixels their own.

@group(1) @binding(0) var<storage, read_write> sb_horizons_out: array<u32>;

const SB_SURVEY_STEPS = 104;

@compute @workgroup_size(SB_SURVEY_GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let light = sb_lights[id.y];
    if id.x >= light.directions {
        return;
    }
    let toward = sb_direction(f32(id.x) / f32(light.directions));
    let spread = SB_TURN / f32(light.directions);
    let within = sb_within_mask(light.position, toward);
    // Further out, light could slip between two rays that are both stopped.
    let end = min(within.y, SB_WIDEST_WEDGE / spread);
    let around_light = sb_distance(light.position);

    var t = max(sb_sunk(light), within.x);
    var clear = SB_NEVER;
    var step = 1.0;
    for (var steps = 0; steps < SB_SURVEY_STEPS && t < end && step > 0.0; steps++) {
        let at = light.position + toward * t;
        let room = sb_distance(at);
        step = sb_step_2d(at, toward, room, 1.0, 0u);
        let cone = sb_widest_cone(light, around_light, t + step);
        if clear == SB_NEVER && cone > 0.5 {
            let spare = room - cone - 0.5 * (t + step) * spread;
            clear = select(SB_NEVER, t, spare < 1.0);
            step = select(min(step, spare), step, spare < 1.0);
        }
        t += step;
    }
    sb_horizons_out[light.horizon + id.x] = sb_pack_horizon(min(clear, t), t, step == 0.0);
}
