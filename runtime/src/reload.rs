//! Watches pack files, and reads the ones that change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use shadowbake_format::{Error, Pack};
use slotmap::SecondaryMap;

use crate::worker::Worker;
use crate::{PackId, ReadyPack};

const FRAMES_BETWEEN_LOOKS: u64 = 15;

type Stamp = Option<(SystemTime, u64)>;
type Look = (PackId, Arc<Path>, Stamp);
type Found = (PackId, Stamp, Option<Result<ReadyPack, Error>>);

pub struct Reloader {
    worker: Worker<Look, Found>,
    watched: SecondaryMap<PackId, (Arc<Path>, Stamp)>,
}

pub fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len())))
}

fn look((id, path, earlier): Look) -> Found {
    let now = stamp(&path);
    // Every chunk is checked first, so that a damaged pack never replaces a sound one.
    let read = || {
        let pack = Pack::open(&path)?;
        pack.volumes().iter().try_for_each(|volume| pack.verify(volume))?;
        ReadyPack::read(pack)
    };
    (id, now, (now != earlier).then(read))
}

impl Reloader {
    pub fn new(threads: bool) -> Self {
        Self { worker: Worker::new("shadowbake-reload", 1024, threads, look), watched: SecondaryMap::new() }
    }

    pub fn watch(&mut self, id: PackId, path: PathBuf, stamp: Stamp) {
        self.watched.insert(id, (path.into(), stamp));
    }

    pub fn forget(&mut self, id: PackId) {
        self.watched.remove(id);
    }

    pub fn pump(&mut self, most: usize) -> usize {
        self.worker.pump(most)
    }

    /// The next pack that changed, if any.
    pub fn poll(&mut self, frame: u64) -> Option<(PackId, Result<ReadyPack, Error>)> {
        while let Some((id, now, read)) = self.worker.receive() {
            if let Some(((_, stamp), read)) = self.watched.get_mut(id).zip(read) {
                *stamp = now;
                return Some((id, read));
            }
        }
        if frame.is_multiple_of(FRAMES_BETWEEN_LOOKS) && self.worker.pending() == 0 {
            self.watched.iter().all(|(id, (path, stamp))| self.worker.send((id, path.clone(), *stamp)));
        }
        None
    }
}
