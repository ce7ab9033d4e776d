// Rays to the sky. It is one more light, whose disc is the whole hemisphere over a receiver.

// A ray that rises more slowly than this is tilted up. It stands for 1% of the sky, and would take the most steps.
const SB_LEAST_SKY_RISE = 0.1;
const SB_SKY_STEPS = 128u;

// A unit normal plus an even spread of unit vectors is a cosine-weighted spread around that normal. It needs no
// tangents, so neighbours with nearly the same normal trace nearly the same rays.
fn sb_sky_direction(normal: vec3<f32>, sample: u32) -> vec3<f32> {
    let disc = sb_disc_point(sample);
    let squared = dot(disc, disc);
    let on_sphere = vec3(2.0 * sqrt(1.0 - squared) * disc, 1.0 - 2.0 * squared).xzy;
    return normalize(1.001 * normal + on_sphere);
}

fn sb_sky_ray(receiver: SbReceiver, direction: vec3<f32>) -> SbRay {
    let shortfall = max(SB_LEAST_SKY_RISE - dot(direction, receiver.normal), 0.0);
    let toward = normalize(direction + receiver.normal * shortfall);
    return sb_plain_ray(receiver, toward, sb_frame.sky_reach, SB_SKY_STEPS);
}
