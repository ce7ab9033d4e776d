// Finds the lights that a workgroup has to work on. Few lamps reach any one place, and most of a frame may be reused.
//
// Other lights' records are left as they were. No pass reads those, since each is written as far around the work as any
// later pass looks.

// A workgroup looks at this many tiles each way, with its own in the middle.
const SB_REGION_SIDE = 6u;
// A workgroup that probes or plans covers this many.
const SB_GROUP_TILES = SB_GROUP_SIDE * u32(SB_CELL) / SB_TILE.x;

// The first pixel of the tile that a thread looks at, in a workgroup that covers `tiles` each way.
fn sb_region_pixel(group: vec2<u32>, tiles: u32, thread: u32) -> vec2<i32> {
    let within = sb_nth_place(thread % (SB_REGION_SIDE * SB_REGION_SIDE), SB_REGION_SIDE);
    return (vec2<i32>(group * tiles + within) - i32(SB_REGION_SIDE - tiles) / 2) * vec2<i32>(SB_TILE);
}

// Each thread gives the lights that have work at its `sb_region_pixel`, and all get those of the region.
fn sb_region_lights(pixel: vec2<i32>, with_work: vec2<u32>, thread: u32) -> vec2<u32> {
    if !SB_LAMPS && !sb_reuses() {
        return sb_tile_lights(vec2(0));
    }
    return sb_gather_lights(thread, with_work & sb_tile_lights(pixel));
}

// Several workgroups cover each place, and take turns at its lights. This drops the first `count` of a set.
fn sb_skip_lights(lights: vec2<u32>, count: u32) -> vec2<u32> {
    var left = lights;
    for (var skipped = 0u; skipped < count && any(left != vec2(0u)); skipped++) {
        left = sb_other_lights(left);
    }
    return left;
}

// Moves on to a workgroup's next light. Returns whether there is none.
//
// Loops test this at their end, since a software adapter runs all of a loop's last round. Each sun has workgroups of
// its own, which spares those passes the loop's registers.
fn sb_is_last_turn(lights: ptr<function, vec2<u32>>, sharers: u32) -> bool {
    *lights = sb_skip_lights(*lights, sharers);
    return !SB_LAMPS || all(*lights == vec2(0u));
}
