// Stands in for `maps.wgsl` when no map was drawn.

fn sb_map_share(light: u32, position: vec3<f32>) -> f32 {
    return 0.0;
}

fn sb_join_map(light: u32, surface: SbSurface, pixel: vec2<i32>, field: f32) -> f32 {
    return field;
}

fn sb_glass_colour(surface: SbSurface) -> vec3<f32> {
    return vec3(1.0);
}
