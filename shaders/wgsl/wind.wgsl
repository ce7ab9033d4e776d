// How far the wind moves a point `height` above the root of a plant. `root` is in the caster's own space, and
// `wind` is `Wind::to_vec4`. Call it from the visible draw too, so that plants and their shadows agree.
fn shadow_wind(root: vec3<f32>, height: f32, wind: vec4<f32>) -> vec3<f32> {
    let phase = wind.w + dot(root.xz, vec2(0.7, 1.1));
    return wind.xyz * height * (0.6 * sin(phase) + 0.4 * sin(2.0 * phase + 1.0));
}
