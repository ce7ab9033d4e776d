//! The field against exact distances.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use shadowbake::format::VolumeKind;
use shadowbake::glam::{Affine3A, DVec3, Quat, Vec3, vec3};
use shadowbake::{Bake, Settings, Simd};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Random, demo};

use crate::*;

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_triangles_give_a_right_field(seed: u64, count in 1..12usize, uniform: bool) {
        let mut random = Random(seed);
        let triangles: Vec<_> = (0..count).map(|_| [(); 3].map(|()| random.point(1.5))).collect();
        let settings = if uniform { voxel(0.03) } else { Settings { units_per_metre: 3.0, ..Settings::default() } };
        assert_holds(&try_bake(&Gltf::of(&triangles), &settings).unwrap(), &triangles, 0.03);
    }

    #[test]
    fn samples_near_a_triangle_are_exact_whatever_its_shape(seed: u64, size in 0.05..1.5f32) {
        let mut random = Random(seed);
        let [a, b, c] = [(); 3].map(|()| random.point(size));
        for triangle in [[a, b, c], [a, b, b], [a, a, b], [a, b, a.lerp(b, 0.3)], [a, b, b + c * 1e-3], [a, b, b + c * 0.2]] {
            let pack = bake(&Gltf::of(&[triangle]));
            let anchor = pack.entries()[0].placements[0].transform.translation;
            let mut field = field(&pack);
            // What is thinner than a voxel goes into a veil, which keeps no exact distances.
            if pack.volumes().iter().any(|volume| volume.kind == VolumeKind::Veil) {
                let [a, b, c] = triangle;
                let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
                prop_assert!((b - a).cross(c - a).length() <= 0.05 * longest, "{triangle:?} is not thin");
                for point in [a, b, c, (a + b + c) / 3.0] {
                    prop_assert!(field.distance(point.as_dvec3()).unwrap() < 0.03, "{point} of {triangle:?} is lost");
                }
                continue;
            }
            for _ in 0..200 {
                let edge = random.between(0.0, 2.99) as usize;
                let near = triangle[edge].lerp(triangle[(edge + 1) % 3], random.between(-0.1, 1.1)) + random.point(0.1);
                let sample = ((near.as_dvec3() - anchor) / 0.05).round() * 0.05;
                let said = field.sample(0, sample).unwrap().distance;
                let exact = truth::distance(&[triangle], sample + anchor);
                prop_assert!(exact > 0.075 || (said - exact).abs() < 0.05 / 28.0, "{said} is not {exact} for {triangle:?}");
            }
        }
    }
}

#[test]
fn odd_triangles_give_a_right_field() {
    let [a, b, c] = [Vec3::ZERO, vec3(1.0, 0.2, 0.0), vec3(0.3, 0.1, 1.0)];
    let scenes = [
        vec![[a, b, c]],
        vec![[a, b, c], [c, b, a], [a, b, c]],
        vec![[a, a, a], [b, b, c], [a, b, b * 2.0]],
        vec![[c, c, c]],
        plate([0.0, 0.3, 0.0], 2.0),
        cuboid([0.0; 3], [1.0; 3])[2..].to_vec(),
    ];
    for triangles in scenes {
        assert_holds(&bake(&Gltf::of(&triangles)), &triangles, 0.05);
        assert_holds(&try_bake(&Gltf::of(&triangles), &Settings::default()).unwrap(), &triangles, 0.004);
    }
}

#[test]
fn sheets_keep_curved_ground_and_slanted_walls_to_an_edge_voxel() {
    let hill = surface([40, 40], |u, v| vec3(20.0 * u, (5.0 * u).sin() * (4.0 * v).cos(), 20.0 * v));
    let wall = moved(
        &cuboid([0.0; 3], [12.0, 0.2, 12.0]),
        Affine3A::from_rotation_translation(Quat::from_scaled_axis(vec3(0.8, 0.5, 0.3)), Vec3::Y * 15.0),
    );
    let triangles = [hill, wall].concat();
    // No default is a length, so a size is what makes the edge voxel about a centimetre.
    let pack = bake_within(&Gltf::of(&triangles), Some(ByteSize(3_000_000)));
    let edge_voxel = pack.volumes()[0].finest_voxel();
    assert!(edge_voxel <= 0.01, "{edge_voxel}");
    let mut field = field(&pack);
    let mut random = Random(2);
    for [a, b, c] in triangles.iter().copied().cycle().take(20_000) {
        let point = a.lerp(b, random.between(0.0, 1.0)).lerp(c, random.between(0.0, 1.0)).as_dvec3();
        assert!(field.distance(point).unwrap() < 0.75 * edge_voxel, "at {point}");
    }
    // At one voxel size, this area would take over a quarter of a million bricks.
    assert!(pack.volumes()[0].totals.bricks < 80_000, "{:?}", pack.volumes()[0].totals);
}

