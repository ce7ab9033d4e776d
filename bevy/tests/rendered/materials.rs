//! Materials stay as they are.

use bevy::light::{NotShadowCaster, TransmittedShadowReceiver};
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use shadowbake_fixtures::shapes::plate;

use crate::headless::Headless;
use crate::stage::*;

#[derive(Asset, AsBindGroup, Clone, Default, TypePath)]
struct Extension {
    #[uniform(100)]
    unused: Vec4,
}

impl MaterialExtension for Extension {}

#[test]
fn extended_and_masked_materials_take_shadows() {
    type Extended = ExtendedMaterial<StandardMaterial, Extension>;
    let mut stage = Stage::with(|app| {
        app.add_plugins(MaterialPlugin::<Extended>::default());
    });
    stage.headless.spawn_sun(SUN, 0.5);
    stage.cast_unseen(&block());
    let base = StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..Headless::matte() };
    let material = stage.world().add_asset::<Extended>(Extended { base, extension: default() });
    let floor = stage.floor;
    stage.edit(floor).remove::<MeshMaterial3d<StandardMaterial>>().insert(MeshMaterial3d(material));
    stage.assert_sun_shadows(&block());
}

/// A pane 0.9 m up hides the floor. Its shadow lies half a metre from the floor's.
fn add_pane(stage: &mut Stage, material: StandardMaterial) -> Entity {
    let material = MeshMaterial3d(stage.world().add_asset::<StandardMaterial>(material));
    stage
        .headless
        .spawn_triangles(corners(&plate([0.0, 0.9, 0.0], 20.0)), None)
        .insert((material, NotShadowCaster))
        .id()
}

#[test]
fn a_transparent_surface_has_its_own_shadow_and_not_the_floors() {
    let (mut stage, _) = sunny();
    let base_color = Color::WHITE.with_alpha(0.98);
    add_pane(&mut stage, StandardMaterial { base_color, alpha_mode: AlphaMode::Blend, ..Headless::matte() });
    let picture = stage.headless.visibility();
    stage.assert_plane(stage.camera, 0.9, &picture, true, |point| is_sunlit(&block(), point, SUN));
}

#[test]
fn light_that_comes_through_a_leaf_is_shadowed() {
    let (mut stage, _) = sunny();
    let pane = add_pane(&mut stage, StandardMaterial { diffuse_transmission: 0.8, ..Headless::matte() });
    stage.edit(pane).insert(TransmittedShadowReceiver);
    let camera = stage.camera;
    stage.edit(camera).insert(Transform::from_xyz(0.0, 0.2, 0.0).looking_at(Vec3::Y, Vec3::Z));
    let picture = stage.headless.visibility();
    stage.assert_plane(camera, 0.9, &picture, true, |point| is_sunlit(&block(), point, SUN));
}

#[test]
fn distance_fog_glows_only_where_the_sun_reaches() {
    let mut stage = Stage::new();
    let toward_sun = vec3(1.0, 0.5, 0.0);
    stage.headless.spawn_sun(toward_sun, 0.5);
    stage.cast_unseen(&block());
    // The fog hides the floor, so all that is seen is its glow.
    let falloff = FogFalloff::Linear { start: 0.0, end: 1.0 };
    let glow = DistanceFog { directional_light_color: Color::WHITE, directional_light_exponent: 1.0, ..default() };
    let view = Transform::from_xyz(-6.5, 2.5, 0.0).looking_at(vec3(-3.4, 0.0, 0.0), Vec3::Y);
    let lens = Projection::from(PerspectiveProjection { fov: 0.5, ..default() });
    let camera = stage.camera;
    stage.edit(camera).insert((DistanceFog { color: Color::BLACK, falloff, ..glow }, view, lens));
    let picture = stage.headless.visibility();
    stage.assert_floor(camera, &picture, true, |point| is_sunlit(&block(), point, toward_sun));
}
