//! Point and spot lights.

use glam::{Affine3A, DVec3, Vec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_runtime::{Contact, Frame, Lamp, Quality, Spot, Style};
use shadowbake_tests::*;

use crate::*;

#[test]
fn an_occluder_blocks_from_off_screen_and_from_the_depth_buffer_alone() {
    let mut rig = Rig::default();
    let lamp = Lamp::point([2.5, 3.0, 0.3], 20.0);
    let low = cuboid([-0.5, 0.0, -0.7], [-0.4, 0.8, 0.7]);
    let shot = rig.shoot(&[floor(), low.clone()].concat(), camera([-4.0, 1.6, 0.0], [-0.5, 0.0, 0.0]));
    let on_floor = |hit: Hit| hit.point.y < 0.01 && hit.point.x < -0.7 && hit.point.length() < 4.0;
    shot.assert_both(&lamplit(&mut rig, &shot, Lamp { steps: 128, ..lamp }), |hit| {
        lamp_clear(&low, hit, lamp.position, 0.2).filter(|_| on_floor(hit))
    });

    // By default the depth buffer is left out.
    assert!(shot.check(&lamplit(&mut rig, &shot, lamp), |hit| on_floor(hit).then_some(true))[0] > 100);

    let shot = floor_from_above(&rig);
    shot.assert_all(&lamplit(&mut rig, &shot, lamp), true);
    rig.cast(&block());
    shot.assert_both(&lamplit(&mut rig, &shot, lamp), |hit| lamp_clear(&block(), hit, lamp.position, 0.05));
    shot.assert_all(&lamplit(&mut rig, &shot, Lamp { casts: false, ..lamp }), true);
    shot.assert_all(&lamplit(&mut rig, &shot, Lamp { range: f32::NAN, ..lamp }), true);
    // What is beyond the lamp casts nothing.
    shot.assert_all(&lamplit(&mut rig, &shot, Lamp::point([0.0, 0.9, 0.0], 20.0)), true);
}

#[test]
fn a_lamp_just_outside_a_corner_or_a_wall_leaves_the_room_dark() {
    for (wall, voxel) in [(0.0, None), (0.0, Some(0.04)), (0.01, Some(0.05)), (0.1, None)] {
        let mut rig = Rig::default();
        rig.place(bake(&room(wall), voxel));
        let shot = rig.shoot(
            &room(wall),
            shadowbake_headless::look_at(DVec3::new(1.5, 1.0, 1.0), DVec3::ZERO, 120.0, SIZE, 0.05),
        );
        let outside = DVec3::new(2.0, 1.25, 1.5) + f64::from(wall) + 0.05;
        for place in [outside, outside.with_y(0.0), DVec3::X * outside] {
            shot.assert_all(&lamplit(&mut rig, &shot, Lamp::point(place, 20.0)), false);
        }
        let inside = lamplit(&mut rig, &shot, Lamp::point([1.9, 0.0, 0.0], 20.0));
        assert!(inside.iter().filter(|&&value| value == 1.0).count() > inside.len() * 8 / 10);
    }
}

#[test]
fn the_walls_of_a_hall_do_not_dim_a_large_lamp() {
    let mut rig = Rig::default();
    let hall = cuboid([-8.0, 0.0, -1.5], [8.0, 3.0, 1.5]);
    rig.cast(&hall);
    let shot = rig.shoot(&hall, camera([-7.0, 1.5, 0.0], [0.0, 0.0, 0.0]));
    let picture = lamplit(&mut rig, &shot, Lamp { radius: 0.6, ..Lamp::point([3.0, 2.3, 0.0], 30.0) });
    let mid_floor = |hit: Hit| hit.point.y < 0.01 && hit.point.z.abs() < 0.9 && hit.point.x < 7.0;
    assert!(shot.check(&picture, |hit| mid_floor(hit).then_some(true))[0] > 500);
}

#[test]
fn range_and_a_spots_cone_end_the_light_and_radius_softens_it() {
    let mut rig = Rig::default();
    let shot = floor_from_above(&rig);
    let within =
        |radius: f64| move |hit: Hit| ((hit.point.length() - radius).abs() > 0.05).then(|| hit.point.length() < radius);
    shot.assert_both(&lamplit(&mut rig, &shot, Lamp::point([0.0, 4.0, 0.0], 5.0)), within(2.96));
    let spot = Some(Spot { direction: Vec3::NEG_Y, half_angle_radians: 0.5f32.atan() });
    shot.assert_both(&lamplit(&mut rig, &shot, Lamp { spot, ..Lamp::point([0.0, 4.0, 0.0], 9.0) }), within(2.0));

    rig.cast(&block());
    let half_lit = [0.0, 0.1, 0.4].map(|radius| {
        let picture = lamplit(&mut rig, &shot, Lamp { radius, ..Lamp::point([0.0, 4.0, 0.0], 9.0) });
        picture.iter().filter(|value| (0.02..0.98).contains(*value)).count()
    });
    assert!(half_lit[0] == 0 && half_lit[1] > 20 && half_lit[2] > 2 * half_lit[1], "{half_lit:?}");
}

#[test]
fn sixty_four_lamps_cast_at_once_each_within_its_tiles() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let lamps: Vec<_> = (0..64)
        .map(|at| Lamp::point([f64::from(at % 8) * 0.3 - 1.0, 3.0, f64::from(at / 8) * 0.3 - 1.0], 4.2))
        .collect();
    let shot = floor_from_above(&rig);
    for index in [0, 5, 31, 32, 63] {
        let picture =
            rig.show(&shot, Frame { lamps: &lamps, ..Frame::default() }, &format!("shadow_lamp(pixel, {index}u)"));
        let place = lamps[index].position;
        shot.assert_both(&picture, |hit| match hit.point.distance(place) {
            ..4.1 => lamp_clear(&block(), hit, place, 0.08),
            distance => (distance > 4.2).then_some(false),
        });
    }
}

