//! Lights take their shapes from Bevy's own components.

use bevy::camera::visibility::RenderLayers;
use bevy::light::SunDisk;
use bevy::prelude::*;
use shadowbake_bevy::ShadowStyle;

use crate::stage::*;

#[test]
fn each_light_gets_its_own_shadow() {
    let mut stage = Stage::new();
    stage.cast_unseen(&block());
    // These take numbers of Bevy's, or of ours, and light nothing that the camera sees.
    let hidden_sun = stage.headless.spawn_sun(Vec3::X, 0.5);
    stage.edit(hidden_sun).insert(RenderLayers::layer(1));
    stage.headless.spawn_lamp(vec3(0.0, -0.5, 0.0), 3.0, 0.0);

    let spot_place = vec3(-1.5, 4.5, 0.3);
    let sun = stage.headless.spawn_sun(SUN, 0.5);
    stage.edit(sun).get_mut::<DirectionalLight>().unwrap().color = Color::linear_rgb(1.0, 0.0, 0.0);
    let point = stage.headless.spawn_lamp(LAMP, 12.0, 0.0);
    stage.edit(point).get_mut::<PointLight>().unwrap().color = Color::linear_rgb(0.0, 1.0, 0.0);
    let color = Color::linear_rgb(0.0, 0.0, 1.0);
    let spot = SpotLight { color, outer_angle: 1.2, shadow_maps_enabled: true, ..default() };
    stage.world().spawn((spot, Transform::from_translation(spot_place).looking_at(Vec3::ZERO, Vec3::X)));

    stage.headless.settle();
    let shadowed = stage.headless.picture();
    stage.headless.set_shadows(false);
    stage.headless.settle();
    let unshadowed = stage.headless.picture();
    let channel = |at: usize| Vec::from_iter(shadowed.iter().zip(&unshadowed).map(|(some, all)| some[at] / all[at]));
    stage.assert_floor(stage.camera, &channel(0), true, |point| is_sunlit(&block(), point, SUN));
    stage.assert_floor(stage.camera, &channel(1), true, |point| is_lamplit(&block(), point, LAMP));
    stage.assert_floor(stage.camera, &channel(2), true, |point| is_lamplit(&block(), point, spot_place));
}

fn half_lit(stage: &mut Stage) -> usize {
    stage.headless.visibility().iter().filter(|share| (0.1..0.9).contains(*share)).count()
}

#[test]
fn a_larger_light_has_a_wider_penumbra_and_a_style_changes_it() {
    let mut stage = Stage::new();
    stage.cast_unseen(&block());
    let sun = stage.headless.spawn_sun(SUN, 0.0);
    let hard = half_lit(&mut stage);
    stage.edit(sun).insert(SunDisk { angular_size: 0.25, ..default() });
    assert!(hard < 20 && half_lit(&mut stage) > 300);
    stage.edit(sun).insert(ShadowStyle { bands: Some(2), strength: 0.95, ..default() });
    let banded = stage.headless.visibility();
    assert!(
        banded.iter().all(|&share| share == 1.0 || (share - 0.05).abs() < 0.01)
            && banded.iter().any(|&share| share < 1.0)
    );

    stage.world().despawn(sun);
    let lamp = stage.headless.spawn_lamp(LAMP, 12.0, 0.0);
    let hard = half_lit(&mut stage);
    stage.edit(lamp).get_mut::<PointLight>().unwrap().radius = 0.3;
    assert!(hard < 20 && half_lit(&mut stage) > 300);
}
