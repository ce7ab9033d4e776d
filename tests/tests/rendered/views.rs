//! What streaming owes to each view: the first one after loading, a second player's, and a distant one.

use std::sync::LazyLock;

use glam::{DAffine3, DVec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Triangle, truth};
use shadowbake_headless::Target;
use shadowbake_runtime::{Frame, Lamp, Mask, Options, Pack};
use shadowbake_tests::*;

use crate::instances::next_frame;
use crate::streaming::{HUT, by_hand, hut, strip, strip_triangles};
use crate::*;

/// The strip, with slats over its far end. Coarse voxels close their gaps, so the ground there shows what is resident.
fn level_triangles() -> Vec<Triangle> {
    let slat = |number: u8| {
        let x = 322.0 + 5.0 * f32::from(number);
        cuboid([x, 7.0, 2.0], [x + 0.2, 7.1, 22.0])
    };
    strip_triangles().into_iter().chain((0..4).flat_map(slat)).collect()
}

/// That and a far peak. The level is then so wide that its coarsest voxels are too large to shade with.
static LEVEL: LazyLock<Pack> =
    LazyLock::new(|| bake(&[level_triangles(), plate([1500.0, 100.0, -1500.0], 1.0)].concat(), Some(0.05)));

/// The triangles that a player `x` metres down the strip sees, or gets shadows from.
fn triangles_ahead_of(x: f64) -> Vec<Triangle> {
    let mut triangles = level_triangles();
    triangles.retain(|triangle| (x - 5.0..x + 45.0).contains(&triangle[0].x.into()));
    triangles
}

fn player_view(rig: &Rig, x: f64) -> Shot {
    let camera = camera([x, 5.0, 10.0], [x + 12.0, 0.0, 10.0]);
    rig.shoot_as(&triangles_ahead_of(x), DVec3::ZERO, camera, Target::new([48, 36]))
}

/// The share of the pixels that face the sun whose shadow differs from a ray cast's.
fn wrong_share(shot: &Shot, picture: &[f32]) -> f32 {
    let toward = hard_sun().toward.as_dvec3().normalize();
    let casters = triangles_ahead_of(shot.buffers.camera.eye.x);
    let mut facing = 0;
    let mut wrong = 0;
    for (hit, &visibility) in shot.hits.iter().zip(picture) {
        if let Some(hit) = hit.filter(|hit| hit.normal.dot(toward) > 0.05) {
            let is_lit = truth::cast(&casters, hit.point, toward).is_none();
            facing += 1;
            wrong += u32::from(is_lit != (visibility > 0.5));
        }
    }
    assert!(facing > 500);
    wrong as f32 / facing as f32
}

#[test]
fn the_first_frame_after_loading_is_nearly_right() {
    let wrong_with_cap = |upload_bytes_per_frame| {
        let mut rig = Rig::new(Options { upload_bytes_per_frame, ..Options::default() });
        let shot = player_view(&rig, 100.0);
        rig.place(LEVEL.clone());
        wrong_share(&shot, &next_frame(&mut rig, &shot))
    };
    let wrong = wrong_with_cap(Options::default().upload_bytes_per_frame);
    assert!(wrong < 0.1, "{wrong} of the pixels are wrong");
    assert!(wrong_with_cap(0) > 0.5);
}

#[test]
fn a_sealed_room_is_dark_in_the_first_frame_after_loading() {
    let mut rig = Rig::default();
    let shot = rig.shoot(&hut(), camera(HUT, HUT - DVec3::ONE));
    assert!(next_frame(&mut rig, &shot).contains(&1.0));
    rig.place(LEVEL.clone());
    shot.assert_all(&next_frame(&mut rig, &shot), false);
}

#[test]
fn with_little_detail_a_long_sealed_hall_is_dark_and_its_roof_is_lit() {
    let mut random = shadowbake_fixtures::Random(1);
    let hall = cuboid([0.0, 0.0, -4.0], [120.0, 3.0, 4.0]);
    let pack = bake(&[hall.clone(), plate([900.0, 100.0, -900.0], 1.0)].concat(), Some(0.1));
    for vram_bytes in [1 << 20, 2 << 20, 4 << 20] {
        let mut rig = Rig::new(by_hand(vram_bytes, 4 << 20));
        rig.place(pack.clone());
        for _ in 0..6 {
            let eye = DVec3::new(20.0, 1.5, 0.0) + random.point(1.3).as_dvec3();
            let lens = shadowbake_headless::look_at(eye, DVec3::new(120.0, 1.5, 0.0), 15.0, SIZE, 0.05);
            let shot = rig.shoot(&hall, lens);
            shot.assert_all(&rig.sunlit(&shot, sun(random.point(1.0), 3.0)), false);
            let outside = Lamp::point([random.between(40.0, 110.0).into(), 1.5, 4.5], 30.0);
            shot.assert_all(&lamplit(&mut rig, &shot, outside), false);
        }
        // Detail stays around the first eye, so this end of the roof is coarse.
        let roof = rig.shoot(&hall, overhead([110.0, 40.0, 0.0], 2.0));
        rig.shadows.set_upload_cap(0);
        roof.assert_all(&next_frame(&mut rig, &roof), true);
    }
}

