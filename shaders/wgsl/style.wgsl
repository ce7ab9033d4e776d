// Turns a visibility into the term that multiplies a light's diffuse and specular.

struct SbStyle {
    tint: vec3<f32>,
    strength: f32,
    bands: u32,
    dither: u32,
}

// The 4×4 Bayer threshold, between 0 and 1.
fn sb_bayer(pixel: vec2<u32>) -> f32 {
    let mixed = pixel.x ^ pixel.y;
    let rank = ((mixed & 1u) << 3u) | ((pixel.y & 1u) << 2u) | (mixed & 2u) | ((pixel.y & 2u) >> 1u);
    return (f32(rank) + 0.5) / 16.0;
}

fn sb_styled(style: SbStyle, visibility: f32, pixel: vec2<u32>) -> vec3<f32> {
    var banded = visibility;
    if style.bands > 1u {
        let gaps = f32(style.bands - 1u);
        banded = floor(visibility * gaps + select(0.5, sb_bayer(pixel), style.dither != 0u)) / gaps;
    }
    return mix(vec3(1.0), style.tint, style.strength * (1.0 - banded));
}
