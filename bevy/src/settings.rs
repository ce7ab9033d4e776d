//! The resources that a game may change or read.

use std::time::Duration;

use bevy::prelude::*;
use shadowbake_runtime::{DebugView, Options};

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
    /// Dims ambient and environment light by how much of the sky is clear for this far. Thirty metres darkens rooms
    /// away from their windows, and one or two give ambient occlusion.
    pub sky_reach_metres: Option<f32>,
    /// Draws this in place of each camera's picture.
    pub debug_view: Option<ShadowDebugView>,
}

/// A picture that helps to tell why a shadow is wrong. Each has its legend in a corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Default)]
#[non_exhaustive]
pub enum ShadowDebugView {
    /// What casts, as rays meet it, in place of what is drawn.
    #[default]
    Field,
    /// The size of the resident voxels at each surface.
    Voxels,
    /// Where the pack has finer voxels than those that are resident.
    Resident,
    /// The most steps that a ray to any light takes.
    Steps,
    /// Where a ray runs out of steps.
    OutOfSteps,
    /// Where the drawn surface is off the baked one.
    Mismatch,
}

impl ShadowDebugView {
    /// Steps through the views and then to none, as for a key.
    pub fn after(view: Option<Self>) -> Option<Self> {
        const ALL: [ShadowDebugView; 6] = {
            use ShadowDebugView::*;
            [Field, Voxels, Resident, Steps, OutOfSteps, Mismatch]
        };
        ALL.get(view.map_or(0, |view| view as usize + 1)).copied()
    }
}

impl From<ShadowDebugView> for DebugView {
    fn from(view: ShadowDebugView) -> Self {
        match view {
            ShadowDebugView::Field => Self::Field,
            ShadowDebugView::Voxels => Self::Voxels,
            ShadowDebugView::Resident => Self::Resident,
            ShadowDebugView::Steps => Self::Steps,
            ShadowDebugView::OutOfSteps => Self::OutOfSteps,
            ShadowDebugView::Mismatch => Self::Mismatch,
        }
    }
}

impl Default for ShadowbakeSettings {
    fn default() -> Self {
        let Options { vram_bytes, upload_bytes_per_frame, units_per_metre, .. } = Options::default();
        Self {
            enabled: true,
            vram_bytes,
            upload_bytes_per_frame,
            units_per_metre,
            sky_reach_metres: None,
            debug_view: None,
        }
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
