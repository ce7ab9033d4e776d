// Recovers the surface at a pixel from the depth buffer and any normals.

// A smooth normal leans at most 45° from its triangle's.
const SB_SMOOTH_COSINE = 0.7;

struct SbSurface {
    position: vec3<f32>,
    // The drawn triangle's normal, on the side that is seen.
    normal: vec3<f32>,
    // The host's normal, which may be smooth. It decides whether the surface faces a light.
    shading_normal: vec3<f32>,
    to_eye: vec3<f32>,
    pixel_width: f32,
    // The way to the next pixel across and to the next one down, in the surface's plane.
    across: vec3<f32>,
    down: vec3<f32>,
    // How far off `position` could have been before it was raised by as much.
    error: f32,
}

// How a pixel's position, relative to the eye, changes with x, y and depth.
struct SbUnprojected {
    position: vec3<f32>,
    changes: mat3x3<f32>,
    away: vec3<f32>,
    // How far the buffer's rounding could have moved it.
    rounding: vec3<f32>,
}

fn sb_unprojected(texel: SbTexel) -> SbUnprojected {
    let by = sb_view.from_pixel;
    let point = by * vec4(texel.place, 1.0);
    let position = point.xyz / point.w;
    let changes = mat3x3(by[0].xyz - position * by[0].w, by[1].xyz - position * by[1].w, by[2].xyz - position * by[2].w) * (1.0 / point.w);
    let away = normalize(changes[2]) * sign(dot(changes[2], sb_view.forward));
    // Rasterisers round depth a few times over.
    let rounding = changes[2] * (sb_view.depth_step + 4e-7 * texel.place.z);
    return SbUnprojected(position, changes, away, rounding);
}

// The change of (x, y, depth) for one pixel along an axis of the screen.
struct SbSlope {
    change: vec3<f32>,
    // The side that it was taken from: 1 or -1, or 0 if neither had a surface.
    side: i32,
    // How far the second pixel on that side is from continuing it, in depth.
    bend: f32,
}

// Depth is linear across a plane, so this takes the side that bends less.
fn sb_depth_slope(pixel: vec2<i32>, centre: vec3<f32>, step: vec2<i32>) -> SbSlope {
    let next = sb_texel(pixel + step);
    let previous = sb_texel(pixel - step);
    let ahead = next.place - centre;
    let behind = centre - previous.place;
    let bend_ahead = abs(sb_texel(pixel + 2 * step).place.z - centre.z - 2.0 * ahead.z);
    let bend_behind = abs(centre.z - sb_texel(pixel - 2 * step).place.z - 2.0 * behind.z);
    // Off the screen, or on the sky, there is nothing to go by.
    let has_ahead = any(ahead.xy != vec2(0.0)) && !sb_is_sky(next);
    let has_behind = any(behind.xy != vec2(0.0)) && !sb_is_sky(previous);
    if has_ahead && (!has_behind || bend_ahead + 0.002 * abs(ahead.z) < bend_behind + 0.002 * abs(behind.z)) {
        return SbSlope(ahead, 1, bend_ahead);
    }
    if has_behind {
        return SbSlope(behind, -1, bend_behind);
    }
    return SbSlope(vec3(vec2<f32>(step), 0.0), 0, SB_FAR);
}

// The plane through a pixel and its neighbours.
struct SbDepthPlane {
    normal: vec3<f32>,
    // How far the diagonal neighbour, and the second ones along each axis, are off it, in pixels' widths.
    diagonal_gap: f32,
    second_gap: f32,
    // How far the buffer's rounding could have tilted it.
    tilt: f32,
}

fn sb_depth_plane(texel: SbTexel, point: SbUnprojected) -> SbDepthPlane {
    let pixel = vec2<i32>(texel.place.xy);
    let across = sb_depth_slope(pixel, texel.place, vec2(1, 0));
    let down = sb_depth_slope(pixel, texel.place, vec2(0, 1));
    let either = normalize(cross(normalize(point.changes * across.change), normalize(point.changes * down.change)));
    let normal = faceForward(either, point.away, either);

    let width = length(point.changes[0]);
    let diagonal = sb_texel(pixel + vec2(across.side, down.side)).place - texel.place;
    let diagonal_gap = abs(dot(point.changes * diagonal, normal)) / width;
    let second_gap = min(max(across.bend, down.bend), 1.0) * abs(dot(point.changes[2], normal)) / width;
    return SbDepthPlane(normal, diagonal_gap, second_gap, 4.0 * abs(dot(point.rounding, normal)) / width);
}

// A unit normal, on the side that is seen.
fn sb_seen_normal(either: vec3<f32>, point: SbUnprojected) -> vec3<f32> {
    let normal = select(-point.away, normalize(either), dot(either, either) > 1e-12);
    // A smooth normal may lean a little away at an outline; any more, and this is the back of a face.
    return select(normal, -normal, dot(normal, point.away) > select(0.0, 0.3, SB_HAS_NORMALS));
}

fn sb_shading_normal(texel: SbTexel, point: SbUnprojected) -> vec3<f32> {
    if !SB_HAS_NORMALS {
        return sb_seen_normal(sb_depth_plane(texel, point).normal, point);
    }
    let stored_at = sb_view.origin + vec2<i32>(texel.place.xy);
    let stored = textureLoad(sb_normals, stored_at, select(0, texel.index, SB_NORMALS_MULTISAMPLED)).xyz;
    return sb_seen_normal(stored * sb_view.normal_decoding.x + sb_view.normal_decoding.y, point);
}

// The host's normal, unless the depth buffer clearly shows a triangle that it leans away from.
fn sb_triangle_normal(plane: SbDepthPlane, point: SbUnprojected, shading_normal: vec3<f32>) -> vec3<f32> {
    if !SB_HAS_NORMALS {
        // On a crease the two slopes may come from different faces, and their normal could lift a ray through one.
        // The way to the eye is known to be free.
        return normalize(shading_normal - select(0.0, 2.0, plane.diagonal_gap > 0.25 + plane.tilt) * point.away);
    }
    let lean = distance(plane.normal, shading_normal);
    let doubt = 0.01 + plane.tilt + max(plane.diagonal_gap, plane.second_gap);
    let is_smooth = lean > doubt && dot(plane.normal, shading_normal) > SB_SMOOTH_COSINE;
    return select(shading_normal, plane.normal, is_smooth);
}

fn sb_surface(texel: SbTexel) -> SbSurface {
    let point = sb_unprojected(texel);
    let plane = sb_depth_plane(texel, point);
    var shading_normal = sb_seen_normal(plane.normal, point);
    if SB_HAS_NORMALS {
        shading_normal = sb_shading_normal(texel, point);
    }
    let normal = sb_triangle_normal(plane, point, shading_normal);
    let width = length(point.changes[0]);
    // Rasterisers snap corners to 1/256 of a pixel.
    let error = 0.02 * width + abs(dot(point.rounding, normal));
    let to_eye = sb_unproject(vec3(texel.place.xy, 1.0 - sb_view.sky_depth)) - point.position;
    let into_plane = point.away / max(abs(dot(normal, point.away)), 0.01);
    return SbSurface(
        point.position + sb_view.eye + normal * error,
        normal,
        shading_normal,
        to_eye - point.away * width,
        width,
        point.changes[0] + into_plane * dot(point.changes[0], normal),
        point.changes[1] + into_plane * dot(point.changes[1], normal),
        error,
    );
}
