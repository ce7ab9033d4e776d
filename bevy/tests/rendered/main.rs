//! A real Bevy app with no window. Shadows are read from its lit pictures, and compared with ray casting.

mod assets;
mod cameras;
mod casters;
mod failures;
#[path = "../../examples/common/headless.rs"]
mod headless;
mod lights;
mod materials;
mod sky;
mod stage;
