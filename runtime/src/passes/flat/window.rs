//! The part of the world that the mask covers, and the frame as the shaders read it there.

use bytemuck::Zeroable;
use glam::{DVec2, UVec2, Vec2, Vec3, Vec4};
use shadowbake_shaders::flat;

use super::scene::{Camera, Extent, Light, Settings, Sprite};
use crate::layout::{GpuStyle, shared};

shared!(GpuSprite = "SbSprite" {
    centre: Vec2,
    right: Vec2,
    down: Vec2,
    escape: f32,
    elevation: f32,
    uv: Vec4,
    casts: u32,
    receives: u32,
    _pad: [u32; 2],
});
shared!(GpuLight2d = "SbLight2d" {
    position: Vec2,
    height: f32,
    range: f32,
    colour: Vec3,
    radius: f32,
    horizon: u32,
    directions: u32,
    _pad: [u32; 2],
});
shared!(GpuFlat = "SbFlat" {
    corner: Vec2,
    mask_size: Vec2,
    grid: Vec2,
    snap: f32,
    pixels_per_unit: f32,
    texel: f32,
    max_distance: f32,
    steps: u32,
    light_count: u32,
    style: GpuStyle,
});

/// Lights past this many directions in all have no horizon, so all of their pixels trace.
const MAX_DIRECTIONS: u32 = 1 << 21;
const MAX_ESCAPE_PIXELS: f32 = 8192.0;
/// More steps than this could trip a driver's watchdog.
const MAX_STEPS: u32 = 1024;
/// The radius that tells the shaders that a light does not cast.
const NO_SHADOWS: f32 = -1.0;

/// Stands for the ground, where there is no sprite.
pub fn ground() -> GpuSprite {
    GpuSprite { receives: 1, ..Zeroable::zeroed() }
}

/// The screen and a guard band around it. It moves by whole texels of a grid through the world's origin, so the field
/// holds still as the camera pans.
#[derive(Clone, Copy, PartialEq)]
pub struct Window {
    /// Its top left corner, in pixels from the world's origin with y down.
    corner: DVec2,
    pixels_per_unit: f64,
    pub pixels_per_texel: u32,
    /// In pixels.
    pub size: UVec2,
}

impl Window {
    /// The guard band shrinks if the window would be over `max_side`.
    pub fn new(camera: Camera, settings: &Settings, max_side: u32) -> Self {
        let screen = UVec2::from(camera.size);
        let pixels_per_texel = (settings.scale.recip().round() as u32).clamp(1, 8);
        let step = pixels_per_texel * flat::FLOOD_SPACING;
        let room = max_side.saturating_sub(screen.max_element() + 2 * step);
        let guard = settings.guard_pixels.min(room / 2);
        let corner_in_steps = ((screen_corner(camera) - f64::from(guard)) / f64::from(step)).floor();
        // One more step makes up for rounding the corner down.
        let size_in_steps = (screen + 2 * guard).map(|pixels| (pixels.div_ceil(step) + 1).min(max_side / step));
        Self {
            corner: corner_in_steps * f64::from(step),
            pixels_per_unit: camera.pixels_per_unit.into(),
            pixels_per_texel,
            size: size_in_steps * step,
        }
    }

    pub fn extent(&self) -> Extent {
        [self.corner, self.corner + self.size.as_dvec2()].map(|pixel| pixel / self.world_to_pixels())
    }

    pub fn sprite(&self, sprite: &Sprite) -> GpuSprite {
        let half_size = sprite.scale * self.pixels(0.5);
        let rightward = Vec2::from_angle(-sprite.radians);
        let escape = sprite.escape.unwrap_or(1.5 * sprite.scale.abs().max_element());
        GpuSprite {
            centre: self.pixel_at(sprite.position),
            right: rightward * half_size.x,
            down: rightward.perp() * half_size.y,
            escape: self.pixels(escape).clamp(0.0, MAX_ESCAPE_PIXELS),
            elevation: sprite.elevation,
            uv: sprite.uv.into(),
            casts: sprite.casts.into(),
            receives: sprite.receives.into(),
            _pad: [0; 2],
        }
    }

    /// `horizon` is the first word that is free for its horizon, which takes one for each direction.
    pub fn light(&self, light: &Light, horizon: u32) -> GpuLight2d {
        let position = self.pixel_at(light.position);
        let range = light.range.map_or(0.0, |range| self.pixels(range).max(1e-3));
        let reaches_window = position.distance(position.clamp(Vec2::ZERO, self.size.as_vec2())) < range;
        let is_surveyed = light.casts && reaches_window && horizon < MAX_DIRECTIONS;
        GpuLight2d {
            position,
            height: light.height,
            range,
            colour: light.colour.into(),
            radius: if light.casts { self.pixels(light.radius.max(0.0)) } else { NO_SHADOWS },
            horizon,
            directions: if is_surveyed { flat::directions(range) } else { 0 },
            _pad: [0; 2],
        }
    }

    pub fn uniform(&self, camera: Camera, settings: &Settings, light_count: usize) -> GpuFlat {
        let snap = settings.snap.map_or(0.0, |snap| f64::from(snap) * self.pixels_per_unit);
        GpuFlat {
            corner: (screen_corner(camera) - self.corner).as_vec2(),
            mask_size: self.size.as_vec2(),
            grid: if snap > 0.0 { (-self.corner).rem_euclid(DVec2::splat(snap)).as_vec2() } else { Vec2::ZERO },
            snap: snap as f32,
            pixels_per_unit: self.pixels(1.0),
            texel: self.pixels_per_texel as f32,
            max_distance: settings.max_distance.map_or(1e9, |distance| self.pixels(distance).max(1e-3)),
            steps: settings.steps.clamp(1, MAX_STEPS),
            light_count: light_count as u32,
            style: settings.style.into(),
        }
    }

    fn pixels(&self, length: f32) -> f32 {
        length * self.pixels_per_unit as f32
    }

    fn world_to_pixels(&self) -> DVec2 {
        DVec2::new(self.pixels_per_unit, -self.pixels_per_unit)
    }

    fn pixel_at(&self, position: DVec2) -> Vec2 {
        (position * self.world_to_pixels() - self.corner).as_vec2()
    }
}

fn screen_corner(camera: Camera) -> DVec2 {
    let centre = camera.centre * DVec2::new(1.0, -1.0) * f64::from(camera.pixels_per_unit);
    centre - UVec2::from(camera.size).as_dvec2() / 2.0
}

#[test]
fn structures_match_the_shaders() {
    let layouts = [GpuSprite::LAYOUT, GpuLight2d::LAYOUT, GpuFlat::LAYOUT];
    crate::layout::tests::assert_layouts(&flat::accumulate(), &layouts);
}
