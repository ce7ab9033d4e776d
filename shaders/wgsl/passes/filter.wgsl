// Averages what neighbours found. The pass that includes this defines `sb_site_visibility`, for its corners or its
// pixels; that is negative where there is nothing to share. It also defines `SB_APRON`, the widest filter's radius.
//
// The filter is a box as wide as the samples' period, so that each sample counts the same, blurred by a second box.

const SB_SITES = SB_TILE.x;
const SB_WIDEST_BLUR = f32(2 * (SB_APRON + 1) - SB_LONGEST_PERIOD);
// A caster beside a lamp throws a penumbra as wide as a room. However wide it is, a neighbour that is more than this
// many sites away in the world is on another surface, such as a dark room seen through a lit wall's window.
const SB_FURTHEST_SITES = 12.0;

fn sb_site_word(site: vec2<i32>, layer: u32) -> u32 {
    return bitcast<u32>(sb_site_visibility(site, layer));
}

// The way to the nearer neighbour along an axis, since the other may be on another surface.
fn sb_site_step(centre: SbCentre, x: i32, y: i32) -> f32 {
    return min(length(sb_neighbour(centre, x, y).offset), length(sb_neighbour(centre, -x, -y).offset));
}

// The width of the second box, given how far the penumbra is through its grade, from 0 to 1. It grows with the
// penumbra, which hides the blur. Where a grade ends, the two boxes make the same filter as where the next begins, so
// that no step shows.
fn sb_blur_widths(grades: vec2<u32>, progress: vec2<f32>) -> vec2<f32> {
    let first = select(max(2.0 * vec2<f32>(grades) - 2.0, vec2(2.0)), vec2(1.0), grades == vec2(0u));
    return min(first + progress * min(first, vec2(2.0)), vec2(SB_WIDEST_BLUR));
}

// The site must be staged. `grades` count in sites, and `width` is the penumbra's in the world.
fn sb_shared_visibility(site: vec2<i32>, layer: u32, spacing: i32, grades: vec2<u32>, width: f32) -> f32 {
    let point = sb_unprojected(sb_texel(site * spacing));
    let disc = sb_disc(sb_light_of(layer), point.position + sb_view.eye);
    var centre = sb_centre(site, spacing, point);
    let changes = centre.changes * (1.0 / (SB_SHARING_REACH * width));
    centre.changes = mat3x3(sb_view_offset(disc, changes[0]), sb_view_offset(disc, changes[1]), sb_view_offset(disc, changes[2]));

    let site_steps = vec2(sb_site_step(centre, 1, 0), sb_site_step(centre, 0, 1));
    let furthest = min(SB_FURTHEST_SITES * max(site_steps.x, site_steps.y), 1.0);
    let steps = SB_SHARING_REACH * site_steps;
    let exact_grades = sb_exact_grades(f32(spacing) / max(steps, vec2(1e-9))) - select(0.0, f32(SB_SMOOTH_GRADE), spacing > 1);
    let period = vec2<f32>(sb_periods(grades));
    let blur = sb_blur_widths(grades, saturate(exact_grades - vec2<f32>(grades)));
    let reach = (period + blur) / 2.0;
    let rows = i32(ceil(reach.y)) - 1;
    let most_overlap = min(period, blur);
    // The weighted sum, and the sum of the weights.
    var sums = vec2(0.0);
    for (var y = -rows; y <= rows; y++) {
        var row_sums = vec2(0.0);
        // Every row is as long as the longest, so that it compiles to straight code.
        for (var x = -SB_APRON; x <= SB_APRON; x++) {
            let other = sb_neighbour(centre, x, y);
            let visibility = bitcast<f32>(other.word);
            let overlap = clamp(reach.x - abs(f32(x)), 0.0, most_overlap.x);
            let is_shared = visibility >= 0.0 && dot(other.offset, other.offset) <= furthest * furthest;
            row_sums += vec2(visibility, 1.0) * select(0.0, overlap, is_shared);
        }
        sums += row_sums * min(reach.y - abs(f32(y)), most_overlap.y);
    }
    return sums.x / max(sums.y, 1e-9);
}
