// The depth buffer has several samples a pixel.

alias SbDepthTexture = texture_multisampled_2d<f32>;

// The depths of 2×2 pixels in reading order, given the first.
fn sb_quad_depths(pixel: vec2<i32>) -> vec4<f32> {
    return vec4(
        sb_texel(pixel).place.z,
        sb_texel(pixel + vec2(1, 0)).place.z,
        sb_texel(pixel + vec2(0, 1)).place.z,
        sb_texel(pixel + vec2(1, 1)).place.z,
    );
}
