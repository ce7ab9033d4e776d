//! One budget for a whole pack, whatever its number of volumes, its outliers and its unit.

use std::fs;

use serde_json::json;
use shadowbake::format::Volume;
use shadowbake::glam::{Affine3A, DVec3, Quat, Vec3, vec3};
use shadowbake::{ByteSize, Settings};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Random};
use tempfile::tempdir;

use crate::*;

fn finest_voxel(pack: &Pack) -> f64 {
    pack.volumes().iter().map(Volume::finest_voxel).fold(f64::INFINITY, f64::min)
}

fn gpu_bytes(pack: &Pack) -> u64 {
    pack.volumes().iter().map(|volume| volume.totals.gpu_bytes()).sum()
}

fn hamlet() -> Vec<Triangle> {
    let houses = [cuboid([0.0; 3], [6.0, 4.0, 5.0]), cuboid([-9.0, 0.0, -7.0], [-5.0, 8.0, -2.0])];
    [plate([0.0; 3], 20.0), houses.concat()].concat()
}

#[test]
fn thousands_of_parts_keep_to_the_default_size_and_to_a_given_one() {
    let mut gltf = Gltf::default();
    let mut random = Random(1);
    let mut corners = Vec::new();
    for at in 0..4000 {
        let size = random.point(0.2).abs() + 0.1;
        let place = random.point(50.0);
        let node =
            json!({"name": format!("part {at}"), "translation": place.to_array(), "extras": {"shadow_volume": true}});
        gltf.add(&cuboid(Vec3::ZERO, size), node);
        corners.push((place + size).as_dvec3());
    }
    for (max_size, limit) in [(None, 20_000_000), (Some(ByteSize(8_000_000)), 8_000_000)] {
        let pack = bake_within(&gltf, max_size);
        assert!(
            pack.file_bytes() <= limit && gpu_bytes(&pack) <= 128_000_000,
            "{} {}",
            pack.file_bytes(),
            gpu_bytes(&pack)
        );
        assert_eq!(pack.entries()[0].placements.len(), 4000);
        assert!(corners.iter().step_by(100).all(|&corner| casts_at(&pack, corner)));
    }
}

#[test]
fn a_folder_shares_the_default_size_and_its_props_leave_the_level_its_detail() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("all")).unwrap();
    Gltf::of(&hamlet()).save(folder.join("all/hamlet.glb"));
    let mut random = Random(1);
    for at in 0..60 {
        let turn = Affine3A::from_quat(Quat::from_scaled_axis(random.point(3.0)));
        Gltf::of(&moved(&cuboid([0.0; 3], [0.5; 3]), turn)).save(folder.join(format!("all/prop {at}.glb")));
    }
    let together = run_json(folder, "all");
    assert!(together["file_bytes"].as_u64().unwrap() <= 20_000_000, "{}", together["file_bytes"]);
    assert!(together["gpu_bytes"].as_u64().unwrap() <= 128_000_000, "{}", together["gpu_bytes"]);
    let alone = run_json(folder, "all/hamlet.glb -o hamlet.sdfv");
    assert_eq!(together["entries"][0]["finest_voxel"], alone["entries"][0]["finest_voxel"]);

    // The props were squeezed, so they are stale once most of the others are gone.
    run(folder, "all --check");
    for at in 2..60 {
        fs::remove_file(folder.join(format!("all/prop {at}.glb"))).unwrap();
    }
    let roomy = run_json(folder, "all");
    assert!(roomy["entries"][1]["finest_voxel"].as_f64() < together["entries"][1]["finest_voxel"].as_f64());
}

