//! Times every feature through every interface: `cargo run --release -p shadowbake-benches -- [LEVEL.glb]...`.

mod air;
mod baking;
mod flat;
mod measure;
mod methods;
mod shading;
mod streaming;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use shadowbake_fixtures::{Gltf, demo, shapes};

use crate::measure::Outcome;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Bake,
    Width,
    Large,
    BuildScript,
    Stream,
    Sun,
    Shade,
    Air,
    Methods,
    Crowds,
    Flat,
}

#[derive(Parser)]
struct Args {
    /// Levels to measure [default: the demo and a generated landscape]
    levels: Vec<PathBuf>,
    /// A file of `LEVEL --eye=X,Y,Z --target=X,Y,Z --sun=X,Y,Z` lines [default: views from around each level]
    #[arg(long)]
    views: Option<PathBuf>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
}

fn main() -> Outcome {
    let mut args = Args::parse();
    let scratch = tempfile::tempdir()?;
    if args.levels.is_empty() {
        let landscape = Gltf::of(&shapes::countryside([200, 200], 600, 1));
        args.levels = vec![
            demo::street().save(scratch.path().join("demo.glb")),
            landscape.save(scratch.path().join("landscape.glb")),
        ];
    }
    let views = args.views.map(std::fs::read_to_string).transpose()?.unwrap_or_default();
    for part in Part::value_variants().iter().filter(|part| args.only.is_empty() || args.only.contains(part)) {
        match part {
            Part::Bake => args.levels.iter().try_for_each(|level| baking::interfaces(level, scratch.path()))?,
            Part::Width => baking::width(&args.levels[0])?,
            Part::Large => baking::large(scratch.path())?,
            Part::BuildScript => baking::build_script()?,
            Part::Stream => streaming::run(scratch.path())?,
            Part::Sun => shading::suns(&args.levels, &views)?,
            Part::Shade => shading::extras(&args.levels, &views)?,
            Part::Air => shading::air(&args.levels, &views)?,
            Part::Methods => shading::methods(&args.levels, &views)?,
            Part::Flat => flat::run(),
            Part::Crowds => shading::crowds()?,
        }
    }
    Ok(())
}
