//! Decides which layers a frame needs.

use glam::{DVec3, Vec2};

use super::textures::Sizes;
use super::{Caster, MAX_LAMP_MAPS, MapSettings, Method};
use crate::layout::GpuFrame;
use crate::{Frame, MAX_LAMPS, MAX_SUNS};

/// What `Shadows` knows of the frame.
#[derive(Default)]
pub struct Lights {
    pub anchor: DVec3,
    pub units_per_metre: f32,
    pub brightest_sun: Option<usize>,
    /// A bit for each lamp that asks for a map.
    pub mapped_lamps: u64,
}

impl Lights {
    pub fn of(frame: &Frame, anchor: DVec3, units_per_metre: f32) -> Self {
        let suns = frame.suns.iter().take(MAX_SUNS).enumerate().rev();
        let brightest_sun = suns.max_by(|a, b| a.1.brightness.total_cmp(&b.1.brightness)).map(|(at, _)| at);
        let mapped_lamps = frame.lamps.iter().zip(0..MAX_LAMPS).map(|(lamp, at)| u64::from(lamp.map) << at).sum();
        Self { anchor, units_per_metre, brightest_sun, mapped_lamps }
    }
}

pub struct Needs {
    /// The sun that gets a map.
    pub sun: Option<usize>,
    pub movers: bool,
    pub still: bool,
    pub peel: bool,
    pub glass: bool,
    pub fade: Option<Vec2>,
    /// A bit for each lamp that asks for a map and casts.
    lamps: u64,
}

impl Needs {
    pub fn of(scene: &GpuFrame, lights: &Lights, settings: &MapSettings, casters: &[Caster], own_draws: bool) -> Self {
        let sun = lights.brightest_sun.filter(|&sun| settings.method != Method::Field && scene.lights[sun].reach > 0.0);
        let still = sun.is_some() && settings.method == Method::Map;
        let casting = scene.lights[MAX_SUNS..].iter().zip(0..).map(|(lamp, at)| u64::from(lamp.reach > 0.0) << at);
        Self {
            sun,
            still,
            movers: own_draws || casters.iter().any(|caster| caster.moves() && caster.glass.is_none()),
            peel: still && settings.peel && settings.fade_metres.is_some(),
            glass: sun.is_some() && settings.coloured_glass && casters.iter().any(|caster| caster.glass.is_some()),
            fade: settings.fade_metres.map(|fade| Vec2::from(fade) * lights.units_per_metre),
            lamps: lights.mapped_lamps & casting.sum::<u64>(),
        }
    }

    /// The lights that get six faces.
    pub fn lamps(&self) -> impl Iterator<Item = usize> {
        (0..MAX_LAMPS).filter(|lamp| self.lamps >> lamp & 1 == 1).map(|lamp| MAX_SUNS + lamp).take(MAX_LAMP_MAPS)
    }

    pub fn sizes(&self, settings: &MapSettings, max_side: u32) -> Sizes {
        let [size, lamp_size] = [settings.size, settings.lamp_size].map(|side| side.clamp(16, max_side));
        Sizes {
            sun: [size, u32::from(self.sun.is_some()) + u32::from(self.still) + u32::from(self.peel)],
            lamps: [lamp_size, 6 * self.lamps().count() as u32],
            glass: if self.glass { size / 2 } else { 1 },
        }
    }
}