#[test]
fn the_field_is_continuous_across_bricks_chunks_and_levels() {
    let pack = try_bake(&Gltf::of(&[pole([0.0; 3], 0.05, 6.0), plate([0.0; 3], 12.0)].concat()), &voxel(0.02)).unwrap();
    let mut field = field(&pack);
    let mut random = Random(3);
    let mut voxels = std::collections::BTreeSet::new();
    for _ in 0..40 {
        let from = DVec3::Y * 2.0;
        let toward = random.point(1.0).normalize().as_dvec3();
        let samples: Vec<_> =
            (0..2000).map(|step| field.sample(0, from + toward * 0.001 * f64::from(step)).unwrap()).collect();
        for [a, b] in samples.array_windows() {
            // The step itself, and rounding to a sixteenth of a voxel.
            assert!((a.distance - b.distance).abs() < 0.002 + a.voxel.min(b.voxel) / 16.0, "{a:?} to {b:?}");
            voxels.insert(a.voxel.to_bits());
        }
    }
    assert!(voxels.len() >= 4);
}

#[test]
fn a_huge_ground_plane_costs_the_town_no_detail_and_few_bytes() {
    let town = [cuboid([0.0; 3], [6.0, 4.0, 5.0]), sphere([9.0, 1.0, 2.0], 1.0, 12)].concat();
    for side in [2000.0, 100_000.0] {
        let pack = try_bake(&Gltf::of(&[town.clone(), plate([0.0; 3], side)].concat()), &Settings::default()).unwrap();
        let mut field = field(&pack);
        assert!(field.distance(DVec3::new(6.0, 4.0, 2.0)).unwrap() < 0.02, "{side}");
        assert!(field.distance(DVec3::new(6.05, 4.05, 2.0)).unwrap() > 0.05, "{side}");
        assert!(pack.file_bytes() < 12_000_000, "{side}: {}", pack.file_bytes());
    }
}

#[test]
fn node_transforms_match_transformed_vertices() {
    let shape = cuboid([0.2, 0.0, 0.1], [1.0, 0.6, 0.5]);
    let turn = Quat::from_rotation_z(0.6);
    for (outer, inner) in [
        ([-1.0, 1.0, 1.0], Quat::IDENTITY),
        ([10.0, 1.0, 0.1], Quat::IDENTITY),
        ([1.0, 0.0, 1.0], turn),
        ([3.0, 1.0, 1.0], turn),
    ] {
        let mut gltf = Gltf::default();
        let mesh = gltf.mesh(&shape);
        let child = gltf.push("nodes", json!({"mesh": mesh, "rotation": inner.to_array()}));
        gltf.root(json!({"scale": outer, "children": [child]}));
        assert_holds(
            &bake(&gltf),
            &moved(&shape, Affine3A::from_scale(outer.into()) * Affine3A::from_quat(inner)),
            0.05,
        );
    }
    let mut gltf = Gltf::of(&plate([5.0, 0.0, 0.0], 1.0));
    gltf.add(&shape, json!({"scale": [0, 0, 0]}));
    assert!(!casts_at(&bake(&gltf), [0.0; 3]));
}

#[test]
fn joined_and_separate_meshes_give_the_same_volume() {
    let pieces = [plate([0.0; 3], 4.0), cuboid([0.0; 3], [1.0; 3]), pole([-1.0, 0.0, 0.0], 0.1, 2.0)];
    let mut separate = Gltf::default();
    for piece in &pieces {
        separate.add(piece, json!({}));
    }
    let [joined, separate] =
        [Gltf::of(&pieces.concat()), separate].map(|gltf| try_bake(&gltf, &Settings::default()).unwrap());
    assert_eq!(joined.volumes()[0].base.checksum, separate.volumes()[0].base.checksum);
}

#[test]
fn threads_and_instruction_sets_give_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let level = demo::street().save(folder.path().join("street.glb"));
    for settings in [voxel(0.3), Settings { units_per_metre: 8.0, ..Settings::default() }] {
        let packs = [(Simd::Best, 1), (Simd::Best, 7), (Simd::Avx2, 2), (Simd::Sse4, 3), (Simd::Scalar, 2)].map(
            |(simd, threads)| {
                let mut bake = Bake::new(&level).unwrap();
                bake.simd = simd;
                bake.assets[0].settings = settings.clone();
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap()
                    .install(|| bake.to_bytes().unwrap())
            },
        );
        assert!(packs.iter().all(|pack| *pack == packs[0]));
    }
}
