//! Numbers the states of all that casts, so that a view can ask what has changed since its last frame.

use crate::scene::{Aabb, Moved};
use crate::stream::Stream;

#[derive(Default)]
pub struct Versions {
    current: u64,
    /// From the version before to this one.
    last_change: Moved,
    /// Detail has come or gone since streaming last settled.
    has_streamed: bool,
}

impl Versions {
    pub fn current(&self) -> u64 {
        self.current
    }

    pub fn update(&mut self, moved: &Moved, stream: &Stream) {
        // Detail streams in over many frames, and may as well show a few later. Once it has settled, all of it must.
        let uploads = stream.uploads();
        self.has_streamed |= !uploads.is_empty();
        let has_settled = stream.pending() == 0 && std::mem::take(&mut self.has_streamed);
        let change = if has_settled || uploads.tops_moved { &Moved::EVERYWHERE } else { moved };
        if change.boxes().is_none_or(|boxes| !boxes.is_empty()) {
            self.current += 1;
            self.last_change = *change;
        }
    }

    /// Boxes around all that has changed since a version, or `None` if anything may have.
    pub fn moved_since(&self, version: u64) -> Option<&[Aabb]> {
        match self.current - version {
            0 => Some(&[]),
            1 => self.last_change.boxes(),
            _ => None,
        }
    }
}
