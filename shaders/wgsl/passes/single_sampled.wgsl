// The depth buffer has one sample a pixel.

alias SbDepthTexture = texture_2d<f32>;

// The depths of 2×2 pixels in reading order, given the first.
fn sb_quad_depths(pixel: vec2<i32>) -> vec4<f32> {
    let middle = vec2<f32>(sb_view.origin + pixel + 1) / vec2<f32>(textureDimensions(sb_depth));
    return textureGather(0, sb_depth, sb_nearest, middle).wzxy;
}
