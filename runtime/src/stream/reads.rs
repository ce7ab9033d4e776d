//! Keeps track of the chunks that have been asked for, and decides which to ask for next.
//!
//! An answer may come late, be a failure, or never come. None of those holds up any other chunk for long.

use shadowbake_format::{Chunk, Error, Link};
use slotmap::SecondaryMap;

use super::demand::Missing;
use super::residency::{ChunkId, Residency};
use crate::scene::Source;

/// For each reader: enough to fill a frame's uploads, and few enough that a turn of the camera soon reorders them.
pub const MAX_READS_IN_FLIGHT: usize = 256;
/// A host's read is given up for lost after this many frames.
const PATIENCE_FRAMES: u64 = 600;
/// After a failure or a loss, a chunk is not asked for again for this many frames.
const REST_FRAMES: u64 = 60;
/// Both of those double with each setback, up to this many times.
const MAX_DOUBLINGS: u8 = 5;

/// Who reads a pack's chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The pack has a file, a reader or bytes of its own.
    Runtime,
    Host,
}

impl Reader {
    pub(super) fn of(source: &Source) -> Self {
        if source.pack.has_source() { Self::Runtime } else { Self::Host }
    }
}

/// A chunk to read.
pub struct ChunkRead {
    pub source: Source,
    /// Its offset is the one in the source's pack.
    pub link: Link,
    pub(super) id: ChunkId,
    /// Tells this read from an earlier one of the same chunk.
    ticket: u64,
}

pub struct Answer {
    pub read: ChunkRead,
    pub chunk: Result<Chunk, Error>,
}

struct InFlight {
    ticket: u64,
    id: ChunkId,
    lost_at: u64,
}

#[derive(Default)]
struct Lane {
    in_flight: Vec<InFlight>,
    /// The most needed of what is missing and can be asked for, with the most needed last.
    queue: Vec<Missing>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Idle,
    Asked,
    Lost,
    Failed,
}

#[derive(Clone, Copy, Default)]
struct History {
    status: Status,
    setbacks: u8,
}

struct Resting {
    id: ChunkId,
    until: u64,
}

#[derive(Default)]
pub struct Reads {
    runtime: Lane,
    host: Lane,
    history: SecondaryMap<ChunkId, History>,
    resting: Vec<Resting>,
    /// Missing chunks that are neither in flight nor failed, as of the last plan, less those asked for since.
    waiting: usize,
    frame: u64,
    last_ticket: u64,
}

impl Reads {
    /// The chunks that are still expected. Those that failed are not, though they will be tried again.
    pub fn pending(&self) -> usize {
        self.waiting + self.runtime.in_flight.len() + self.host.in_flight.len()
    }

    /// Counts a frame, and returns whether that has changed what can be asked for.
    pub fn tick(&mut self) -> bool {
        self.frame += 1;
        let mut changed = false;
        while let Some(index) = self.host.in_flight.iter().position(|read| read.lost_at <= self.frame) {
            let lost = self.host.in_flight.swap_remove(index);
            self.set_back(lost.id, Status::Lost);
            changed = true;
        }
        for rested in self.resting.extract_if(.., |resting| resting.until <= self.frame) {
            if let Some(history) = self.history.get_mut(rested.id) {
                history.status = Status::Idle;
                changed = true;
            }
        }
        changed
    }

    /// Takes in a new plan.
    pub fn set_missing(&mut self, missing: &[Missing], residency: &Residency) {
        self.runtime.queue.clear();
        self.host.queue.clear();
        self.waiting = 0;
        for &missing in missing {
            // A plan also lists chunks whose parent it has evicted.
            let Some(chunk) = residency.chunks().get(missing.id) else { continue };
            let status = self.history_of(missing.id).status;
            if status == Status::Idle {
                self.lane(Reader::of(residency.source(chunk.volume))).queue.push(missing);
            }
            self.waiting += usize::from(matches!(status, Status::Idle | Status::Lost));
        }
        for queue in [&mut self.runtime.queue, &mut self.host.queue] {
            keep_most_needed(queue, MAX_READS_IN_FLIGHT);
        }
    }

