//! A large view reuses its last frame, and must still show what ray casting does.

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use shadowbake::Model;
use shadowbake_fixtures::shapes::*;
use shadowbake_headless::{Geometry, Target, look_at};
use shadowbake_runtime::{Contact, Frame, Lamp, Options, Proxy};
use shadowbake_tests::*;

use crate::*;

/// Just large enough to reuse frames, and not a whole number of tiles.
const LARGE: [u32; 2] = [1203, 835];
/// Casting a ray from every pixel would be slow.
const PIXELS_PER_CAST: u32 = 13;
const SUNLIGHT: &str = "show_sun(pixel)";

/// A view from where a camera has got to after some frames of a run, with a turn of 3° in each.
fn shoot_after(rig: &Rig, triangles: &[Triangle], frames: u32) -> Shot {
    let frames = f64::from(frames);
    let eye = DVec3::new(1.0 - 0.2 * frames, 3.0, 4.0 - 0.05 * frames);
    let camera = look_at(eye, DVec3::new(0.07 * frames - 0.5, 0.5, 0.0), 50.0, LARGE, 0.05);
    let geometry = Geometry::new(&rig.gpu, &Model::from_triangles(triangles.into()), DAffine3::IDENTITY);
    let hit = |pixel: u32| pixel.is_multiple_of(PIXELS_PER_CAST).then(|| hit_at(triangles, camera, pixel, LARGE))?;
    Shot {
        buffers: geometry.draw(&rig.gpu, camera, Target::new(LARGE)),
        hits: (0..LARGE[0] * LARGE[1]).map(hit).collect(),
    }
}

fn shade(rig: &mut Rig, shot: &Shot, frame: Frame) {
    rig.gpu.settle(&mut rig.shadows, &Frame { eye: shot.buffers.camera.eye, ..frame });
    rig.gpu.shade(&mut rig.shadows, &shot.buffers.view(rig.with_normals), &mut rig.mask).unwrap();
}

/// After this, the next frame reuses all that it can.
fn hold_still(rig: &mut Rig, shot: &Shot, frame: Frame) {
    shade(rig, shot, frame);
    shade(rig, shot, frame);
}

#[test]
fn a_still_frame_traces_a_small_share_of_the_rays_and_one_after_a_cut_traces_all() {
    let mut rig = Rig::default();
    rig.place(bake(&[floor(), plate([0.0, 30.0, 0.0], 1.0)].concat(), Some(0.2)));
    let shot = shoot_after(&rig, &floor(), 0);
    // Every ray runs out of steps, and so is counted. A frame's count arrives in the next one.
    let frame = Frame { suns: &[Sun { steps: 1, ..hard_sun() }], ..Frame::default() };
    let mut count_after = |frames: u32| {
        rig.mask.cut();
        for _ in 0..=frames {
            shade(&mut rig, &shot, frame);
        }
        rig.mask.rays_out_of_steps()
    };
    let whole = count_after(1);
    assert!(whole > 50_000, "{whole}");
    let reused = count_after(3);
    assert!(reused > 0 && reused < whole / 8, "{reused} of {whole}");
    assert_eq!(count_after(1), whole);
}

#[test]
fn a_smaller_view_reuses_its_lamps_only_while_it_has_many() {
    const SIZE: [u32; 2] = [320, 200];
    const SOFT_LAMPLIGHT: &str = "vec3(shadow_lamp_visibility(pixel, 1u))";
    let mut rig = Rig::default();
    rig.cast(&block());
    let [earlier, shot] = [0.9, 1.0].map(|x| {
        let camera = look_at(DVec3::new(x, 3.0, 4.0), DVec3::ZERO, 50.0, SIZE, 0.05);
        rig.shoot_as(&floor(), DVec3::ZERO, camera, Target::new(SIZE))
    });
    let mut lamps = [Lamp::point([90.0, 1.0, 90.0], 1.0); 64];
    lamps[0] = Lamp::point([1.0, 4.0, 0.0], 30.0);
    lamps[1] = Lamp { radius: 0.4, ..lamps[0] };
    for count in [2, 64, 2] {
        let frame = Frame { lamps: &lamps[..count], ..Frame::default() };
        hold_still(&mut rig, &earlier, frame);
        let walked = rig.show(&shot, frame, SOFT_LAMPLIGHT);
        let hard = reds(&rig.gpu.picture_of(&rig.shadows, &rig.mask, &shot.buffers, "show_lamp(pixel)").unwrap());
        shot.assert_both(&hard, |hit| lamp_clear(&block(), hit, lamps[0].position, 0.06));

        // Only a reused penumbra differs from one that is traced whole.
        rig.mask.cut();
        let change = difference(&walked, &rig.show(&shot, frame, SOFT_LAMPLIGHT));
        assert!((change > 0.0) == (count == 64) && change < 0.004, "{change} with {count} lamps");
    }
}

