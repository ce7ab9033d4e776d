// Keeps a tile of sites and the apron around it in workgroup memory, for passes that read many neighbours of each.
// A site is a corner or a pixel. The pass that includes this defines `SB_SITES`, the sites along a side of its tile;
// `SB_APRON`; and `sb_site_word`, which is what it wants of a site.

const SB_STAGED_SIDE = i32(SB_SITES) + 2 * SB_APRON;

struct SbStaged {
    depth: f32,
    word: u32,
}

var<workgroup> sb_staged: array<SbStaged, SB_STAGED_SIDE * SB_STAGED_SIDE>;
var<workgroup> sb_vote: atomic<u32>;
var<workgroup> sb_tally: u32;

// Whether any thread of the workgroup votes yes. Every thread must call this.
fn sb_group_any(vote: bool, thread: u32) -> bool {
    if thread == 0u {
        atomicStore(&sb_vote, 0u);
    }
    workgroupBarrier();
    if vote {
        atomicStore(&sb_vote, 1u);
    }
    workgroupBarrier();
    if thread == 0u {
        sb_tally = atomicLoad(&sb_vote);
    }
    return workgroupUniformLoad(&sb_tally) != 0u;
}

// `spacing` is the pixels from one site to the next. Every one of the workgroup's `threads` must call this.
fn sb_stage(tile: vec2<u32>, layer: u32, spacing: i32, thread: u32, threads: u32) {
    let last_site = (sb_view.size + spacing - 2) / spacing;
    for (var first = 0u; first < u32(SB_STAGED_SIDE * SB_STAGED_SIDE); first += threads) {
        let index = min(first + thread, u32(SB_STAGED_SIDE * SB_STAGED_SIDE - 1));
        let site = vec2<i32>(tile * SB_SITES + vec2(index % u32(SB_STAGED_SIDE), index / u32(SB_STAGED_SIDE))) - SB_APRON;
        let nearest = clamp(site, vec2(0), last_site);
        // Off the screen, the site a period further in has the same samples.
        let stand_in = clamp(site + SB_LONGEST_PERIOD * sign(nearest - site), vec2(0), last_site);
        var staged = SbStaged(sb_texel(nearest * spacing).place.z, sb_site_word(stand_in, layer));
        if any(nearest != site) {
            // The surface is taken to go on as a plane.
            staged.depth += staged.depth - sb_texel((2 * nearest - site) * spacing).place.z;
        }
        if first + thread == index {
            sb_staged[index] = staged;
        }
    }
    workgroupBarrier();
}

// A staged site, as the middle of its neighbours.
struct SbCentre {
    index: i32,
    depth: f32,
    // From a step in sites and in depth to a step in the world.
    changes: mat3x3<f32>,
}

fn sb_staged_index(site: vec2<i32>) -> i32 {
    let within = vec2<i32>(vec2<u32>(site) % SB_SITES) + SB_APRON;
    return within.x + SB_STAGED_SIDE * within.y;
}

fn sb_centre(site: vec2<i32>, spacing: i32, point: SbUnprojected) -> SbCentre {
    let index = sb_staged_index(site);
    let changes = mat3x3(point.changes[0] * f32(spacing), point.changes[1] * f32(spacing), point.changes[2]);
    return SbCentre(index, sb_staged[index].depth, changes);
}

struct SbNeighbour {
    word: u32,
    // The way to it in the world. That is exact only for small steps, but far ones still come out far.
    offset: vec3<f32>,
}

fn sb_neighbour(centre: SbCentre, x: i32, y: i32) -> SbNeighbour {
    let staged = sb_staged[centre.index + x + SB_STAGED_SIDE * y];
    return SbNeighbour(staged.word, centre.changes * vec3(f32(x), f32(y), staged.depth - centre.depth));
}
