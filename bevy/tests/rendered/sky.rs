//! Sky visibility dims ambient light, and debug views replace the picture.

use bevy::camera::ScalingMode;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use shadowbake_bevy::{ShadowDebugView, ShadowbakeSettings};
use shadowbake_fixtures::shapes::{cuboid, plate};
use shadowbake_fixtures::truth;
use shadowbake_runtime::glam::DVec3;

use crate::headless::Headless;
use crate::stage::*;

const MIDDLE: usize = (SIZE.x * SIZE.y / 2 + SIZE.x / 2) as usize;

fn picture_with(stage: &mut Stage, settings: ShadowbakeSettings) -> Vec<Vec3> {
    stage.world().insert_resource(settings);
    stage.headless.settle();
    stage.headless.picture()
}

#[test]
fn a_roof_dims_the_ambient_light_and_a_debug_view_shows_that_it_is_resident() {
    let mut stage = Stage::new();
    let roof = cuboid([-1.5, 1.5, -1.5], [1.5, 1.7, 1.5]);
    stage.cast_unseen(&roof);
    // Sky light is filtered over several pixels, so they must be small beside the roof.
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 1.0 };
    let camera = stage.camera;
    stage
        .edit(camera)
        .insert(Projection::from(OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() }));
    stage.world().insert_resource(GlobalAmbientLight { brightness: 1000.0, ..default() });
    let off = *stage.world().resource::<ShadowbakeSettings>();
    let on = ShadowbakeSettings { sky_reach_metres: Some(30.0), ..off };
    let assert_dimmed = |stage: &mut Stage, height: f64, tolerance: f64| {
        let share = picture_with(stage, on)[MIDDLE].y / picture_with(stage, off)[MIDDLE].y;
        let expected = truth::sky_share(&roof, DVec3::Y * height, DVec3::Y, 30.0);
        assert!((f64::from(share) - expected).abs() < tolerance, "{share} of the light is left, not {expected}");
    };
    assert_dimmed(&mut stage, 0.0, 0.04);

    let resident = ShadowbakeSettings { debug_view: Some(ShadowDebugView::Resident), ..off };
    let green = picture_with(&mut stage, resident)[MIDDLE];
    assert!(green.distance(Color::srgb_u8(80, 200, 120).to_linear().to_vec3()) < 0.02, "{green}");

    let base_color = Color::WHITE.with_alpha(0.99);
    let glass = StandardMaterial { base_color, alpha_mode: AlphaMode::Blend, ..Headless::matte() };
    let glass = MeshMaterial3d(stage.world().add_asset::<StandardMaterial>(glass));
    stage.headless.spawn_triangles(corners(&plate([0.0, 0.9, 0.0], 1.0)), None).insert((glass, NotShadowCaster));
    assert_dimmed(&mut stage, 0.9, 0.08);
}
