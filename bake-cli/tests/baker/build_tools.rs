//! Depfiles, as the real Make and Ninja read them.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;
use tempfile::tempdir;

use crate::*;

/// Writes a Makefile and a build.ninja that bake `input` into `out.sdfv`.
fn write_build_files(folder: &Path, input: &str) {
    let bake = format!("'{}' {input} --voxel 0.2 -o out.sdfv --depfile out.d", env!("CARGO_BIN_EXE_shadowbake"));
    fs::write(folder.join("Makefile"), format!("out.sdfv:\n\t{bake}\n-include out.d\n")).unwrap();
    let ninja = format!("rule bake\n  command = {bake}\n  depfile = out.d\n  restat = 1\nbuild out.sdfv: bake\n");
    fs::write(folder.join("build.ninja"), ninja).unwrap();
}

/// Runs a tool twice, and returns whether each run called the baker.
fn bakes(tool: &str, folder: &Path) -> [bool; 2] {
    [(); 2].map(|()| {
        let output = Command::new(tool).current_dir(folder).output().expect("make and ninja are installed");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).contains("on disk")
    })
}

fn touch(path: &Path) {
    fs::File::options().write(true).open(path).unwrap().set_modified(SystemTime::now()).unwrap();
}

#[test]
fn a_touched_buffer_is_baked_once_whatever_its_name() {
    let names =
        ["plain.bin", "bä #1: $5.bin", "a=b.bin", "it's R&D^2.bin", "50%.bin", "a[1]*.bin", "a;b|c", "~a", "a(1)"];
    for tool in ["make", "ninja"] {
        for name in names {
            let folder = tempdir().unwrap();
            let folder = folder.path();
            let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
            gltf.json["buffers"][0]["uri"] = name.bytes().map(|byte| format!("%{byte:02x}")).collect::<String>().into();
            fs::write(folder.join(name), &gltf.binary).unwrap();
            fs::write(folder.join("level.gltf"), gltf.json.to_string()).unwrap();
            write_build_files(folder, "level.gltf");

            assert_eq!(bakes(tool, folder), [true, false], "{tool} with {name}");
            touch(&folder.join(name));
            assert_eq!(bakes(tool, folder), [true, false], "{tool} after touching {name}");
        }
    }
}

/// Ninja 1.11 cannot read this pack's name in a depfile. With `deps = gcc`, it does not try to.
#[test]
fn the_documented_ninja_rule_works_for_a_pack_with_an_apostrophe_in_its_name() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let level = Gltf::of(&plate([0.0; 3], 1.0)).save(folder.join("it's.glb"));
    let manual = include_str!("../../../docs/pipeline.md");
    let sample = manual.split("```ninja\n").nth(1).unwrap();
    let (rule, _) = sample.split_once("\nbuild ").unwrap();
    let rule = rule.replace("command = shadowbake", &format!("command = '{}'", env!("CARGO_BIN_EXE_shadowbake")));
    fs::write(folder.join("build.ninja"), rule + "\nbuild it's.sdfv: shadowbake it's.glb\n").unwrap();
    assert_eq!(bakes("ninja", folder), [true, false]);
    touch(&level);
    assert_eq!(bakes("ninja", folder), [true, false]);
}

#[test]
fn a_build_carries_on_after_a_prop_is_deleted() {
    for tool in ["make", "ninja"] {
        let folder = tempdir().unwrap();
        let folder = folder.path();
        fs::create_dir(folder.join("props")).unwrap();
        for name in ["a.glb", "b.glb", "c=d.glb"] {
            Gltf::of(&plate([0.0; 3], 1.0)).save(folder.join("props").join(name));
        }
        write_build_files(folder, "props");
        assert_eq!(bakes(tool, folder), [true, false], "{tool}");

        for name in ["b.glb", "c=d.glb"] {
            fs::remove_file(folder.join("props").join(name)).unwrap();
        }
        assert_eq!(bakes(tool, folder), [true, false], "{tool}");
        run(folder, "props --voxel 0.2 -o out.sdfv --check");
    }
}
