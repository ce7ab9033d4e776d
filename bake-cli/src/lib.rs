//! Bakes glTF levels into packs of compressed distance volumes, which `shadowbake-runtime` turns into shadows.
//!
//! ```no_run
//! shadowbake::Bake::new("level.glb")?.to_file("level.sdfv")?;
//! # Ok::<(), shadowbake::Error>(())
//! ```
//!
//! From a build script, depend on this crate with `default-features = false` and call [`build`].

mod asset;
mod bake;
mod build_script;
mod cache;
mod entry;
mod error;
mod files;
mod import;
mod manifest;
mod merge;
mod output;
mod plan;
mod polygon;
#[cfg(feature = "preview")]
mod preview;
mod rounding;
mod settings;
mod simd;
mod sizing;
mod sources;
mod spelling;
mod voxel;

pub use asset::{Asset, Variant};
pub use bake::{Bake, Report, bake_model};
pub use build_script::build;
pub use error::Error;
pub use import::{Instance, Mesh, Model, Triangle};
pub use merge::{merge, verify};
pub use settings::{ByteSize, Cast, NodeRule, Settings};
pub use shadowbake_format::{self as format, glam};
pub use simd::Simd;

/// File handling that the binary shares with the library. Not part of the API.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::files::{OutputKind, pack_name, read_text};
    pub use crate::import::files_named_by;
    #[cfg(feature = "preview")]
    pub use crate::preview::{paint_of, write_png};
}
