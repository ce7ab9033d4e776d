//! What counts as moving, and the pose that is baked when keys hold still.

use serde_json::{Value, json};
use shadowbake::glam::{Mat4, Vec3};
use shadowbake::{Cast, Settings};
use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;

use crate::*;

const FLOAT: u32 = 5126;
const PLATE: usize = 1;
const AT_REST: Option<Vec3> = Some(Vec3::new(1.0, 2.0, 0.0));

/// A floor, and a plate whose two morph targets move it 1 m along Y and along Z.
fn scene() -> Gltf {
    let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
    gltf.add(&plate([1.0, 2.0, 0.0], 1.0), json!({"name": "Plate"}));
    let targets = [Vec3::Y, Vec3::Z].map(|offset| json!({"POSITION": gltf.accessor(&[offset; 4], FLOAT, "VEC3")}));
    gltf.json["meshes"][PLATE]["primitives"][0]["targets"] = json!(targets);
    gltf
}

/// Adds an animation of one channel with two keys.
fn animate(gltf: &mut Gltf, target: Value, output: usize, interpolation: &str) {
    let input = gltf.accessor(&[0f32, 1.0], FLOAT, "SCALAR");
    let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
    gltf.push("animations", json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}));
}

fn path(path: &str) -> Value {
    json!({"node": PLATE, "path": path})
}

fn pointer(pointer: &str) -> Value {
    json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
}

fn keyed<const N: usize>(target: Value, interpolation: &str, rows: &[[f32; N]]) -> Gltf {
    let mut gltf = scene();
    let output = gltf.accessor(rows, FLOAT, ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1]);
    animate(&mut gltf, target, output, interpolation);
    gltf
}

/// The middle of the plate to the nearest centimetre, if it casts.
fn plate_centre_with(gltf: &Gltf, settings: &Settings) -> Option<Vec3> {
    let model = read_casters(gltf, settings).unwrap();
    let instance = model.instances().get(PLATE)?;
    let corners = model.meshes()[instance.mesh].triangles().as_flattened();
    let centre = corners.iter().sum::<Vec3>() / corners.len() as f32;
    Some((instance.transform.transform_point3(centre.as_dvec3()).as_vec3() * 100.0).round() / 100.0)
}

fn plate_centre(gltf: &Gltf) -> Option<Vec3> {
    plate_centre_with(gltf, &Settings::default())
}

fn at(x: f32, y: f32, z: f32) -> Option<Vec3> {
    Some(Vec3::new(x, y, z))
}

#[test]
fn keys_that_hold_a_transform_are_baked_in_that_pose() {
    let shifted = keyed(path("translation"), "LINEAR", &[[3.0, 0.0, 0.0], [3.000_001, 0.0, 0.0]]);
    assert_eq!(plate_centre(&shifted), at(4.0, 2.0, 0.0));
    assert_eq!(plate_centre_with(&shifted, &Settings { cast: Cast::All, ..Settings::default() }), AT_REST);
    assert_eq!(plate_centre(&keyed(pointer("/nodes/1/scale"), "STEP", &[[2.0; 3]; 2])), at(2.0, 4.0, 0.0));
    let half_turns = [[0.0, 1.0, 0.0, 0.0], [0.0, -1.0, 0.0, 0.0]];
    assert_eq!(plate_centre(&keyed(path("rotation"), "LINEAR", &half_turns)), at(-1.0, 2.0, 0.0));
    assert_eq!(plate_centre(&keyed(path("translation"), "LINEAR", &[[0.0; 3], [0.001, 0.0, 0.0]])), None);

    let mut with_matrix = shifted;
    with_matrix.json["nodes"][PLATE]["matrix"] = json!(Mat4::from_scale(Vec3::splat(2.0)).to_cols_array());
    assert_eq!(plate_centre(&with_matrix), at(5.0, 4.0, 0.0));
}

#[test]
fn two_animations_that_hold_different_poses_move_a_node() {
    for (second_pose, expected) in [(Vec3::X, at(2.0, 2.0, 0.0)), (Vec3::Z, None)] {
        let mut gltf = keyed(path("translation"), "LINEAR", &[[1.0, 0.0, 0.0]; 2]);
        let output = gltf.accessor(&[second_pose; 2], FLOAT, "VEC3");
        animate(&mut gltf, path("translation"), output, "LINEAR");
        assert_eq!(plate_centre(&gltf), expected);
    }
}

#[test]
fn a_spline_moves_only_by_the_tangents_between_its_keys() {
    let spline =
        |rows: [f32; 6]| plate_centre(&keyed(path("translation"), "CUBICSPLINE", &rows.map(|y| [0.0, y, 0.0])));
    assert_eq!(spline([9.0, 1.0, 0.0, 0.0, 1.0, 9.0]), at(1.0, 3.0, 0.0));
    assert_eq!(spline([0.0, 1.0, 9.0, 0.0, 1.0, 0.0]), None);
    assert_eq!(spline([0.0, 1.0, 0.0, 9.0, 1.0, 0.0]), None);
}

