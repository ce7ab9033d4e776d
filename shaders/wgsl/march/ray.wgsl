// A shadow ray, and what is known once it has been traced.

const SB_FAR = 1e30;
// A cone stays within this share of its ray's height over the receiver, or a floor would dim a wide or low sun.
const SB_CONE_OVER_HEIGHT = 0.75;

// A point to shade.
struct SbReceiver {
    position: vec3<f32>,
    // The normal of the drawn triangle, on the side that rays leave from.
    normal: vec3<f32>,
    // From the point to the camera. Nothing that is drawn lies on this segment.
    to_eye: vec3<f32>,
    // The width of a pixel there, or 0 if there are no pixels.
    pixel_width: f32,
}

// A point with no surface to get out of, which has no way to the eye.
fn sb_in_air(position: vec3<f32>, toward: vec3<f32>) -> SbReceiver {
    return SbReceiver(position, toward, vec3(0.0), 0.0);
}

fn sb_is_in_air(receiver: SbReceiver) -> bool {
    return SB_AIR && all(receiver.to_eye == vec3(0.0));
}

// The sphere of a lamp, as one ray sees it. What lies inside it casts nothing.
struct SbBulb {
    // How far along the ray its centre is, and how far beside it.
    along: f32,
    beside: f32,
    radius: f32,
}

const SB_NO_BULB = SbBulb(0.0, 0.0, -SB_FAR);

struct SbRay {
    receiver: SbReceiver,
    toward: vec3<f32>,
    // Only what lies between these distances along the ray is looked for.
    first: f32,
    last: f32,
    bulb: SbBulb,
    // A cone around the ray, whose radius at distance t is min(t * spread, widest).
    spread: f32,
    widest: f32,
    // Whether what enters the cone dims the ray. That is `Quality::Fast`; other rays are either clear or blocked.
    is_soft: bool,
    // A probe also stands for its neighbours, and notes what comes this near to its cone.
    guard: f32,
    steps: u32,
}

// A hard ray.
fn sb_plain_ray(receiver: SbReceiver, toward: vec3<f32>, length: f32, steps: u32) -> SbRay {
    return SbRay(receiver, toward, 0.0, length, SB_NO_BULB, 0.0, SB_FAR, false, 0.0, steps);
}

struct SbTrace {
    // 0 if the ray is blocked and 1 if it is clear. Between them, the least distance over the radius of a soft cone.
    clearance: f32,
    // The stretch of the ray in which a probe came near something. It is empty if the probe never did.
    near_first: f32,
    near_last: f32,
    // How far along the ray it was blocked, if it was.
    hit: f32,
    // The share of its light that veils have let through.
    transmittance: f32,
    steps: u32,
    ran_out: bool,
}

const SB_CLEAR_TRACE = SbTrace(1.0, SB_FAR, 0.0, SB_FAR, 1.0, 0u, false);

fn sb_note_near(trace: ptr<function, SbTrace>, along: f32) {
    (*trace).near_first = min((*trace).near_first, along);
    (*trace).near_last = max((*trace).near_last, along);
}

fn sb_note_hit(trace: ptr<function, SbTrace>, along: f32) {
    sb_note_near(trace, along);
    (*trace).clearance = 0.0;
    (*trace).hit = along;
}

fn sb_cone_radius(ray: SbRay, along: f32) -> f32 {
    return min(along * ray.spread, ray.widest);
}

// How far a point of the ray is from its lamp's surface.
fn sb_bulb_distance(bulb: SbBulb, along: f32) -> f32 {
    return length(vec2(bulb.along - along, bulb.beside)) - bulb.radius;
}

// Where a ray enters and leaves a box. It misses if the first is past the second.
fn sb_span(origin: vec3<f32>, inverse: vec3<f32>, low: vec3<f32>, high: vec3<f32>, stretch: vec2<f32>) -> vec2<f32> {
    let to_low = (low - origin) * inverse;
    let to_high = (high - origin) * inverse;
    let near = min(to_low, to_high);
    let far = max(to_low, to_high);
    let enters = max(max(near.x, near.y), max(near.z, stretch.x));
    let leaves = min(min(far.x, far.y), min(far.z, stretch.y));
    return vec2(enters, leaves);
}

fn sb_inverse(direction: vec3<f32>) -> vec3<f32> {
    return 1.0 / select(direction, vec3(1e-12), abs(direction) < vec3(1e-12));
}

// Any unit vector at right angles to one.
fn sb_beside(direction: vec3<f32>) -> vec3<f32> {
    let other = select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), abs(direction.y) > 0.99);
    return normalize(cross(direction, other));
}
