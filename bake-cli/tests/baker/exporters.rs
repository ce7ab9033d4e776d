//! glTF as exporters write it, and as engines read it.

use std::fs;

use serde_json::{Value, json};
use shadowbake::Settings;
use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;
use tempfile::tempdir;

use crate::*;

fn level() -> Gltf {
    let mut gltf = Gltf::of(&cuboid([0.0; 3], [1.0; 3]));
    let mesh = gltf.cards(&plate([0.0, 2.0, 0.0], 1.0), &shadowbake_fixtures::png(8, |u, _| u < 0.5));
    let child = gltf.push("nodes", json!({"mesh": mesh, "translation": [0, 0, 1]}));
    gltf.root(json!({"children": [child]}));
    gltf
}

/// Bakes the level from a .gltf whose text is edited.
fn bake_text(gltf: &Gltf, edit: impl FnOnce(String) -> String) -> Result<Vec<u8>, String> {
    let folder = tempdir().unwrap();
    let mut json = gltf.json.clone();
    if json["buffers"][0]["uri"].is_null() {
        json["buffers"][0]["uri"] = "level.bin".into();
    }
    fs::write(folder.path().join("level.bin"), &gltf.binary).unwrap();
    fs::write(folder.path().join("level.gltf"), edit(json.to_string())).unwrap();
    let mut bake = Bake::new(folder.path().join("level.gltf")).unwrap();
    bake.assets[0].settings = voxel(0.2);
    bake.to_bytes().map_err(|error| error.to_string())
}

#[track_caller]
fn assert_same_pack(result: Result<Vec<u8>, String>) {
    assert!(result.unwrap() == bake_text(&level(), |text| text).unwrap());
}

#[test]
fn whole_numbers_may_be_written_as_decimals() {
    fn make_decimals(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(make_decimals),
            Value::Object(members) => members.values_mut().for_each(make_decimals),
            Value::Number(number) => *value = number.as_f64().into(),
            _ => {}
        }
    }
    let mut gltf = level();
    make_decimals(&mut gltf.json);
    assert_same_pack(bake_text(&gltf, |text| {
        assert!(text.contains(r#""mesh":1.0"#));
        text.replace("5126.0", "5.126e3")
    }));
}

#[test]
fn a_bare_nan_is_named_with_its_place_unless_it_does_no_harm() {
    let mut harmless = level();
    harmless.json["accessors"][0]["min"] = json!([77, 77, 77]);
    harmless.json["nodes"][0]["extras"] = json!({"note": "a \", NaN, \\", "mass": 77});
    let mut harmful = level();
    harmful.json["nodes"][1]["translation"] = json!([0, 77, 1]);

    for word in ["NaN", "-Infinity", "-nan(ind)", "inf"] {
        assert_same_pack(bake_text(&harmless, |text| text.replace("77", word)));
        let message = bake_text(&harmful, |text| text.replace("77", word)).unwrap_err();
        assert!(message.contains(&format!("nodes[1].translation: has {word} for a number")), "{message}");
    }
}

#[test]
fn a_later_version_is_read_unless_it_needs_a_later_reader() {
    let with_asset = |asset: Value| {
        let mut gltf = level();
        gltf.json["asset"] = asset;
        bake_text(&gltf, |text| text)
    };
    assert_same_pack(with_asset(json!({"version": "2.3", "minVersion": "2.0"})));
    assert_same_pack(with_asset(json!({"version": 2.0})));
    assert!(with_asset(json!({"version": "2.3", "minVersion": "2.1"})).unwrap_err().contains("minVersion is \"2.1\""));
    assert!(with_asset(json!({"version": "1.0"})).unwrap_err().contains("not glTF 2"));
}

#[test]
fn a_uri_may_pass_through_a_folder_that_does_not_exist() {
    let mut gltf = level();
    gltf.json["buffers"][0]["uri"] = "gone/./too/../../level.bin".into();
    assert_same_pack(bake_text(&gltf, |text| text));
}

#[test]
fn a_cesium_tile_is_baked_in_its_own_coordinates_and_its_centre_is_printed() {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::of(&cuboid([0.0; 3], [1.0; 3]));
    gltf.json["extensions"] = json!({"CESIUM_RTC": {"center": [500_000.25, -4e6, 0]}});
    gltf.json["extensionsRequired"] = json!(["CESIUM_RTC"]);
    gltf.save(folder.path().join("tile.glb"));
    // The second run bakes nothing, and must still say it.
    for _ in 0..2 {
        let summary = run(folder.path(), "tile.glb --voxel 0.2");
        assert!(summary.contains("CESIUM_RTC centre, 500000.25, -4000000, 0"), "{summary}");
    }
    assert_eq!(run_json(folder.path(), "info tile.sdfv")["bounds"]["max"], json!([1.0, 1.0, 1.0]));
}

/// Whether a mesh with this name casts, and whether its child does.
fn casting_of(name: &str) -> [bool; 2] {
    let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
    let child = gltf.push("nodes", json!({"mesh": 0, "translation": [0, 2, 0]}));
    gltf.root(json!({"mesh": 0, "translation": [0, 1, 0], "name": name, "children": [child]}));
    let model = read_casters(&gltf, &Settings::default()).unwrap();
    [1.0, 3.0].map(|height| model.instances().iter().any(|instance| instance.transform.translation.y == height))
}

#[test]
fn godots_suffixes_leave_out_what_godot_does_not_draw() {
    for name in ["a-colonly", "a_ConvColOnly.001", "a$colonly b", "a-colonly2", "a-colonly_01", "Floor-navmesh"] {
        assert_eq!(casting_of(name), [false, true], "{name}");
    }
    for name in ["a-noimp", "a-occonly", "a$noimp"] {
        assert_eq!(casting_of(name), [false, false], "{name}");
    }
    for name in ["a-col", "a-convcol", "a-occ", "a-rigid", "colonly", "a-colonly b", "Protocolonly", "navmesh"] {
        assert_eq!(casting_of(name), [true, true], "{name}");
    }
}
