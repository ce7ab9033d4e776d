//! Placing, moving and removing occluders.

use std::sync::mpsc;

use glam::{Affine3A, DAffine3, DQuat, DVec3};
use serde_json::json;
use shadowbake::{Model, Settings};
use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;
use shadowbake_headless::GpuContext;
use shadowbake_runtime::{Error, Frame, Key, Options, Pack, Proxy, ReadyPack};
use shadowbake_tests::*;

use crate::*;

/// One update, with no time for anything to settle.
pub fn next_frame(rig: &mut Rig, shot: &Shot) -> Vec<f32> {
    rig.shadows.update(&Frame { eye: shot.buffers.camera.eye, suns: &[hard_sun()], ..Frame::default() });
    rig.draw(shot, "show_sun(pixel)")
}

#[test]
fn every_change_to_an_instance_shows_on_the_next_frame() {
    let mut rig = Rig::default();
    let instance = rig.cast(&block());
    let shot = floor_from_above(&rig);
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &block(), hard_sun(), 0.03);
    let turn = DQuat::from_rotation_y(0.7) * DQuat::from_rotation_x(0.2);
    for scale in [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [2.0, 2.0, 2.0], [4.0, 1.0, 0.5]] {
        let transform = DAffine3::from_scale_rotation_translation(scale.into(), turn, DVec3::new(1.0, 0.3, -0.5));
        rig.shadows.set_transform(instance, transform).unwrap();
        shot.assert_shadows(&next_frame(&mut rig, &shot), &moved(&block(), transform.as_affine3a()), hard_sun(), 0.06);
    }
    for (visible, casts) in [(false, true), (true, false), (true, true)] {
        rig.shadows.set_visible(instance, visible).and(rig.shadows.set_casts(instance, casts)).unwrap();
        assert_eq!(next_frame(&mut rig, &shot).contains(&0.0), visible && casts);
    }
    rig.shadows.set_transform(instance, DAffine3::from_scale(DVec3::ZERO)).unwrap();
    shot.assert_all(&next_frame(&mut rig, &shot), true);
    rig.shadows.set_transform(instance, DAffine3::IDENTITY).unwrap();
    rig.shadows.remove(instance);
    shot.assert_all(&next_frame(&mut rig, &shot), true);
    assert!(matches!(rig.shadows.set_casts(instance, true), Err(Error::Gone)));
}

#[test]
fn ten_thousand_copies_share_one_bake_and_all_cast() {
    let mut rig = Rig::default();
    let pack = rig.shadows.load(bake(&cuboid([-0.5, 1.0, -0.5], [0.5, 2.0, 0.5]), None)).unwrap();
    let place =
        |at: i32| DAffine3::from_translation(DVec3::new(f64::from(at % 100 - 50), 0.0, f64::from(at / 100 - 50)) * 2.0);
    let ids: Vec<_> = (0..10_000).map(|at| rig.shadows.place(pack, None, place(at)).unwrap()).collect();
    let shot = rig.shoot(&plate([0.0; 3], 300.0), overhead([80.0, 9.0, 80.0], 12.0));
    let expected = |gone: DVec3| {
        move |Hit { point, .. }| match (point - (point / 2.0).round() * 2.0).abs().max_element() {
            off if off > 0.53 || point.distance(gone) < 1.0 => Some(true),
            off => (off < 0.47).then_some(false),
        }
    };
    shot.assert_both(&rig.sunlit(&shot, sun([0.0, 1.0, 0.0], 0.0)), expected(DVec3::ZERO));
    assert_eq!((rig.shadows.counters().volumes, rig.shadows.counters().instances), (1, 10_000));
    rig.shadows.set_transform(ids[9090], place(-500)).unwrap();
    shot.assert_both(&rig.sunlit(&shot, sun([0.0, 1.0, 0.0], 0.0)), expected(DVec3::new(80.0, 0.0, 80.0)));
}

