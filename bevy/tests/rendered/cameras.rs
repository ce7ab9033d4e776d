//! Every kind of camera.

use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::camera::Viewport;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass};
use bevy::pbr::DefaultOpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderInstance;

use crate::stage::*;

fn from_the_side() -> (Transform, Projection) {
    let view = Transform::from_xyz(0.5, 1.4, 1.8).looking_at(vec3(-0.7, 0.0, -0.3), Vec3::Y);
    (view, PerspectiveProjection { fov: 0.9, ..default() }.into())
}

#[test]
fn perspective_with_msaa_or_taa_and_after_a_resize() {
    let (mut stage, _) = sunny();
    let camera = stage.camera;
    stage.edit(camera).insert((from_the_side(), Msaa::Sample4));
    stage.assert_sun_shadows(&block());
    stage.headless.resize(UVec2::new(131, 67));
    stage.assert_sun_shadows(&block());

    stage.edit(camera).insert((Msaa::Off, TemporalAntiAliasing::default()));
    stage.headless.settle();
    let shadowed = stage.headless.picture();
    let brightest = shadowed.iter().map(|colour| colour.y).fold(0.0, f32::max);
    let picture: Vec<_> = shadowed.iter().map(|colour| f32::from(colour.y > brightest / 3.0)).collect();
    stage.assert_floor(camera, &picture, true, |point| is_sunlit(&block(), point, SUN));
}

#[test]
fn a_steady_camera_keeps_its_bind_groups() {
    let (mut stage, _) = sunny();
    stage.headless.settle();
    // That gives it a new mask, which has none yet.
    stage.headless.resize(UVec2::new(31, 17));
    let counts = [(); 8].map(|()| {
        stage.headless.update();
        let instance = stage.headless.app.sub_app(RenderApp).world().resource::<RenderInstance>();
        instance.generate_report().unwrap().hub.bind_groups.num_kept_from_user
    });
    assert!(counts[4] > 0 && counts[4] == counts[7], "{counts:?}");
}

#[test]
fn with_msaa_a_lit_edge_over_a_shadow_has_no_halo() {
    let (mut stage, _) = sunny();
    let camera = stage.camera;
    stage.edit(camera).insert((from_the_side(), Msaa::Sample4));
    // A black floor adds nothing, so every pixel must be as it is with no shadows.
    let black = stage.world().add_asset::<StandardMaterial>(StandardMaterial {
        base_color: Color::BLACK,
        reflectance: 0.0,
        ..default()
    });
    let floor = stage.floor;
    stage.edit(floor).insert(MeshMaterial3d(black));
    let tile = shadowbake_fixtures::shapes::plate([-0.2, 0.7, 0.7], 0.25);
    stage.headless.spawn_triangles(corners(&tile), None).insert(bevy::light::NotShadowCaster);
    stage.headless.settle();
    let shadowed = stage.headless.picture();
    stage.headless.set_shadows(false);
    stage.headless.settle();
    let unshadowed = stage.headless.picture();
    let brightest = unshadowed.iter().map(|colour| colour.y).fold(0.0, f32::max);
    let on_edge = unshadowed.iter().filter(|colour| (0.1..0.9).contains(&(colour.y / brightest))).count();
    let darkened = shadowed.iter().zip(&unshadowed).filter(|(some, all)| all.y - some.y > 0.1 * brightest).count();
    assert!(on_edge > 20 && darkened <= 1, "{darkened} of {on_edge}");
}

#[test]
fn deferred() {
    let (mut stage, _) = sunny();
    stage.world().insert_resource(DefaultOpaqueRendererMethod::deferred());
    let camera = stage.camera;
    stage.edit(camera).insert((from_the_side(), DeferredPrepass, DepthPrepass, MotionVectorPrepass));
    stage.assert_sun_shadows(&block());
}

#[test]
fn two_viewports_far_apart() {
    let (mut stage, _) = sunny();
    let far_block = shifted(&block(), vec3(6.0, 0.0, 5.0));
    stage.cast_unseen(&far_block);
    let (view, lens) = from_the_side();
    let second = stage.headless.spawn_camera(view.with_translation(view.translation + vec3(6.0, 0.0, 5.0)), lens);
    let cameras = [stage.camera, second];
    for (order, camera) in (0..).zip(cameras) {
        let physical_size = SIZE / UVec2::new(2, 1);
        let viewport = Viewport { physical_position: UVec2::X * physical_size * order, physical_size, ..default() };
        let clear_color = if order == 0 { ClearColorConfig::Default } else { ClearColorConfig::None };
        stage.edit(camera).insert(Camera { order: order as isize, viewport: Some(viewport), clear_color, ..default() });
    }
    let picture = stage.headless.visibility();
    let casters = [block(), far_block].concat();
    for camera in cameras {
        stage.assert_floor(camera, &picture, true, |point| is_sunlit(&casters, point, SUN));
    }
}
