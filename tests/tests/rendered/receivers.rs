//! Where rays start: on drawn surfaces that differ from the baked ones, in corners, and on the far sides of leaves.

use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3, vec3};
use shadowbake::Model;
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Random, Triangle, truth};
use shadowbake_headless::{Geometry, Target};
use shadowbake_runtime::{Frame, Lamp, Sun};
use shadowbake_tests::*;

use crate::*;

/// A square of ground, 16 m along a side.
fn ground(steps: u32, height: impl Fn(f32, f32) -> f32) -> Vec<Triangle> {
    surface([steps; 2], |u, v| {
        let [x, z] = [u, v].map(|share| 16.0 * share - 8.0);
        vec3(x, height(x, z), z)
    })
}

/// Checks both qualities against the drawn triangles casting on themselves.
#[track_caller]
fn assert_drawn_casts_on_itself(rig: &mut Rig, shot: &Shot, drawn: &[Triangle], toward: Vec3, margin: f64) {
    let toward = toward.normalize().as_dvec3();
    for sun in each_quality(sun(toward.as_vec3(), 0.5)) {
        let picture = rig.sunlit(shot, sun);
        shot.assert_both(&picture, |hit| {
            clear(drawn, hit, toward, 99.0, margin).filter(|_| hit.normal.dot(toward) > 0.3)
        });
    }
}

#[test]
fn terrain_drawn_at_another_lod_is_lit_and_takes_shadows() {
    let hills = |x: f32, z: f32| (x / 2.5).sin() * (z / 3.0).cos();
    let roof = plate([0.0, 2.0, 0.0], 3.0);
    let mut rig = Rig { with_normals: true, ..Rig::default() };
    rig.cast(&[ground(64, hills), roof.clone()].concat());
    let drawn = [ground(10, hills), roof].concat();
    let mut shot = rig.shoot(&drawn, camera([-7.0, 5.0, 6.0], [0.0, 0.0, 0.0]));
    // At the terrain's open rim, no baked surface lies on the way to the eye.
    for hit in &mut shot.hits {
        hit.take_if(|hit| hit.point.abs().max_element() > 7.9);
    }
    assert_drawn_casts_on_itself(&mut rig, &shot, &drawn, vec3(0.5, 0.8, -0.3), 0.2);
}

#[test]
fn displaced_ground_and_decals_are_lit_and_take_shadows() {
    let mut rig = Rig { with_normals: true, ..Rig::default() };
    rig.cast(&[plate([0.0; 3], 16.0), block()].concat());
    for depth in [0.004, 0.02, 0.15] {
        let decal = plate([2.0, depth + 0.002, 1.0], 1.0);
        let drawn = [ground(12, |x, z| depth * x.sin() * z.cos()), block(), decal].concat();
        let shot = rig.shoot(&drawn, camera([0.0, 2.5, 4.5], [0.0, 0.0, 0.0]));
        let toward = vec3(0.5, 0.8, -0.3).normalize().as_dvec3();
        for sun in each_quality(sun(toward.as_vec3(), 0.5)) {
            // The decal is not baked, so only the block casts.
            let picture = rig.sunlit(&shot, sun);
            shot.assert_both(&picture, |hit| clear(&block(), hit, toward, 9.0, 0.15).filter(|_| hit.point.y < 0.5));
        }
    }
}

#[test]
fn a_real_plate_just_over_a_floor_casts_its_whole_shadow() {
    let mut random = Random(3);
    for (height, is_apart) in [(0.04, false), (0.05, false), (0.06, false), (0.05, true)] {
        let turn = Affine3A::from_quat(Quat::from_rotation_y(random.between(0.0, 6.0)));
        let low = moved(&quad(vec3(-1.0, height, -0.5), Vec3::Z, Vec3::X * 2.0), turn);
        let scene = [plate([0.0; 3], 12.0), low.clone()].concat();
        let mut rig = Rig { with_normals: true, ..Rig::default() };
        if is_apart {
            rig.cast(&plate([0.0; 3], 12.0));
            rig.cast(&low);
        } else {
            rig.cast(&scene);
        }
        // From just over the floor, the camera sees far in under the plate.
        let eye = turn.transform_point3(vec3(0.2, 1.5 * height, 1.0)).as_dvec3();
        let mut shot = rig.shoot_as(&scene, DVec3::ZERO, camera(eye, DVec3::ZERO), Target::new([260, 190]));
        // A pixel that is seen past the plate's edge by less than a voxel may count as the plate.
        for hit in &mut shot.hits {
            hit.take_if(|hit| truth::cast(&low, eye, (hit.point + DVec3::Y * 0.02 - eye).normalize()).is_some());
        }
        for toward in [vec3(0.1, 1.0, 0.2), vec3(0.6, 0.6, -0.5), vec3(-0.9, 0.3, 0.2)] {
            assert_drawn_casts_on_itself(&mut rig, &shot, &scene, toward, 0.04);
        }
    }
}

#[test]
fn a_coarse_ball_with_smooth_normals_is_lit_wherever_they_face_the_sun() {
    let ball = sphere([0.0; 3], 1.0, 8);
    let mut rig = Rig::default();
    rig.cast(&ball);
    let mut shot = rig.shoot_as(&ball, DVec3::ZERO, camera([0.0, 0.3, 2.6], DVec3::ZERO), Target::new([260, 190]));
    let smooth = Model::from_triangles_with_normals(ball.iter().map(|&corners| (corners, corners)));
    let geometry = Geometry::new(&rig.gpu, &smooth, DAffine3::IDENTITY);
    shot.buffers = geometry.draw(&rig.gpu, shot.buffers.camera, Target::new([260, 190]));
    rig.with_normals = true;
    let toward = DVec3::new(0.8, 0.5, 0.15).normalize();
    for sun in each_quality(sun(toward.as_vec3(), 1.0)) {
        shot.assert_both(&rig.sunlit(&shot, sun), |hit| {
            let facing = hit.point.normalize().dot(toward);
            // At the outline, the depth buffer has too few pixels of a triangle to give its plane.
            let is_outline = hit.normal.dot((shot.buffers.camera.eye - hit.point).normalize()) < 0.3;
            (facing.abs() > 0.08 && !is_outline).then_some(facing > 0.0)
        });
    }
}

