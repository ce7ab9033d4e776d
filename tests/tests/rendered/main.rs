//! Rendered probes. Each asserts both light and shadow, pixel by pixel, or has a control frame beside it.

mod debug_views;
mod engines;
mod flat;
mod hosts;
mod instances;
mod lamps;
mod manual;
mod maps;
mod march;
mod movers;
mod penumbra;
mod queries;
mod reads;
mod receivers;
mod reuse;
mod sky;
mod streaming;
mod styles;
mod thin;
mod views;

use glam::DVec3;
use shadowbake_fixtures::{Triangle, shapes};
use shadowbake_runtime::{Frame, Lamp, Quality, Style, Sun};
use shadowbake_tests::{Rig, Shot, overhead, sun};

fn floor() -> Vec<Triangle> {
    shapes::plate([0.0; 3], 20.0)
}

/// A box that floats, so that its whole shadow is on the floor.
fn block() -> Vec<Triangle> {
    shapes::cuboid([-0.5, 1.0, -0.7], [0.5, 1.5, 0.7])
}

fn hard_sun() -> Sun {
    sun([0.5, 1.0, 0.2], 0.0)
}

/// The sun at `High` and at `Fast`.
fn each_quality(sun: Sun) -> [Sun; 2] {
    [Quality::High, Quality::Fast].map(|quality| Sun { style: Style { quality, ..sun.style }, ..sun })
}

fn floor_from_above(rig: &Rig) -> Shot {
    rig.shoot(&floor(), overhead([0.0, 10.0, 0.0], 4.0))
}

fn lamplit(rig: &mut Rig, shot: &Shot, lamp: Lamp) -> Vec<f32> {
    rig.show(shot, Frame { lamps: &[lamp], ..Frame::default() }, "show_lamp(pixel)")
}

fn lamp_clear(casters: &[Triangle], hit: shadowbake_tests::Hit, lamp: DVec3, margin: f64) -> Option<bool> {
    shadowbake_tests::clear(casters, hit, lamp - hit.point, lamp.distance(hit.point), margin)
}
