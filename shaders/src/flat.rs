//! The 2D shaders. They share the penumbra estimator, the styling and the light culling with the 3D ones.

/// Draws sprites into a mask: vertex entry points `casters` and `owners`, and `fragment`.
pub const SPRITES: &str = concat!("const SB_GROUP = 0u;\n", wgsl!("style", "flat/scene", "flat/sprites"));
/// The texels that a workgroup seeds.
pub const SEED_TILE: [u32; 2] = [16, 16];
/// The threads of a workgroup that floods or finishes, across and down.
pub const FLOOD_GROUP: [u32; 2] = [8, 8];
/// The directions that a workgroup surveys.
pub const SURVEY_GROUP: u32 = 64;
/// The pixels that a workgroup lights.
pub const TILE: [u32; 2] = [32, 16];
/// Floods pass between texels this far apart.
pub const FLOOD_SPACING: u32 = 4;

/// A horizon's rays are followed until they are this many pixels apart.
const WIDEST_WEDGE: f32 = 2.0;
/// Its directions are even along a diamond. The widest apart are this many radians a turn.
const TURN: f32 = 8.0;

/// Makes the field: entry points `seed`, `flood` and `finish`.
pub fn flood() -> String {
    let [seeds_across, seeds_down] = SEED_TILE;
    let [threads_across, threads_down] = FLOOD_GROUP;
    let constants = format!(
        "const SB_GROUP = 0u;
const SB_SEED_TILE = vec2({seeds_across}i, {seeds_down}i);
const SB_FLOOD_GROUP = vec2({threads_across}u, {threads_down}u);
const SB_SPACING = {FLOOD_SPACING};
"
    );
    constants + wgsl!("style", "flat/scene", "flat/flood")
}

/// How many directions the horizon of a light with this range, in pixels, needs.
pub fn directions(range: f32) -> u32 {
    ((TURN * range / WIDEST_WEDGE) as u32).clamp(64, 4096)
}

/// The functions for a host's own sprite shaders, with their bindings in `group`.
pub fn library(group: u32) -> String {
    let files = wgsl!("style", "penumbra", "flat/scene", "flat/field", "flat/horizon", "flat/trace");
    format!("const SB_GROUP = {group}u;\n{files}")
}

/// Surveys the lights' horizons: entry point `main`.
pub fn survey() -> String {
    let constants = format!(
        "const SB_TURN = {TURN:?};
const SB_WIDEST_WEDGE = {WIDEST_WEDGE:?};
const SB_SURVEY_GROUP = {SURVEY_GROUP}u;
"
    );
    constants + &library(0) + wgsl!("flat/survey")
}

/// Adds up every light: entry point `main`.
pub fn accumulate() -> String {
    let [across, down] = TILE.map(|pixels| pixels / 2);
    let constants = format!("const SB_TILE_BLOCKS = vec2({across}u, {down}u);\n");
    constants + &library(0) + wgsl!("cull", "flat/accumulate")
}
