// Writes one light's shadows to a plain layer. The instance is the layer: the suns come first, then the lamps, and
// then the sky.

struct SbLayerCorner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) layer: u32,
}

// One triangle that covers the target.
@vertex
fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) layer: u32) -> SbLayerCorner {
    let place = vec2(f32(corner & 1u), f32(corner >> 1u));
    return SbLayerCorner(vec4(4.0 * place - 1.0, 0.0, 1.0), layer);
}

@fragment
fn fragment(corner: SbLayerCorner) -> @location(0) vec4<f32> {
    let pixel = corner.position.xy;
    if corner.layer < sb_frame.sun_count {
        return vec4(shadow_sun(pixel, corner.layer), shadow_sun_visibility(pixel, corner.layer));
    }
    let lamp = corner.layer - sb_frame.sun_count;
    if lamp < sb_frame.lamp_count {
        return vec4(shadow_lamp(pixel, lamp), shadow_lamp_visibility(pixel, lamp));
    }
    return vec4(shadow_sky_visibility(pixel));
}

// For a target that keeps what it is given, and so holds sRGB.
@fragment
fn debug_view(corner: SbLayerCorner) -> @location(0) vec4<f32> {
    return sb_read_layer(corner.position.xy, sb_frame.debug_layer, vec4(0.0));
}

@fragment
fn linear_debug_view(corner: SbLayerCorner) -> @location(0) vec4<f32> {
    let encoded = sb_read_layer(corner.position.xy, sb_frame.debug_layer, vec4(0.0)).rgb;
    return vec4(select(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, encoded <= vec3(0.04045)), 1.0);
}
