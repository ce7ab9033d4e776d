//! The command's outputs, and its place in a build.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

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
fn names_stay_text_on_a_terminal_and_in_json() {
    let (folder, mut gltf, name) = (tempdir().unwrap(), Gltf::default(), "a\u{1b}[2J\"\n");
    gltf.add(&plate([0.0; 3], 1.0), json!({"name": name}));
    gltf.add(&plate([0.0; 3], 1.0), json!({"name": format!("{name}-colonly")}));
    gltf.save(folder.path().join("odd.glb"));
    assert!(run(folder.path(), "odd.glb").contains("skipped 1 object: collision only"));
    let text = run(folder.path(), "info odd.sdfv");
    assert!(
        !text.contains('\u{1b}') && text.contains("100.0%  a\\u{1b}") && text.contains("-colonly: collision only"),
        "{text}"
    );
    assert_eq!(run_json(folder.path(), "info odd.sdfv")["entries"][0]["costliest"][0]["name"], name);
}

#[test]
fn preview_alone_draws_the_level_and_times_its_passes() {
    let folder = with_box();
    let mut pictures = std::collections::BTreeSet::new();
    for flags in
        ["", "--show=field", "--show=steps", "--show=sun", "--show=lamp --lamp=-2,1,5,9,0.1 --contact --style=toon"]
    {
        run(folder.path(), &format!("preview box.glb -o shot.png --size=64x48 {flags}"));
        let mut reader = png::Decoder::new(BufReader::new(fs::File::open(folder.path().join("shot.png")).unwrap()))
            .read_info()
            .unwrap();
        let mut pixels = vec![0; 64 * 48 * 4];
        reader.next_frame(&mut pixels).unwrap();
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
fn ninja_rebuilds_when_a_buffer_with_an_awkward_name_changes() {
    let (folder, mut gltf, buffer) = (tempdir().unwrap(), Gltf::of(&plate([0.0; 3], 1.0)), "my $dir/bä #1: 50%.bin");
    let folder = folder.path();
    fs::create_dir(folder.join("my $dir")).unwrap();
    fs::write(folder.join(buffer), &gltf.binary).unwrap();
    gltf.json["buffers"][0]["uri"] = "my%20$dir/bä%20%231:%2050%25.bin".into();
    fs::write(folder.join("a level.gltf"), gltf.json.to_string()).unwrap();
    let rule = format!(
        "rule bake\n  command = {} $in -o $out --depfile deps\n  depfile = deps\n  restat = 1\n",
        env!("CARGO_BIN_EXE_shadowbake")
    );
    fs::write(folder.join("build.ninja"), rule + "build the$ pack.sdfv: bake a$ level.gltf\n").unwrap();
    let ninja_works = || {
        let output = Command::new("ninja").current_dir(folder).output().expect("ninja is installed");
        assert!(output.status.success(), "{output:?}");
        !String::from_utf8_lossy(&output.stdout).contains("no work to do")
    };
    assert_eq!([ninja_works(), ninja_works()], [true, false]);
    fs::File::options()
        .write(true)
        .open(folder.join(buffer))
        .unwrap()
        .set_modified(SystemTime::now() + Duration::from_secs(2))
        .unwrap();
    assert_eq!([ninja_works(), ninja_works()], [true, false]);
}

#[test]
fn watch_rebakes_on_save_and_outlives_a_bad_one() {
    let folder = with_box();
    let mut child = command(folder.path(), &["box.glb", "--watch", "--voxel=0.1"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut said, mut errors) =
        (BufReader::new(child.stdout.take().unwrap()).lines(), BufReader::new(child.stderr.take().unwrap()).lines());
    let first = said.next().unwrap().unwrap();
    fs::write(folder.path().join("box.glb"), "glTF").unwrap();
    let error = errors.next().unwrap().unwrap();
    Gltf::of(&plate([0.0; 3], 1.0)).save(folder.path().join("box.glb"));
    let rebaked = said.any(|line| line.unwrap().contains(" 2 triangles"));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(first.contains("12 triangles") && error.contains("cut short") && rebaked);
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
