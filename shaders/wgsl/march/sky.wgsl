// Rays to the sky. It is one more light, whose disc is the whole hemisphere over a receiver.

// A ray that rises more slowly than this is tilted up. It stands for 1% of the sky, and would take the most steps.
const SB_LEAST_SKY_RISE = 0.1;
// A ray that runs along a wall gives up after this many steps, and this many more for each doubling of the reach past
// 8 m. The whole pass waits for such rays, and few of them ever get to the sky.
const SB_SKY_STEPS = vec2(48.0, 8.0);
// The directions lie on a spiral, with this share of a turn between them. It spreads 64 evenly, and every eighth too.
const SB_SKY_TURN = 27.0 / 64.0;

// A unit normal plus an even spread of unit vectors is a cosine-weighted spread around that normal. It needs no
// tangents, so neighbours with nearly the same normal trace nearly the same rays.
fn sb_sky_direction(normal: vec3<f32>, index: u32, count: u32) -> vec3<f32> {
    let height = 1.0 - (2.0 * f32(index) + 1.0) / f32(count);
    // Turned a little, so that no two rays have the same slope to a wall that follows an axis.
    let angle = 6.2831853 * SB_SKY_TURN * f32(index) + 0.3;
    let ring = sqrt(1.0 - height * height);
    let on_sphere = vec3(ring * cos(angle), height, ring * sin(angle));
    return normalize(1.001 * normal + on_sphere);
}

fn sb_sky_ray(receiver: SbReceiver, direction: vec3<f32>) -> SbRay {
    let shortfall = max(SB_LEAST_SKY_RISE - dot(direction, receiver.normal), 0.0);
    let toward = normalize(direction + receiver.normal * shortfall);
    let doublings = max(log2(sb_frame.sky_reach / (8.0 * sb_frame.metre)), 0.0);
    return sb_plain_ray(receiver, toward, sb_frame.sky_reach, u32(SB_SKY_STEPS.x + SB_SKY_STEPS.y * doublings));
}
