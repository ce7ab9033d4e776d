//! What a 2D frame is made of. The world's y is up.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::compat::wgpu;
use crate::settings::Style;

/// A sprite or a tile. It covers the pixels where its alpha is at least a half; later ones lie on top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprite {
    /// Its centre.
    pub position: DVec2,
    /// Its width and height. A negative one mirrors it.
    pub scale: Vec2,
    /// Counter-clockwise.
    pub radians: f32,
    /// Its top left and bottom right in the texture.
    pub uv: [f32; 4],
    /// Whether it blocks light.
    pub casts: bool,
    /// Whether shadows fall on it.
    pub receives: bool,
    /// How far a ray from it may pass through it. By default, 1.5 times the larger side, which spans it.
    pub escape: Option<f32>,
    /// How high its pixels are. A light that is lower does not reach them.
    pub elevation: f32,
}

impl Sprite {
    /// A sprite that shows the whole texture, casts and receives.
    pub fn new(position: impl Into<DVec2>, scale: impl Into<Vec2>) -> Self {
        Self {
            position: position.into(),
            scale: scale.into(),
            radians: 0.0,
            uv: [0.0, 0.0, 1.0, 1.0],
            casts: true,
            receives: true,
            escape: None,
            elevation: 0.0,
        }
    }
}

/// Sprites that share a texture. A ready-made occlusion mask is a batch of one, with an escape of zero.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// Only its alpha is read.
    pub texture: &'a wgpu::TextureView,
    /// The sprites.
    pub sprites: &'a [Sprite],
}

/// A 2D light, whose brightness falls as (1 − distance / range)².
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    /// Where it is.
    pub position: DVec2,
    /// How high above the ground.
    pub height: f32,
    /// Where its light ends. `None` is ambient light, which is never traced.
    pub range: Option<f32>,
    /// Its linear colour.
    pub colour: [f32; 3],
    /// Its size, which softens its shadows. It may be sunk this far into a wall.
    pub radius: f32,
    /// Whether it is traced.
    pub casts: bool,
}

impl Light {
    /// A white point light with hard shadows.
    pub fn point(position: impl Into<DVec2>, range: f32) -> Self {
        Self { position: position.into(), range: Some(range), ..Self::default() }
    }
}

impl Default for Light {
    fn default() -> Self {
        Self { position: DVec2::ZERO, height: 0.75, range: None, colour: [1.0; 3], radius: 0.0, casts: true }
    }
}

/// 2D settings. Any field may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The field's resolution against the screen's: 1, a half, a third and so on, to an eighth.
    pub scale: f32,
    /// Casters this many pixels off the screen still cast.
    pub guard_pixels: u32,
    /// The most steps of a ray. One that runs out is dark.
    pub steps: u32,
    /// Shadows end this far from their caster, and fade over the last third.
    pub max_distance: Option<f32>,
    /// Shadows snap to a grid of this spacing.
    pub snap: Option<f32>,
    /// Strength, tint, bands and dither. Softness comes from each light's radius.
    pub style: Style,
    /// Change it to rebuild the field, as after writing to a sprite's texture.
    pub revision: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scale: 0.5,
            guard_pixels: 128,
            steps: 32,
            max_distance: None,
            snap: None,
            style: Style::default(),
            revision: 0,
        }
    }
}

/// What is on the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The point at the screen's middle.
    pub centre: DVec2,
    /// The zoom.
    pub pixels_per_unit: f32,
    /// The screen's pixels.
    pub size: [u32; 2],
}

/// The world that the mask covers, from its top left corner to its bottom right.
pub type Extent = [DVec2; 2];

/// Draws the host's own casters into the mask: an `R32Uint` target, to which it writes [`OWN_CASTER`](super::OWN_CASTER).
pub type OwnDraws<'a> = &'a mut dyn FnMut(&mut wgpu::RenderPass, Extent);

/// One 2D frame.
pub struct Frame<'a> {
    /// The camera.
    pub camera: Camera,
    /// The settings.
    pub settings: Settings,
    /// Sprites and tiles.
    pub batches: &'a [Batch<'a>],
    /// Shaders number the lights as this list does.
    pub lights: &'a [Light],
    /// For each pixel of the screen, a signed normal and an elevation to add to its sprite's.
    pub surfaces: Option<&'a wgpu::TextureView>,
    /// For casters that are not sprites. With it, the field is rebuilt every frame.
    pub own_draws: Option<OwnDraws<'a>>,
    /// Whether to fill [`Shadows2d::light`](super::Shadows2d::light). Hosts that call the WGSL functions need not.
    pub accumulate: bool,
}

impl<'a> Frame<'a> {
    /// A frame with the default settings.
    pub fn new(camera: Camera, batches: &'a [Batch<'a>], lights: &'a [Light]) -> Self {
        Self {
            camera,
            settings: Settings::default(),
            batches,
            lights,
            surfaces: None,
            own_draws: None,
            accumulate: true,
        }
    }
}
