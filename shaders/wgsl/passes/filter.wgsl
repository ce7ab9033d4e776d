// Averages what neighbours found. The pass that includes this defines `sb_site_visibility`, for its corners or its
// pixels; that is negative where there is nothing to share.
//
// The filter is a box as wide as the samples' period, so that each sample counts the same, blurred by a second box.

// The width of the second box. It grows with the penumbra, which hides the blur.
fn sb_blur_widths(grades: vec2<u32>) -> vec2<u32> {
    return clamp(2u * grades, vec2(1u), vec2(6u));
}

// `spacing` is the pixels from one site to the next. `grades` count in sites, and `width` is the penumbra's in the world.
fn sb_shared_visibility(site: vec2<i32>, layer: u32, spacing: i32, grades: vec2<u32>, width: f32) -> f32 {
    let position = sb_position(sb_texel(site * spacing));
    let disc = sb_disc(sb_light_of(layer), position);
    let last_site = (sb_view.size + spacing - 2) / spacing;
    let period = vec2<i32>(sb_periods(grades));
    let blur = vec2<i32>(sb_blur_widths(grades));
    let radius = (period + blur) / 2 - 1;
    var sum = 0.0;
    var weights = 0.0;
    for (var y = -radius.y; y <= radius.y; y++) {
        for (var x = -radius.x; x <= radius.x; x++) {
            // At the screen's edge, the site a period further in has the same samples.
            var other = site + vec2(x, y);
            other += select(vec2(0), period, other < vec2(0)) - select(vec2(0), period, other > last_site);
            other = clamp(other, vec2(0), last_site);
            let offset = sb_position(sb_texel(other * spacing)) - position;
            let visibility = sb_site_visibility(other, layer);
            if visibility >= 0.0 && (all(other == site) || sb_view_distance(disc, offset) <= SB_SHARING_REACH * width) {
                let overlap = min(radius + 1 - abs(vec2(x, y)), min(period, blur));
                let weight = f32(overlap.x * overlap.y);
                sum += weight * visibility;
                weights += weight;
            }
        }
    }
    return sum / weights;
}