#[test]
fn rotations_that_were_rounded_to_shorts_hold_still() {
    let rounded = |second_y: i16| {
        let mut gltf = scene();
        gltf.json["nodes"][PLATE]["rotation"] = json!([0, 0.6, 0, 0.8]);
        let output = gltf.accessor(&[[0, 19_660, 0, 26_214], [0, second_y, 0, 26_213]], 5122, "VEC4");
        gltf.json["accessors"][output]["normalized"] = true.into();
        animate(&mut gltf, path("rotation"), output, "LINEAR");
        plate_centre(&gltf)
    };
    assert_eq!(rounded(19_661), at(0.28, 2.0, -0.96));
    assert_eq!(rounded(19_760), None);
}

#[test]
fn morph_weights_move_a_mesh_only_if_they_change() {
    let weights = |target: Value, keys: &[f32]| plate_centre(&keyed::<1>(target, "LINEAR", keys.as_chunks().0));
    assert_eq!(weights(path("weights"), &[0.0; 4]), AT_REST);
    assert_eq!(weights(path("weights"), &[0.5, 1.0, 0.5, 1.0]), at(1.0, 2.5, 1.0));
    assert_eq!(weights(path("weights"), &[0.5, 0.5, 1.0, 1.0]), None);
    assert_eq!(weights(pointer("/nodes/1/weights/1"), &[1.0, 1.0]), at(1.0, 2.0, 1.0));
    assert_eq!(weights(pointer("/nodes/1/weights/1"), &[0.0, 1.0]), None);
    assert_eq!(weights(pointer("/meshes/1/weights"), &[0.0, 0.0, 0.0, 1.0]), None);
}

#[test]
fn a_visibility_channel_shows_hides_or_moves_a_node() {
    let reason = |is_visible_at_rest: bool, keys: [u8; 2]| {
        let mut gltf = scene();
        gltf.json["nodes"][PLATE]["extensions"] = json!({"KHR_node_visibility": {"visible": is_visible_at_rest}});
        let output = gltf.accessor(&keys, 5121, "SCALAR");
        animate(&mut gltf, pointer("/nodes/1/extensions/KHR_node_visibility/visible"), output, "STEP");
        bake(&gltf).entries()[0].skipped.first().map(|note| note.text.clone())
    };
    assert_eq!(reason(true, [1, 255]), None);
    assert_eq!(reason(false, [1, 1]), None);
    assert_eq!(reason(true, [0, 0]).unwrap(), "hidden");
    assert!(reason(true, [1, 0]).unwrap().contains("animated"));
}

#[test]
fn a_skin_casts_unless_a_joint_or_its_ancestor_moves() {
    let mut gltf = scene();
    let joint = gltf.push("nodes", json!({"translation": [0, 0, 5]}));
    let armature = gltf.root(json!({"children": [joint]}));
    gltf.json["nodes"][PLATE]["skin"] = gltf.push("skins", json!({"joints": [joint]})).into();
    let joints = gltf.accessor(&[[0u8; 4]; 4], 5121, "VEC4");
    let weights = gltf.accessor(&[[1f32, 0.0, 0.0, 0.0]; 4], FLOAT, "VEC4");
    let attributes = &mut gltf.json["meshes"][PLATE]["primitives"][0]["attributes"];
    attributes["JOINTS_0"] = joints.into();
    attributes["WEIGHTS_0"] = weights.into();
    assert_eq!(plate_centre(&gltf), at(1.0, 2.0, 5.0));

    for (keys, expected) in [([Vec3::X; 2], at(2.0, 2.0, 5.0)), ([Vec3::X, Vec3::Y], None)] {
        let mut gltf = gltf.clone();
        let output = gltf.accessor(&keys, FLOAT, "VEC3");
        animate(&mut gltf, json!({"node": armature, "path": "translation"}), output, "LINEAR");
        assert_eq!(plate_centre(&gltf), expected);
    }
}

/// Read once for each channel, these keys would pass the limit on decoded data.
#[test]
fn thousands_of_channels_may_share_their_keys() {
    let mut gltf = scene();
    let times: Vec<f32> = (0..50_000u16).map(f32::from).collect();
    let input = gltf.accessor(&times, FLOAT, "SCALAR");
    let output = gltf.accessor(&vec![Vec3::X; times.len()], FLOAT, "VEC3");
    let animation = json!({
        "samplers": [{"input": input, "output": output}],
        "channels": [{"sampler": 0, "target": path("translation")}],
    });
    gltf.json["animations"] = json!(vec![animation; 3000]);
    assert_eq!(plate_centre(&gltf), at(2.0, 2.0, 0.0));
}
