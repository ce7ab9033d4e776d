//! Shadow maps, for what a field cannot hold. They join the same mask, before styling.

mod camera;
mod caster;
mod drawing;
mod needs;
mod painter;
mod settings;
mod textures;

use glam::{DVec3, Mat4};

pub use self::caster::{Attribute, Caster, Cutout, Skin, Wind};
pub(crate) use self::drawing::Maps;
pub use self::settings::{MapSettings, Method};
use crate::compat::wgpu;
use crate::view::Camera;

/// Defines `shadow_wind`, for the host's visible draw.
pub const WIND_WGSL: &str = shadowbake_shaders::WIND;
/// Past this many, lamps that ask for a map get none.
pub const MAX_LAMP_MAPS: usize = 8;
const MAP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const GLASS_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// The depth state for a host's own pipeline that draws into the maps. It has no colour targets.
pub fn depth_state() -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: MAP_FORMAT,
        depth_write_enabled: Some(true),
        depth_compare: Some(wgpu::CompareFunction::Less),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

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

#[test]
fn structures_match_the_shaders() {
    use crate::layout::tests::assert_layouts;
    let variant = shadowbake_shaders::Variant { maps: true, ..Default::default() };
    assert_layouts(
        &shadowbake_shaders::pass(shadowbake_shaders::Pass::WriteMask, variant, None),
        &[textures::GpuMaps::LAYOUT],
    );
    assert_layouts(&shadowbake_shaders::caster(true, true, true), &[painter::GpuDraw::LAYOUT]);
}
