//! Keys, copies, the manifest and incremental builds.

use std::fs;
use std::path::Path;

use serde_json::json;
use shadowbake::format::{Field, Pack};
use shadowbake::glam::{Affine3A, DMat3, DVec3, Quat, Vec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Random};
use tempfile::{TempDir, tempdir};

use crate::*;

fn props() -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir_all(folder.path().join("props/big")).unwrap();
    Gltf::of(&cuboid([0.0; 3], [1.0, 0.5, 0.25])).save(folder.path().join("props/crate.glb"));
    Gltf::of(&sphere([0.0; 3], 0.6, 6)).save(folder.path().join("props/big/ball.GLB"));
    folder
}

fn same_bytes(folder: &Path, a: &str, b: &str) -> bool {
    fs::read(folder.join(a)).unwrap() == fs::read(folder.join(b)).unwrap()
}

#[test]
fn a_folder_and_variants_make_one_pack_whose_best_bake_fits_any_shape() {
    let folder = props();
    Gltf::default().save(folder.path().join("props/empty.glb"));
    fs::write(folder.path().join("props/._crate.glb"), "a resource fork").unwrap();
    let said =
        run(folder.path(), "props --voxel 0.05 --rotation 0 --rotation 90 --rotation -270 --scale 1 --scale 4,1,1");
    assert!(said.contains("8 keys") && said.contains("left out props/empty.glb"), "{said}");
    let pack = Pack::open(folder.path().join("props.sdfv")).unwrap();
    assert!(pack.find(Some("big/ball"), DMat3::IDENTITY).unwrap().exact);
    assert!(pack.find(None, DMat3::IDENTITY).unwrap_err().to_string().contains("big/ball, crate"));

    let long = DMat3::from_diagonal(DVec3::new(4.0, 1.0, 1.0));
    assert!(pack.find(Some("crate"), DMat3::from_rotation_y(std::f64::consts::FRAC_PI_2 + 1e-7) * long).unwrap().exact);
    let wanted = DMat3::from_rotation_x(0.3) * long * 0.9;
    let fit = pack.find(Some("crate"), wanted).unwrap();
    assert_eq!((fit.exact, pack.entries()[fit.entry].key.scale().x), (false, 4.0));
    let mut field = Field::new(&pack, fit);
    assert!(
        field.distance(wanted * DVec3::new(1.0, 0.5, 0.1)).unwrap() < 0.05
            && field.distance(wanted * DVec3::new(1.1, 0.5, 0.1)).unwrap() > 0.25
    );
}

