// Writes one light's shadows to a plain layer. The instance is the layer: the suns come first, and then the lamps.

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
    return vec4(shadow_lamp(pixel, lamp), shadow_lamp_visibility(pixel, lamp));
}
