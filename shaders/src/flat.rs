//! The 2D shaders. They share the penumbra estimator, the styling and the light culling with the 3D ones.

/// Draws sprites into a mask: vertex entry points `casters` and `owners`, and `fragment`.
pub const SPRITES: &str = concat!("const SB_GROUP = 0u;\n", wgsl!("style", "flat/scene", "flat/sprites"));
/// Makes the field: entry points `seed`, `flood` and `finish`.
pub const FLOOD: &str = concat!("const SB_GROUP = 0u;\n", wgsl!("style", "flat/scene", "flat/flood"));

/// The functions for a host's own sprite shaders, with their bindings in `group`.
pub fn library(group: u32) -> String {
    format!("const SB_GROUP = {group}u;\n{}", wgsl!("style", "penumbra", "flat/scene", "flat/trace"))
}

/// Adds up every light: entry point `main`.
pub fn accumulate() -> String {
    library(0) + wgsl!("cull", "flat/accumulate")
}
