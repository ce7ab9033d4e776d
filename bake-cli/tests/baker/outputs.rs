//! Which files a command may replace, and what its output is called.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use shadowbake::format::Pack;
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, png};
use tempfile::{TempDir, tempdir};

use crate::*;

/// A folder with `level.glb`, its pack and its texture, and some files that it does not refer to.
fn project() -> TempDir {
    let folder = tempdir().unwrap();
    let mut gltf = Gltf::of(&cuboid([0.0; 3], [1.0; 3]));
    gltf.save(folder.path().join("other.glb"));
    gltf.push("images", json!({"uri": "wood.png"}));
    gltf.save(folder.path().join("level.glb"));
    fs::write(folder.path().join("wood.png"), png(4, |_, _| true)).unwrap();
    fs::write(folder.path().join("really-png.jpg"), png(4, |_, _| true)).unwrap();
    fs::write(folder.path().join("both.toml"), "inputs = ['level.glb', 'other.glb']").unwrap();
    fs::write(folder.path().join("other.toml"), "inputs = ['other.glb']").unwrap();
    fs::write(folder.path().join("Makefile"), "all: \\\n  level.sdfv\n\ttrue\n").unwrap();
    run(folder.path(), "level.glb --voxel 0.2");
    folder
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
#[cfg(unix)]
fn no_command_replaces_an_input_or_a_file_of_another_kind() {
    let folder = project();
    let folder = folder.path();
    let links = ["link.sdfv", "link.d", "link.png"];
    for link in links {
        std::os::unix::fs::symlink("other.glb", folder.join(link)).unwrap();
    }
    let before = contents(folder);
    let commands = [
        "level.glb --voxel 0.2 -o",
        "level.glb --voxel 0.2 --depfile",
        "merge level.sdfv -o",
        "preview level.glb --pack level.sdfv --size=8x8 -o",
    ];
    for command in commands {
        let victims = ["level.glb", "other.glb", "other.toml", "Makefile", "wood.png", "really-png.jpg"];
        for victim in victims.iter().chain(&links).chain(&["new.glb", "new.jpg"]) {
            refuses(folder, &format!("{command} {victim}"), &[victim]);
        }
    }
    for command in &commands[1..] {
        refuses(folder, &format!("{command} level.sdfv"), &["level.sdfv"]);
    }
    refuses(folder, "preview both.toml --asset other --voxel 0.2 --size=8x8 -o wood.png", &["one of the inputs"]);
    refuses(folder, "level.glb -o new.sdfv --depfile ./new.sdfv", &["is the pack"]);
    assert!(contents(folder) == before);
}

#[test]
fn a_damaged_pack_and_earlier_outputs_with_odd_names_are_replaced() {
    let folder = project();
    let folder = folder.path();
    fs::write(folder.join("level.sdfv"), "damaged").unwrap();
    run(folder, "level.glb --voxel 0.2");
    run(folder, "verify level.sdfv");

    run(folder, "level.glb --voxel 0.2 -o shadows.bin --depfile needs");
    run(folder, "other.glb --voxel 0.2 -o shadows.bin --depfile needs");
    assert_eq!(Pack::open(folder.join("shadows.bin")).unwrap().entries()[0].key.asset(), "other");
    assert!(fs::read_to_string(folder.join("needs")).unwrap().contains("other.glb"));
}

#[test]
#[cfg(unix)]
fn an_output_is_written_through_a_link_even_if_its_file_is_gone() {
    let folder = project();
    let folder = folder.path();
    std::os::unix::fs::symlink("game/shadows.sdfv", folder.join("link.sdfv")).unwrap();
    for input in ["level", "other"] {
        run(folder, &format!("{input}.glb --voxel 0.2 -o link.sdfv"));
        assert!(folder.join("link.sdfv").is_symlink());
        assert_eq!(Pack::open(folder.join("game/shadows.sdfv")).unwrap().entries()[0].key.asset(), input);
    }
    refuses(folder, "level.glb -o game", &["game", "not a regular file"]);
}

#[test]
fn a_pack_is_replaced_while_a_game_has_it_open() {
    let folder = project();
    let open = Pack::open(folder.path().join("level.sdfv")).unwrap();
    assert_eq!(run_json(folder.path(), "level.glb --voxel 0.1")["bake"]["written"], true);
    shadowbake::verify(&open).unwrap();
}

#[test]
fn folders_whose_names_differ_after_a_dot_get_packs_of_their_own() {
    let folder = tempdir().unwrap();
    for name in ["lv.v1", "lv.v2"] {
        fs::create_dir(folder.path().join(name)).unwrap();
        Gltf::of(&plate([0.0; 3], 1.0)).save(folder.path().join(name).join("floor.glb"));
        run(folder.path(), &format!("{name}/"));
        assert!(folder.path().join(format!("{name}.sdfv")).exists());
    }
}

#[test]
fn check_answers_in_json_whether_or_not_the_pack_is_current() {
    let folder = project();
    assert_eq!(run_json(folder.path(), "level.glb --voxel 0.2 --check"), json!({"current": true}));
    let stale = command(folder.path(), &["level.glb", "--check", "--json"]).output().unwrap();
    assert_refused(&stale, &["stale"]);
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&stale.stdout).unwrap(), json!({"current": false}));
}
