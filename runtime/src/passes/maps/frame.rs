//! What a host gives for one frame's maps, and what it gets back.

use glam::{DVec3, Mat4};

use super::caster::Caster;
use super::settings::MapSettings;
use crate::compat::wgpu;
use crate::view::Camera;

/// A layer that the host may draw into with its own shaders.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// Different for each layer of a frame, and under 50: a place to keep its matrix.
    pub index: usize,
    /// Whether it is for moving casters, or for still ones.
    pub moving: bool,
    /// Positions are relative to this.
    pub origin: DVec3,
    /// From there to clip space.
    pub clip_from_origin: Mat4,
}

/// Draws the host's own casters into a layer's pass.
pub type OwnDraws<'a> = &'a mut dyn FnMut(&mut wgpu::RenderPass, Layer);

/// One frame's maps.
pub struct MapFrame<'a> {
    /// The main camera, for the default focus.
    pub camera: Camera,
    /// How the maps are used.
    pub settings: MapSettings,
    /// Everything that casts.
    pub casters: &'a [Caster<'a>],
    /// For hosts with vertex shaders of their own.
    pub own_draws: Option<OwnDraws<'a>>,
}

/// What a frame's maps cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapCounters {
    /// Draws into the static and peel layers, and into the glass map.
    pub static_draws: usize,
    /// Draws into the dynamic layer and the lamps' maps.
    pub dynamic_draws: usize,
    /// The memory of the textures.
    pub bytes: u64,
}
