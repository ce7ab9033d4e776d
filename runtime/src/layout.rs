//! The structures that the shaders read. A test checks each against the WGSL.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use shadowbake_shaders::codes::{FAST_QUALITY, HIGH_QUALITY};
use shadowbake_shaders::debug;

use crate::frame::DEFAULT_STEPS;
use crate::settings::ExtraLayers;
use crate::{DebugView, Frame, Lamp, MAX_LAMPS, MAX_SUNS, Quality, Style, Sun};

/// Where detail is missing, a ray is lifted no further than this, so that it stays under the lowest roof.
const MAX_LIFT_METRES: f32 = 0.5;
/// How far a drawn surface may be under its baked one, as with another LOD or with displacement.
const MAX_MISMATCH_METRES: f32 = 0.25;
/// Squares of longer lengths would overflow in the shaders.
const MAX_LENGTH: f32 = 1e12;
/// With fewer, the sky's filter would be as wide as the view.
const MIN_SKY_RAYS: u32 = 4096;
/// More steps than this could trip a driver's watchdog.
const MAX_STEPS: u32 = 1024;

/// Declares a structure, and for tests the offset of each field under its WGSL name.
macro_rules! shared {
    ($name:ident = $wgsl:literal { $($field:ident: $type:ty),* $(,)? }) => {
        #[repr(C)]
        #[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name {
            $(pub $field: $type),*
        }

        #[cfg(test)]
        impl $name {
            pub const LAYOUT: $crate::layout::Described =
                ($wgsl, size_of::<Self>(), &[$((stringify!($field), std::mem::offset_of!(Self, $field))),*]);
        }
    };
}
pub(crate) use shared;

