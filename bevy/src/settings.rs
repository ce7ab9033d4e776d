//! The resources that a game may change or read.

use std::time::Duration;

use bevy::prelude::*;
use shadowbake_runtime::Options;

/// Settings for all of the plugin. They may be changed at any time.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct ShadowbakeSettings {
    /// Switch it off to get Bevy's own shadows.
    pub enabled: bool,
    /// The most GPU memory for packs. Changing it streams them in again.
    pub vram_bytes: u64,
    /// The most that streaming uploads in a frame.
    pub upload_bytes_per_frame: u64,
    /// The game's units in a metre. Changing it streams the packs in again.
    pub units_per_metre: f32,
}

impl Default for ShadowbakeSettings {
    fn default() -> Self {
        let Options { vram_bytes, upload_bytes_per_frame, units_per_metre, .. } = Options::default();
        Self { enabled: true, vram_bytes, upload_bytes_per_frame, units_per_metre }
    }
}

/// What the plugin is doing, as of a frame or two ago.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct ShadowbakeStatus {
    /// The suns and lamps that it shades.
    pub lights: usize,
    /// How many of those also have a map of Bevy's, for moving meshes or for fog.
    pub mapped_lights: usize,
    /// The levels, props and parts that are placed.
    pub instances: usize,
    /// The chunks that have yet to stream in. Shadows have all their detail when this is 0.
    pub pending_chunks: usize,
    /// The GPU memory that packs take.
    pub allocated_bytes: u64,
    /// What its systems took in a frame.
    pub cpu_time: Duration,
}
