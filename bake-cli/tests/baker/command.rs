//! The command's outputs, and its place in a build.

use std::fs;
use std::io::BufReader;

use serde_json::json;
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, demo};
use tempfile::{TempDir, tempdir};

use crate::*;

fn with_box() -> TempDir {
    let folder = tempdir().unwrap();
    Gltf::of(&cuboid([0.0; 3], [1.0, 2.0, 3.0])).save(folder.path().join("box.glb"));
    folder
}

#[test]
fn info_and_probe_describe_a_pack() {
    let folder = with_box();
    run(folder.path(), "box.glb --voxel=0.05");
    let info = run_json(folder.path(), "info box.sdfv");
    assert_eq!(
        (&info["triangles"], &info["bounds"]),
        (&json!(12), &json!({"min": [0.0, 0.0, 0.0], "max": [1.0, 2.0, 3.0]}))
    );
    fs::write(folder.path().join("points"), "\u{feff}# x y z\r\n0.5 1 1.5\r\n\r\n1,\t1, 1\r\n11 1 1").unwrap();
    let distances: Vec<f64> =
        run(folder.path(), "probe box.sdfv --points points").lines().map(|line| line.parse().unwrap()).collect();
    assert!(matches!(distances[..], [0.4..=0.5, 0.0..=0.03, 9.0..=10.05]), "{distances:?}");
    fs::write(folder.path().join("points"), "1 2 3\n1,5 2,5 3,5\n").unwrap();
    refuses(folder.path(), "probe box.sdfv --points points", &["points", "line 2"]);
}

#[test]
fn probe_reads_a_spreadsheets_rows_and_refuses_its_errors() {
    let folder = with_box();
    let folder = folder.path();
    run(folder, "box.glb --voxel=0.2");
    let probe = "probe box.sdfv --points points";
    fs::write(folder.join("points"), "0.5 1 1.5\n11 1 1\n").unwrap();
    let expected = run(folder, probe);
    for text in ["0.5;1;1.5\n;;\n11;1;1\n", "\"0.5\",\"1\",\"1.5\"\n,,\n11,1,1 # far\n"] {
        fs::write(folder.join("points"), text).unwrap();
        assert_eq!(run(folder, probe), expected);
    }
    for (text, cause) in [("#DIV/0!,1,1\n", "#DIV/0!"), ("1,5;2;\n", "semicolons and commas")] {
        fs::write(folder.join("points"), text).unwrap();
        refuses(folder, probe, &["line 1", cause]);
    }
}

#[test]
fn names_stay_text_on_a_terminal_and_in_json() {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::default();
    let name = "a\u{1b}[2J\"\n\u{202e}\u{9b}";
    let is_tame = |text: &str| !text.contains(['\u{1b}', '\u{202e}', '\u{9b}']);
    gltf.add(&plate([0.0; 3], 1.0), json!({"name": name}));
    gltf.add(&plate([0.0; 3], 1.0), json!({"name": format!("{name}-colonly")}));
    gltf.save(folder.path().join("odd.glb"));
    let summary = run(folder.path(), "odd.glb");
    assert!(is_tame(&summary) && summary.contains("-colonly): collision only"), "{summary}");
    assert!(is_tame(&run(folder.path(), "info odd.sdfv --json")));
    let text = run(folder.path(), "info odd.sdfv");
    assert!(is_tame(&text) && text.contains("100.0%  a\\u{1b}") && text.contains("-colonly: collision only"), "{text}");
    assert_eq!(run_json(folder.path(), "info odd.sdfv")["entries"][0]["costliest"][0]["name"], name);
}

/// The RGBA bytes of a `shot.png` of 64×48.
fn pixels_of_shot(folder: &std::path::Path) -> Vec<u8> {
    let file = BufReader::new(fs::File::open(folder.join("shot.png")).unwrap());
    let mut pixels = vec![0; 64 * 48 * 4];
    png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
    pixels
}

#[test]
fn preview_has_the_base_colours_and_does_without_an_image_that_it_cannot_read() {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::default();
    let green = shadowbake_fixtures::png(8, |u, _| u < 0.8);
    // From left to right: a green cut-out, a red factor, and a blue factor whose image is broken.
    for (x, image, factor) in
        [(-2.0, &green[..], [1, 1, 1, 1]), (0.0, &green, [1, 0, 0, 1]), (2.0, b"broken", [0, 0, 1, 1])]
    {
        let mesh = gltf.cards(&plate([x, 0.0, 0.0], 2.0), image);
        gltf.json["materials"][mesh]["pbrMetallicRoughness"]["baseColorFactor"] = json!(factor);
        gltf.root(json!({"mesh": mesh}));
    }
    gltf.json["materials"][2]["alphaMode"] = "OPAQUE".into();
    // The back of a black, one-sided outline lies just over them all.
    let outline: Vec<_> = plate([0.0, 0.05, 0.0], 7.0).into_iter().map(|[a, b, c]| [c, b, a]).collect();
    let mesh = gltf.mesh(&outline);
    let black = gltf.push("materials", json!({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}));
    gltf.json["meshes"][mesh]["primitives"][0]["material"] = black.into();
    gltf.root(json!({"mesh": mesh}));
    gltf.save(folder.path().join("cards.glb"));
    run(folder.path(), "preview cards.glb -o shot.png --size=64x48 --eye=0,4,0.1 --target=0,0,0");
    let pixels = pixels_of_shot(folder.path());
    for (column, channel) in [(11, 1), (32, 0), (53, 2)] {
        let colour = &pixels[4 * (64 * 24 + column)..][..3];
        assert!((0..3).all(|other| other == channel || colour[channel] > colour[other] + 40), "{colour:?}");
    }
}

