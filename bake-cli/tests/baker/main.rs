//! The baker, through its library and its command.

mod animation;
mod bad_input;
mod budget;
mod build_tools;
mod casting;
mod chamfer;
mod command;
mod cutouts;
mod encodings;
mod exporters;
mod field;
mod fingerprint;
mod frozen;
mod materials;
mod normals;
mod outputs;
mod pipeline;
mod rules;
mod skies;
mod watch;

use std::path::Path;
use std::process::{Command, Output};

use shadowbake::format::{Field, Pack};
use shadowbake::glam::{DMat3, DVec3, Vec3};
use shadowbake::{Bake, ByteSize, Error, Model, Settings};
use shadowbake_fixtures::{Gltf, Random, Triangle, truth};

fn voxel(metres: f64) -> Settings {
    Settings { voxel_metres: Some(metres), ..Settings::default() }
}

fn bake_file(path: &Path, settings: &Settings) -> Result<Pack, Error> {
    let mut bake = Bake::new(path)?;
    bake.assets[0].settings = settings.clone();
    Ok(Pack::from_bytes(bake.to_bytes()?)?)
}

fn try_bake(gltf: &Gltf, settings: &Settings) -> Result<Pack, Error> {
    let folder = tempfile::tempdir().unwrap();
    bake_file(&gltf.save(folder.path().join("level.glb")), settings)
}

/// Bakes with the baker's own choice of voxels.
fn bake_within(gltf: &Gltf, max_size: Option<ByteSize>) -> Pack {
    let folder = tempfile::tempdir().unwrap();
    let mut bake = Bake::new(gltf.save(folder.path().join("level.glb"))).unwrap();
    bake.max_size = max_size;
    Pack::from_bytes(bake.to_bytes().unwrap()).unwrap()
}

fn bake(gltf: &Gltf) -> Pack {
    try_bake(gltf, &voxel(0.05)).unwrap()
}

fn read_casters(gltf: &Gltf, settings: &Settings) -> Result<Model, Error> {
    let folder = tempfile::tempdir().unwrap();
    Model::read_casters(gltf.save(folder.path().join("level.glb")), settings)
}

fn field(pack: &Pack) -> Field {
    Field::new(pack, pack.find(None, DMat3::IDENTITY).unwrap())
}

/// Compares a pack with exact distances, on its surfaces and up to 100 voxels from them.
#[track_caller]
fn assert_holds(pack: &Pack, triangles: &[Triangle], voxel: f64) {
    let mut field = field(pack);
    let mut random = Random(1);
    for at in 0..1500 {
        let [a, b, c] = triangles[at % triangles.len()];
        let reach = if at % 4 == 0 { 0.0 } else { voxel as f32 * 10f32.powf(random.between(-1.0, 2.0)) };
        let point = (a.lerp(b, random.between(0.0, 1.0)).lerp(c, random.between(-0.3, 1.0).max(0.0))
            + random.point(reach))
        .as_dvec3();
        let said = field.distance(point).unwrap();
        let exact = truth::distance(triangles, point);
        assert!(said <= exact + voxel, "{said} is over {exact} at {point}");
        assert!(said >= (0.5 * exact - voxel).min(10.0 * voxel), "{said} is far under {exact} at {point}");
    }
}

/// Checks the solid part's area and its centre.
#[track_caller]
fn assert_solid(triangles: &[Triangle], area: f32, centre: [f32; 2]) {
    let weigh = |&[a, b, c]: &Triangle| ((a + b + c) / 3.0).with_z(1.0) * (b - a).cross(c - a).length() / 2.0;
    let sum: Vec3 = triangles.iter().map(weigh).sum();
    assert!(
        (sum.z - area).abs() < 0.01 && (sum.truncate() / sum.z).distance(centre.into()) < 0.01,
        "{} at {}",
        sum.z,
        sum / sum.z
    );
}

fn casts_at(pack: &Pack, point: impl Into<DVec3>) -> bool {
    field(pack).distance(point.into()).unwrap() < 0.045
}

fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shadowbake"));
    command.current_dir(folder).args(args);
    command
}

#[track_caller]
fn run(folder: &Path, args: &str) -> String {
    let output = command(folder, &args.split_whitespace().collect::<Vec<_>>()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn run_json(folder: &Path, args: &str) -> serde_json::Value {
    serde_json::from_str(&run(folder, &format!("{args} --json"))).unwrap()
}

#[track_caller]
fn assert_refused(output: &Output, words: &[&str]) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{said}");
    assert!(words.iter().all(|word| said.contains(word)), "{said} lacks one of {words:?}");
}

#[track_caller]
fn refuses(folder: &Path, args: &str, words: &[&str]) {
    assert_refused(&command(folder, &args.split_whitespace().collect::<Vec<_>>()).output().unwrap(), words);
}
