//! Cut-outs of any size and number keep their outlines.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use shadowbake::format::brick::SAFE_SHARE;
use shadowbake::glam::{Affine3A, DVec3, Quat, Vec2, Vec3, vec3};
use shadowbake::{ByteSize, Settings};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Random, png};

use crate::*;

/// A file of cards that show the image so many times along their first side.
fn tiled_cards(quads: &[Triangle], image: &[u8], repeats: f32) -> Gltf {
    let mut gltf = Gltf::default();
    let mesh = gltf.cards(quads, image);
    gltf.root(json!({"mesh": mesh}));
    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
        json!({"KHR_texture_transform": {"scale": [repeats, 1]}});
    gltf
}

/// Leaves and holes, like the squares of a chessboard with four along each side.
fn chequers(side: u32) -> Vec<u8> {
    png(side, |u, v| ((4.0 * u) as u32 + (4.0 * v) as u32).is_multiple_of(2))
}

/// Checks a leaf and a hole of an upright card of chequers.
#[track_caller]
fn assert_chequered(pack: &Pack, corner: DVec3, side: f64) {
    let mut field = field(pack);
    let [leaf, hole] = [1.0, 3.0].map(|x| field.distance(corner + DVec3::new(x, 5.0, 0.0) * side / 8.0).unwrap());
    assert!(leaf < side / 30.0 && hole > side / 15.0, "a leaf reads {leaf} and a hole {hole}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_card_of_any_shape_is_solid_just_where_its_texture_is(seed: u64, aspect in 0.05..1f32) {
        const VOXEL: f64 = 0.01;
        let mut random = Random(seed);
        let discs: Vec<Vec3> = (0..6).map(|_| random.point(1.0).abs() * vec3(1.0, 1.0, 0.25)).collect();
        let is_solid = |uv: Vec2| discs.iter().any(|disc| disc.truncate().distance(uv) < disc.z);
        let turn = Quat::from_scaled_axis(random.point(3.0));
        let [across, up] = [turn * Vec3::X * 3.0, turn * Vec3::Y * 3.0 * aspect];
        let gltf = tiled_cards(&quad(Vec3::ZERO, across, up), &png(1024, |u, v| is_solid(Vec2::new(u, v))), 1.0);
        let pack = try_bake(&gltf, &voxel(VOXEL)).unwrap();
        let anchor = pack.entries()[0].placements[0].transform.translation;
        let mut field = field(&pack);
        for _ in 0..1000 {
            let uv = random.point(1.0).abs().truncate();
            let point = (across * uv.x + up * uv.y).as_dvec3();
            let around = |voxels: i32| -> Vec<Vec2> {
                let steps = -2 * voxels..=2 * voxels;
                let grid = steps.clone().flat_map(|x| steps.clone().map(move |y| Vec2::new(x as f32, y as f32)));
                grid.map(|half_voxels| uv + half_voxels * VOXEL as f32 / Vec2::new(6.0, 6.0 * aspect)).collect()
            };
            let nearby: Vec<bool> = around(2).into_iter().map(is_solid).collect();
            let distance = field.distance(point).unwrap();
            prop_assert!(nearby.contains(&false) || distance < 0.55 * VOXEL, "a hole of {distance} at {uv}");
            // Specks go into a veil, whose density is spread further than a surface is. A tiny disc makes one, and so
            // does the texture's wrapping along the card's sides.
            let is_near = |disc: &Vec3| (across * disc.x + up * disc.y).as_dvec3().distance(point) < 4.0 * VOXEL;
            let may_be_veiled = discs.iter().any(is_near) || around(4).iter().any(|uv| is_solid(uv.fract_gl()));
            prop_assert!(may_be_veiled || distance > VOXEL, "veiled at {uv}: {distance}");
            let to_surface = f64::from(SAFE_SHARE) * field.sample(0, point - anchor).unwrap().distance;
            let is_outside = pack.volumes()[0].bounds.distance(point - anchor) > VOXEL;
            prop_assert!(nearby.contains(&true) || to_surface > VOXEL || is_outside, "solid at {uv}: {to_surface}");
        }
    }
}

