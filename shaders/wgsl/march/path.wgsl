// The line that a march follows, in a shape's space.
//
//                              .  true ray
//                           .
//     start + - - - - - -.
//           |  lift   .
//     ------o------------------  receiver's plane
//
// A ray slides along at its lift until the true ray rises past it, so that distant shadows stay where they belong.

struct SbPath {
    origin: vec3<f32>,
    toward: vec3<f32>,
    normal: vec3<f32>,
    // How fast the true ray leaves the receiver's plane. Negative if only the smooth normal faces the light.
    rise: f32,
    // How fast the path closes on the true ray.
    closing: f32,
    lift: f32,
    ground: f32,
}

fn sb_path(start: SbStart, toward: vec3<f32>, normal: vec3<f32>) -> SbPath {
    let rise = dot(normal, toward);
    // A baked surface that is not the drawn one has another slope too, so the path climbs away from it as it slides.
    let climbs = rise > 0.0 && start.ground > 0.5 * start.lift;
    return SbPath(start.origin, toward, normal, rise, select(rise, 0.5 * rise, climbs), start.lift, start.ground);
}

// How far the path is from the true ray.
fn sb_path_offset(path: SbPath, along: f32) -> f32 {
    return max(path.lift - along * path.closing, 0.0);
}

// How far the path is over the baked surface that it started from.
fn sb_path_height(path: SbPath, along: f32) -> f32 {
    return along * path.rise + sb_path_offset(path, along) - path.ground;
}

fn sb_sample_path(shape: SbShape, path: SbPath, along: f32) -> SbSample {
    let offset = sb_path_offset(path, along);
    let is_sliding = offset > 0.01 * path.lift;
    let heading = path.toward - path.normal * select(0.0, path.closing, is_sliding);
    var found = sb_sample(shape, path.origin + path.toward * along + path.normal * offset, heading);
    if is_sliding && path.closing > 0.0 {
        // A leap holds for one heading, so it must end where the path turns up.
        found.leap = min(found.leap, offset / path.closing);
    }
    return found;
}
