// The two ways from rays to a penumbra.
//
// `Quality::High` averages hard rays to points of the light's disc, which is what a penumbra is.
// `Quality::Fast` takes one ray, and dims it by how far anything enters its cone. That widens every caster.

// Half of a true disc shows at the edge itself, so the sooner a soft cone's light comes back the less shadows swell.
const SB_EASE = 1.5;

// Sample `index` of `count` is numbered `count + index`, so one number says both. A lone sample is the disc's centre.
const SB_CENTRE_SAMPLE = 1u;

// Whether the light's penumbra is a mean of several rays.
fn sb_is_sampled(light: u32) -> bool {
    return sb_frame.lights[light].size > 0.0 && sb_frame.lights[light].quality == SB_HIGH_QUALITY;
}

// A point of the unit disc, from Sobol's sequence in polar coordinates. Counts are powers of two. Every aligned run of
// 2, 4, 8… samples covers the disc evenly, so neighbours can each take a run.
fn sb_disc_point(sample: u32) -> vec2<f32> {
    var second = sample ^ (1u << firstLeadingBit(sample));
    second ^= (second & 0xaau) >> 1u;
    second ^= (second & 0xccu) >> 2u;
    second ^= (second & 0xf0u) >> 4u;
    let shares = vec2<f32>(reverseBits(vec2(sample, second))) * 0x1p-32f;
    // Turned a little, so that no two points have the same offset from an upright or a level edge.
    let angle = 6.2831853 * shares.y + 0.3;
    return vec2(cos(angle), sin(angle)) * select(sqrt(shares.x), 0.0, sample == SB_CENTRE_SAMPLE);
}

// A ray to one point of the light, with a soft cone if the light's quality asks for one.
fn sb_sample_ray(light: u32, receiver: SbReceiver, point: vec2<f32>) -> SbRay {
    var ray = sb_ray_to(light, receiver, point);
    if SB_SOFT_CONES && sb_frame.lights[light].quality == SB_FAST_QUALITY {
        ray.spread = 2.0 * sb_disc(light, receiver.position).slope;
        ray.is_soft = true;
    }
    return ray;
}

fn sb_visibility(trace: SbTrace) -> f32 {
    return sb_penumbra_ease(trace.clearance) * trace.transmittance;
}

// Limits a ray to the stretch in which the probes around it came near something.
fn sb_shortened(whole: SbRay, near_first: f32, near_last: f32) -> SbRay {
    var ray = whole;
    let first = 0.8 * near_first;
    // A ray that is still low needs its start, to get out of its own surface.
    if first * dot(ray.toward, ray.receiver.normal) > sb_max_mismatch(ray.receiver.pixel_width) {
        ray.first = min(first, ray.last);
    }
    ray.last = min(ray.last, 1.25 * near_last + sb_max_mismatch(ray.receiver.pixel_width));
    return ray;
}
