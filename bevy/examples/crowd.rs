//! Prints the plugin's CPU time for a frame with few still instances, and with many.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "common/headless.rs"]
mod headless;

use std::path::Path;

use bevy::prelude::*;
use shadowbake::format::Key;
use shadowbake::{Model, Settings};
use shadowbake_bevy::{BakedShadows, ShadowPack};
use shadowbake_fixtures::shapes::cuboid;

use crate::headless::Headless;

const TIMED_FRAMES: usize = 41;
const CRATES_IN_A_ROW: usize = 100;

fn main() -> Result {
    let mut headless = Headless::new(Path::new("."), UVec2::splat(32), |_| ());
    let model = Model::from_triangles(cuboid([-0.5; 3], [0.5; 3]));
    let pack = shadowbake::bake_model(&model, Key::plain("crate"), &Settings::default())?;
    let pack = headless.world().add_asset(ShadowPack::new(pack)?);
    let mesh = headless.world().add_asset::<Mesh>(Cuboid::default());
    let material = headless.world().add_asset::<StandardMaterial>(Headless::matte());
    headless.spawn_sun(vec3(0.5, 1.0, 0.3), 3.0);
    let view = Transform::from_xyz(-5.0, 6.0, -5.0).looking_at(vec3(20.0, 0.0, 20.0), Vec3::Y);
    headless.spawn_camera(view, default());

    for numbers in [0..10, 10..10_000] {
        for number in numbers {
            let place = vec3((number % CRATES_IN_A_ROW) as f32, 0.0, (number / CRATES_IN_A_ROW) as f32) * 2.0;
            let drawn = (Mesh3d(mesh.clone()), MeshMaterial3d(material.clone()), Transform::from_translation(place));
            headless.world().spawn((drawn, BakedShadows::new(pack.clone())));
        }
        headless.settle();
        let mut times = Vec::new();
        for _ in 0..TIMED_FRAMES {
            headless.update();
            times.push(headless.status().cpu_time);
        }
        times.sort();
        println!("{} instances: {:?}", headless.status().instances, times[TIMED_FRAMES / 2]);
    }
    Ok(())
}
