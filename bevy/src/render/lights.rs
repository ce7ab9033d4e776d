//! Gives each of Bevy's lights its number in our frame.
//!
//! Bevy sorts and filters its lights in ways of its own for each view, and has no spare field in them. So the number
//! rides in the lowest bits of a light's depth bias, which changes that by a hundred-thousandth.

use bevy::pbr::{ExtractedDirectionalLight, ExtractedPointLight};
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::sync_world::{MainEntity, MainEntityHashMap};
use shadowbake_runtime::glam::DVec3;
use shadowbake_runtime::{DebugView, Lamp, Sky, Sun};

use crate::lights::{ShadedLight, ShadedLights};
use crate::math;
use crate::stopwatch::Stopwatch;

/// They hold the number plus one, or 0 for a light that we do not shade.
pub const NUMBER_BITS: u32 = 0x7f;

#[derive(Resource, Default)]
pub struct FrameLights {
    pub eye: DVec3,
    pub suns: Vec<Sun>,
    pub lamps: Vec<Lamp>,
    pub sky: Option<Sky>,
    pub debug_view: Option<DebugView>,
    pub needs_masks: bool,
    pub numbered: MainEntityHashMap<Numbered>,
}

pub struct Numbered {
    number: u32,
    pub needs_map: bool,
}

pub fn extract(chosen: Extract<Res<ShadedLights>>, mut frame: ResMut<FrameLights>, stopwatch: Res<Stopwatch>) {
    let _lap = stopwatch.lap();
    let FrameLights { eye, suns, lamps, sky, debug_view, needs_masks, numbered } = &mut *frame;
    *sky = chosen.sky;
    *debug_view = chosen.debug_view;
    *needs_masks = !chosen.is_empty();
    *eye = math::position(chosen.eye);
    numbered.clear();
    list(&chosen.suns, suns, numbered);
    list(&chosen.lamps, lamps, numbered);
}

fn list<Light: Copy>(
    chosen: &[ShadedLight<Light>],
    lights: &mut Vec<Light>,
    numbered: &mut MainEntityHashMap<Numbered>,
) {
    lights.clear();
    for (number, &ShadedLight { entity, light, needs_map }) in (0..).zip(chosen) {
        lights.push(light);
        numbered.insert(entity.into(), Numbered { number, needs_map });
    }
}

pub fn number(
    mut suns: Query<(&MainEntity, &mut ExtractedDirectionalLight)>,
    mut lamps: Query<(&MainEntity, &mut ExtractedPointLight)>,
    frame: Res<FrameLights>,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    // Bevy extracts a light with a map anew in each frame, so these changes do not last.
    let stamp = |entity: &MainEntity, depth_bias: &mut f32, has_map: &mut bool| {
        let ours = frame.numbered.get(entity);
        // A GPU may flush a number that is too small to zero.
        let bias = if depth_bias.is_normal() { *depth_bias } else { f32::MIN_POSITIVE };
        *depth_bias = f32::from_bits(bias.to_bits() & !NUMBER_BITS | ours.map_or(0, |ours| ours.number + 1));
        // Even an empty map costs a pass for each of its faces.
        *has_map &= ours.is_none_or(|ours| ours.needs_map);
    };
    for (entity, sun) in &mut suns {
        let sun = sun.into_inner();
        stamp(entity, &mut sun.shadow_depth_bias, &mut sun.shadow_maps_enabled);
    }
    for (entity, lamp) in &mut lamps {
        let lamp = lamp.into_inner();
        stamp(entity, &mut lamp.shadow_depth_bias, &mut lamp.shadow_maps_enabled);
    }
}