#[test]
fn preview_alone_draws_the_level_and_times_its_passes() {
    let folder = with_box();
    let mut pictures = std::collections::BTreeSet::new();
    for flags in
        ["", "--show=field", "--show=voxels", "--show=sun", "--show=lamp --lamp=-2,1,5,9,0.1 --contact --style=toon"]
    {
        run(folder.path(), &format!("preview box.glb -o shot.png --size=64x48 {flags}"));
        let pixels = pixels_of_shot(folder.path());
        assert!(pixels.chunks(4).any(|pixel| *pixel != pixels[..4]) && pictures.insert(pixels), "{flags}");
    }
    let times: serde_json::Value =
        serde_json::from_str(&run(folder.path(), "preview box.glb --time --size=64x48 --vram-mb=2")).unwrap();
    assert!(
        times["milliseconds"]["sun"].is_f64() && times["counters"]["allocated_bytes"].as_u64().unwrap() <= 2_000_000,
        "{times}"
    );
    refuses(folder.path(), "preview box.glb -o box.glb --size=8x8", &["box.glb", "inputs"]);
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let here = std::path::Path::new(".");
    assert!(run(here, "--help").contains("shadowbake level.glb -o level.sdfv"));
    assert!(
        ["bash", "zsh", "fish"].iter().all(|shell| run(here, &format!("completions {shell}")).contains("max-size"))
    );
}

#[test]
fn the_demo_level_on_disk_is_the_one_in_code() {
    let stored = bake_file(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/demo.glb").as_ref(), &voxel(1.0)).unwrap();
    let built = try_bake(&demo::street(), &voxel(1.0)).unwrap();
    let [stored, built] = [stored, built].map(|pack| {
        (pack.entries()[0].triangles, pack.entries()[0].placements.len(), pack.entries()[0].bounds.max.round())
    });
    assert_eq!(stored, built);
}

#[test]
fn the_summary_names_what_was_skipped_and_what_took_the_space() {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::default();
    gltf.add(&cuboid([0.0; 3], [400.0; 3]), json!({"name": "Barn"}));
    gltf.add(&cuboid([-200.0; 3], [-100.0; 3]), json!({"name": "Crate"}));
    for number in 0..7 {
        gltf.add(&plate([0.0; 3], 1.0), json!({"name": format!("UCX_{number}")}));
    }
    gltf.save(folder.path().join("farm.glb"));
    let summary = run(folder.path(), "farm.glb --units-per-metre 100 --voxel 0.05");
    for expected in [
        "finest voxels 5.0 cm;",
        "most space: Barn (",
        "skipped 7 objects (UCX_0, UCX_1, UCX_2, UCX_3, UCX_4 and 2 more): collision only",
    ] {
        assert!(summary.contains(expected), "{summary}");
    }
}

#[test]
fn preview_takes_a_manifest_and_refuses_the_pack_of_another_asset() {
    let folder = with_box();
    let folder = folder.path();
    let mut gltf = Gltf::of(&plate([0.0; 3], 8.0));
    gltf.add(&plate([0.0, 1.0, 0.0], 4.0), json!({"name": "Roof"}));
    gltf.save(folder.join("shed.glb"));
    let picture = |args: &str| {
        run(folder, &format!("preview {args} --voxel 0.1 --show=sun --size=32x24 -o shot.png"));
        fs::read(folder.join("shot.png")).unwrap()
    };

    fs::write(folder.join("plain.toml"), "inputs = ['box.glb', 'shed.glb']").unwrap();
    fs::write(folder.join("roofless.toml"), "inputs = ['shed.glb']\nnode = [{ name = 'Roof', cast = false }]").unwrap();
    assert!(picture("plain.toml --asset shed") == picture("shed.glb"));
    assert!(picture("roofless.toml") != picture("shed.glb"));
    refuses(folder, "preview plain.toml -o shot.png", &["box, shed", "--asset"]);

    run(folder, "box.glb --voxel 0.1");
    refuses(folder, "preview shed.glb --pack box.sdfv -o shot.png", &["box.sdfv", "no asset \"shed\", only box"]);
    assert!(picture("shed.glb --pack box.sdfv --asset box") != picture("shed.glb"));
}

#[test]
fn the_summary_says_why_a_file_in_a_folder_was_left_out() {
    let folder = with_box();
    let mut gltf = Gltf::default();
    gltf.add(&plate([0.0; 3], 1.0), json!({"name": "Walkable-navmesh"}));
    gltf.save(folder.path().join("paths.glb"));
    let summary = run(folder.path(), ". --voxel 0.2 -o all.sdfv");
    assert!(summary.contains("paths.glb: nothing in it casts (a navigation mesh); set shadow_cast"), "{summary}");
}