#[test]
fn a_door_casts_where_it_was_baked_until_it_is_detached_and_swung() {
    let folder = tempfile::tempdir().unwrap();
    let mut gltf = Gltf::of(&block());
    let door = cuboid([0.0; 3], [1.0, 2.0, 0.1]);
    gltf.add(&door, json!({"name": "Door", "translation": [2, 0, 2], "extras": {"shadow_volume": true}}));
    let mut rig = Rig::default();
    let level = rig.place(
        Pack::from_bytes(shadowbake::Bake::new(gltf.save(folder.path().join("a.glb"))).unwrap().to_bytes().unwrap())
            .unwrap(),
    );
    let shot = floor_from_above(&rig);
    let hinge = Affine3A::from_translation([2.0, 0.0, 2.0].into());
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &[block(), moved(&door, hinge)].concat(), hard_sun(), 0.04);
    let part = rig.shadows.detach(level, "Door").unwrap();
    assert!(matches!(rig.shadows.detach(level, "Door"), Err(Error::NoPart(_))));
    rig.shadows.set_transform(part, rig.shadows.transform(part).unwrap() * DAffine3::from_rotation_y(1.5)).unwrap();
    let swung = moved(&door, hinge * Affine3A::from_rotation_y(1.5));
    shot.assert_shadows(&next_frame(&mut rig, &shot), &[block(), swung].concat(), hard_sun(), 0.04);
}

#[test]
fn a_shape_is_rebaked_off_thread_once_it_has_held_for_twenty_frames() {
    for threads in [false, true] {
        let mut rig = Rig::new(Options { threads, ..Options::default() });
        let (asked, keys) = mpsc::channel();
        let instance = rig.cast(&block());
        let shot = floor_from_above(&rig);
        // The answer has a different shape, to tell which bake casts.
        let other = cuboid([0.0, 1.0, 1.5], [0.5, 1.5, 2.5]);
        let model = Model::from_triangles(other.clone());
        rig.shadows.set_rebake(move |key| {
            asked.send((key.clone(), std::thread::current().id())).unwrap();
            shadowbake::bake_model(&model, key.clone(), &Settings::default()).ok()
        });
        let stretch = |x: f64| DAffine3::from_scale(DVec3::new(x, 1.0, 1.0));
        for frame in 0..49 {
            rig.shadows.set_transform(instance, stretch(f64::from(frame.min(30)) / 10.0)).unwrap();
            rig.shadows.update(&Frame::default());
            rig.shadows.pump(usize::MAX);
        }
        assert!(keys.try_recv().is_err());
        wait_for("the new bake", || {
            rig.shadows.update(&Frame::default());
            rig.shadows.pump(usize::MAX);
            (rig.shadows.counters().volumes == 2).then_some(())
        });
        shot.assert_shadows(
            &rig.sunlit(&shot, hard_sun()),
            &moved(&other, stretch(3.0).as_affine3a()),
            hard_sun(),
            0.04,
        );
        let asked: Vec<_> =
            keys.try_iter().map(|(key, thread)| (key.scale(), thread != std::thread::current().id())).collect();
        assert_eq!(asked, [(DVec3::new(3.0, 1.0, 1.0), threads)]);
    }
}

const STRETCHED: DAffine3 = DAffine3::from_cols(DVec3::new(3.0, 0.0, 0.0), DVec3::Y, DVec3::Z, DVec3::ZERO);

/// A rig with no threads, whose one instance has no exact bake.
fn rig_with_a_stretched_block() -> (Rig, shadowbake_runtime::PackId) {
    let mut rig = Rig::new(Options { threads: false, ..Options::default() });
    let pack = rig.shadows.load(bake(&block(), None)).unwrap();
    rig.shadows.place(pack, None, STRETCHED).unwrap();
    (rig, pack)
}

