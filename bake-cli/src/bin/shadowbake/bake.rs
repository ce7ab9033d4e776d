//! The default command.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use shadowbake::format::{Pack, Printable};
use shadowbake::{Bake, Error, Report, Variant};

use crate::args::BakeArgs;
use crate::{depfile, info, print, watch};

const MANIFEST: &str = "shadowbake.toml";
const BAR_STEPS: u64 = 1 << 30;

pub fn run(args: &BakeArgs) -> Result<(), Error> {
    if let Some(threads) = args.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
        pool.map_err(|cause| Error::new("--threads", cause, "ask for fewer"))?;
    }
    if args.inputs.is_empty() && !Path::new(MANIFEST).exists() {
        return Err(Error::new(
            MANIFEST,
            "is not in this folder",
            "name a level, as in `shadowbake level.glb`, or see --help",
        ));
    }
    if !args.watch {
        return once(args, &mut Bake::default());
    }
    watch::forever(|| {
        let mut bake = Bake::default();
        once(args, &mut bake).unwrap_or_else(|error| crate::complain(&error));
        bake.dependencies()
    })
}

fn once(args: &BakeArgs, bake: &mut Bake) -> Result<(), Error> {
    let started = Instant::now();
    let output = &configure(args, bake)?;
    if args.check {
        return match bake.is_current(output)? {
            true if args.json => print("{\"current\": true}\n"),
            true => print(format!("{} is up to date\n", Printable(output.display()))),
            false => Err(Error::new(output, "is stale, damaged or missing", "run this again without --check")),
        };
    }

    // It draws only on a terminal.
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(ProgressStyle::with_template("baking {wide_bar} {percent}%").expect("a fixed template"));
    if !bar.is_hidden() {
        let bar = bar.clone();
        bake.on_progress = Some(Box::new(move |share| bar.inc((share * BAR_STEPS as f64) as u64)));
    }
    let report = bake.to_file(output);
    bar.finish_and_clear();
    let report = report?;
    if let Some(path) = &args.depfile {
        bake.protect_inputs(path)?;
        depfile::write(path, output, &bake.dependencies())?;
    }
    print(summary(&Pack::open(output)?, &report, started.elapsed().as_secs_f64(), args.json))
}

/// Resolves the flags and any manifest into `bake`, and returns the output.
fn configure(args: &BakeArgs, bake: &mut Bake) -> Result<PathBuf, Error> {
    let inputs = if args.inputs.is_empty() { &[MANIFEST.into()][..] } else { &args.inputs };
    inputs.iter().try_for_each(|input| bake.add(input))?;
    (bake.max_size, bake.simd) = (args.max_size.or(bake.max_size), args.simd);

    let plain = Variant::default();
    let rotations = if args.rotation.is_empty() { &[plain.rotation][..] } else { &args.rotation };
    let scales = if args.scale.is_empty() { &[plain.scale][..] } else { &args.scale };
    for asset in &mut bake.assets {
        args.settings.apply(&mut asset.settings);
        if !args.rotation.is_empty() || !args.scale.is_empty() {
            asset.variants = rotations
                .iter()
                .flat_map(|&rotation| scales.iter().map(move |&scale| Variant { rotation, scale }))
                .collect();
        }
    }
    let beside_input = (inputs.len() == 1 && inputs[0].file_name().is_some()).then(|| inputs[0].with_extension("sdfv"));
    let output = args.output.clone().or(bake.output.clone()).or(beside_input);
    output.ok_or_else(|| Error::new(&inputs[0], "no output is named", "add -o PACK.sdfv"))
}

fn summary(pack: &Pack, report: &Report, seconds: f64, as_json: bool) -> String {
    if as_json {
        let mut summary = info::json(pack);
        let empty: Vec<_> = report.empty_files.iter().map(|file| file.to_string_lossy()).collect();
        summary["bake"] = json!({"written": report.written, "chunks_baked": report.chunks_baked, "empty_files": empty, "seconds": seconds});
        return format!("{summary:#}\n");
    }
    let mut text = info::headline(pack);
    let _ = match report.written {
        true => writeln!(
            text,
            "  baked {} of {} chunks in {seconds:.2} s",
            report.chunks_baked.min(info::chunks(pack)),
            info::chunks(pack)
        ),
        false => writeln!(text, "  already up to date"),
    };
    text += &info::skipped_by_reason(pack);
    for file in &report.empty_files {
        let _ = writeln!(text, "  left out {}: nothing in it casts", Printable(file.display()));
    }
    text
}
