// Traces a ray against the depth buffer, for what the field is too coarse for or does not hold.

// Whether a point is behind what the depth buffer has at its pixel, by less than `slack`; both are in clip space.
fn sb_is_just_behind(clip: vec4<f32>, slack: vec4<f32>) -> bool {
    let place = clip.xy / clip.w;
    let texel = sb_texel(vec2<i32>(place));
    let nearer = clip - slack;
    return (texel.place.z * clip.w - clip.z) * (texel.place.z * nearer.w - nearer.z) < 0.0 && !sb_is_sky(texel);
}

fn sb_is_on_screen(clip: vec4<f32>) -> bool {
    return all(clip.xy >= vec2(0.0)) && all(clip.xy < vec2<f32>(sb_view.size) * clip.w);
}

// How far along the ray, from 0 to 1, it first passes behind a surface by less than `thickness`; 1 if it never does.
fn sb_screen_trace(surface: SbSurface, toward: vec3<f32>, length: f32, steps: u32, thickness: f32) -> f32 {
    let start = surface.position - sb_view.eye;
    let stride = toward * (length / f32(steps));
    let first = sb_view.to_pixel * vec4(start, 1.0);
    let change = sb_view.to_pixel * vec4(stride, 0.0);
    let slack = sb_view.to_pixel * vec4(sb_view.forward * thickness, 0.0);
    // Four samples at a time, so that their loads overlap.
    for (var done = 0.0; done < f32(steps) && sb_is_on_screen(first + change * done); done += 4.0) {
        let clip = first + change * (done + 0.5);
        let candidates = vec4(
            sb_is_just_behind(clip, slack),
            sb_is_just_behind(clip + change, slack),
            sb_is_just_behind(clip + 2.0 * change, slack),
            sb_is_just_behind(clip + 3.0 * change, slack),
        );
        for (var left = dot(select(vec4(0u), vec4(1u, 2u, 4u, 8u), candidates), vec4(1u)); left != 0u; left &= left - 1u) {
            let step = done + 0.5 + f32(firstTrailingBit(left));
            let clip = first + change * step;
            let seen = sb_unproject(sb_texel(vec2<i32>(clip.xy / clip.w)).place) - start;
            // Whatever lies in the plane that the ray left is no occluder. This stands in for a start bias.
            let rises = dot(seen, surface.normal) > 4.0 * surface.error + 0.02 * sqrt(dot(seen, seen));
            if rises && step < f32(steps) && sb_is_on_screen(clip) {
                return step / f32(steps);
            }
        }
    }
    return 1.0;
}

// How far toward a light anything can cast.
fn sb_casting_length(light: u32, disc: SbDisc) -> f32 {
    return max(disc.distance - select(0.0, sb_frame.lights[light].size, sb_is_lamp(light)), 0.0);
}

fn sb_contact(light: u32, surface: SbSurface) -> f32 {
    let disc = sb_disc(light, surface.position);
    let reach = min(sb_frame.contact_reach, sb_casting_length(light, disc));
    let hit = sb_screen_trace(surface, disc.toward, reach, sb_frame.contact_steps, 0.35 * reach);
    // Fading over the last part hides where the reach ends.
    return 1.0 - sb_frame.contact_strength * saturate(4.0 * (1.0 - hit));
}

// Whether the depth buffer has anything on the whole way to a lamp.
fn sb_depth_hides_lamp(light: u32, surface: SbSurface) -> bool {
    let disc = sb_disc(light, surface.position);
    let length = sb_casting_length(light, disc);
    let steps = sb_frame.lights[light].depth_steps;
    return sb_screen_trace(surface, disc.toward, length, steps, length / f32(steps)) < 1.0;
}