    pub fn next(&mut self, reader: Reader, residency: &Residency) -> Option<ChunkRead> {
        if self.lane(reader).in_flight.len() == MAX_READS_IN_FLIGHT {
            return None;
        }
        let id = self.lane(reader).queue.pop()?.id;
        let read = self.untracked(id, residency);
        let history = History { status: Status::Asked, ..self.history_of(id) };
        self.history.insert(id, history);
        self.waiting -= 1;
        let lost_at = self.frame + (PATIENCE_FRAMES << history.setbacks);
        self.lane(reader).in_flight.push(InFlight { ticket: read.ticket, id, lost_at });
        Some(read)
    }

    /// Notes that a read was answered. Returns false if it had been given up for lost.
    pub fn finish(&mut self, read: &ChunkRead, has_failed: bool) -> bool {
        let in_flight = &mut self.lane(Reader::of(&read.source)).in_flight;
        let Some(index) = in_flight.iter().position(|other| other.ticket == read.ticket) else { return false };
        in_flight.swap_remove(index);
        if has_failed {
            self.set_back(read.id, Status::Failed);
        } else {
            self.history.remove(read.id);
        }
        true
    }

    /// Lets the chunks that have had a setback be asked for at once, since a new pack may have them.
    pub fn retry_all(&mut self) {
        for resting in self.resting.drain(..) {
            self.history.remove(resting.id);
        }
    }

    /// A read that is not counted as in flight, because the caller answers it at once.
    pub fn untracked(&mut self, id: ChunkId, residency: &Residency) -> ChunkRead {
        let chunk = &residency.chunks()[id];
        let source = residency.source(chunk.volume).clone();
        let link = Link { offset: source.offset + chunk.link.offset, ..chunk.link };
        self.last_ticket += 1;
        ChunkRead { source, link, id, ticket: self.last_ticket }
    }

    fn set_back(&mut self, id: ChunkId, status: Status) {
        if let Some(history) = self.history.get_mut(id) {
            self.resting.push(Resting { id, until: self.frame + (REST_FRAMES << history.setbacks) });
            history.status = status;
            history.setbacks = MAX_DOUBLINGS.min(history.setbacks + 1);
        }
    }

    fn history_of(&self, id: ChunkId) -> History {
        self.history.get(id).copied().unwrap_or_default()
    }

    fn lane(&mut self, reader: Reader) -> &mut Lane {
        match reader {
            Reader::Runtime => &mut self.runtime,
            Reader::Host => &mut self.host,
        }
    }

    /// Panics unless each known chunk that is marked as asked for, or as resting, is so exactly once.
    #[cfg(test)]
    pub fn validate(&self, residency: &Residency) {
        assert!(self.runtime.in_flight.len().max(self.host.in_flight.len()) <= MAX_READS_IN_FLIGHT);
        let mut expected: SecondaryMap<ChunkId, bool> = SecondaryMap::new();
        let asked = self.runtime.in_flight.iter().chain(&self.host.in_flight).map(|read| (read.id, true));
        for (id, is_asked) in asked.chain(self.resting.iter().map(|resting| (resting.id, false))) {
            assert!(!residency.chunks().contains_key(id) || expected.insert(id, is_asked).is_none());
        }
        for id in residency.chunks().keys() {
            let status = self.history_of(id).status;
            assert_eq!(expected.get(id).copied(), (status != Status::Idle).then_some(status == Status::Asked));
        }
    }
}

/// Leaves the `count` highest ranks, with the highest last.
pub fn keep_most_needed(missing: &mut Vec<Missing>, count: usize) {
    if missing.len() > count {
        missing.select_nth_unstable_by_key(count, |missing| std::cmp::Reverse(missing.rank));
        missing.truncate(count);
    }
    missing.sort_unstable_by_key(|missing| missing.rank);
}
