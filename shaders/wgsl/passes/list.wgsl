// The list of rays to trace. It puts the threads that march side by side, however their pixels are scattered.

struct SbPackedRay {
    place: u32,
    // The first ray of a corner or a pixel also sums the results of all of them.
    about: atomic<u32>,
}

struct SbList {
    // How many rays ran out of steps in this frame. The host reads this.
    out_of_steps: atomic<u32>,
    // How many rays were asked for, which may be more than fit.
    count: atomic<u32>,
    // The frame in which the suns were last shaded, and the lamps.
    last_frames: array<u32, 2>,
    rays: array<SbPackedRay>,
}

@group(1) @binding(8) var<storage, read_write> sb_list: SbList;

// Whose probes say which stretch of a ray needs tracing.
const SB_WHOLE_RAY = 0u;
const SB_STRETCH_OF_CORNER = 1u;
const SB_STRETCH_OF_CELL = 2u;

struct SbListedRay {
    pixel: vec2<i32>,
    stretch: u32,
    layer: u32,
    sample: u32,
    // Its place among the rays of its corner or pixel.
    rank: u32,
}

const SB_SUM_OFFSET = 19u;

fn sb_listed_ray(index: u32) -> SbListedRay {
    let place = sb_list.rays[index].place;
    let about = atomicLoad(&sb_list.rays[index].about);
    let pixel = vec2<i32>(vec2(extractBits(place, 0u, 15u), extractBits(place, 15u, 15u)));
    return SbListedRay(pixel, place >> 30u, about & 63u, extractBits(about, 6u, 8u), extractBits(about, 14u, 5u));
}

// Lists `count` rays from one point, for the samples that follow `first.sample`. Returns whether all had room.
fn sb_list_rays(index: u32, count: u32, first: SbListedRay) -> bool {
    // Those that do have room are written even so, as they will be traced.
    for (var rank = 0u; rank < count && index + rank < sb_list_capacity(); rank++) {
        sb_list.rays[index + rank].place = u32(first.pixel.x) | (u32(first.pixel.y) << 15u) | (first.stretch << 30u);
        atomicStore(&sb_list.rays[index + rank].about, first.layer | ((first.sample + rank) << 6u) | (rank << 14u));
    }
    return index + count <= sb_list_capacity();
}

fn sb_add_result(first_ray: u32, visibility: f32) {
    if visibility > 0.0 {
        atomicAdd(&sb_list.rays[first_ray].about, sb_pack_share(visibility) << SB_SUM_OFFSET);
    }
}

fn sb_mean_result(first_ray: u32, count: u32) -> f32 {
    return f32(atomicLoad(&sb_list.rays[first_ray].about) >> SB_SUM_OFFSET) / (255.0 * f32(count));
}

fn sb_list_capacity() -> u32 {
    return arrayLength(&sb_list.rays);
}

var<workgroup> sb_group_count: atomic<u32>;
var<workgroup> sb_group_first: u32;

// Where a thread may list `count` rays, if that is within the capacity. Every thread of the workgroup must call this,
// and together they take one turn at the list's counter.
fn sb_reserve(count: u32, thread: u32) -> u32 {
    if thread == 0u {
        atomicStore(&sb_group_count, 0u);
    }
    workgroupBarrier();
    var offset = 0u;
    if count > 0u {
        offset = atomicAdd(&sb_group_count, count);
    }
    workgroupBarrier();
    let total = atomicLoad(&sb_group_count);
    if thread == 0u && total > 0u {
        // Once the list is full its counter stands still, so that it cannot wrap around.
        sb_group_first = atomicLoad(&sb_list.count);
        if sb_group_first <= sb_list_capacity() {
            sb_group_first = atomicAdd(&sb_list.count, total);
        }
    }
    workgroupBarrier();
    return sb_group_first + offset;
}
