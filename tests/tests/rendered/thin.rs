//! Things that are thinner than a voxel dim light by about their coverage. Thin walls still stop all of it.

use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3, vec3};
use serde_json::json;
use shadowbake::Bake;
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Random, Triangle, png, truth};
use shadowbake_runtime::{Frame, Lamp, Pack};
use shadowbake_tests::*;

use crate::streaming::by_hand;
use crate::*;

const VOXEL: f64 = 0.05;

/// Upright wires of 3 mm, 2 cm apart, which stand on the floor along x.
fn fence() -> Vec<Triangle> {
    (-150..150).flat_map(|wire| pole([0.02 * wire as f32, 0.0, 0.0], 0.0015, 2.0)).collect()
}

/// Level bars along z, 1.5 m up, which cover a share of a 6 m square.
fn grating(coverage: f32) -> Vec<Triangle> {
    let bar = |index: i32| quad(vec3(0.03 * index as f32, 1.5, -3.0), Vec3::X * 0.03 * coverage, Vec3::Z * 6.0);
    (-100..100).flat_map(bar).collect()
}

fn bake_file(gltf: &Gltf) -> Pack {
    let folder = tempfile::tempdir().unwrap();
    let mut bake = Bake::new(gltf.save(folder.path().join("level.glb"))).unwrap();
    bake.assets[0].settings.voxel_metres = Some(VOXEL);
    Pack::from_bytes(bake.to_bytes().unwrap()).unwrap()
}

/// The true share of light over a shot, from a few hundred rays that are jittered so as not to line up with any bars.
fn true_mean(casters: &[Triangle], shot: &Shot, toward: impl Fn(DVec3) -> DVec3) -> f32 {
    let mut random = Random(3);
    let points: Vec<_> = shot.hits.iter().flatten().step_by(13).map(|hit| hit.point).collect();
    let is_clear = |point: &&DVec3| {
        let point = **point + random.point(0.05).with_y(0.0).as_dvec3();
        truth::cast(casters, point, toward(point).normalize()).is_none()
    };
    points.iter().filter(is_clear).count() as f32 / points.len() as f32
}

/// The mean must be near the truth, and no pixel far from it.
#[track_caller]
fn assert_dimmed_to(picture: &[f32], expected: f32, tolerance: f32) {
    let mean = picture.iter().sum::<f32>() / picture.len() as f32;
    let worst = picture.iter().map(|value| (value - expected).abs()).fold(0.0, f32::max);
    assert!(expected < 1.0 - tolerance, "no shadow at all would pass for {expected}");
    assert!((mean - expected).abs() < tolerance && worst < 0.3, "{mean} for {expected}, and {worst} off at worst");
}

#[test]
fn a_wire_fence_dims_suns_and_lamps_by_its_coverage_down_to_its_foot() {
    let mut rig = Rig::default();
    rig.place(bake(&[floor(), fence()].concat(), Some(VOXEL)));
    let behind = rig.shoot(&floor(), overhead([0.0, 10.0, -0.7], 0.62));
    let in_front = rig.shoot(&floor(), overhead([0.0, 10.0, 1.0], 0.8));
    for degrees in [0.0, 3.0] {
        for sun in each_quality(sun([0.2, 0.7, 0.7], degrees)) {
            let expected = true_mean(&fence(), &behind, |_| sun.toward.as_dvec3());
            assert_dimmed_to(&rig.sunlit(&behind, sun), expected, 0.06);
            in_front.assert_all(&rig.sunlit(&in_front, sun), true);
        }
    }
    let lamp = Lamp::point([0.0, 1.5, 2.0], 20.0);
    let expected = true_mean(&fence(), &behind, |point| lamp.position - point);
    assert_dimmed_to(&lamplit(&mut rig, &behind, lamp), expected, 0.06);
}

#[test]
fn a_grating_dims_the_sun_by_its_coverage_at_every_level_of_detail() {
    for coverage in [0.15, 0.35, 0.6] {
        let pack = bake(&grating(coverage), Some(VOXEL));
        let mut rig = Rig::new(by_hand(64 << 20, 1 << 20));
        rig.place(pack);
        let shot = rig.shoot(&floor(), overhead([0.0, 1.0, 0.0], 1.0));
        // With no uploads, only the top grid is resident.
        rig.shadows.set_upload_cap(0);
        rig.shadows.update(&Frame { suns: &[hard_sun()], ..Frame::default() });
        let coarse_bytes = rig.shadows.counters().resident_bytes;
        assert_dimmed_to(&rig.draw(&shot, "show_sun(pixel)"), 1.0 - coverage, 0.1);
        rig.shadows.set_upload_cap(1 << 20);
        assert_dimmed_to(&rig.sunlit(&shot, hard_sun()), 1.0 - coverage, 0.1);
        assert!(rig.shadows.counters().resident_bytes > coarse_bytes);
    }
}

