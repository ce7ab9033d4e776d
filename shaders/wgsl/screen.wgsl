// Traces a ray against the depth buffer, for what the field is too coarse for or does not hold.

// How far along the ray, from 0 to 1, it first passes behind a surface by less than `thickness`; 1 if it never does.
fn sb_screen_trace(surface: SbSurface, toward: vec3<f32>, length: f32, steps: u32, thickness: f32) -> f32 {
    let start = surface.position - sb_view.eye;
    let stride = toward * (length / f32(steps));
    let first = sb_view.to_pixel * vec4(start, 1.0);
    let change = sb_view.to_pixel * vec4(stride, 0.0);
    for (var step = 0.5; step < f32(steps); step += 1.0) {
        let clip = first + change * step;
        let place = clip.xyz / clip.w;
        if clip.w <= 0.0 || any(place.xy < vec2(0.0)) || any(place.xy >= vec2<f32>(sb_view.size)) {
            break;
        }
        let texel = sb_texel(vec2<i32>(place.xy));
        if (texel.place.z - place.z) * (0.5 - sb_view.sky_depth) > 0.0 && !sb_is_sky(texel) {
            let seen = sb_unproject(texel.place);
            let behind = dot(start + stride * step - seen, sb_view.forward);
            // Whatever lies in the plane that the ray left is no occluder. This stands in for a start bias.
            let height = dot(seen - start, surface.normal);
            if behind < thickness && height > 4.0 * surface.error + 0.02 * distance(seen, start) {
                return step / f32(steps);
            }
        }
    }
    return 1.0;
}

fn sb_contact(surface: SbSurface, toward: vec3<f32>) -> f32 {
    let reach = sb_frame.contact_reach;
    let hit = sb_screen_trace(surface, toward, reach, sb_frame.contact_steps, 0.35 * reach);
    // Fading over the last part hides where the reach ends.
    return 1.0 - sb_frame.contact_strength * saturate(4.0 * (1.0 - hit));
}
