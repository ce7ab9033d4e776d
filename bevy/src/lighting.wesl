// What Bevy's edited lighting shader calls. Each function takes the shadow from Bevy's own map, which holds the moving
// meshes, and gives the colour to multiply the light by.

import bevy_pbr::render::{
    mesh_types::{MESH_FLAGS_SHADOW_RECEIVER_BIT, MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT},
    mesh_view_bindings as bindings,
    pbr_types::PbrInput,
};
import shadowbake_bevy::library;

// Two depths that differ by more than this share are on different surfaces.
const DEPTH_TOLERANCE = 0.01;

struct Surface {
    // The pixel of the mask that shows it.
    pixel: vec2<f32>,
    // Relative to the frame's eye.
    position: vec3<f32>,
    normal: vec3<f32>,
    receives: bool,
}

// A light's number in our frame, or -1 if we do not shade it. `render/lights.rs` puts it in the low bits of its bias.
fn number_of(depth_bias: f32) -> i32 {
    return i32(bitcast<u32>(depth_bias) & constants::SHADOWBAKE_NUMBER_BITS) - 1;
}

fn from_eye(world_position: vec3<f32>) -> vec3<f32> {
    return world_position - bindings::view.world_position + library::shadow_camera_position();
}

// The mask shows each pixel's first sample. A fragment that covers only the others takes a neighbour on its own surface.
@if(MULTISAMPLED && DEPTH_PREPASS)
fn mask_pixel(fragment: vec3<f32>) -> vec2<f32> {
    let first_depth = textureLoad(bindings::depth_prepass_texture, vec2<i32>(fragment.xy), 0);
    var best = fragment.xy;
    var least_gap = abs(first_depth - fragment.z);
    if first_depth == 0.0 || least_gap < DEPTH_TOLERANCE * fragment.z {
        return best;
    }
    let viewport = bindings::view.viewport;
    for (var index = 0; index < 9; index++) {
        let beside = fragment.xy + vec2(f32(index % 3 - 1), f32(index / 3 - 1));
        let pixel = clamp(beside, viewport.xy + 0.5, viewport.xy + viewport.zw - 0.5);
        let gap = abs(textureLoad(bindings::depth_prepass_texture, vec2<i32>(pixel), 0) - fragment.z);
        if gap < least_gap {
            best = pixel;
            least_gap = gap;
        }
    }
    return best;
}

@if(!(MULTISAMPLED && DEPTH_PREPASS))
fn mask_pixel(fragment: vec3<f32>) -> vec2<f32> {
    return fragment.xy;
}

fn surface(in: PbrInput) -> Surface {
    let receives = (in.flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u;
    @if(SHADOWBAKE_MARCH) let pixel = in.frag_coord.xy;
    @else let pixel = mask_pixel(in.frag_coord.xyz);
    return Surface(pixel, from_eye(in.world_position.xyz), in.world_normal, receives);
}

// `SHADOWBAKE_MARCH` is defined for surfaces that are not in the depth prepass, and so not in the mask.
fn sun(index: u32, surface: Surface, mapped: f32) -> vec3<f32> {
    let number = number_of(bindings::lights.directional_lights[index].shadow_depth_bias);
    if number < 0 || !surface.receives {
        return vec3(mapped);
    }
    @if(SHADOWBAKE_MARCH) let baked = library::shadow_march_sun(surface.position, surface.normal, u32(number));
    @else let baked = library::shadow_sun_visibility(surface.pixel, u32(number));
    return library::shadow_style_sun(min(baked, mapped), surface.pixel, u32(number));
}

fn lamp(index: u32, surface: Surface, mapped: f32) -> vec3<f32> {
    let number = number_of(bindings::clustered_lights.data[index].shadow_depth_bias);
    if number < 0 || !surface.receives {
        return vec3(mapped);
    }
    @if(SHADOWBAKE_MARCH) let baked = library::shadow_march_lamp(surface.position, surface.normal, u32(number));
    @else let baked = library::shadow_lamp_visibility(surface.pixel, u32(number));
    return library::shadow_style_lamp(min(baked, mapped), surface.pixel, u32(number));
}

// This one takes no shadow of Bevy's, and gives a visibility.
fn sky(surface: Surface) -> f32 {
    if !surface.receives {
        return 1.0;
    }
    @if(SHADOWBAKE_MARCH) let visibility = library::shadow_march_sky(surface.position, surface.normal);
    @else let visibility = library::shadow_sky_visibility(surface.pixel);
    return visibility;
}

// Bevy's distance fog glows toward the sun where the surface behind it is lit.
fn sun_in_fog(index: u32, world_position: vec3<f32>, pixel: vec2<f32>, mapped: f32) -> vec3<f32> {
    return sun(index, Surface(pixel, from_eye(world_position), vec3(0.0), true), mapped);
}

// The side that diffuse transmission lights.
fn far_side(in: PbrInput) -> Surface {
    let flags = MESH_FLAGS_SHADOW_RECEIVER_BIT | MESH_FLAGS_TRANSMITTED_SHADOW_RECEIVER_BIT;
    let position = in.world_position.xyz - in.world_normal * in.material.thickness;
    return Surface(in.frag_coord.xy, from_eye(position), -in.world_normal, (in.flags & flags) == flags);
}

fn sun_behind(index: u32, in: PbrInput, mapped: f32) -> vec3<f32> {
    let number = number_of(bindings::lights.directional_lights[index].shadow_depth_bias);
    let side = far_side(in);
    if number < 0 || !side.receives {
        return vec3(mapped);
    }
    let baked = library::shadow_march_sun(side.position, side.normal, u32(number));
    return library::shadow_style_sun(min(baked, mapped), side.pixel, u32(number));
}

fn lamp_behind(index: u32, in: PbrInput, mapped: f32) -> vec3<f32> {
    let number = number_of(bindings::clustered_lights.data[index].shadow_depth_bias);
    let side = far_side(in);
    if number < 0 || !side.receives {
        return vec3(mapped);
    }
    let baked = library::shadow_march_lamp(side.position, side.normal, u32(number));
    return library::shadow_style_lamp(min(baked, mapped), side.pixel, u32(number));
}