#[test]
fn leaves_that_are_smaller_than_a_voxel_dim_the_sun_by_their_share() {
    let mut random = Random(7);
    let leaf = quad(Vec3::ZERO, Vec3::X * 0.03, Vec3::Y * 0.02);
    let mut leaves = Vec::new();
    for _ in 0..10_000 {
        let turn = Quat::from_scaled_axis(random.point(4.0));
        let place = random.point(1.0) * vec3(1.2, 0.3, 1.2) + Vec3::Y * 2.0;
        leaves.extend(moved(&leaf, Affine3A::from_rotation_translation(turn, place)));
    }
    let mut rig = Rig::default();
    rig.place(bake(&leaves, Some(VOXEL)));
    let shot = rig.shoot(&floor(), overhead([-1.0, 1.0, -0.4], 0.7));
    let expected = true_mean(&leaves, &shot, |_| hard_sun().toward.as_dvec3());
    assert_dimmed_to(&rig.sunlit(&shot, sun(hard_sun().toward, 6.0)), expected, 0.1);
}

#[test]
fn strands_in_a_texture_dim_the_sun_by_their_coverage() {
    let hair = png(1024, |u, _| (u * 1024.0 / 5.0).fract() < 0.2);
    let netting = png(1024, |u, v| [u + v, 1.0 + u - v].iter().any(|across| (across * 1024.0 / 16.0).fract() < 0.125));
    for (image, coverage) in [(hair, 0.2), (netting, 0.23)] {
        let mut gltf = Gltf::default();
        let card = gltf.cards(&quad(vec3(-1.0, 1.0, -1.0), Vec3::X * 2.0, Vec3::Z * 2.0), &image);
        gltf.root(json!({"mesh": card}));
        let mut rig = Rig::default();
        rig.place(bake_file(&gltf));
        let shot = rig.shoot(&floor(), overhead([-0.5, 0.5, -0.2], 0.8));
        assert_dimmed_to(&rig.sunlit(&shot, hard_sun()), 1.0 - coverage, 0.08);
    }
}

#[test]
fn a_sealed_room_of_slivers_with_wires_on_it_leaks_nothing() {
    let mut random = Random(11);
    let mut walls = Vec::new();
    for [a, b, c] in room(0.0) {
        let on_edge = |step: u32| b.lerp(c, step as f32 / 300.0);
        walls.extend((0..300).map(|step| [a, on_edge(step), on_edge(step + 1)]));
    }
    let wires = (0..60).flat_map(|_| pole((random.point(1.0) * vec3(2.0, 0.0, 1.5)).with_y(1.25), 0.002, 1.0));
    let whole: Vec<_> = walls.into_iter().chain(wires).collect();
    for _ in 0..3 {
        let turn = Affine3A::from_rotation_translation(Quat::from_scaled_axis(random.point(0.4)), random.point(0.1));
        let pack = bake(&moved(&whole, turn), Some(VOXEL));
        assert_eq!(pack.volumes().len(), 2, "the wires make a veil");
        let mut rig = Rig::default();
        rig.place(pack);
        let [eye, target] = [vec3(1.5, 1.0, 1.0), vec3(-0.5, -1.25, -0.3)].map(|point| turn.transform_point3(point));
        let inside = rig.shoot(&moved(&room(0.0), turn), camera(eye, target));
        for toward in [[0.5, 1.0, 0.2], [0.0, 1.0, 0.0], [1.0, 0.4, 0.8]] {
            inside.assert_all(&rig.sunlit(&inside, sun(toward, 0.0)), false);
        }
    }
}

/// Checks a level whose part named "Grate" is `grating(0.35)`.
fn assert_grate_moves_with_its_veil(pack: Pack) {
    let mut rig = Rig::default();
    let level = rig.place(pack);
    let shot = rig.shoot(&floor(), overhead([0.0, 1.0, 0.0], 1.0));
    assert_dimmed_to(&rig.sunlit(&shot, hard_sun()), 0.65, 0.1);
    let grate = rig.shadows.detach(level, "Grate").unwrap();
    assert_dimmed_to(&rig.sunlit(&shot, hard_sun()), 0.65, 0.1);
    rig.shadows.set_transform(grate, DAffine3::from_translation(DVec3::X * 30.0)).unwrap();
    shot.assert_all(&rig.sunlit(&shot, hard_sun()), true);
}

#[test]
fn a_part_takes_its_veil_along() {
    let mut gltf = Gltf::of(&floor());
    gltf.add(&grating(0.35), json!({"name": "Grate", "extras": {"shadow_volume": true}}));
    assert_grate_moves_with_its_veil(bake_file(&gltf));
}

#[test]
fn a_pack_of_format_version_2_opens_whole_and_casts() {
    let pack = Pack::from_bytes(include_bytes!("../../../fixtures/version-2.sdfv")).unwrap();
    assert_eq!(pack.version(), 2);
    shadowbake::verify(&pack).unwrap();
    assert_grate_moves_with_its_veil(pack);
}
