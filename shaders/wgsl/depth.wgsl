// Recovers surfaces from the host's depth buffer, whatever its convention.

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
}

@group(1) @binding(0) var<uniform> sb_view: SbView;
@group(1) @binding(1) var sb_depth: SbDepthTexture;
@group(1) @binding(2) var sb_normals: SbNormalTexture;

// A pixel's sample as (x, y, depth), and which one it is.
struct SbTexel {
    place: vec3<f32>,
    index: i32,
}

struct SbSurface {
    position: vec3<f32>,
    normal: vec3<f32>,
    // How far apart neighbouring pixels are on it; less toward the horizon, where a guard would take in a whole town.
    footprint: f32,
    // How far off `position` could have been before it was raised by as much.
    error: f32,
}

fn sb_is_sky(texel: SbTexel) -> bool {
    return texel.place.z == sb_view.sky_depth;
}

// With MSAA, the first sample that is not sky, so that an edge against the sky takes the surface's shadow.
fn sb_texel(pixel: vec2<i32>) -> SbTexel {
    let within = clamp(pixel, vec2(0), sb_view.size - 1);
    var texel = SbTexel(vec3(vec2<f32>(within) + sb_view.samples[0].xy, textureLoad(sb_depth, within, 0).r), 0);
    if SB_MULTISAMPLED {
        for (var index = 1; index < i32(sb_view.sample_count) && sb_is_sky(texel); index++) {
            texel = SbTexel(vec3(vec2<f32>(within) + sb_view.samples[index].xy, textureLoad(sb_depth, within, index).r), index);
        }
    }
    return texel;
}

// Relative to the eye.
fn sb_unproject(place: vec3<f32>) -> vec3<f32> {
    let point = sb_view.from_pixel * vec4(place, 1.0);
    return point.xyz / point.w;
}

// The change of (x, y, depth) for one pixel along `step`, from whichever side continues the same plane; and that side.
fn sb_depth_slope(pixel: vec2<i32>, centre: vec3<f32>, step: vec2<i32>) -> vec4<f32> {
    let ahead = sb_texel(pixel + step).place - centre;
    let behind = centre - sb_texel(pixel - step).place;
    // Depth is linear across a plane. Off the screen, or on the sky, there is nothing to go by.
    var bends = abs(vec2(sb_texel(pixel + 2 * step).place.z - centre.z - 2.0 * ahead.z, centre.z - sb_texel(pixel - 2 * step).place.z - 2.0 * behind.z));
    bends += 0.002 * abs(vec2(ahead.z, behind.z));
    let missing = vec2(all(ahead.xy == vec2(0.0)) || centre.z + ahead.z == sb_view.sky_depth, all(behind.xy == vec2(0.0)) || centre.z - behind.z == sb_view.sky_depth);
    if all(missing) {
        return vec4(vec2<f32>(step), 0.0, 0.0);
    }
    return select(vec4(behind, -1.0), vec4(ahead, 1.0), !missing.x && (missing.y || bends.x < bends.y));
}

fn sb_surface(texel: SbTexel) -> SbSurface {
    let pixel = vec2<i32>(texel.place.xy);
    let point = sb_view.from_pixel * vec4(texel.place, 1.0);
    let position = point.xyz / point.w;
    // How the position changes with x, y and depth.
    let by = sb_view.from_pixel;
    let changes = mat3x3(by[0].xyz - position * by[0].w, by[1].xyz - position * by[1].w, by[2].xyz - position * by[2].w) * (1.0 / point.w);
    let away = normalize(changes[2]) * sign(dot(changes[2], sb_view.forward));

    // Rasterisers round depth a few times over.
    let rounding = sb_view.depth_step + 4e-7 * texel.place.z;

    var normal: vec3<f32>;
    if SB_HAS_NORMALS {
        let stored = textureLoad(sb_normals, pixel, select(0, texel.index, SB_NORMALS_MULTISAMPLED)).xyz;
        normal = stored * sb_view.normal_decoding.x + sb_view.normal_decoding.y;
    } else {
        let across = sb_depth_slope(pixel, texel.place, vec2(1, 0));
        let down = sb_depth_slope(pixel, texel.place, vec2(0, 1));
        normal = normalize(cross(normalize(changes * across.xyz), normalize(changes * down.xyz)));
        // On a crease the two slopes may come from different faces, and their normal could lift a ray through one.
        // The way to the eye is known to be free.
        let diagonal = sb_texel(pixel + vec2(i32(across.w), i32(down.w))).place - texel.place;
        if abs(dot(changes * diagonal, normal)) > 0.25 * length(changes[0]) + 4.0 * rounding * abs(dot(changes[2], normal)) {
            normal = faceForward(normal, away, normal) - 2.0 * away;
        }
    }
    normal = select(-away, normalize(normal), dot(normal, normal) > 1e-12);
    // A smooth normal may lean a little away at an outline; any more, and this is the back of a face.
    normal = select(normal, -normal, dot(normal, away) > select(0.0, 0.2, SB_HAS_NORMALS));

    let width = length(changes[0]);
    // Rasterisers snap corners to 1/256 of a pixel.
    let error = 0.02 * width + rounding * abs(dot(changes[2], normal));
    return SbSurface(position + sb_view.eye + normal * error, normal, width / max(abs(dot(normal, away)), 0.15), error);
}
