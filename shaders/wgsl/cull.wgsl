// Finds the lights that reach a tile. The pass that includes this says what a tile holds and what reaches it.

var<workgroup> sb_reaching: array<atomic<u32>, 2>;

// Each of 64 threads gives the answer for its own light, and all get the set.
fn sb_gather_lights(light: u32, reaches: bool) -> vec2<u32> {
    if light < 2u {
        atomicStore(&sb_reaching[light], 0u);
    }
    workgroupBarrier();
    if reaches && light < 64u {
        atomicOr(&sb_reaching[light / 32u], 1u << (light % 32u));
    }
    workgroupBarrier();
    return vec2(atomicLoad(&sb_reaching[0]), atomicLoad(&sb_reaching[1]));
}

fn sb_sphere_meets_box(centre: vec3<f32>, radius: f32, low: vec3<f32>, high: vec3<f32>) -> bool {
    return distance(centre, clamp(centre, low, high)) < radius;
}
