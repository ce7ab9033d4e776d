//! Where the mask lies in the world, and the structures that the shaders read.

use bytemuck::Zeroable;
use glam::{DVec2, UVec2, Vec2, Vec3, Vec4};
use shadowbake_shaders::flat;

use super::{Camera, Extent, Light, Settings, Sprite};
use crate::layout::{GpuStyle, shared};

shared!(GpuSprite = "SbSprite" {
    centre: Vec2, right: Vec2, down: Vec2, escape: f32, elevation: f32, uv: Vec4, casts: u32, receives: u32, _pad: [u32; 2]
});
shared!(GpuLight2d = "SbLight2d" {
    position: Vec2, height: f32, range: f32, colour: Vec3, radius: f32,
    horizon: u32, directions: u32, _pad: [u32; 2],
});
shared!(GpuFlat = "SbFlat" {
    corner: Vec2, mask_size: Vec2, grid: Vec2, snap: f32, pixels_per_unit: f32,
    texel: f32, max_distance: f32, steps: u32, light_count: u32, style: GpuStyle,
});

/// Lights past this many directions in all have no horizon, so all of their pixels trace.
const MAX_DIRECTIONS: u32 = 1 << 21;

/// Stands for the ground, where there is no sprite.
pub fn ground() -> GpuSprite {
    GpuSprite { receives: 1, ..Zeroable::zeroed() }
}

/// The mask moves by whole texels of a lattice through the world's origin, so the field holds still as the camera pans.
#[derive(Clone, Copy, PartialEq)]
pub struct Lattice {
    /// The mask's corner, in pixels from the world's origin with y down.
    corner: DVec2,
    zoom: f64,
    pub texel: u32,
    pub mask_size: UVec2,
}

impl Lattice {
    /// The guard band shrinks if the mask would be over `max_side`.
    pub fn new(camera: Camera, settings: &Settings, max_side: u32) -> Self {
        let (size, texel) = (UVec2::from(camera.size), (settings.scale.recip().round() as u32).clamp(1, 8));
        let step = texel * flat::FLOOD_SPACING;
        let guard = settings.guard_pixels.min(max_side.saturating_sub(size.max_element() + 2 * step) / 2);
        let zoom = f64::from(camera.pixels_per_unit);
        let corner = ((screen_corner(camera) - f64::from(guard)) / f64::from(step)).floor() * f64::from(step);
        Self {
            corner,
            zoom,
            texel,
            mask_size: ((size + 2 * guard + 2 * step - 1) / step).min(UVec2::splat(max_side / step)) * step,
        }
    }

    fn pixel(&self, position: DVec2) -> Vec2 {
        (position * DVec2::new(self.zoom, -self.zoom) - self.corner).as_vec2()
    }

    pub fn extent(&self) -> Extent {
        [self.corner, self.corner + self.mask_size.as_dvec2()].map(|pixel| pixel / DVec2::new(self.zoom, -self.zoom))
    }

    pub fn sprite(&self, sprite: &Sprite) -> GpuSprite {
        let (zoom, turn) = (self.zoom as f32, Vec2::from_angle(-sprite.radians));
        GpuSprite {
            centre: self.pixel(sprite.position),
            right: turn * sprite.scale.x * zoom / 2.0,
            down: turn.perp() * sprite.scale.y * zoom / 2.0,
            escape: (sprite.escape.unwrap_or(1.5 * sprite.scale.abs().max_element()) * zoom).clamp(0.0, 8192.0),
            elevation: sprite.elevation,
            uv: sprite.uv.into(),
            casts: sprite.casts.into(),
            receives: sprite.receives.into(),
            _pad: [0; 2],
        }
    }

    /// Its horizon takes the words from `next_word` on.
    pub fn light(&self, light: &Light, next_word: &mut u32) -> GpuLight2d {
        let zoom = self.zoom as f32;
        let (range, radius) = (
            light.range.map_or(0.0, |range| (range * zoom).max(1e-3)),
            if light.casts { light.radius.max(0.0) * zoom } else { -1.0 },
        );
        let position = self.pixel(light.position);
        let reaches_mask = position.distance(position.clamp(Vec2::ZERO, self.mask_size.as_vec2())) < range;
        let is_surveyed = light.casts && reaches_mask && *next_word < MAX_DIRECTIONS;
        let (horizon, directions) = (*next_word, if is_surveyed { flat::directions(range) } else { 0 });
        *next_word += directions;
        GpuLight2d {
            position,
            horizon,
            directions,
            _pad: [0; 2],
            height: light.height,
            range,
            colour: light.colour.into(),
            radius,
        }
    }

    pub fn uniform(&self, camera: Camera, settings: &Settings, light_count: usize) -> GpuFlat {
        let snap = settings.snap.map_or(0.0, |snap| f64::from(snap) * self.zoom);
        GpuFlat {
            corner: (screen_corner(camera) - self.corner).as_vec2(),
            mask_size: self.mask_size.as_vec2(),
            grid: if snap > 0.0 { (-self.corner).rem_euclid(DVec2::splat(snap)).as_vec2() } else { Vec2::ZERO },
            snap: snap as f32,
            pixels_per_unit: self.zoom as f32,
            texel: self.texel as f32,
            max_distance: settings.max_distance.map_or(1e9, |distance| (distance * self.zoom as f32).max(1e-3)),
            steps: settings.steps.clamp(1, 1024),
            light_count: light_count as u32,
            style: settings.style.into(),
        }
    }
}

fn screen_corner(camera: Camera) -> DVec2 {
    camera.centre * DVec2::new(1.0, -1.0) * f64::from(camera.pixels_per_unit)
        - UVec2::from(camera.size).as_dvec2() / 2.0
}

#[test]
fn structures_match_the_shaders() {
    crate::layout::tests::assert_layouts(
        &flat::accumulate(),
        &[GpuSprite::LAYOUT, GpuLight2d::LAYOUT, GpuFlat::LAYOUT],
    );
}
