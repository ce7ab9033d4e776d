//! The baker, through the command, the library and build.rs.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::json;
use shadowbake::{Bake, Simd};
use shadowbake_fixtures::{Gltf, shapes};
use shadowbake_runtime::Pack;

use crate::{Outcome, seconds};

pub fn interfaces(level: &Path, scratch: &Path) -> Outcome {
    let (bake, pack) = (Bake::new(level)?, scratch.join("level.sdfv"));
    let library = seconds(|| bake.to_bytes())?;
    let mut command = Command::new(std::env::current_exe()?.with_file_name("shadowbake"));
    command.arg(level).arg("-o").arg(&pack);
    let mut run = || -> Outcome {
        let output = command.output().map_err(|_| "build the command first, with `cargo build --release`")?;
        output.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
    };
    run()?;
    let clean = seconds(|| std::fs::remove_file(&pack).map_err(Into::into).and_then(|()| run()))?;
    let (unchanged, opened) = (seconds(run)?, Pack::open(&pack)?);
    let (megabytes, verify) = (opened.file_bytes() as f64 / 1e6, seconds(|| shadowbake::verify(&opened))?);
    println!(
        "bake {}: {megabytes:.1} MB; library {library:.3} s, command {clean:.3} s, unchanged {:.2} of that, verify {verify:.3} s",
        level.file_name().unwrap_or_default().display(),
        unchanged / clean,
    );
    Ok(())
}

pub fn width(level: &Path) -> Outcome {
    let mut bake = Bake::new(level)?;
    let mut timed = |simd: Simd, threads: usize| -> Result<f64, Box<dyn std::error::Error>> {
        bake.simd = simd;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(seconds(|| pool.install(|| bake.to_bytes()))?)
    };
    let (cores, alone) = (std::thread::available_parallelism()?.get(), timed(Simd::Best, 1)?);
    for threads in [2, 4, 8, 16].into_iter().filter(|&threads| threads <= cores) {
        println!("width: {threads} threads are {:.1}x one", alone / timed(Simd::Best, threads)?);
    }
    let scalar = timed(Simd::Scalar, cores)?;
    for simd in [Simd::Sse4, Simd::Avx2, Simd::Best] {
        println!("width: {simd:?} is {:.1}x scalar", scalar / timed(simd, cores)?);
    }
    Ok(())
}

/// Merged levels of 0.1, 1 and 10 million triangles, and an edit of one mesh in the first.
pub fn large(scratch: &Path) -> Outcome {
    for side in [224, 707, 2236] {
        let (level, pack) = (scratch.join("large.glb"), scratch.join(format!("large-{side}.sdfv")));
        let mut gltf = Gltf::of(&shapes::countryside([side; 2], (side * side / 100) as usize, 1));
        let rock = gltf.add(&shapes::sphere([9.0, 2.0, 9.0], 1.0, 8), json!({}));
        let timed = |gltf: &Gltf| {
            let (bake, started) = (Bake::new(gltf.save(&level))?, Instant::now());
            bake.to_file(&pack).map(|_| started.elapsed().as_secs_f64())
        };
        let clean = timed(&gltf)?;
        gltf.json["nodes"][rock]["translation"] = json!([1, 0, 0]);
        let (edit, pack) = (timed(&gltf)? / clean, Pack::open(&pack)?);
        let (millions, megabytes) = (pack.entries()[0].triangles as f64 / 1e6, pack.file_bytes() as f64 / 1e6);
        println!(
            "large: {millions:.1} million triangles in {clean:.1} s, {megabytes:.0} MB; after an edit, {edit:.2} of that time"
        );
    }
    Ok(())
}

/// The example's build script, run alone, as Cargo builds it by default and with the profile lines.
pub fn build_script() -> Outcome {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/build-script");
    for level in ["0", "3"] {
        let mut cargo = Command::new("cargo");
        cargo
            .current_dir(&example)
            .args(["build", "--message-format=json"])
            .env("CARGO_PROFILE_DEV_BUILD_OVERRIDE_OPT_LEVEL", level);
        let messages = String::from_utf8(cargo.output()?.stdout)?;
        let mut artifacts = messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let script = artifacts
            .rfind(|message| message["target"]["kind"][0] == "custom-build")
            .ok_or("the example did not build")?;
        let (out, started) = (tempfile::tempdir()?, Instant::now());
        Command::new(script["filenames"][0].as_str().unwrap_or_default())
            .current_dir(&example)
            .env("OUT_DIR", out.path())
            .output()?;
        println!("build.rs at opt-level {level}: {:.2} s", started.elapsed().as_secs_f64());
    }
    Ok(())
}