#[test]
fn the_corners_of_a_room_have_no_dark_line() {
    let turn = Affine3A::from_quat(Quat::from_rotation_y(0.7));
    for voxel in [None, Some(0.06)] {
        let walls = moved(&room(0.0), turn);
        let mut rig = Rig { with_normals: true, ..Rig::default() };
        rig.place(bake(&walls, voxel));
        let corner = turn.transform_point3(vec3(2.0, -1.25, 1.5)).as_dvec3();
        let shot = rig.shoot(&walls, camera(0.75 * corner, corner));
        shot.assert_all(&lamplit(&mut rig, &shot, Lamp::point([0.3, 0.5, 0.0], 20.0)), true);
    }
}

#[test]
fn without_normals_the_creases_of_lit_ground_have_no_dark_pixels() {
    let mut random = Random(5);
    let heights: Vec<_> = (0..17 * 17).map(|_| random.between(0.0, 0.4)).collect();
    let facets = ground(16, |x, z| heights[(x + 8.5) as usize + 17 * (z + 8.5) as usize]);
    let mut rig = Rig::default();
    rig.cast(&facets);
    let shot = rig.shoot(&facets, camera([0.5, 3.0, 5.0], DVec3::ZERO));
    // From ahead, so that the way to the eye is turned from the sun. No facet is.
    for sun in each_quality(sun([0.2, 1.0, -0.9], 1.0)) {
        shot.assert_all(&rig.sunlit(&shot, sun), true);
    }
}

#[test]
fn a_sealed_attic_has_no_lit_line_along_its_eave() {
    for degrees in [12f32, 20.0, 35.0, 50.0] {
        let ridge = vec3(0.0, 3.0 * degrees.to_radians().tan(), 0.0);
        let gable = |z: f32| [vec3(-3.0, 0.0, z), vec3(3.0, 0.0, z), ridge.with_z(z)];
        let slope = |x: f32| quad(vec3(x, 0.0, -3.0), ridge - Vec3::X * x, Vec3::Z * 6.0);
        let attic = [plate([0.0; 3], 6.0), slope(-3.0), slope(3.0), vec![gable(-3.0), gable(3.0)]].concat();
        let turn = Affine3A::from_quat(Quat::from_rotation_y(degrees));
        let attic = moved(&attic, turn);
        let mut rig = Rig { with_normals: true, ..Rig::default() };
        let instance = rig.cast(&attic);
        let [eye, eave] =
            [vec3(2.5, 0.09 * ridge.y, 0.0), vec3(3.0, 0.0, -0.2)].map(|point| turn.transform_point3(point));
        let shot = rig.shoot_as(&attic, DVec3::ZERO, camera(eye, eave), Target::new([260, 190]));
        let sun = sun(turn.transform_vector3(vec3(0.6, 0.7, 0.2)), 0.0);
        shot.assert_all(&rig.sunlit(&shot, sun), false);
        rig.shadows.set_casts(instance, false).unwrap();
        assert!(rig.sunlit(&shot, sun).contains(&1.0));
    }
}

#[test]
fn a_face_turned_from_a_light_is_dark_unless_the_light_asks_for_its_far_side() {
    // A curtain seen from behind, with a beam between it and the lights.
    let curtain = quad(vec3(-2.0, -2.0, 0.0), Vec3::X * 4.0, Vec3::Y * 4.0);
    let beam = cuboid([-3.0, 0.2, -1.2], [3.0, 0.8, -1.0]);
    let mut rig = Rig::default();
    rig.cast(&[curtain.clone(), beam.clone()].concat());
    let shot = rig.shoot(&curtain, camera([0.3, 0.0, 3.0], DVec3::ZERO));
    let far_side = |hit: Hit| Hit { point: hit.point - 0.002 * hit.normal, normal: -hit.normal };

    let sun = sun([0.2, 0.3, -1.0], 0.0);
    let sun_clear = |hit| clear(&beam, far_side(hit), sun.toward.as_dvec3(), 9.0, 0.04);
    shot.assert_all(&rig.sunlit(&shot, sun), false);
    shot.assert_both(&rig.draw(&shot, "vec3(shadow_march_sun(position_at(pixel), -normal_at(pixel), 0u))"), sun_clear);
    shot.assert_both(&rig.sunlit(&shot, Sun { back_faces: true, ..sun }), sun_clear);
    shot.assert_both(&rig.draw(&shot, "vec3(shadow_march_sun(position_at(pixel), normal_at(pixel), 0u))"), sun_clear);

    let lamp = Lamp::point([0.0, 1.0, -4.0], 20.0);
    shot.assert_all(&lamplit(&mut rig, &shot, lamp), false);
    let picture = lamplit(&mut rig, &shot, Lamp { back_faces: true, ..lamp });
    shot.assert_both(&picture, |hit| lamp_clear(&beam, far_side(hit), lamp.position, 0.05));
}

#[test]
fn a_point_in_the_air_needs_no_normal() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let shot = floor_from_above(&rig);
    let frame = Frame { suns: &[hard_sun()], ..Frame::default() };
    let picture = rig.show(&shot, frame, "vec3(shadow_march_sun(position_at(pixel), vec3(0.0), 0u))");
    shot.assert_shadows(&picture, &block(), hard_sun(), 0.03);
}