#[test]
fn what_lies_within_a_lamps_radius_does_not_hide_it() {
    let place = Vec3::new(1.5, 3.0, 0.3);
    for voxel in [None, Some(0.04)] {
        let mut rig = Rig::default();
        rig.place(bake(&[block(), sphere(place, 0.1, 8)].concat(), voxel));
        let shot = floor_from_above(&rig);
        for quality in [Quality::High, Quality::Fast] {
            let lamp = Lamp { style: Style { quality, ..Style::default() }, ..Lamp::point(place, 20.0) };
            for radius in [0.1, 0.13] {
                let picture = lamplit(&mut rig, &shot, Lamp { radius, ..lamp });
                shot.assert_both(&picture, |hit| lamp_clear(&block(), hit, lamp.position, 0.4));
            }
            shot.assert_all(&lamplit(&mut rig, &shot, Lamp { radius: 0.03, ..lamp }), false);
        }
    }
}

#[test]
fn a_lanterns_shadows_do_not_depend_on_what_the_camera_sees() {
    let bar = |[x, z]: [f32; 2]| cuboid([x - 0.01, 0.0, z - 0.01], [x + 0.01, 0.3, z + 0.01]);
    let cage: Vec<_> = [[-0.1, -0.1], [-0.1, 0.1], [0.1, -0.1], [0.1, 0.1]].into_iter().flat_map(bar).collect();
    let cage = moved(&cage, Affine3A::from_translation(Vec3::Y * 0.5));
    let lamp = Lamp { radius: 0.02, ..Lamp::point([0.0, 0.7, 0.0], 20.0) };
    let mut rig = Rig::default();
    rig.cast(&cage);
    // The bulb is drawn and not baked.
    let drawn = [floor(), cage, sphere(lamp.position.as_vec3(), 0.05, 4)].concat();
    let [bare, with_lantern] = [floor(), drawn].map(|drawn| rig.shoot(&drawn, camera([0.5, 1.6, 2.0], DVec3::ZERO)));
    let expected = lamplit(&mut rig, &bare, lamp);
    let picture = lamplit(&mut rig, &with_lantern, lamp);
    assert!(difference(&expected, &vec![1.0; expected.len()]) > 0.05);
    assert!(difference(&picture, &expected) < 0.01, "{}", difference(&picture, &expected));
}

#[test]
fn contact_shadows_work_for_lamps() {
    let mut rig = Rig::default();
    let kerb = cuboid([0.0, 0.0, -2.0], [0.3, 0.1, 2.0]);
    let shot = rig.shoot(&[floor(), kerb].concat(), camera([-1.0, 0.5, 0.0], [-0.2, 0.0, 0.0]));
    let lamps = &[Lamp::point([3.0, 1.5, 0.0], 20.0)];
    let contact = Some(Contact { strength: 1.0, ..Contact::default() });
    let picture = rig.show(&shot, Frame { lamps, contact, ..Frame::default() }, "show_lamp(pixel)");
    // The kerb's shadow is 21 cm long.
    shot.assert_both(&picture, |Hit { point, .. }| match point.x {
        _ if point.y > 0.01 || point.z.abs() > 0.5 => None,
        ..-0.25 => Some(true),
        x => (-0.16..-0.04).contains(&x).then_some(false),
    });
}

#[test]
fn under_a_lamps_arm_a_lit_wall_does_not_share_the_dark_behind_its_window() {
    let mut rig = Rig::default();
    let lamp = Lamp { radius: 0.08, ..Lamp::point([1.0, 2.0, 5.0], 30.0) };
    let piece = |[left, right]: [f32; 2], [low, high]: [f32; 2]| {
        quad(Vec3::new(left, low, 0.0), Vec3::X * (right - left), Vec3::Y * (high - low))
    };
    let beside_window = [piece([-6.0, -0.3], [-4.0, 6.0]), piece([0.3, 6.0], [-4.0, 6.0])].concat();
    let over_and_under = [piece([-0.3, 0.3], [-4.0, 0.7]), piece([-0.3, 0.3], [1.3, 6.0])].concat();
    let back_wall = quad(Vec3::new(-6.0, -4.0, -4.0), Vec3::X * 12.0, Vec3::Y * 10.0);
    let arm = cuboid([0.9, 2.09, 4.0], [1.1, 2.15, 5.1]);
    let scene = [beside_window, over_and_under, back_wall, arm].concat();
    rig.place(bake(&scene, Some(0.02)));
    let eye = DVec3::new(-3.0, 1.0, 8.0);
    let shot = rig.shoot(&scene, shadowbake_headless::look_at(eye, DVec3::Y, 10.0, SIZE, 0.05));
    shot.assert_both(&lamplit(&mut rig, &shot, lamp), |hit| Some(hit.point.z > -1.0));
}