#[cfg(test)]
pub type Described = (&'static str, usize, &'static [(&'static str, usize)]);

shared!(GpuStyle = "SbStyle" { tint: Vec3, strength: f32, bands: u32, dither: u32, _pad: [u32; 2] });
shared!(GpuLight = "SbLight" {
    place: Vec3, reach: f32, axis: Vec3, cone_cosine: f32, size: f32, steps: u32, quality: u32, map: u32,
    style: GpuStyle, depth_steps: u32, back_faces: u32, _pad: [u32; 2],
});
shared!(GpuFrame = "SbFrame" {
    eye: Vec3, max_lift: f32, trees: [[u32; 4]; 3], atlas_texel: Vec3, lamp_count: u32,
    contact_reach: f32, contact_steps: u32, contact_strength: f32, sun_count: u32, glass_layer: u32,
    max_mismatch: f32, metre: f32, sky_reach: f32, sky_layer: u32, debug_view: u32, debug_layer: u32, sky_rays: u32,
    lights: [GpuLight; MAX_SUNS + MAX_LAMPS], lamp_spheres: [[f32; 4]; MAX_LAMPS],
});
shared!(GpuNode = "SbNode" { low: Vec3, skip: u32, high: Vec3, shape: u32 });
shared!(GpuShape = "SbShape" { to_local: [[f32; 4]; 3], size: Vec3, kind: u32, low: Vec3, voxel: f32, high: Vec3, extent: f32 });

impl From<Style> for GpuStyle {
    fn from(style: Style) -> Self {
        Self {
            tint: style.tint.into(),
            strength: style.strength.clamp(0.0, 1.0),
            bands: style.bands.map_or(0, |bands| bands.clamp(2, 4).into()),
            dither: style.dither.into(),
            _pad: [0; 2],
        }
    }
}

impl GpuLight {
    fn new(style: Style, back_faces: bool) -> Self {
        let quality = match style.quality {
            Quality::Fast => FAST_QUALITY,
            Quality::High => HIGH_QUALITY,
        };
        Self { quality, style: style.into(), back_faces: back_faces.into(), ..Zeroable::zeroed() }
    }

    /// `None` if it casts nothing.
    fn of_sun(sun: &Sun, units_per_metre: f32) -> Option<Self> {
        let place = sun.toward.try_normalize()?;
        let reach = sun.ray_metres * units_per_metre;
        let size = sun.style.softness.radians();
        let steps = if sun.steps == 0 { DEFAULT_STEPS } else { sun.steps.min(MAX_STEPS) };
        let light = Self { place, reach: reach.min(MAX_LENGTH), size, steps, ..Self::new(sun.style, sun.back_faces) };
        (reach > 0.0 && size.is_finite()).then_some(light)
    }

    /// `None` if it casts nothing.
    fn of_lamp(lamp: &Lamp, anchor: DVec3) -> Option<Self> {
        let mut light = Self {
            place: (lamp.position - anchor).as_vec3(),
            reach: lamp.range.min(MAX_LENGTH),
            cone_cosine: -1.0,
            size: lamp.radius.max(0.0),
            steps: DEFAULT_STEPS,
            depth_steps: lamp.steps.min(MAX_STEPS),
            ..Self::new(lamp.style, lamp.back_faces)
        };
        if let Some(spot) = lamp.spot
            && let Some(axis) = spot.direction.try_normalize()
        {
            light.axis = axis;
            light.cone_cosine = spot.half_angle_radians.min(std::f32::consts::PI).cos();
        }
        (lamp.casts && lamp.range > 0.0 && light.place.is_finite() && lamp.radius.is_finite()).then_some(light)
    }

    /// Around all that a lamp lights. A narrow cone fits in a smaller one than its range does.
    fn bounding_sphere(&self) -> [f32; 4] {
        if self.cone_cosine <= 0.5 {
            return self.place.extend(self.reach).into();
        }
        let radius = self.reach / (2.0 * self.cone_cosine);
        (self.place + self.axis * radius).extend(radius).into()
    }

    pub fn has_soft_cone(&self) -> bool {
        self.quality == FAST_QUALITY && self.size > 0.0
    }
}

impl GpuFrame {
    /// Everything but the trees and the atlas. A light with a number that is not one casts nothing.
    pub fn new(frame: &Frame, extra: ExtraLayers, anchor: DVec3, units_per_metre: f32) -> Self {
        let contact = frame.contact.unwrap_or_default();
        let mut gpu = Self {
            eye: (frame.eye - anchor).as_vec3(),
            max_lift: MAX_LIFT_METRES * units_per_metre,
            max_mismatch: MAX_MISMATCH_METRES * units_per_metre,
            metre: units_per_metre,
            sun_count: frame.suns.len().min(MAX_SUNS) as u32,
            lamp_count: frame.lamps.len().min(MAX_LAMPS) as u32,
            contact_reach: frame.contact.map_or(0.0, |contact| contact.reach_metres * units_per_metre),
            contact_steps: contact.steps.clamp(1, MAX_STEPS),
            contact_strength: contact.strength.clamp(0.0, 1.0),
            ..Zeroable::zeroed()
        };
        let (suns, lamps) = gpu.lights.split_at_mut(MAX_SUNS);
        for (light, sun) in suns.iter_mut().zip(frame.suns) {
            *light = GpuLight::of_sun(sun, units_per_metre).unwrap_or_else(Zeroable::zeroed);
        }
        for ((light, sphere), lamp) in lamps.iter_mut().zip(&mut gpu.lamp_spheres).zip(frame.lamps) {
            *light = GpuLight::of_lamp(lamp, anchor).unwrap_or_else(Zeroable::zeroed);
            *sphere = light.bounding_sphere();
        }
        if let Some(sky) = extra.sky.filter(|sky| sky.reach_metres > 0.0) {
            gpu.sky_reach = (sky.reach_metres * units_per_metre).min(MAX_LENGTH);
            gpu.sky_rays = sky.rays.max(MIN_SKY_RAYS);
            gpu.sky_layer = gpu.mask_layers();
        }
        if let Some(view) = extra.debug_view {
            gpu.debug_view = view.in_shader().code;
            gpu.debug_layer = gpu.mask_layers();
        }
        gpu
    }

    /// The suns have the first layer of a mask, and each four lamps have one. Whatever else the frame has follows.
    pub fn mask_layers(&self) -> u32 {
        1 + self.lamp_count.div_ceil(4).max(self.sky_layer).max(self.debug_layer).max(self.glass_layer)
    }

    /// The layers that a mask is resolved to.
    pub fn plain_layers(&self) -> u32 {
        self.sun_count + self.lamp_count + u32::from(self.sky_layer != 0)
    }

    pub fn debug_view(&self) -> Option<debug::View> {
        let mut views = DebugView::ALL.iter().map(|view| view.in_shader());
        views.find(|view| self.debug_layer != 0 && view.code == self.debug_view)
    }
}

#[cfg(test)]
pub mod tests {
    use shadowbake_shaders::{Pass, Variant};

    use super::*;

    pub fn assert_layouts(source: &str, layouts: &[Described]) {
        let module = naga::front::wgsl::parse_str(source).unwrap();
        for &(name, size, fields) in layouts {
            let (_, found) = module.types.iter().find(|(_, found)| found.name.as_deref() == Some(name)).unwrap();
            let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
            let theirs: Vec<_> =
                members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).collect();
            let ours: Vec<_> = fields.iter().copied().filter(|(name, _)| !name.starts_with('_')).collect();
            assert_eq!((size, ours), (*span as usize, theirs), "{name}");
        }
    }

    #[test]
    fn structures_match_the_shaders() {
        let source = shadowbake_shaders::pass(Pass::Trace, Variant::default(), None);
        assert_layouts(
            &source,
            &[GpuStyle::LAYOUT, GpuLight::LAYOUT, GpuFrame::LAYOUT, GpuNode::LAYOUT, GpuShape::LAYOUT],
        );
    }
}