#[test]
fn an_edit_bakes_little_of_a_try_that_was_too_large() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let bake_with_rock_at = |z: f32, flags: &str| {
        let level = [countryside([800, 8], 200, 1), sphere([9.0, 2.0, z], 0.5, 4)].concat();
        Gltf::of(&level).save(folder.join("level.glb"));
        run_json(folder, &format!("level.glb {flags}"))["bake"]["chunks_baked"].as_u64().unwrap()
    };
    let same_bytes = || fs::read(folder.join("edited.sdfv")).unwrap() == fs::read(folder.join("clean.sdfv")).unwrap();
    bake_with_rock_at(4.0, "--max-size 4MB -o edited.sdfv");
    let edited = bake_with_rock_at(4.2, "--max-size 4MB -o edited.sdfv");
    let clean = bake_with_rock_at(4.2, "--max-size 4MB -o clean.sdfv");
    assert!(!Pack::open(folder.join("clean.sdfv")).unwrap().entries()[0].rejected.is_empty());
    assert!(same_bytes() && 2 * edited < clean, "{edited} of {clean} chunks");

    // A try that now fits is baked in full, not left as the sizes that were remembered.
    fs::remove_file(folder.join("clean.sdfv")).unwrap();
    bake_with_rock_at(4.2, "--max-size 9MB -o edited.sdfv");
    bake_with_rock_at(4.2, "--max-size 9MB -o clean.sdfv");
    assert!(same_bytes());
}

#[test]
fn a_prop_in_other_units_leaves_a_level_its_usual_detail_in_an_ample_budget() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    Gltf::of(&hamlet()).save(folder.join("hamlet.glb"));
    let in_centimetres = Affine3A::from_scale(Vec3::splat(100.0));
    Gltf::of(&moved(&countryside([4, 4], 12, 1), in_centimetres)).save(folder.join("rocks.glb"));
    let hamlets_voxel = |args: &str| {
        run(folder, &format!("{args} -o out.sdfv"));
        let pack = Pack::open(folder.join("out.sdfv")).unwrap();
        pack.volumes()[pack.entries()[0].placements[0].volume as usize].finest_voxel()
    };
    let usual = hamlets_voxel("hamlet.glb");
    let beside_rocks = hamlets_voxel("hamlet.glb rocks.glb --max-size 10MB");
    assert!(beside_rocks <= usual, "{beside_rocks} for {usual}");
}

#[test]
fn stray_geometry_costs_a_level_no_detail_and_stays_thin_within_it() {
    let level = countryside([20, 20], 12, 1);
    let max_size = Some(ByteSize(2_500_000));
    let clean = finest_voxel(&bake_within(&Gltf::of(&level), max_size));
    let start = vec3(10.0, 9.0, 10.0);
    for distance in [1e3, 1e5, 1e8] {
        let far = vec3(0.9, 0.2, 0.4) * distance;
        let one_corner = [start, start + Vec3::Y * 0.1, far];
        let two_corners = [start, far, far + Vec3::Y * 1e-4 * distance];
        let all_corners = [far, far + Vec3::X * 1e-5 * distance, far + Vec3::Y * 1e-5 * distance];
        for stray in [one_corner, two_corners, all_corners] {
            let triangles = [&level[..], &[stray]].concat();
            let pack = bake_within(&Gltf::of(&triangles), max_size);
            let voxel = pack.volumes()[0].finest_voxel();
            assert!(voxel <= 1.3 * clean, "{voxel} for {clean} with {stray:?}");
            let mut field = field(&pack);
            for point in [start + far.normalize() * 3.0, start + Vec3::Y, vec3(2.0, 8.0, 17.0)].map(Vec3::as_dvec3) {
                let exact = truth::distance(&triangles, point);
                let said = field.distance(point).unwrap();
                assert!(
                    said < exact + 0.05 && said > (exact / 2.0).min(0.2) - 0.01,
                    "{said} for {exact} with {stray:?}"
                );
            }
        }
    }
}