#[test]
fn a_second_player_gets_detail_for_being_recorded() {
    let mut rig = Rig::new(by_hand(4 << 20, 4 << 20));
    rig.place(LEVEL.clone());
    let shots = [player_view(&rig, 20.0), player_view(&rig, 320.0)];
    let mut masks = [Mask::default(), Mask::default()];
    let frame = Frame { eye: shots[0].buffers.camera.eye, suns: &[hard_sun()], ..Frame::default() };
    let mut wrong_shares = || -> [f32; 2] {
        rig.gpu.settle(&mut rig.shadows, &frame);
        std::array::from_fn(|player| {
            let buffers = &shots[player].buffers;
            rig.gpu.shade(&mut rig.shadows, &buffers.view(false), &mut masks[player]).unwrap();
            let picture = rig.gpu.picture_of(&rig.shadows, &masks[player], buffers, "show_sun(pixel)").unwrap();
            wrong_share(&shots[player], &reds(&picture))
        })
    };
    let [first_time, next_time] = [wrong_shares(), wrong_shares()];
    assert!(
        matches!((first_time, next_time), ([..0.05, 0.3..=1.0], [..0.07, ..0.07])),
        "{first_time:?}, {next_time:?}"
    );
}

#[test]
fn a_prefetched_place_is_right_in_the_frame_of_the_cut() {
    let wrong_after_cut = |prefetches: bool| {
        let mut rig = Rig::new(by_hand(6 << 20, 4 << 20));
        rig.place(LEVEL.clone());
        let shot = player_view(&rig, 320.0);
        if prefetches {
            rig.shadows.prefetch(&[shot.buffers.camera.eye]);
        }
        rig.gpu.settle(&mut rig.shadows, &Frame { eye: DVec3::new(20.0, 5.0, 10.0), ..Frame::default() });
        wrong_share(&shot, &next_frame(&mut rig, &shot))
    };
    let wrong = [wrong_after_cut(false), wrong_after_cut(true)];
    assert!(matches!(wrong, [0.3..=1.0, ..0.05]), "{wrong:?}");
}

#[test]
fn a_view_that_wants_more_than_the_budget_uses_most_of_it() {
    let budget = 16 << 20;
    for height in [5.0, 300.0, 20_000.0] {
        let mut rig = Rig::new(by_hand(budget, 4 << 20));
        rig.place(strip());
        rig.gpu.settle(&mut rig.shadows, &Frame { eye: DVec3::new(200.0, height, 10.0), ..Frame::default() });
        let counters = rig.shadows.counters();
        assert!((budget * 8 / 10..=budget).contains(&counters.resident_bytes), "from {height} m: {counters:?}");
    }
}

#[test]
fn hidden_copies_take_no_detail_from_one_that_casts() {
    let mut rig = Rig::new(by_hand(4 << 20, 4 << 20));
    let pack = rig.shadows.load(LEVEL.clone()).unwrap();
    rig.shadows.place(pack, None, DAffine3::IDENTITY).unwrap();
    for copy in 0..4 {
        let around_the_eye = DAffine3::from_translation(DVec3::new(300.0 + f64::from(copy), 0.0, 0.0));
        let hidden = rig.shadows.place(pack, None, around_the_eye).unwrap();
        rig.shadows.set_visible(hidden, false).unwrap();
    }
    let shot = player_view(&rig, 320.0);
    let wrong = wrong_share(&shot, &rig.sunlit(&shot, hard_sun()));
    assert!(wrong < 0.05, "{wrong} of the pixels are wrong");
}

#[test]
fn unloading_gives_memory_back_and_leaves_the_other_shadows_as_they_were() {
    let mut rig = Rig::new(Options { threads: false, ..Options::default() });
    let level = rig.shadows.load(strip()).unwrap();
    rig.shadows.place(level, None, DAffine3::from_translation(DVec3::NEG_Y * 50.0)).unwrap();
    rig.gpu.settle(&mut rig.shadows, &Frame::default());
    let casters = [block(), sphere([2.0, 1.0, 2.0], 0.7, 8)].concat();
    rig.place(bake(&casters, Some(0.02)));
    let shot = floor_from_above(&rig);
    let before = rig.sunlit(&shot, hard_sun());
    shot.assert_shadows(&before, &casters, hard_sun(), 0.04);
    let held = rig.shadows.counters().allocated_bytes;

    rig.shadows.unload(level);
    assert!(next_frame(&mut rig, &shot) == before);
    assert!(rig.shadows.counters().allocated_bytes < held / 4, "{:?}", rig.shadows.counters());
}
