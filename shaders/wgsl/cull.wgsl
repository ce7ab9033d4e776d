// Finds the lights that reach a tile. The pass that includes this says what a tile holds and what reaches it.

var<workgroup> sb_reaching: array<atomic<u32>, 2>;
var<workgroup> sb_gathered: vec2<u32>;

// The set that has only this one of 64 lights, if it reaches.
fn sb_light_bit(light: u32, reaches: bool) -> vec2<u32> {
    return select(vec2(0u), vec2(u32(reaches) << (light % 32u)), vec2(0u, 1u) == vec2(light / 32u));
}

fn sb_first_light(lights: vec2<u32>) -> u32 {
    return select(firstTrailingBit(lights.x), 32u + firstTrailingBit(lights.y), lights.x == 0u);
}

fn sb_other_lights(lights: vec2<u32>) -> vec2<u32> {
    return lights & (lights - select(vec2(1u, 0u), vec2(0u, 1u), lights.x == 0u));
}

// Each thread gives the lights that it found, and all get the tile's.
fn sb_gather_lights(thread: u32, found: vec2<u32>) -> vec2<u32> {
    if thread < 2u {
        atomicStore(&sb_reaching[thread], 0u);
    }
    workgroupBarrier();
    if any(found != vec2(0u)) {
        atomicOr(&sb_reaching[0], found.x);
        atomicOr(&sb_reaching[1], found.y);
    }
    workgroupBarrier();
    if thread == 0u {
        sb_gathered = vec2(atomicLoad(&sb_reaching[0]), atomicLoad(&sb_reaching[1]));
    }
    return workgroupUniformLoad(&sb_gathered);
}

fn sb_sphere_meets_box(centre: vec3<f32>, radius: f32, low: vec3<f32>, high: vec3<f32>) -> bool {
    let gap = centre - clamp(centre, low, high);
    return dot(gap, gap) < radius * radius;
}
