//! The baker, through the command, the library and build.rs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use shadowbake::{Bake, Simd};
use shadowbake_fixtures::{Gltf, shapes};
use shadowbake_runtime::Pack;

use crate::measure::{Outcome, seconds};

pub fn interfaces(level: &Path, scratch: &Path) -> Outcome {
    let bake = Bake::new(level)?;
    let library = seconds(|| bake.to_bytes())?;

    let output = scratch.join("level.sdfv");
    run_command(level, &output)?;
    let clean = seconds(|| {
        std::fs::remove_file(&output)?;
        run_command(level, &output)
    })?;
    let unchanged = seconds(|| run_command(level, &output))? / clean;

    let pack = Pack::open(&output)?;
    let verify = seconds(|| shadowbake::verify(&pack))?;
    let megabytes = pack.file_bytes() as f64 / 1e6;
    let name = level.file_name().unwrap_or_default().display();
    println!(
        "bake {name}: {megabytes:.1} MB; library {library:.3} s, command {clean:.3} s, \
         unchanged {unchanged:.2} of that, verify {verify:.3} s"
    );
    Ok(())
}

fn run_command(level: &Path, output: &Path) -> Outcome {
    let mut command = Command::new(std::env::current_exe()?.with_file_name("shadowbake"));
    command.arg(level).arg("-o").arg(output);
    let result = command.output().map_err(|_| "build the command first, with `cargo build --release`")?;
    if !result.status.success() {
        return Err(String::from_utf8_lossy(&result.stderr).into());
    }
    Ok(())
}

/// What more threads and wider vectors gain.
pub fn width(level: &Path) -> Outcome {
    let mut bake = Bake::new(level)?;
    let mut timed = |simd: Simd, threads: usize| -> Outcome<f64> {
        bake.simd = simd;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(seconds(|| pool.install(|| bake.to_bytes()))?)
    };
    let cores = std::thread::available_parallelism()?.get();
    let alone = timed(Simd::Best, 1)?;
    for threads in [2, 4, 8, 16].into_iter().filter(|&threads| threads <= cores) {
        println!("width: {threads} threads are {:.1}x one", alone / timed(Simd::Best, threads)?);
    }
    let scalar = timed(Simd::Scalar, cores)?;
    for simd in [Simd::Sse4, Simd::Avx2, Simd::Best] {
        println!("width: {simd:?} is {:.1}x scalar", scalar / timed(simd, cores)?);
    }
    Ok(())
}

/// Merged levels of 0.1, 1 and 10 million triangles, and an edit of one mesh in each.
pub fn large(scratch: &Path) -> Outcome {
    for side in [224, 707, 2236] {
        let level = scratch.join("large.glb");
        let output = scratch.join(format!("large-{side}.sdfv"));
        let timed = |gltf: &Gltf| -> Outcome<f64> {
            let bake = Bake::new(gltf.save(&level))?;
            let started = Instant::now();
            bake.to_file(&output)?;
            Ok(started.elapsed().as_secs_f64())
        };
        let mut gltf = Gltf::of(&shapes::countryside([side; 2], (side * side / 100) as usize, 1));
        let rock = gltf.add(&shapes::sphere([9.0, 2.0, 9.0], 1.0, 8), json!({}));
        let clean = timed(&gltf)?;
        gltf.json["nodes"][rock]["translation"] = json!([1, 0, 0]);
        let edit = timed(&gltf)? / clean;

        let pack = Pack::open(&output)?;
        let millions = pack.entries()[0].triangles as f64 / 1e6;
        let megabytes = pack.file_bytes() as f64 / 1e6;
        println!(
            "large: {millions:.1} million triangles in {clean:.1} s, {megabytes:.0} MB; \
             after an edit, {edit:.2} of that time"
        );
    }
    Ok(())
}

/// The example's build script, run alone, as Cargo builds it by default and with the profile lines.
pub fn build_script() -> Outcome {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/build-script");
    for opt_level in ["0", "3"] {
        let script = compile_build_script(&example, opt_level)?;
        let out = tempfile::tempdir()?;
        let started = Instant::now();
        Command::new(script).current_dir(&example).env("OUT_DIR", out.path()).output()?;
        println!("build.rs at opt-level {opt_level}: {:.2} s", started.elapsed().as_secs_f64());
    }
    Ok(())
}

/// Returns the script's executable.
fn compile_build_script(package: &Path, opt_level: &str) -> Outcome<PathBuf> {
    let output = Command::new("cargo")
        .current_dir(package)
        .args(["build", "--message-format=json"])
        .env("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", opt_level)
        .output()?;
    let text = String::from_utf8(output.stdout)?;
    let mut messages = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    // The scripts of its dependencies come first.
    let script = messages.rfind(|message| message["target"]["kind"][0] == "custom-build");
    let script = script.ok_or("the example did not build")?;
    Ok(script["filenames"][0].as_str().ok_or("Cargo named no executable")?.into())
}