fn baked_at(key: &Key, triangles: Vec<shadowbake_fixtures::Triangle>) -> Option<Pack> {
    shadowbake::bake_model(&Model::from_triangles(triangles), key.clone(), &Settings::default()).ok()
}

fn run_frames(rig: &mut Rig, frames: usize, jobs_per_frame: usize) {
    for _ in 0..frames {
        rig.shadows.update(&Frame::default());
        rig.shadows.pump(jobs_per_frame);
    }
}

#[test]
fn a_rebake_that_was_asked_for_before_a_replace_does_not_win() {
    let (mut rig, pack) = rig_with_a_stretched_block();
    let edited = cuboid([0.0, 1.0, 1.5], [0.5, 1.5, 2.5]);
    let mut versions = [block(), edited.clone()].into_iter();
    rig.shadows.set_rebake(move |key| baked_at(key, versions.next()?));
    run_frames(&mut rig, 25, 0);
    rig.shadows.replace(pack, ReadyPack::read(bake(&edited, None)).unwrap()).unwrap();
    run_frames(&mut rig, 25, 0);
    run_frames(&mut rig, 25, usize::MAX);
    let shot = floor_from_above(&rig);
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &moved(&edited, STRETCHED.as_affine3a()), hard_sun(), 0.04);
    assert_eq!(rig.shadows.counters().volumes, 2);
}

#[test]
fn a_second_rebake_function_leaves_no_pack_behind() {
    let (mut rig, pack) = rig_with_a_stretched_block();
    for _ in 0..2 {
        rig.shadows.set_rebake(|key| baked_at(key, block()));
        run_frames(&mut rig, 25, usize::MAX);
        assert_eq!(rig.shadows.counters().volumes, 2);
    }
    rig.shadows.unload(pack);
    assert_eq!(rig.shadows.counters().volumes, 0);
}

#[test]
fn a_panic_in_the_rebake_function_is_reported() {
    let mut rig = Rig::default();
    let instance = rig.cast(&block());
    rig.shadows.set_transform(instance, STRETCHED).unwrap();
    rig.shadows.set_rebake(|_| panic!("the model is missing"));
    let event = wait_for("an event", || {
        rig.shadows.update(&Frame::default());
        rig.shadows.events().next()
    });
    assert!(event.to_string().starts_with("scene: ") && event.to_string().contains("the model is missing"), "{event}");
}

#[test]
fn past_the_storage_limit_the_nearest_instances_cast_and_that_is_reported_once() {
    let small = |_| wgpu::Limits { max_storage_buffer_binding_size: 1 << 20, ..Default::default() };
    let mut rig = Rig::on(GpuContext::with_limits(small).unwrap(), Options::default());
    let pack = rig.shadows.load(bake(&block(), None)).unwrap();
    for copy in (0..20_000).rev() {
        rig.shadows.place(pack, None, DAffine3::from_translation(DVec3::X * 20.0 * f64::from(copy))).unwrap();
    }
    let shot = floor_from_above(&rig);
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &block(), hard_sun(), 0.03);
    let events: Vec<_> = rig.shadows.events().map(|event| event.to_string()).collect();
    assert!(matches!(&events[..], [only] if only.contains("max_storage_buffer_binding_size")), "{events:?}");
}

#[test]
fn proxies_may_have_no_cap() {
    let mut rig = Rig::new(Options { max_proxies: usize::MAX, ..Options::default() });
    rig.cast(&block());
    let shot = floor_from_above(&rig);
    let proxies = &[Proxy::cuboid([2.0, 1.0, 2.0], glam::Quat::IDENTITY, [0.5; 3])];
    let picture = rig.show(&shot, Frame { suns: &[hard_sun()], proxies, ..Frame::default() }, "show_sun(pixel)");
    shot.assert_shadows(&picture, &[block(), cuboid([1.5, 0.5, 1.5], [2.5, 1.5, 2.5])].concat(), hard_sun(), 0.06);
}
