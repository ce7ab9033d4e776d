//! The `shadowbake` command.

mod args;
mod bake;
mod depfile;
mod info;
mod numbers;
#[cfg(feature = "preview")]
mod preview;
mod probe;
mod settings;
#[cfg(feature = "preview")]
mod subject;
mod summary;
mod terminal;
mod watch;
mod wording;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use shadowbake::Error;
use shadowbake::format::{Pack, Printable};

use crate::args::{Cli, Command};
use crate::terminal::print;

/// It takes memory from the system in large pages, and threads do not wait for each other in it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report_error(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<(), Error> {
    match cli.command {
        None => bake::run(&cli.bake),
        Some(Command::Info { pack, json: true }) => print(wording::json(&info::json(&Pack::open(pack)?))),
        Some(Command::Info { pack, json: false }) => print(info::text(&Pack::open(pack)?)),
        Some(Command::Probe { pack, points, asset }) => {
            print(probe::run(&Pack::open(pack)?, &points, asset.as_deref())?)
        }
        #[cfg(feature = "preview")]
        Some(Command::Preview(args)) => preview::run(&args),
        Some(Command::Merge { packs, output }) => {
            shadowbake::merge(&packs, &output)?;
            print(info::headline(&Pack::open(output)?, None))
        }
        Some(Command::Verify { pack }) => {
            let pack = Pack::open(pack)?;
            shadowbake::verify(&pack)?;
            let chunks = info::chunks(&pack);
            print(format!("{}: all {chunks} chunks are sound\n", Printable(pack.name())))
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "shadowbake", &mut script);
            print(script)
        }
    }
}
