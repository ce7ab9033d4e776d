//! Bad input is refused with its cause, under a 2 GB cap, and the earlier output stays whole.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use shadowbake::glam::Vec3;
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, png};
use tempfile::tempdir;

use crate::*;

fn limited(folder: &Path, limits: &str, args: &str) -> Output {
    let script = format!("ulimit -v 2000000; {limits} exec '{}' --threads 2 {args}", env!("CARGO_BIN_EXE_shadowbake"));
    Command::new("sh").current_dir(folder).args(["-c", &script]).output().unwrap()
}

fn sound() -> Gltf {
    let mut gltf = Gltf::of(&cuboid([0.0; 3], [1.0; 3]));
    let mesh = gltf.cards(&plate([0.0, 2.0, 0.0], 1.0), &png(8, |u, _| u < 0.5));
    gltf.root(json!({"mesh": mesh, "translation": [0, 0, 1], "scale": [1, 1, 1]}));
    gltf
}

#[track_caller]
fn assert_bytes_refused(bytes: &[u8], flags: &str, words: &[&str]) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("bad.glb"), bytes).unwrap();
    fs::write(folder.path().join("out.sdfv"), "earlier").unwrap();
    assert_refused(
        &limited(folder.path(), "", &format!("bad.glb -o out.sdfv {flags}")),
        &[&["bad.glb", ";"], words].concat(),
    );
    assert_eq!(fs::read(folder.path().join("out.sdfv")).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[track_caller]
fn assert_edit_refused(edit: impl FnOnce(&mut Value), words: &[&str]) {
    let mut gltf = sound();
    edit(&mut gltf.json);
    assert_bytes_refused(&gltf.glb(), "", words);
}

#[test]
fn damaged_files_name_the_place() {
    assert_bytes_refused(b"", "", &["is empty"]);
    assert_bytes_refused(b"{,}", "", &["not valid glTF", "line 1 column 2"]);
    assert_edit_refused(|json| json["nodes"][0]["mesh"] = "0".into(), &["nodes[0].mesh", "expected a whole number"]);
    assert_edit_refused(|json| json["materials"][0]["alphaMode"] = "Mask".into(), &["materials[0]", "\"Mask\""]);
    assert_bytes_refused(&sound().glb()[..500], "", &["cut short at byte 500"]);
    assert_bytes_refused(b"version https://git-lfs.github.com/spec/v1\n", "", &["git lfs pull"]);
    assert_bytes_refused(&Gltf::of(&[[Vec3::ZERO, Vec3::X, Vec3::NAN]]).glb(), "", &["primitives[0]", "vertex 2"]);
    assert_edit_refused(|json| json["nodes"][0]["mesh"] = 9.into(), &["nodes[0].mesh", "meshes[9]"]);
    assert_edit_refused(|json| json["nodes"][0]["children"] = json!([0]), &["nodes[0]", "cycle"]);
    assert_edit_refused(|json| json["nodes"][0]["scale"] = json!([1e300, 1, 1]), &["scales"]);
    assert_edit_refused(|json| json["accessors"][0]["count"] = 3.into(), &["primitives[0]", "past its 3 vertices"]);
    assert_edit_refused(|json| json["accessors"][1]["componentType"] = 5126.into(), &["accessors[1]", "wrong type"]);
    assert_edit_refused(|json| json["bufferViews"][0]["byteOffset"] = u64::MAX.into(), &["bufferViews[0]"]);
    assert_edit_refused(|json| json["bufferViews"][4]["byteLength"] = 40.into(), &["images[0]"]);
}

#[test]
fn files_with_nothing_to_cast_say_why() {
    assert_bytes_refused(&Gltf::default().glb(), "", &["no triangles"]);
    assert_edit_refused(
        |json| (0..2).for_each(|mesh| json["meshes"][mesh]["primitives"][0]["mode"] = 0.into()),
        &["no triangles"],
    );
    assert_edit_refused(
        |json| (0..2).for_each(|node| json["nodes"][node]["name"] = "a-colonly".into()),
        &["collision only", "--cast=all"],
    );
}

#[test]
fn only_local_regular_files_are_read() {
    assert_edit_refused(|json| json["buffers"][0]["uri"] = "gone.bin".into(), &["buffers[0]", "gone.bin"]);
    assert_edit_refused(|json| json["buffers"][0]["uri"] = "%FF".into(), &["buffers[0]"]);
    assert_edit_refused(|json| json["buffers"][0]["uri"] = "/dev/zero".into(), &["not a regular file"]);
    for uri in ["https://example.invalid/a.bin", "file://example.invalid/a.bin", r"\\example.invalid\a.bin"] {
        assert_edit_refused(|json| json["buffers"][0]["uri"] = uri.into(), &["network"]);
    }
}

#[test]
fn bombs_and_huge_requests_are_refused() {
    assert_edit_refused(|json| json["accessors"][0]["count"] = 1_000_000.into(), &["accessors[0]", "do not fit"]);
    assert_edit_refused(
        |json| json["accessors"][0] = json!({"componentType": 5126, "type": "VEC3", "count": 1u64 << 40}),
        &["far more"],
    );
    let bomb = json!({"buffer": 0, "byteLength": 96, "byteStride": 12, "count": 1u64 << 31, "mode": "ATTRIBUTES"});
    assert_edit_refused(
        |json| json["bufferViews"][0]["extensions"] = json!({"EXT_meshopt_compression": bomb}),
        &["far more"],
    );
    let mut gltf = sound();
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, 60_000, 60_000);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
    gltf.json["images"][0]["bufferView"] = gltf.view(&image).into();
    assert_bytes_refused(&gltf.glb(), "", &["images[0]", "limit"]);
    assert_bytes_refused(&sound().glb(), "--voxel 0.00002", &["GB of bricks", "times as large"]);
    assert_bytes_refused(&sound().glb(), "--voxel 1e-8", &["too small"]);
    assert_bytes_refused(&sound().glb(), "--voxel=-1", &["positive"]);
}

