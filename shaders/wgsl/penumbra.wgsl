// The penumbra estimator that 3D and 2D share: the least of distance / cone radius along a ray.

// A ratio this low is full shadow, which spares a ray the many short steps of its last approach.
const SB_UMBRA = 0.025;

// The last two ratios and the step between them, and the least ratio so far.
struct SbPenumbra {
    before: f32,
    last: f32,
    step: f32,
    least: f32,
}

fn sb_penumbra_start(visibility: f32) -> SbPenumbra {
    return SbPenumbra(0.0, 0.0, 1.0, visibility);
}

// Samples straddle the nearest approach to an edge by varying amounts, which shows as bands. The squared distance
// to an edge is a parabola, so three samples find its true least.
fn sb_penumbra_add(so_far: SbPenumbra, ratio: f32, step: f32) -> SbPenumbra {
    var least = min(so_far.least, ratio);
    if so_far.last < min(min(so_far.before, ratio), 1.25) {
        let middle = so_far.last * so_far.last;
        let falling = (middle - so_far.before * so_far.before) / so_far.step;
        let rising = (ratio * ratio - middle) / step;
        let curve = (rising - falling) / (so_far.step + step);
        let slope = falling + curve * so_far.step;
        // A kink is no parabola, and must not dig a dark speck.
        least = min(least, sqrt(max(middle - slope * slope / (4.0 * curve), 0.72 * middle)));
    }
    return SbPenumbra(so_far.last, min(ratio, 1e4), step, least);
}

// A disc comes out from behind an edge quickly at first and slowly at the end, with no crease where it is clear.
// The march that includes this sets `SB_EASE`: the higher, the sooner the light comes back.
fn sb_penumbra_ease(ratio: f32) -> f32 {
    let lit = saturate((ratio - SB_UMBRA) / (1.0 - SB_UMBRA));
    return 1.0 - (1.0 - lit) * (1.0 - lit) / (1.0 + SB_EASE * lit);
}