#[test]
fn towns_that_lie_far_apart_each_keep_their_detail() {
    let mut gltf = Gltf::default();
    for (at, height) in [3.0, 3.5, 4.0].into_iter().enumerate() {
        gltf.add(&cuboid([0.0; 3], [6.0, height, 5.0]), json!({"translation": [2e5 * at as f64, 0, 0]}));
    }
    let mut field = field(&bake_within(&gltf, None));
    for x in [0.0, 2e5, 4e5] {
        let [on_edge, beside_edge] =
            [0.0, -0.02].map(|offset| field.distance(DVec3::new(x + offset, 2.0, offset)).unwrap());
        assert!(on_edge < 0.005 && beside_edge > 0.02, "{on_edge} and {beside_edge}");
    }
}

#[test]
fn a_level_gets_the_same_voxels_in_any_unit() {
    let in_units = |units: f32, settings: &Settings| {
        let level =
            moved(&[hamlet(), sphere([8.0, 1.0, -4.0], 1.0, 6)].concat(), Affine3A::from_scale(Vec3::splat(units)));
        let pack = try_bake(&Gltf::of(&level), settings).unwrap();
        (finest_voxel(&pack) / f64::from(units), gpu_bytes(&pack))
    };
    let (voxel, bytes) = in_units(1.0, &Settings::default());
    assert!(voxel < 0.01, "{voxel}");
    // A power of two changes no rounding.
    for units in [1024.0, 1.0 / 1024.0] {
        assert_eq!(in_units(units, &Settings::default()), (voxel, bytes));
    }
    for units in [100.0, 1000.0, 0.01] {
        let ratio = in_units(units, &Settings::default()).0 / voxel;
        assert!((0.79..1.26).contains(&ratio), "{ratio} in {units}");
    }
    let stated = Settings { voxel_metres: Some(0.125), units_per_metre: 100.0, ..Settings::default() };
    assert_eq!(in_units(100.0, &stated).0, 0.125);
}

#[test]
fn more_slivers_along_a_pipe_take_no_more_bricks() {
    let bricks = |sides: u32| {
        let along = vec3(8.0, 6.0, 12.0);
        let (u, v) = along.normalize().any_orthonormal_pair();
        let pipe = surface([sides, 1], |around, up| {
            let (sine, cosine) = (around.fract() * std::f32::consts::TAU).sin_cos();
            along * up + (u * cosine + v * sine) * 0.2
        });
        // Far from the origin, rounding bends slivers by more than the pipe does.
        let pipe = moved(&pipe, Affine3A::from_translation(Vec3::splat(12.0)));
        let pack = bake_within(&Gltf::of(&pipe), None);
        let mut field = field(&pack);
        for [a, b, _] in pipe.iter().step_by(7) {
            assert!(field.distance(a.midpoint(*b).as_dvec3()).unwrap() < 0.6 * finest_voxel(&pack));
        }
        pack.volumes()[0].totals.bricks
    };
    let [few, many] = [300, 3000].map(bricks);
    assert!(2 * many < 3 * few, "{few} and {many}");
}

#[test]
fn meshes_that_share_an_accessor_read_only_their_own_vertices() {
    // Decoding all of the accessor for each mesh would be far over the limit on decoded data.
    let ground = surface([200, 200], |u, v| vec3(20.0 * u, 4.0 * u * v, 20.0 * v));
    let mut gltf = Gltf::default();
    let positions = gltf.accessor(ground.as_flattened(), 5126, "VEC3");
    const MESHES: usize = 1000;
    for first in 0..MESHES {
        // Each mesh takes triangles from all over the accessor.
        let triangles = (first..ground.len()).step_by(MESHES);
        let indices: Vec<u32> = triangles.flat_map(|at| [0, 1, 2].map(|corner| 3 * at as u32 + corner)).collect();
        let primitive =
            json!({"attributes": {"POSITION": positions}, "indices": gltf.accessor(&indices, 5125, "SCALAR")});
        let mesh = gltf.push("meshes", json!({"primitives": [primitive]}));
        gltf.root(json!({"mesh": mesh}));
    }
    let model = read_casters(&gltf, &Settings::default()).unwrap();
    for (first, mesh) in model.meshes().iter().enumerate() {
        assert!(mesh.triangles().iter().eq(ground.iter().skip(first).step_by(MESHES)));
    }
}