#[test]
fn a_chain_of_a_hundred_thousand_nodes_is_read() {
    let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
    for child in 0..100_000 {
        gltf.push("nodes", json!({"children": [child], "translation": [0, 0.0001, 0]}));
    }
    gltf.json["scenes"][0]["nodes"] = json!([100_000]);
    assert!(casts_at(&bake(&gltf), [0.0, 10.0, 0.0]));
}

#[test]
fn a_full_disk_or_a_kill_in_mid_write_leaves_the_earlier_pack() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    sound().save(folder.join("level.glb"));
    run(folder, "level.glb --voxel 0.2");
    let earlier = fs::read(folder.join("level.sdfv")).unwrap();
    // Past a file size limit, a write fails if the signal is ignored, and kills the process if it is not.
    assert_refused(&limited(folder, "ulimit -f 4; trap '' XFSZ;", "level.glb"), &["level.sdfv", "free space"]);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 2);
    assert_eq!(limited(folder, "ulimit -c 0; ulimit -f 4;", "level.glb").status.code(), None);
    assert_eq!(fs::read(folder.join("level.sdfv")).unwrap(), earlier);
}

#[test]
#[cfg(unix)]
fn the_output_never_replaces_an_input_or_a_model() {
    let folder = tempdir().unwrap();
    let mut gltf = sound();
    let folder = folder.path();
    gltf.save(folder.join("other.glb"));
    fs::write(folder.join("data.sdfv"), &gltf.binary).unwrap();
    gltf.json["buffers"][0]["uri"] = "data.sdfv".into();
    gltf.save(folder.join("level.glb"));
    std::os::unix::fs::symlink("level.glb", folder.join("link.sdfv")).unwrap();
    for flags in ["-o level.glb", "-o ./link.sdfv", "-o data.sdfv", "--depfile level.glb"] {
        refuses(folder, &format!("level.glb --voxel 0.2 {flags}"), &["one of the inputs"]);
    }
    refuses(folder, "level.glb -o other.glb", &["other.glb", "not a pack"]);
    assert_eq!(
        [fs::read(folder.join("level.glb")).unwrap(), fs::read(folder.join("data.sdfv")).unwrap()],
        [gltf.glb(), gltf.binary]
    );
}

fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(members) => members.values_mut().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_wrong_value_gives_a_sound_pack_or_an_error_that_names_the_file(leaf: prop::sample::Index, wrong in 0..9usize) {
let mut gltf = sound();
let values = json!([0, 1, 7, -1, 1e30, 1e-30, u64::MAX, "x", null]);
        let mut leaves = leaves(&mut gltf.json);
        *leaves.swap_remove(leaf.index(leaves.len())) = values[wrong].clone();
        match try_bake(&gltf, &voxel(0.2)) {
            Ok(pack) => shadowbake::verify(&pack).unwrap(),
            Err(error) => prop_assert!(error.to_string().contains("level.glb: ")),
        }
    }
}
