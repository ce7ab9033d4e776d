//! Whatever goes wrong, the game keeps drawing with Bevy's shadows.

use bevy::asset::LoadState;
use bevy::prelude::*;
use shadowbake_bevy::BakedShadows;
use shadowbake_fixtures::Gltf;

use crate::assets::{save, spawn};
use crate::stage::*;

#[test]
fn a_missing_or_damaged_pack_is_named() {
    for (content, cause) in [(None, "not found"), (Some("<html>"), "not a shadowbake pack")] {
        let mut stage = Stage::new();
        Gltf::of(&block()).save(stage.folder.path().join("level.glb"));
        if let Some(content) = content {
            std::fs::write(stage.folder.path().join("level.sdfv"), content).unwrap();
        }
        let level = spawn(&mut stage);
        stage.assert_sun_shadows(&block());
        let pack = stage.world().get::<BakedShadows>(level).unwrap().pack.clone();
        let LoadState::Failed(error) = stage.world().resource::<AssetServer>().load_state(&pack) else { panic!() };
        assert!(error.to_string().contains("level.sdfv") && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_asset_that_the_pack_lacks_is_one_error() {
    let mut stage = Stage::new();
    save(&stage, &Gltf::of(&block()), &Gltf::of(&shifted(&block(), Vec3::X * 2.0)));
    let level = spawn(&mut stage);
    stage.edit(level).get_mut::<BakedShadows>().unwrap().asset = Some("tower".into());
    stage.assert_sun_shadows(&block());
    assert!(matches!(&stage.errors()[..], [only] if only.contains("tower") && only.contains("baked")));
}

/// Changes Bevy's shader as another release might.
fn rename_in_bevys_shader(stage: &mut Stage, from: &str, to: &str) {
    let handle: Handle<Shader> = stage.world().load_asset("embedded://bevy_pbr/render/pbr_functions.wesl");
    let (from, to) = (from.to_owned(), to.to_owned());
    let rename = move |mut shaders: ResMut<Assets<Shader>>, mut is_done: Local<bool>| {
        if !*is_done && let Some(mut shader) = shaders.get_mut(&handle) {
            *shader = Shader::from_wesl(shader.source.as_str().replace(&from, &to), shader.path.clone());
            *is_done = true;
        }
    };
    stage.headless.app.add_systems(Update, rename);
}

#[test]
fn a_shader_that_cannot_be_hooked_is_one_error() {
    // The first is noticed at once, and the second only when the edited shader fails to compile.
    for (from, to) in [("light_contrib", "contribution"), ("light_id", "light_number")] {
        let mut stage = Stage::new();
        rename_in_bevys_shader(&mut stage, from, to);
        save(&stage, &Gltf::of(&block()), &Gltf::of(&shifted(&block(), Vec3::X * 2.0)));
        spawn(&mut stage);
        stage.assert_sun_shadows(&block());
        assert!(matches!(&stage.errors()[..], [only] if only.contains("cannot hook")), "{:?}", stage.errors());
    }
}
