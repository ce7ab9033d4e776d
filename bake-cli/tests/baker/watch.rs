//! `--watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;
use tempfile::tempdir;

use crate::*;

/// Only so that a broken watcher fails the test instead of hanging it.
const PATIENCE: Duration = Duration::from_secs(120);

/// A running `shadowbake --watch`, and the lines that it prints on either stream.
struct Watcher {
    child: Child,
    lines: Receiver<String>,
}

impl Watcher {
    fn start(folder: &Path, args: &[&str]) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let child =
            command(folder, args).arg("--watch").stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    /// Skips lines until one has this text.
    #[track_caller]
    fn says(&self, text: &str) {
        let mut lines = std::iter::from_fn(|| self.lines.recv_timeout(PATIENCE).ok());
        assert!(lines.any(|line| line.contains(text)), "it never said: {text}");
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn save_plates(path: &Path, count: usize) {
    Gltf::of(&plate([0.0; 3], 1.0).repeat(count)).save(path);
}

#[test]
fn it_names_the_saved_file_and_outlives_a_bad_save() {
    let folder = tempdir().unwrap();
    let level = folder.path().join("level.glb");
    save_plates(&level, 1);
    let watcher = Watcher::start(folder.path(), &["level.glb", "--voxel=0.1"]);
    watcher.says(" 2 triangles");
    fs::write(&level, "glTF").unwrap();
    watcher.says("changed: level.glb");
    watcher.says("cut short");
    save_plates(&level, 2);
    watcher.says(" 4 triangles");
}

#[test]
fn it_outlives_a_listed_file_that_goes_missing_and_restores_a_deleted_pack() {
    let folder = tempdir().unwrap();
    let level = folder.path().join("level.glb");
    save_plates(&level, 1);
    fs::write(folder.path().join("shadowbake.toml"), "inputs = ['level.glb']\noutput = 'out.sdfv'").unwrap();
    let watcher = Watcher::start(folder.path(), &[]);
    watcher.says(" 2 triangles");

    fs::remove_file(&level).unwrap();
    watcher.says("does not exist");
    save_plates(&level, 2);
    watcher.says(" 4 triangles");

    fs::remove_file(folder.path().join("out.sdfv")).unwrap();
    watcher.says(" 4 triangles");
    run(folder.path(), "--check");
}

#[test]
fn it_bakes_a_file_that_was_added_during_a_bake() {
    let folder = tempdir().unwrap();
    let props = folder.path().join("props");
    fs::create_dir(&props).unwrap();
    save_plates(&props.join("a.glb"), 1);
    let watcher = Watcher::start(folder.path(), &["props"]);
    watcher.says("1 key");

    // A bake starts just after the change is named, and this one is large.
    Gltf::of(&countryside([40, 40], 40, 1)).save(props.join("b.glb"));
    watcher.says("b.glb");
    std::thread::sleep(Duration::from_millis(30));
    save_plates(&props.join("c.glb"), 1);
    watcher.says("3 keys");
}
