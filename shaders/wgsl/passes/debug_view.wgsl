// Paints a debug view into its layer of the mask. `debug.rs` names the views, and says what each colour means in each.

@group(1) @binding(3) var sb_mask_out: texture_storage_2d_array<rgba8unorm, write>;

const SB_EYE_STEPS = 512u;
// Rays from the eye end here, in metres.
const SB_EYE_REACH = 1e6;
// A drawn surface that is this many metres from every baked one has none.
const SB_BAKED_REACH = 2.0;

// A light from the eye, so that shapes can be told apart within one colour.
fn sb_relief(normal: vec3<f32>, toward: vec3<f32>) -> f32 {
    return 0.5 + 0.3 * abs(dot(normal, toward)) + 0.2 * normal.y;
}

// `doublings` is 0 at the end of the ramp's first colour, and one more at the end of each that follows.
fn sb_ramp(doublings: f32) -> vec3<f32> {
    var ramp = SB_RAMP;
    return ramp[i32(clamp(ceil(doublings), 0.0, 5.0))];
}

fn sb_show_field(pixel: vec2<f32>) -> vec3<f32> {
    let near = sb_unproject(vec3(pixel, 1.0 - sb_view.sky_depth));
    let toward = normalize(sb_unproject(vec3(pixel, 0.5)) - near);
    var ray = sb_plain_ray(sb_in_air(near + sb_view.eye, toward), toward, SB_EYE_REACH * sb_frame.metre, SB_EYE_STEPS);
    var hit = SB_FAR;
    var trace: SbTrace;
    // A trace stops at any hit, so it is shortened until there is no nearer one.
    for (var tries = 0; tries < 16; tries++) {
        trace = sb_trace(ray, false);
        if trace.clearance > 0.0 {
            break;
        }
        hit = trace.hit;
        ray.last = 0.99 * hit;
    }
    var colour = SB_BLACK;
    if hit < SB_FAR {
        let closest = sb_closest(ray.receiver.position + toward * hit, SB_FAR);
        colour = SB_GREEN;
        if closest.shape != SB_NO_SHAPE {
            let kind = sb_shapes[closest.shape].kind;
            colour = select(select(SB_WHITE, SB_ORANGE, kind == SB_PROXY), SB_BLUE, kind == SB_HOST);
            // On the surface itself, an unsigned field has no gradient.
            let before = ray.receiver.position + toward * (hit - closest.surface.voxel);
            colour *= sb_relief(sb_closest_of(sb_shapes[closest.shape], before).away, toward);
        }
    }
    return mix(SB_GREEN, colour, trace.transmittance);
}

// The most steps that a ray to the centre of any light takes, and whether any ran out.
fn sb_longest_trace(surface: SbSurface) -> SbTrace {
    var longest = SB_CLEAR_TRACE;
    for (var light = 0u; light < SB_SUNS + sb_frame.lamp_count; light++) {
        let is_lit = sb_reaches(light, surface.position) && !sb_faces_away(light, surface.position, surface.shading_normal);
        if sb_frame.lights[light].reach > 0.0 && is_lit {
            let trace = sb_trace(sb_ray_to(light, sb_receiver(light, surface), vec2(0.0)), false);
            longest.steps = max(longest.steps, trace.steps);
            longest.ran_out |= trace.ran_out;
        }
    }
    return longest;
}

fn sb_show_mismatch(surface: SbSurface, baked: ShadowSurface) -> vec3<f32> {
    if abs(baked.distance) <= SB_BRICK_THICKNESS * baked.voxel + surface.error {
        return SB_WHITE;
    }
    if baked.distance > max(sb_max_mismatch(surface.pixel_width), SB_MISMATCH_VOXELS * baked.voxel) {
        return SB_YELLOW;
    }
    let is_under = baked.distance < 0.0 || dot(baked.away, surface.normal) < 0.0;
    return select(SB_BLUE, SB_RED, is_under);
}

fn sb_show_surface(surface: SbSurface) -> vec3<f32> {
    let view = sb_frame.debug_view;
    if view == SB_SHOW_STEPS || view == SB_SHOW_OUT_OF_STEPS {
        let trace = sb_longest_trace(surface);
        let steps = sb_ramp(log2(max(f32(trace.steps), 1.0) / 8.0));
        return select(select(SB_WHITE, SB_RED, trace.ran_out), steps, view == SB_SHOW_STEPS);
    }
    let closest = sb_closest(surface.position, SB_BAKED_REACH * sb_frame.metre + sb_max_mismatch(surface.pixel_width));
    let baked = closest.surface;
    if view == SB_SHOW_MISMATCH {
        return sb_show_mismatch(surface, baked);
    }
    if closest.shape == SB_NO_SHAPE {
        return SB_WHITE;
    }
    let size = sb_ramp(log2(max(baked.voxel / (0.01 * sb_frame.metre), 1.0)));
    return select(select(SB_GREEN, SB_RED, baked.is_coarse), size, view == SB_SHOW_VOXELS);
}

@compute @workgroup_size(SB_GROUP_SIDE, SB_GROUP_SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = vec2<i32>(id.xy);
    if any(pixel >= sb_view.size) {
        return;
    }
    let texel = sb_texel(pixel);
    var colour = SB_BLACK;
    if sb_frame.debug_view == SB_SHOW_FIELD {
        colour = sb_show_field(texel.place.xy);
    } else if !sb_is_sky(texel) {
        let surface = sb_surface(texel);
        colour = sb_show_surface(surface) * sb_relief(surface.shading_normal, sb_unprojected(texel).away);
    }
    textureStore(sb_mask_out, pixel, sb_frame.debug_layer, vec4(colour, 1.0));
}
