// Reads the host's depth buffer, whatever its convention.

struct SbView {
    // From (pixel x, pixel y, depth) to the eye's space, and back.
    from_pixel: mat4x4<f32>,
    to_pixel: mat4x4<f32>,
    // Where each of the first eight samples of a pixel is.
    samples: array<vec4<f32>, 8>,
    eye: vec3<f32>,
    sky_depth: f32,
    forward: vec3<f32>,
    sample_count: u32,
    size: vec2<i32>,
    // A stored normal times x, plus y.
    normal_decoding: vec2<f32>,
    // The change of depth over one pixel's width is x * |depth - y| + z.
    depth_per_pixel: vec3<f32>,
    // The buffer's rounding: this much, plus a float's.
    depth_step: f32,
    // Where the view starts in the host's buffers. Pixels count from there.
    origin: vec2<i32>,
    // How many sites the sky has each way, and the pixels from one to the next.
    sky_sites: vec2<i32>,
    sky_spacing: i32,
}

@group(1) @binding(0) var<uniform> sb_view: SbView;
@group(1) @binding(1) var sb_depth: SbDepthTexture;
@group(1) @binding(2) var sb_normals: SbNormalTexture;
@group(1) @binding(9) var sb_nearest: sampler;

// A pixel's sample as (x, y, depth), and which one it is.
struct SbTexel {
    place: vec3<f32>,
    index: i32,
}

fn sb_is_sky(texel: SbTexel) -> bool {
    return texel.place.z == sb_view.sky_depth;
}

// With MSAA, the first sample that is not sky, so that an edge against the sky takes the surface's shadow.
fn sb_texel(pixel: vec2<i32>) -> SbTexel {
    let within = clamp(pixel, vec2(0), sb_view.size - 1);
    let stored_at = sb_view.origin + within;
    var texel = SbTexel(vec3(vec2<f32>(within) + sb_view.samples[0].xy, textureLoad(sb_depth, stored_at, 0).r), 0);
    if SB_MULTISAMPLED {
        for (var index = 1; index < i32(sb_view.sample_count) && sb_is_sky(texel); index++) {
            texel = SbTexel(vec3(vec2<f32>(within) + sb_view.samples[index].xy, textureLoad(sb_depth, stored_at, index).r), index);
        }
    }
    return texel;
}

// Which of 2×2 pixels are in the view, given the first.
fn sb_quad_on_screen(first: vec2<i32>) -> vec4<bool> {
    return (first.x + vec4(0, 1, 0, 1) < vec4(sb_view.size.x)) & (first.y + vec4(0, 0, 1, 1) < vec4(sb_view.size.y));
}

// How much each depth changes over a distance of one pixel's width.
fn sb_pixel_depths(depths: vec4<f32>) -> vec4<f32> {
    return sb_view.depth_per_pixel.x * abs(depths - sb_view.depth_per_pixel.y) + sb_view.depth_per_pixel.z;
}

// Relative to the eye.
fn sb_unproject(place: vec3<f32>) -> vec3<f32> {
    let point = sb_view.from_pixel * vec4(place, 1.0);
    return point.xyz / point.w;
}

// Relative to the anchor, as the scene is.
fn sb_position(texel: SbTexel) -> vec3<f32> {
    return sb_unproject(texel.place) + sb_view.eye;
}
