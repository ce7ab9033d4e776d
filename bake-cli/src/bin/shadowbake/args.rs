//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use shadowbake::glam::{DQuat, DVec3};
use shadowbake::{ByteSize, Simd, Variant};

use crate::numbers;
use crate::settings::SettingsArgs;

const EXAMPLES: &str = "\
Examples:
  shadowbake level.glb -o level.sdfv          Bake a level
  shadowbake props/ -o props.sdfv --watch     Bake a folder, and again on each save
  shadowbake crate.glb --scale 1 --scale 4,1,1  Bake two variants
  shadowbake                                  Bake what shadowbake.toml lists
  shadowbake preview level.glb -o shot.png    See the shadows
  shadowbake info level.sdfv                  See what casts and what it costs";

/// Bakes glTF levels into distance volumes for soft, stable shadows.
#[derive(Parser)]
#[command(name = "shadowbake", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub bake: BakeArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Describe a pack: its assets, what was skipped, and the costliest meshes
    Info {
        pack: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the distance to the nearest surface for each point in a file
    Probe {
        pack: PathBuf,
        /// A file of `x y z` lines
        #[arg(long, value_name = "FILE")]
        points: PathBuf,
        /// Which asset, if the pack has several
        #[arg(long, value_name = "NAME")]
        asset: Option<String>,
    },
    /// Draw a level with its shadows
    #[cfg(feature = "preview")]
    Preview(Box<crate::preview::PreviewArgs>),
    /// Join packs into one, without baking
    Merge {
        #[arg(required = true)]
        packs: Vec<PathBuf>,
        /// The pack to write
        #[arg(short, long, value_name = "PACK")]
        output: PathBuf,
    },
    /// Check every chunk of a pack
    Verify { pack: PathBuf },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct BakeArgs {
    /// .glb or .gltf files, folders of them, or a manifest [default: shadowbake.toml]
    pub inputs: Vec<PathBuf>,
    /// The pack to write [default: the manifest's, or the input's name with .sdfv]
    #[arg(short, long, value_name = "PACK")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub settings: SettingsArgs,
    /// Bake at this rotation: degrees about Y, degrees about X,Y,Z, or a quaternion; may be repeated
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true, value_parser = rotation)]
    pub rotation: Vec<DQuat>,
    /// Bake at this scale, at each rotation: S or X,Y,Z; may be repeated
    #[arg(long, allow_hyphen_values = true, value_parser = scale)]
    pub scale: Vec<DVec3>,
    /// Pick the finest voxels that fit this pack size, such as 40MB
    #[arg(long, value_name = "SIZE")]
    pub max_size: Option<ByteSize>,
    /// Write nothing, and exit 1 if the pack is stale
    #[arg(long, conflicts_with_all = ["watch", "depfile"])]
    pub check: bool,
    /// Bake again whenever an input is saved
    #[arg(long)]
    pub watch: bool,
    /// Write Make or Ninja dependencies here
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Use at most this many threads
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Use at most these vector instructions; the pack is the same
    #[arg(long, value_enum, default_value_t, hide_short_help = true)]
    pub simd: Simd,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}

fn rotation(text: &str) -> Result<DQuat, String> {
    Ok(Variant::rotation_from(&numbers::list(text)?)?)
}

fn scale(text: &str) -> Result<DVec3, String> {
    Ok(Variant::scale_from(&numbers::list(text)?)?)
}
