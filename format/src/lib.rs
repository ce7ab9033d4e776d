//! Reads, writes and samples `.sdfv` packs. `docs/format.md` specifies the bytes.
//!
//! A [`Pack`] maps a [`Key`] to an [`Entry`]: [`Volume`]s and their [`Placement`]s. A volume is a tree of
//! [`Chunk`]s of [`Brick`]s and [`sheet`]s. A [`Field`] samples an entry on the CPU.

mod bounds;
pub mod brick;
mod bytes;
mod chunk;
mod error;
mod field;
mod index;
mod key;
mod link;
mod pack;
pub mod sheet;
mod writer;

pub use bounds::{Bounds, stretches};
pub use brick::Brick;
pub use chunk::{CHUNK_CELLS, CHUNK_LEVELS, Chunk, Cover, SHEET_CELL, cell_index, cell_position};
pub use error::{Error, Printable};
pub use field::{Field, Sample};
pub use glam;
pub use index::{Entry, Grid, MAX_DEPTH, MAX_TOP_BRICKS, Note, Placement, Volume};
pub use key::{Fit, Key};
pub use link::{Link, PAGE_WORDS, Subtree, Totals};
pub use pack::{Pack, VERSION};
pub use writer::PackWriter;
