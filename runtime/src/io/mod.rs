//! The third stage: the work that waits on files or on the host. It answers requests, and decides nothing.

mod chunks;
mod rebake;
mod watch;
mod worker;

pub use self::chunks::{ChunkReader, ReadRequest};
pub use self::rebake::{Rebaked, Rebaker};
pub use self::watch::{WatchedFile, Watcher};
