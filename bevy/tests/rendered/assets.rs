//! Levels and packs from the asset server.

use bevy::prelude::*;
use serde_json::json;
use shadowbake::Bake;
use shadowbake_bevy::BakedShadows;
use shadowbake_fixtures::shapes::cuboid;
use shadowbake_fixtures::{Gltf, Triangle};

use crate::stage::*;

/// Writes `level.glb`, and bakes `baked` to `level.sdfv` as the command does.
pub fn save(stage: &Stage, drawn: &Gltf, baked: &Gltf) {
    let folder = stage.folder.path();
    drawn.save(folder.join("level.glb"));
    save_pack(stage, baked);
}

fn save_pack(stage: &Stage, baked: &Gltf) {
    let mut bake = Bake::new(baked.save(stage.folder.path().join("baked.glb"))).unwrap();
    bake.assets[0].settings.voxel_metres = Some(0.04);
    bake.to_file(stage.folder.path().join("level.sdfv")).unwrap();
}

/// Spawns the level as a game does, and waits until both files have loaded or failed.
pub fn spawn(stage: &mut Stage) -> Entity {
    let server = stage.world().resource::<AssetServer>().clone();
    let scene = server.load("level.glb#Scene0");
    let pack = server.load("level.sdfv");
    let level = stage.world().spawn((WorldAssetRoot(scene.clone()), BakedShadows::new(pack.clone()))).id();
    let has_ended = || server.load_state(&pack).is_loaded() || server.load_state(&pack).is_failed();
    stage.headless.update_until(|_| server.is_loaded_with_dependencies(&scene) && has_ended());
    stage.headless.spawn_sun(SUN, 0.5);
    stage.headless.settle();
    level
}

fn named(stage: &mut Stage, name: &str) -> Entity {
    let world = stage.world();
    world.query::<(Entity, &Name)>().iter(world).find(|(_, own)| own.as_str() == name).unwrap().0
}

fn slab(low: [f32; 3]) -> Vec<Triangle> {
    shifted(&cuboid([0.0; 3], [0.8, 0.2, 0.8]), low.into())
}

#[test]
fn a_level_has_its_door_its_animated_node_and_its_bulb_as_they_were_baked() {
    let mut gltf = Gltf::of(&block());
    let door =
        json!({"name": "Door", "translation": [1.5, 1.5, 0], "scale": [2, 2, 2], "extras": {"shadow_volume": true}});
    gltf.add(&cuboid([0.0; 3], [0.4, 0.1, 0.4]), door);
    gltf.add(&slab([-1.5, 1.5, 1.5]), json!({"name": "Bulb", "extras": {"shadow_cast": false}}));
    let fan = gltf.add(&slab([0.5, 1.5, 1.5]), json!({}));
    let times = gltf.accessor(&[0f32, 1.0], 5126, "SCALAR");
    let places = gltf.accessor(&[[0f32; 3], [1.0; 3]], 5126, "VEC3");
    let channel = json!({"sampler": 0, "target": {"node": fan, "path": "translation"}});
    gltf.push("animations", json!({"samplers": [{"input": times, "output": places}], "channels": [channel]}));

    let mut stage = Stage::new();
    save(&stage, &gltf, &gltf);
    let level = spawn(&mut stage);
    let still = [block(), slab([0.5, 1.5, 1.5])].concat();
    stage.assert_sun_shadows(&[still.clone(), slab([1.5, 1.5, 0.0])].concat());
    assert_eq!(stage.headless.status().instances, 2);

    let door = named(&mut stage, "Door");
    stage.edit(door).get_mut::<Transform>().unwrap().translation.z = -1.5;
    let carried = slab([-1.8, 1.5, -1.5]);
    stage.headless.spawn_triangles(corners(&carried), None).insert(ChildOf(level));
    stage.assert_sun_shadows(&[still.clone(), carried.clone(), slab([1.5, 1.5, -1.5])].concat());
    stage.world().despawn(door);
    stage.assert_sun_shadows(&[still, carried].concat());
}

#[test]
fn a_pack_reloads_when_it_is_baked_again_and_stays_when_it_is_damaged() {
    let mut stage = Stage::new();
    let unseen = Gltf::of(&slab([20.0, 2.0, 0.0]));
    save(&stage, &unseen, &Gltf::of(&block()));
    let level = spawn(&mut stage);
    stage.assert_sun_shadows(&block());

    let pack = stage.world().get::<BakedShadows>(level).unwrap().pack.clone();
    let mut events = stage.world().resource::<Messages<AssetEvent<_>>>().get_cursor_current();
    let moved = shifted(&block(), Vec3::X * 1.5);
    save_pack(&stage, &Gltf::of(&moved));
    stage
        .headless
        .update_until(|headless| events.read(headless.world().resource()).any(|event| event.is_modified(&pack)));
    stage.assert_sun_shadows(&moved);

    let draft = stage.folder.path().join("draft");
    std::fs::write(&draft, "SDFV and no more").unwrap();
    std::fs::rename(draft, stage.folder.path().join("level.sdfv")).unwrap();
    let server = stage.world().resource::<AssetServer>().clone();
    stage.headless.update_until(|_| server.load_state(&pack).is_failed());
    // This streams it all in again, from the file that is no longer on disk.
    stage.world().resource_mut::<shadowbake_bevy::ShadowbakeSettings>().vram_bytes /= 2;
    stage.assert_sun_shadows(&moved);
}