#[test]
fn a_kilometre_of_railing_in_one_quad_keeps_its_bars() {
    // Bars of 4 cm, every 20 cm.
    let bars = png(40, |u, _| (0.4..0.6).contains(&u));
    let gltf = tiled_cards(&quad(Vec3::ZERO, Vec3::X * 1000.0, Vec3::Y), &bars, 5000.0);
    let mut field = field(&try_bake(&gltf, &Settings::default()).unwrap());
    for bar in (0..5000).step_by(7) {
        let start = DVec3::new(0.2 * f64::from(bar), 0.1 + f64::from(bar % 8) / 10.0, 0.0);
        let [gap, bar] = [0.0, 0.1].map(|x| field.distance(start + DVec3::X * x).unwrap());
        assert!(bar < 0.01 && gap > 0.04, "a bar reads {bar} and a gap {gap} at {start}");
    }
}

#[test]
fn a_forest_with_its_transforms_applied_keeps_its_holes() {
    let mut random = Random(1);
    let card = quad(Vec3::ZERO, Vec3::X, Vec3::Y);
    let mut quads = quad(Vec3::Y * 20.0, Vec3::X * 8.0, Vec3::Y * 8.0);
    for _ in 0..100 {
        let crown = random.point(40.0).with_y(6.0);
        for _ in 0..100 {
            let turn = Quat::from_scaled_axis(random.point(3.0));
            quads.extend(moved(&card, Affine3A::from_rotation_translation(turn, crown + random.point(2.0))));
        }
    }
    let pack = bake_within(&tiled_cards(&quads, &chequers(256), 1.0), Some(ByteSize(4_000_000)));
    assert_chequered(&pack, DVec3::Y * 20.0, 8.0);
}

#[test]
fn large_textures_are_not_kept_decoded() {
    // At a byte for each texel, these would be over the limit on decoded data.
    const CARDS: usize = 200;
    let mut gltf = tiled_cards(&quad(Vec3::ZERO, Vec3::X, Vec3::Y), &chequers(2048), 1.0);
    for at in 1..CARDS {
        let [image, mut material, mut mesh] = ["images", "materials", "meshes"].map(|list| gltf.json[list][0].clone());
        let source = gltf.push("images", image);
        material["pbrMetallicRoughness"]["baseColorTexture"]["index"] =
            gltf.push("textures", json!({"source": source})).into();
        mesh["primitives"][0]["material"] = gltf.push("materials", material).into();
        let mesh = gltf.push("meshes", mesh);
        gltf.root(json!({"mesh": mesh, "translation": [2 * at, 0, 0]}));
    }
    assert_chequered(&try_bake(&gltf, &voxel(0.02)).unwrap(), DVec3::X * 2.0 * (CARDS - 1) as f64, 1.0);
}

#[test]
fn vertex_alpha_scales_a_textures() {
    // The texture's alpha is 0.8 and the vertices' rises from 0 to 1, so half is reached at 0.625.
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 1, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&[0, 0, 0, 204]).unwrap();
    let mut gltf = tiled_cards(&quad(Vec3::ZERO, Vec3::X, Vec3::Y), &image, 1.0);
    let colours = gltf.accessor(&[0f32, 1.0, 1.0, 0.0, 1.0, 0.0].map(|alpha| [1.0, 1.0, 1.0, alpha]), 5126, "VEC4");
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = colours.into();
    let mut field = field(&try_bake(&gltf, &voxel(0.005)).unwrap());
    let [before, after] = [0.59, 0.655].map(|x| field.distance(DVec3::new(x, 0.5, 0.0)).unwrap());
    assert!(before > 0.005 && after < 0.003, "{before} and {after}");
}

#[test]
fn a_changed_texture_is_baked_again() {
    let folder = tempfile::tempdir().unwrap();
    for solid_on_left in [true, false] {
        let image = png(8, |u, _| (u < 0.5) == solid_on_left);
        tiled_cards(&quad(Vec3::ZERO, Vec3::X, Vec3::Y), &image, 1.0).save(folder.path().join("card.glb"));
        run(folder.path(), "card.glb --voxel 0.02");
        assert_eq!(casts_at(&Pack::open(folder.path().join("card.sdfv")).unwrap(), [0.2, 0.5, 0.0]), solid_on_left);
    }
}
