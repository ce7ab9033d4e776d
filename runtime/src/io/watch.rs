//! Watches pack files, and reads the ones that change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use shadowbake_format::{Error, Pack};
use slotmap::SecondaryMap;

use super::worker::{Done, Worker};
use crate::ready::ReadyPack;
use crate::scene::PackId;

const FRAMES_BETWEEN_LOOKS: u64 = 15;
/// With more files than this, each look takes the next so many.
const MAX_LOOKS_IN_FLIGHT: usize = 1024;

/// What tells one version of a file from the next.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

/// A file, as it was when it was last read.
#[derive(Clone)]
pub struct WatchedFile {
    path: Arc<Path>,
    /// `None` if it was missing.
    stamp: Option<Stamp>,
}

impl WatchedFile {
    /// Make it before reading the file, so that a change during the read is not missed.
    pub fn new(path: PathBuf) -> Self {
        Self { stamp: stamp_of(&path), path: path.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

struct Look {
    id: PackId,
    file: WatchedFile,
}

struct Change {
    stamp: Option<Stamp>,
    pack: Result<ReadyPack, Error>,
}

pub struct Watcher {
    worker: Worker<Look, Option<Change>>,
    files: SecondaryMap<PackId, WatchedFile>,
    frame: u64,
    /// How many of the files the last looks have covered.
    looked_at: usize,
}

impl Watcher {
    pub fn new(threads: bool) -> Self {
        let worker = Worker::new("shadowbake-watch", MAX_LOOKS_IN_FLIGHT, threads, look);
        Self { worker, files: SecondaryMap::new(), frame: 0, looked_at: 0 }
    }

    pub fn watch(&mut self, id: PackId, file: WatchedFile) {
        self.files.insert(id, file);
    }

    pub fn forget(&mut self, id: PackId) {
        self.files.remove(id);
    }

    pub fn pump(&mut self, most: usize) -> usize {
        self.worker.pump(most)
    }

    /// The next pack that has changed. Call it once a frame, and again until there is none.
    pub fn next_change(&mut self) -> Option<(PackId, Result<ReadyPack, Error>)> {
        while let Some(Done { job, result }) = self.worker.receive() {
            if let (Some(file), Ok(Some(change))) = (self.files.get_mut(job.id), result) {
                file.stamp = change.stamp;
                return Some((job.id, change.pack));
            }
        }
        self.frame += 1;
        if self.frame.is_multiple_of(FRAMES_BETWEEN_LOOKS) && self.worker.is_idle() {
            self.start_looks();
        }
        None
    }

    fn start_looks(&mut self) {
        if self.looked_at >= self.files.len() {
            self.looked_at = 0;
        }
        for (id, file) in self.files.iter().skip(self.looked_at).take(MAX_LOOKS_IN_FLIGHT) {
            self.worker.send(Look { id, file: file.clone() });
            self.looked_at += 1;
        }
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    let about = path.metadata().ok()?;
    Some(Stamp { modified: about.modified().ok()?, bytes: about.len() })
}

fn look(Look { file, .. }: &Look) -> Option<Change> {
    let stamp = stamp_of(&file.path);
    (stamp != file.stamp).then(|| Change { stamp, pack: read_verified(&file.path) })
}

/// Every chunk is checked first, so that a damaged pack never replaces a sound one.
fn read_verified(path: &Path) -> Result<ReadyPack, Error> {
    let pack = Pack::open(path)?;
    for volume in pack.volumes() {
        pack.verify(volume)?;
    }
    ReadyPack::read(pack)
}
