//! Node rules: what they match, and what is said of those that match nothing.

use std::fs;

use serde_json::json;
use shadowbake::format::Key;
use shadowbake::{Bake, NodeRule, Settings, bake_model};
use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;
use tempfile::tempdir;

use crate::*;

/// A floor, and a named node 1 m above it. That node's mesh is called `Cube.004`, and it has a child 1 m higher.
fn furnished(name: &str) -> Gltf {
    let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
    let child = gltf.push("nodes", json!({"mesh": 0, "translation": [0, 2, 0]}));
    gltf.add(&plate([0.0, 1.0, 0.0], 1.0), json!({"name": name, "children": [child]}));
    gltf.json["meshes"][1]["name"] = "Cube.004".into();
    gltf
}

fn switching_off(pattern: &str) -> Settings {
    let rule = NodeRule { pattern: pattern.into(), cast: Some(false), ..NodeRule::default() };
    Settings { nodes: vec![rule], ..voxel(0.05) }
}

#[test]
fn a_rule_matches_a_node_with_its_children_or_a_mesh_alone() {
    let casting = |pattern: &str| {
        let pack = try_bake(&furnished("Table"), &switching_off(pattern)).unwrap();
        [1.0, 2.0].map(|height| casts_at(&pack, [0.0, height, 0.0]))
    };
    assert_eq!(casting("table"), [false, false]);
    assert_eq!(casting("cube.*"), [false, true]);
}

#[test]
fn each_rule_that_matches_nothing_is_named_with_its_line_and_the_nearest_name() {
    let folder = tempdir().unwrap();
    furnished("Table").save(folder.path().join("hall.glb"));
    furnished("Barrel").save(folder.path().join("cellar.glb"));
    let manifest = "\
        inputs = ['hall.glb', 'cellar.glb']\n\
        output = 'out.sdfv'\n\
        voxel = 0.2\n\
        [[node]]\n\
        name = 'Tabel'\n\
        [[node]]\n\
        name = 'Barrel'\n\
        [[asset]]\n\
        name = 'hall'\n\
        [[asset.node]]\n\
        name = 'Barrel'\n";
    fs::write(folder.path().join("shadowbake.toml"), manifest).unwrap();
    let typo = "shadowbake.toml: line 4: the rule for `Tabel` matches no node or mesh; did you mean `Table`?";
    assert!(run(folder.path(), "").contains(typo));

    fs::write(folder.path().join("unlike.toml"), manifest.replace("Tabel", "Onyx")).unwrap();
    assert!(run(folder.path(), "unlike.toml").contains("`Onyx` matches no node or mesh; correct it or remove it"));

    let summary = run_json(folder.path(), "");
    let [first, second] = &summary["bake"]["remarks"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert_eq!(first, typo);
    assert!(second.as_str().unwrap().contains("line 10: the rule for `Barrel`"), "{second}");
}

#[test]
fn what_is_skipped_is_named_as_its_author_knows_it() {
    let skipped = |gltf: &Gltf, settings: &Settings| {
        let pack = try_bake(gltf, settings).unwrap();
        pack.entries()[0].skipped.iter().map(|note| note.subject.clone()).collect::<Vec<_>>()
    };
    let mut gltf = furnished("Table");
    assert_eq!(skipped(&gltf, &switching_off("Cube*")), ["Table"]);

    // A material's switch outranks its node's, so only one of these two primitives is left out.
    let mut top = gltf.json["meshes"][1]["primitives"][0].clone();
    top["material"] = gltf.push("materials", json!({"extras": {"shadow_cast": true}})).into();
    gltf.json["meshes"][1]["primitives"].as_array_mut().unwrap().push(top);
    gltf.json["meshes"][1]["extras"] = json!({"shadow_cast": false});
    assert_eq!(skipped(&gltf, &voxel(0.2)), ["part of Cube.004"]);
}

#[test]
fn an_idle_rule_from_code_is_reported_too() {
    let folder = tempdir().unwrap();
    let mut bake = Bake::new(furnished("Table").save(folder.path().join("hall.glb"))).unwrap();
    bake.assets[0].settings = switching_off("Cueb*");
    let report = bake.to_file(folder.path().join("hall.sdfv")).unwrap();
    assert_eq!(report.remarks, ["the rule for `Cueb*` matches no node or mesh; did you mean `Cube.004`?"]);
}

#[test]
fn a_rebake_of_the_casters_has_the_volumes_of_the_first_bake() {
    let gltf = furnished("Table");
    let settings = switching_off("Table");
    let first = try_bake(&gltf, &settings).unwrap();
    let again = bake_model(&read_casters(&gltf, &settings).unwrap(), Key::plain("level"), &settings).unwrap();
    assert!(casts_at(&again, [0.0; 3]) && !casts_at(&again, [0.0, 1.0, 0.0]));
    assert_eq!(first.volumes()[0].base.checksum, again.volumes()[0].base.checksum);
}

#[test]
fn the_documented_manifest_bakes_as_it_says() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    for path in ["levels", "props/crates", "assets"] {
        fs::create_dir_all(folder.join(path)).unwrap();
    }
    let mut town = Gltf::of(&plate([0.0; 3], 1.0));
    town.add(&plate([0.0, 1.0, 0.0], 1.0), json!({"name": "Bulb.001"}));
    town.save(folder.join("levels/town.glb"));
    let mut small = Gltf::of(&plate([0.0; 3], 0.5));
    small.add(&plate([0.0, 0.5, 0.0], 0.5), json!({"name": "Lid"}));
    small.save(folder.join("props/crates/small.glb"));
    let (_, from_sample) = include_str!("../../../docs/pipeline.md").split_once("```toml\n").unwrap();
    let (manifest, _) = from_sample.split_once("```").unwrap();
    fs::write(folder.join("shadowbake.toml"), manifest).unwrap();

    run(folder, "");
    let pack = Pack::open(folder.join("assets/shadows.sdfv")).unwrap();
    let entries_of = |asset: &str| pack.entries().iter().filter(|entry| entry.key.asset() == asset).collect::<Vec<_>>();
    assert_eq!(entries_of("town")[0].triangles, 2);
    let variants = entries_of("crates/small");
    assert_eq!(variants.len(), 2);
    assert!(variants.iter().all(|entry| entry.placements.iter().any(|placement| placement.name == "Lid")));
}
