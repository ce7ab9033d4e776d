//! Decides which layers a frame needs.

use glam::{DVec3, Vec2};
use shadowbake_shaders::maps::{self, FACES};

use super::caster::Caster;
use super::settings::{MapSettings, Method};
use super::textures::{ArraySize, MapSizes};
use crate::frame::{Frame, MAX_LAMPS, MAX_SUNS};
use crate::layout::GpuFrame;

const MIN_SIDE: u32 = 16;

/// What the maps need to know of the last update, besides the frame's uniform.
#[derive(Default)]
pub struct Lights {
    pub anchor: DVec3,
    pub units_per_metre: f32,
    brightest_sun: Option<usize>,
    /// A bit for each lamp that asks for a map.
    mapped_lamps: u64,
}

impl Lights {
    pub fn of(frame: &Frame, anchor: DVec3, units_per_metre: f32) -> Self {
        // Of equal suns, `max_by` gives the last that it sees, and the first should win.
        let suns = frame.suns.iter().take(MAX_SUNS).enumerate().rev();
        let brightest = suns.max_by(|(_, a), (_, b)| a.brightness.total_cmp(&b.brightness));
        let mut mapped_lamps = 0;
        for (index, lamp) in frame.lamps.iter().take(MAX_LAMPS).enumerate() {
            mapped_lamps |= u64::from(lamp.map) << index;
        }
        Self { anchor, units_per_metre, brightest_sun: brightest.map(|(index, _)| index), mapped_lamps }
    }
}

#[derive(Clone, Copy)]
pub struct NeededLayers {
    /// The sun that gets a map.
    pub sun: Option<usize>,
    pub dynamic_layer: bool,
    pub static_layer: bool,
    pub peel_layer: bool,
    pub glass: bool,
    /// Shadows fade between these distances from their caster, in the host's units.
    pub fade: Option<Vec2>,
    /// A bit for each lamp that asks for a map and casts.
    lamps: u64,
}

impl NeededLayers {
    pub fn of(frame: &GpuFrame, lights: &Lights, settings: &MapSettings, casters: &[Caster], own_draws: bool) -> Self {
        let casts = |light: usize| frame.lights[light].reach > 0.0;
        let sun = lights.brightest_sun.filter(|&sun| settings.method != Method::Field && casts(sun));
        let static_layer = sun.is_some() && settings.method == Method::Map;
        let mut casting_lamps = 0;
        for lamp in 0..MAX_LAMPS {
            casting_lamps |= u64::from(casts(MAX_SUNS + lamp)) << lamp;
        }
        Self {
            sun,
            dynamic_layer: own_draws || casters.iter().any(|caster| caster.moves() && !caster.is_glass()),
            static_layer,
            peel_layer: static_layer && settings.peel && settings.fade_metres.is_some(),
            glass: sun.is_some() && settings.coloured_glass && casters.iter().any(Caster::is_glass),
            fade: settings.fade_metres.map(|fade| Vec2::from(fade) * lights.units_per_metre),
            lamps: lights.mapped_lamps & casting_lamps,
        }
    }

    /// The lamps that get a map, by their place among all the lights.
    pub fn lamps(self) -> impl Iterator<Item = usize> {
        let is_mapped = move |lamp: &usize| (self.lamps >> lamp) & 1 == 1;
        (0..MAX_LAMPS).filter(is_mapped).take(maps::MAX_LAMPS).map(|lamp| MAX_SUNS + lamp)
    }

    pub fn sizes(self, settings: &MapSettings, max_side: u32) -> MapSizes {
        let side = settings.size.clamp(MIN_SIDE, max_side);
        let sun_layers = u32::from(self.sun.is_some()) + u32::from(self.static_layer) + u32::from(self.peel_layer);
        let lamp_side = settings.lamp_size.clamp(MIN_SIDE, max_side);
        MapSizes {
            sun: ArraySize { side, layers: sun_layers },
            lamps: ArraySize { side: lamp_side, layers: (FACES * self.lamps().count()) as u32 },
            glass_side: if self.glass { side / 2 } else { 1 },
        }
    }
}