#[test]
fn a_moving_camera_keeps_hard_edges_and_penumbrae_where_they_belong() {
    let mut rig = Rig { with_normals: true, ..Rig::default() };
    let scene = [floor(), block(), cuboid([0.8, 0.0, 1.0], [1.0, 2.0, 1.2])].concat();
    rig.cast(&scene);
    let suns = &[hard_sun(), sun([-0.4, 1.0, -0.6], 8.0)];
    // The last lamp is in another layer of the mask than the first four.
    let mut lamps = [Lamp::point([9.0, 1.0, 9.0], 1.0); 6];
    lamps[5] = Lamp::point([1.0, 3.5, -0.5], 4.5);
    let frame = Frame { suns, lamps: &lamps, ..Frame::default() };
    let mut shot = shoot_after(&rig, &scene, 0);
    for frames in 1..7 {
        shade(&mut rig, &shot, frame);
        shot = shoot_after(&rig, &scene, frames);
    }
    let picture_of =
        |rig: &Rig, colour: &str| reds(&rig.gpu.picture_of(&rig.shadows, &rig.mask, &shot.buffers, colour).unwrap());
    let hard = rig.show(&shot, frame, SUNLIGHT);
    shot.assert_shadows(&hard, &scene, hard_sun(), 0.02);
    assert!(hard.iter().all(|&visibility| visibility == 0.0 || visibility == 1.0), "a hard edge is blurred");

    let lamp = lamps[5];
    shot.assert_both(&picture_of(&rig, "vec3(shadow_lamp_visibility(pixel, 5u))"), |hit| {
        match hit.point.distance(lamp.position) / f64::from(lamp.range) {
            ..0.98 => lamp_clear(&scene, hit, lamp.position, 0.03),
            share => (share > 1.0).then_some(false),
        }
    });

    let soft_sunlight = "vec3(shadow_sun_visibility(pixel, 1u))";
    let reused = picture_of(&rig, soft_sunlight);
    rig.mask.cut();
    let traced = rig.show(&shot, frame, soft_sunlight);
    assert!(traced.iter().filter(|visibility| (0.2..0.8).contains(*visibility)).count() > 5000);
    assert_ne!(reused, traced);
    assert!(difference(&reused, &traced) < 0.002, "{}", difference(&reused, &traced));
}

#[test]
fn what_moves_or_goes_leaves_no_trail() {
    let mut rig = Rig::default();
    let block_id = rig.cast(&block());
    let shot = shoot_after(&rig, &floor(), 0);
    let body = |x: f32| Proxy::cuboid([x.into(), 1.0, 1.5], Default::default(), [0.2; 3]);
    let body_mesh = |x: f32| cuboid([x - 0.2, 0.8, 1.3], [x + 0.2, 1.2, 1.7]);
    let frame = Frame { suns: &[hard_sun()], proxies: &[body(0.0)], ..Frame::default() };
    hold_still(&mut rig, &shot, frame);

    let frame = Frame { proxies: &[body(1.0)], ..frame };
    shot.assert_shadows(&rig.show(&shot, frame, SUNLIGHT), &[block(), body_mesh(1.0)].concat(), hard_sun(), 0.03);

    let step = Affine3A::from_translation(Vec3::X * -1.5);
    rig.shadows.set_transform(block_id, step.as_daffine3()).unwrap();
    let casters = [moved(&block(), step), body_mesh(1.0)].concat();
    shot.assert_shadows(&rig.show(&shot, frame, SUNLIGHT), &casters, hard_sun(), 0.03);

    let turned = sun([0.2, 1.0, 0.4], 0.0);
    let frame = Frame { suns: &[turned], ..frame };
    shot.assert_shadows(&rig.show(&shot, frame, SUNLIGHT), &casters, turned, 0.03);

    // Two changes in updates that this view sat out.
    shade(&mut rig, &shot, frame);
    rig.shadows.set_casts(block_id, false).unwrap();
    rig.shadows.update(&frame);
    let frame = Frame { proxies: &[body(0.5)], ..frame };
    shot.assert_shadows(&rig.show(&shot, frame, SUNLIGHT), &body_mesh(0.5), turned, 0.03);
}

