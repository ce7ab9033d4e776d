struct Quad {
    centre: vec2<f32>,
    size: vec2<f32>,
    uv: vec4<f32>,
}

@group(0) @binding(0) var<storage> quads: array<Quad>;
@group(0) @binding(1) var art: texture_2d<f32>;
@group(0) @binding(2) var light: texture_2d<f32>;

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) copy: u32) -> Corner {
    let corner = index % 3u + index / 3u;
    let share = vec2(f32(corner & 1u), f32(corner >> 1u));
    let quad = quads[copy];
    let position = quad.centre + (share - 0.5) * vec2(1.0, -1.0) * quad.size;
    return Corner(vec4(position, 0.0, 1.0), mix(quad.uv.xy, quad.uv.zw, share));
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    let colour = textureLoad(art, vec2<u32>(corner.uv * vec2<f32>(textureDimensions(art))), 0);
    if colour.a < 0.5 {
        discard;
    }
    return vec4(colour.rgb * textureLoad(light, vec2<u32>(corner.clip.xy), 0).rgb, 1.0);
}
