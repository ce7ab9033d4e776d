//! Opens and samples `.sdfv` packs. `docs/format.md` specifies the bytes.
//!
//! A [`Pack`] maps a [`Key`] to an [`Entry`]: [`Volume`]s and their [`Placement`]s. A [`Field`] samples an entry on
//! the CPU. What these pages leave out is shared by the baker and the runtime, and may change in any release.

#![cfg_attr(not(feature = "write"), allow(dead_code, reason = "each record is written beside where it is read"))]

mod bounds;
#[doc(hidden)]
pub mod brick;
mod bytes;
mod chunk;
mod coding;
mod error;
mod field;
mod index;
mod key;
mod link;
mod pack;
#[doc(hidden)]
pub mod sheet;
#[doc(hidden)]
pub mod veil;
#[cfg(feature = "write")]
mod writer;

pub use bounds::Bounds;
pub use error::Error;
pub use field::{Field, Sample};
pub use glam;
pub use index::{Entry, Grid, Note, Placement, Volume, VolumeKind};
pub use key::{Fit, Key};
pub use link::Totals;
pub use pack::{Pack, VERSION};
#[doc(hidden)]
pub use {
    bounds::{stretches, without_scale},
    brick::Brick,
    chunk::{CHUNK_CELLS, CHUNK_LEVELS, Chunk, Cover, SHEET_CELL, cell_index, cell_position},
    error::Printable,
    index::{ANIMATED, MAX_DEPTH, MAX_TOP_BRICKS},
    link::{LINK_BYTES, Link, PAGE_WORDS, Subtree, Summary},
};
#[cfg(feature = "write")]
#[doc(hidden)]
pub use {chunk::CodedBricks, writer::PackWriter};