#[test]
fn a_lamp_that_moves_leaves_no_trail_and_a_still_one_may_change_its_number() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let shot = shoot_after(&rig, &floor(), 0);
    let still = Lamp::point([1.0, 4.0, 0.0], 30.0);
    let moving = Lamp { position: DVec3::new(0.0, 4.0, -1.5), ..still };
    hold_still(&mut rig, &shot, Frame { lamps: &[still, moving], ..Frame::default() });

    let moved = Lamp { position: DVec3::new(-1.0, 4.0, -1.0), ..still };
    let picture = rig.show(&shot, Frame { lamps: &[moved, still], ..Frame::default() }, "show_lamp(pixel)");
    shot.assert_both(&picture, |hit| lamp_clear(&block(), hit, moved.position, 0.04));
    let picture = rig.draw(&shot, "vec3(shadow_lamp_visibility(pixel, 1u))");
    shot.assert_both(&picture, |hit| lamp_clear(&block(), hit, still.position, 0.04));
}

#[test]
fn a_contact_shadow_goes_with_its_caster() {
    let mut rig = Rig::default();
    let pebble = cuboid([-0.5, 0.0, -0.05], [0.5, 0.1, 0.05]);
    let low_sun = sun([0.0, 0.5, -1.0], 0.0);
    let frame = Frame { suns: &[low_sun], contact: Some(Contact::default()), ..Frame::default() };
    let shot = shoot_after(&rig, &[floor(), pebble].concat(), 0);
    hold_still(&mut rig, &shot, frame);
    let picture = rig.show(&shot, frame, SUNLIGHT);
    let is_on_floor = |hit: &Option<Hit>| hit.is_some_and(|hit| hit.point.y < 0.002);
    assert!(shot.hits.iter().zip(picture).filter(|(hit, seen)| is_on_floor(hit) && *seen < 0.5).count() > 100);

    let shot = shoot_after(&rig, &floor(), 0);
    // The foot of the pebble's dark side had the floor's depth, so that line takes a frame longer.
    let is_at_foot = |hit: Hit| hit.point.x.abs() < 0.51 && (0.03..0.06).contains(&hit.point.z);
    let [lit, _] = shot.check(&rig.show(&shot, frame, SUNLIGHT), |hit| (!is_at_foot(hit)).then_some(true));
    assert!(lit > 50_000);
    shot.assert_all(&rig.show(&shot, frame, SUNLIGHT), true);
}

#[test]
fn a_frame_that_was_never_submitted_is_not_reused() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let frame = Frame { suns: &[hard_sun()], ..Frame::default() };
    let first = shoot_after(&rig, &floor(), 0);
    hold_still(&mut rig, &first, frame);
    shade(&mut rig, &first, frame);

    // The floor has the same depths from here, so they cannot tell the two views apart.
    let mut shot = shoot_after(&rig, &floor(), 0);
    shot.buffers.camera.eye.x += 1.0;
    for hit in shot.hits.iter_mut().flatten() {
        hit.point.x += 1.0;
    }
    let mut dropped = rig.gpu.device.create_command_encoder(&Default::default());
    rig.shadows.record(&mut dropped, &shot.buffers.view(false), &mut rig.mask).unwrap();
    shot.assert_shadows(&rig.show(&shot, frame, SUNLIGHT), &block(), hard_sun(), 0.03);
}

#[test]
fn all_detail_shows_as_soon_as_streaming_has_settled() {
    let mut rig = Rig::new(Options { upload_bytes_per_frame: 0, threads: false, ..Options::default() });
    let scene = [plate([0.0; 3], 80.0), block()].concat();
    rig.place(bake(&scene, Some(0.04)));
    let shot = shoot_after(&rig, &floor(), 0);
    let frame = Frame { eye: shot.buffers.camera.eye, suns: &[hard_sun()], ..Frame::default() };
    let mut coarse = Vec::new();
    for _ in 0..3 {
        rig.shadows.update(&frame);
        coarse = rig.draw(&shot, SUNLIGHT);
    }
    rig.shadows.set_upload_cap(8 << 20);
    let fine = rig.show(&shot, frame, SUNLIGHT);
    assert!(difference(&coarse, &fine) > 0.002, "{}", difference(&coarse, &fine));
    shot.assert_shadows(&fine, &block(), hard_sun(), 0.03);
}