#[test]
fn a_thousand_copies_take_one_bake_and_moving_one_takes_none() {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::default();
    let mut random = Random(1);
    let mut all = Vec::new();
    let shape = cuboid([0.0; 3], [1.0, 2.0, 0.5]);
    let mesh = gltf.mesh(&shape);
    for at in 0..1000 {
        let scale = Vec3::splat(random.between(0.6, 1.0)) * Vec3::new(if at % 3 == 0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        let turn = Quat::from_scaled_axis(random.point(2.0));
        let place = random.point(60.0);
        gltf.root(json!({"mesh": mesh, "scale": scale.to_array(), "rotation": turn.to_array(), "translation": place.to_array()}));
        all.extend(moved(&shape, Affine3A::from_scale_rotation_translation(scale, turn, place)));
    }
    gltf.save(folder.path().join("yard.glb"));
    let first = run_json(folder.path(), "yard.glb");
    assert_eq!([&first["volumes"], &first["entries"][0]["placements"], &first["triangles"]], [1, 1000, 12_000]);
    assert_holds(&Pack::open(folder.path().join("yard.sdfv")).unwrap(), &all, 0.01);

    (gltf.json["nodes"][5]["translation"], gltf.json["nodes"][5]["rotation"]) =
        (json!([90, 0, 0]), json!([0, 0.6, 0, 0.8]));
    gltf.save(folder.path().join("yard.glb"));
    let second = run_json(folder.path(), "yard.glb");
    assert!(
        first["bake"]["chunks_baked"] != 0 && second["bake"]["chunks_baked"] == 0 && second["bake"]["written"] == true
    );
    assert!(second["bounds"]["max"][0].as_f64().unwrap() >= 90.0);
}

#[test]
fn an_edit_rebakes_only_what_it_reaches_and_gives_a_clean_bakes_bytes() {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::of(&countryside([30, 30], 12, 1));
    let folder = folder.path();
    let rock = gltf.add(&sphere([0.0; 3], 0.5, 5), json!({"translation": [5, 2, 5]}));
    gltf.save(folder.join("field.glb"));
    refuses(folder, "field.glb --check", &["field.sdfv", "stale"]);
    let clean = run_json(folder, "field.glb");
    let stamp = || fs::metadata(folder.join("field.sdfv")).unwrap().modified().unwrap();
    let written = stamp();
    assert_eq!(run_json(folder, "field.glb")["bake"]["written"], false);
    run(folder, "field.glb --check");
    refuses(folder, "field.glb --check --voxel 0.1", &["stale"]);

    gltf.json["nodes"][rock]["translation"] = json!([5.5, 2, 5]);
    gltf.save(folder.join("field.glb"));
    refuses(folder, "field.glb --check", &["stale"]);
    assert_eq!(stamp(), written);
    let rebaked = run_json(folder, "field.glb --threads 1")["bake"]["chunks_baked"].as_u64().unwrap();
    // This level takes two tries, and of the first only whole top cells are remembered.
    assert!(
        rebaked > 0 && rebaked * 6 < clean["bake"]["chunks_baked"].as_u64().unwrap(),
        "{rebaked} of {}",
        clean["chunks"]
    );
    run(folder, "field.glb -o clean.sdfv");
    assert!(same_bytes(folder, "field.sdfv", "clean.sdfv"));

    // Damage in the earlier output is found, and is not carried into the next.
    let mut bytes = fs::read(folder.join("field.sdfv")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(folder.join("field.sdfv"), bytes).unwrap();
    refuses(folder, "verify field.sdfv", &["field.sdfv", "damaged at byte"]);
    refuses(folder, "field.glb --check", &["damaged"]);
    run(folder, "field.glb");
    assert!(same_bytes(folder, "field.sdfv", "clean.sdfv") && run(folder, "verify field.sdfv").contains("sound"));
}

#[test]
fn merging_gives_the_bytes_of_baking_together() {
    let folder = props();
    let folder = folder.path();
    for args in
        ["props/crate.glb -o a.sdfv", "props/big/ball.GLB -o b.sdfv", "props/crate.glb props/big/ball.GLB -o both.sdfv"]
    {
        run(folder, args);
    }
    run(folder, "merge b.sdfv a.sdfv a.sdfv -o merged.sdfv");
    assert!(same_bytes(folder, "merged.sdfv", "both.sdfv"));
    run(folder, "props/crate.glb --voxel 0.1 -o other.sdfv");
    refuses(folder, "merge a.sdfv other.sdfv -o merged.sdfv", &["other.sdfv", "crate"]);
    refuses(folder, "merge a.sdfv b.sdfv -o a.sdfv", &["a.sdfv", "inputs"]);
}

#[test]
fn max_size_fits_a_budget_and_uses_most_of_it() {
    let folder = tempdir().unwrap();
    Gltf::of(&countryside([30, 30], 20, 2)).save(folder.path().join("field.glb"));
    for (flag, limit) in [("600kB", 600_000), ("3", 3_000_000)] {
        let size = run_json(folder.path(), &format!("field.glb --max-size {flag}"))["file_bytes"].as_u64().unwrap();
        assert!(size <= limit && size > limit * 2 / 5, "{size}");
    }
    assert_eq!(run_json(folder.path(), "field.glb --max-size 3MB")["bake"]["chunks_baked"], 0);
    refuses(folder.path(), "field.glb --max-size 100B", &["field.glb", "over the limit"]);
}

const MANIFEST: &str = r#"inputs = ["props/crate.glb", "props/big"]
output = "out/all.sdfv"
voxel = 0.1

[[asset]]
name = "cr*"
voxel = 0.05
variants = [{}, { rotation = 90, scale = [2, 1, 1] }]

[[asset.node]]
name = "*"
volume = true
"#;

#[test]
fn a_manifest_reads_the_same_however_it_was_saved() {
    let folder = props();
    let folder = folder.path();
    let windows = MANIFEST.replace("\"props/crate.glb\"", r"'props\crate.glb'").replace("out/", r"out\\");
    fs::write(folder.join("shadowbake.toml"), MANIFEST).unwrap();
    let entries = run_json(folder, "")["entries"].clone();
    let described = |at: usize| {
        (
            entries[at]["asset"].clone(),
            entries[at]["finest_voxel"].clone(),
            entries[at]["parts"].as_array().unwrap().len(),
        )
    };
    assert_eq!(
        [0, 1, 2].map(described),
        [("ball", 0.1, 0), ("crate", 0.05, 1), ("crate", 0.05, 1)].map(|(a, b, c)| (a.into(), b.into(), c))
    );
    fs::write(folder.join("saved.toml"), format!("\u{feff}{}", windows.replace('\n', "\r\n"))).unwrap();
    run(&folder.join("props"), "../saved.toml --check");
}

#[test]
fn a_mistake_in_a_manifest_gets_its_line_and_a_suggestion() {
    let folder = props();
    let mistakes = [
        ("voxel = 0.05", "voxle = 0.05", ["line 7", "did you mean `voxel`"]),
        ("voxel = 0.05", "voxel =\u{a0}0.05", ["line 7", "no-break space"]),
        ("0.05", "'0.05'", ["line 7", "expected a number"]),
        ("rotation", "rotaton", ["line 8", "did you mean `rotation`"]),
        ("inputs", "input", ["line 1", "did you mean `inputs`"]),
        ("cr*", "crat", ["line 6", "did you mean `crate`"]),
        ("[2, 1, 1]", "[2, 0, 1]", ["line 8", "zero"]),
        ("props/crate", r"props\crate", ["line 1", "single quotes"]),
        ("props/big", r"props\big", ["line 1", "single quotes"]),
        ("props/big", "props/bog", ["line 1", "does not exist"]),
    ];
    for (right, wrong, [line, advice]) in mistakes {
        fs::write(folder.path().join("shadowbake.toml"), MANIFEST.replace(right, wrong)).unwrap();
        refuses(folder.path(), "", &["shadowbake.toml", line, advice]);
    }
}
