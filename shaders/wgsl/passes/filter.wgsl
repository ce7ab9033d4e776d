// Averages what neighbours found, over one period of the samples. The pass that includes this defines
// `sb_site_visibility`, for its corners or its pixels; that is negative where there is nothing to share.

// `spacing` is the pixels from one site to the next, and `width` is the penumbra's.
fn sb_shared_visibility(site: vec2<i32>, layer: u32, spacing: i32, periods: vec2<u32>, width: f32) -> f32 {
    let position = sb_position(sb_texel(site * spacing));
    let disc = sb_disc(sb_light_of(layer), position);
    let last_site = (sb_view.size + spacing - 2) / spacing;
    let period = vec2<i32>(periods);
    let radius = period / 2;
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
                // The two ends of a row have the same samples, and count half each.
                let halves = select(vec2(1.0), vec2(0.5), abs(vec2(x, y)) == radius);
                sum += halves.x * halves.y * visibility;
                weights += halves.x * halves.y;
            }
        }
    }
    return sum / weights;
}
