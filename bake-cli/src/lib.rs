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
mod budget;
mod build_script;
mod earlier;
mod entry;
mod error;
mod files;
mod import;
mod manifest;
mod merge;
mod output;
mod plan;
#[cfg(feature = "preview")]
mod preview;
mod rounding;
mod settings;
mod simd;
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
    pub use crate::files::{protect_inputs, read_text, write_atomically};
    #[cfg(feature = "preview")]
    pub use crate::preview::write_png;
}

/// Goes into every source hash, so that nothing baked by another baker is reused. Raise the number with any
/// change to the bytes that a bake gives.
fn baker_hash() -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(env!("CARGO_PKG_VERSION").as_bytes(), 4)
}
