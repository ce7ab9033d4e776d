// Traces one ray from a surface, for the passes that march.

fn sb_receiver(light: u32, surface: SbSurface) -> SbReceiver {
    let receiver = SbReceiver(surface.position, surface.normal, surface.to_eye, surface.pixel_width);
    if dot(surface.shading_normal, sb_disc(light, surface.position).toward) <= 0.0 {
        return sb_far_side(receiver);
    }
    return receiver;
}

struct SbShaded {
    visibility: f32,
    trace: SbTrace,
}

// Inside a shadow map only the host's field is marched, and toward the map's edge the rest fades in.
fn sb_shade(light: u32, ray: SbRay) -> SbShaded {
    let mapped = sb_map_share(light, ray.receiver.position);
    var trace = sb_trace(ray, SB_MAPS && mapped > 0.0);
    var visibility = sb_visibility(trace);
    if SB_MAPS && mapped > 0.0 && mapped < 1.0 {
        trace = sb_trace(ray, false);
        visibility = min(visibility, mix(sb_visibility(trace), 1.0, mapped));
    }
    if trace.ran_out {
        atomicAdd(&sb_list.out_of_steps, 1u);
    }
    return SbShaded(visibility, trace);
}

// One sample of a light from a pixel. `near` is the stretch of the ray that needs tracing.
fn sb_shade_sample(light: u32, pixel: vec2<i32>, sample: u32, near: vec2<f32>) -> f32 {
    let surface = sb_surface(sb_texel(pixel));
    if sb_faces_away(light, surface.position, surface.shading_normal) {
        return 0.0;
    }
    let ray = sb_sample_ray(light, sb_receiver(light, surface), sb_disc_point(sample));
    return sb_shade(light, sb_shortened(ray, near.x, near.y)).visibility;
}
