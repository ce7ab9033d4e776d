// Draws which sprite covers each pixel.

@group(0) @binding(2) var sb_art: texture_2d<f32>;

struct SbCorner {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) @interpolate(flat) sprite: u32,
}

fn sb_corner(corner: u32, index: u32, shown: bool) -> SbCorner {
    let sprite = sb_sprites[index];
    let share = vec2(f32(corner & 1u), f32(corner >> 1u));
    let pixel = sprite.centre + mat2x2(sprite.right, sprite.down) * (2.0 * share - 1.0) * f32(shown);
    return SbCorner(vec4((pixel / sb_flat.mask_size - 0.5) * vec2(2.0, -2.0), 0.0, 1.0), mix(sprite.uv.xy, sprite.uv.zw, share), index);
}

@vertex
fn casters(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> SbCorner {
    return sb_corner(corner, index, sb_sprites[index].casts != 0u);
}

@vertex
fn owners(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> SbCorner {
    return sb_corner(corner, index, true);
}

@fragment
fn fragment(corner: SbCorner) -> @location(0) u32 {
    let size = vec2<f32>(textureDimensions(sb_art));
    if textureLoad(sb_art, vec2<u32>(clamp(corner.uv * size, vec2(0.0), size - 1.0)), 0).a < 0.5 {
        discard;
    }
    return corner.sprite;
}
