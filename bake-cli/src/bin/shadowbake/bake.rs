//! The default command.

use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use shadowbake::format::{Pack, Printable};
use shadowbake::{Bake, Error, Report, Variant, plumbing};

use crate::args::BakeArgs;
use crate::terminal::{self, print};
use crate::{depfile, summary, watch};

const MANIFEST: &str = "shadowbake.toml";
const BAR_STEPS: u64 = 1 << 30;

pub fn run(args: &BakeArgs) -> Result<(), Error> {
    if let Some(threads) = args.threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
        pool.map_err(|cause| Error::new("--threads", cause, "ask for fewer"))?;
    }
    if args.inputs.is_empty() && !Path::new(MANIFEST).exists() {
        let remedy = "name a level, as in `shadowbake level.glb`, or see --help";
        return Err(Error::new(MANIFEST, "is not in this folder", remedy));
    }
    if !args.watch {
        once(args, &mut Bake::default())?;
        return Ok(());
    }
    let job = || {
        let mut bake = Bake::default();
        let output = once(args, &mut bake).inspect_err(terminal::report_error).ok();
        watch::Outcome { read: bake.dependencies(), output }
    };
    watch::forever(|| listed_files(args), job)
}

/// Bakes or checks, and returns the pack's path.
fn once(args: &BakeArgs, bake: &mut Bake) -> Result<PathBuf, Error> {
    let started = Instant::now();
    let output = configure(args, bake)?;
    if args.check {
        check(bake, &output, args.json)?;
        return Ok(output);
    }
    if let Some(path) = &args.depfile {
        depfile::check(path, &output, bake)?;
    }

    let report = bake_with_progress(bake, &output)?;
    if let Some(path) = &args.depfile {
        depfile::write(path, &output, bake)?;
    }
    depfile::freshen_for_make(&output, &bake.dependencies())?;

    let pack = Pack::open(&output)?;
    let seconds = started.elapsed().as_secs_f64();
    print(if args.json {
        summary::json(&pack, &report, seconds)
    } else {
        summary::text(&pack, bake, &report, seconds)
    })?;
    Ok(output)
}

fn check(bake: &Bake, output: &Path, as_json: bool) -> Result<(), Error> {
    let is_current = bake.is_current(output)?;
    if as_json {
        print(format!("{{\"current\": {is_current}}}\n"))?;
    } else if is_current {
        print(format!("{} is up to date\n", Printable(output.display())))?;
    }
    if !is_current {
        return Err(Error::new(output, "is stale, damaged or missing", "run this again without --check"));
    }
    Ok(())
}

fn bake_with_progress(bake: &mut Bake, output: &Path) -> Result<Report, Error> {
    let style = ProgressStyle::with_template("baking {wide_bar} {percent}%").expect("a fixed template");
    let bar = ProgressBar::new(BAR_STEPS).with_style(style);
    // The bar is drawn only on a terminal.
    if !bar.is_hidden() {
        let bar = bar.clone();
        bake.on_progress = Some(Box::new(move |share| bar.inc((share * BAR_STEPS as f64) as u64)));
    }
    let report = bake.to_file(output);
    bar.finish_and_clear();
    report
}

/// Resolves the flags and any manifest into `bake`, and returns the output.
fn configure(args: &BakeArgs, bake: &mut Bake) -> Result<PathBuf, Error> {
    let inputs = if args.inputs.is_empty() { &[MANIFEST.into()][..] } else { &args.inputs };
    for input in inputs {
        bake.add(input)?;
    }
    bake.max_size = args.max_size.or(bake.max_size);
    bake.simd = args.simd;
    for asset in &mut bake.assets {
        args.settings.apply(&mut asset.settings);
        if !args.rotation.is_empty() || !args.scale.is_empty() {
            asset.variants = variants(args);
        }
    }

    let beside_input = match inputs {
        [only] => plumbing::pack_name(only).map(|name| only.with_file_name(name)),
        _ => None,
    };
    let output = args.output.clone().or(bake.output.clone()).or(beside_input);
    output.ok_or_else(|| Error::new("shadowbake", "no output is named", "add -o PACK.sdfv"))
}

/// Every rotation at every scale.
fn variants(args: &BakeArgs) -> Vec<Variant> {
    let plain = Variant::default();
    let rotations = if args.rotation.is_empty() { &[plain.rotation][..] } else { &args.rotation };
    let scales = if args.scale.is_empty() { &[plain.scale][..] } else { &args.scale };
    let mut variants = Vec::new();
    for &rotation in rotations {
        for &scale in scales {
            variants.push(Variant { rotation, scale });
        }
    }
    variants
}

/// The files that the inputs stand for at this moment, found without reading any model.
fn listed_files(args: &BakeArgs) -> Vec<PathBuf> {
    let mut bake = Bake::default();
    // The bake itself reports any error. The files that were listed before the error are still worth watching.
    let _ = configure(args, &mut bake);
    bake.dependencies()
}
