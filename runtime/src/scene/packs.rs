//! The loaded packs, and the volumes that they share.

use std::collections::HashMap;

use shadowbake_format::{Chunk, Entry, Pack, Volume};
use slotmap::{SlotMap, new_key_type};

use crate::ready::ReadyPack;

new_key_type! {
    /// A loaded pack.
    pub struct PackId;
    /// A volume, which several packs may hold.
    pub struct VolumeId;
}

/// Where a volume's chunks can be read.
#[derive(Clone)]
pub struct Source {
    pub pack_id: PackId,
    pub pack: Pack,
    /// Where the volume starts in the pack.
    pub offset: u64,
    /// Counts loads and replacements, to tell a pack's contents from those that it had before.
    version: u64,
}

impl Source {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.version == other.version
    }
}

/// A volume that no loaded pack held before.
pub struct NewVolume {
    pub volume: Volume,
    pub base: Chunk,
    pub source: Source,
}

pub enum VolumeChange {
    Added(VolumeId, Box<NewVolume>),
    /// It is to be read from another pack from now on.
    Moved(VolumeId, Source),
    Removed(VolumeId),
}

pub struct LoadedPack {
    pub pack: Pack,
    /// One for each of the pack's volumes.
    pub volumes: Vec<VolumeId>,
    /// How many volumes each entry places, with copies and veils counted.
    pub placed_volumes: Vec<usize>,
}

impl LoadedPack {
    fn new(pack: Pack, volumes: Vec<VolumeId>) -> Self {
        let count = |entry: &Entry| entry.placements.iter().map(|placement| pack.volume_numbers(placement).len()).sum();
        let placed_volumes = pack.entries().iter().map(count).collect();
        Self { pack, volumes, placed_volumes }
    }
}

/// Volumes with the same identity have the same bytes, since a base's checksum covers those of the chunks below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    source: u128,
    checksum: u64,
}

struct SharedVolume {
    identity: Identity,
    /// The packs that hold it. The last is the one that is read.
    sources: Vec<Source>,
}

/// Equal volumes are loaded once, so a pack that is replaced keeps whatever did not change.
#[derive(Default)]
pub struct Packs {
    packs: SlotMap<PackId, LoadedPack>,
    volumes: SlotMap<VolumeId, SharedVolume>,
    by_identity: HashMap<Identity, VolumeId>,
    changes: Vec<VolumeChange>,
    last_version: u64,
}

impl Packs {
    pub fn get(&self, id: PackId) -> Option<&LoadedPack> {
        self.packs.get(id)
    }

    pub fn volume_count(&self) -> usize {
        self.volumes.len()
    }

    pub fn load(&mut self, ready: ReadyPack) -> PackId {
        let id = self.packs.insert(LoadedPack::new(ready.pack.clone(), Vec::new()));
        self.replace(id, ready);
        id
    }

    pub fn replace(&mut self, id: PackId, ReadyPack { pack, bases }: ReadyPack) {
        self.last_version += 1;
        let mut volumes = Vec::new();
        for (volume, base) in pack.volumes().iter().zip(bases) {
            let source =
                Source { pack_id: id, pack: pack.clone(), offset: volume.base.offset, version: self.last_version };
            volumes.push(self.add_source(volume, base, source));
        }
        let earlier = std::mem::replace(&mut self.packs[id], LoadedPack::new(pack, volumes));
        for volume in earlier.volumes {
            self.remove_source(volume, id);
        }
    }

    pub fn unload(&mut self, id: PackId) {
        let Some(loaded) = self.packs.remove(id) else { return };
        for volume in loaded.volumes {
            self.remove_source(volume, id);
        }
    }

    /// What has happened to the volumes since the last call, in order.
    pub fn take_changes(&mut self) -> Vec<VolumeChange> {
        std::mem::take(&mut self.changes)
    }

    fn add_source(&mut self, volume: &Volume, base: Chunk, source: Source) -> VolumeId {
        let identity = Identity { source: volume.source, checksum: volume.base.checksum };
        if let Some(&id) = self.by_identity.get(&identity) {
            self.volumes[id].sources.push(source.clone());
            self.changes.push(VolumeChange::Moved(id, source));
            return id;
        }
        let id = self.volumes.insert(SharedVolume { identity, sources: vec![source.clone()] });
        self.by_identity.insert(identity, id);
        self.changes.push(VolumeChange::Added(id, Box::new(NewVolume { volume: volume.clone(), base, source })));
        id
    }

    /// Removes the oldest of the volume's sources that has this pack's id.
    fn remove_source(&mut self, id: VolumeId, pack: PackId) {
        let shared = &mut self.volumes[id];
        let Some(position) = shared.sources.iter().position(|source| source.pack_id == pack) else { return };
        shared.sources.remove(position);
        match shared.sources.last() {
            Some(source) if position == shared.sources.len() => {
                self.changes.push(VolumeChange::Moved(id, source.clone()));
            }
            Some(_) => {}
            None => {
                self.by_identity.remove(&shared.identity);
                self.volumes.remove(id);
                self.changes.push(VolumeChange::Removed(id));
            }
        }
    }

    /// Panics unless each volume's sources are exactly the loaded packs that hold it.
    #[cfg(test)]
    pub fn validate(&self) {
        let held: usize = self.packs.values().map(|loaded| loaded.volumes.len()).sum();
        assert_eq!(held, self.volumes.values().map(|shared| shared.sources.len()).sum::<usize>());
        assert_eq!(self.by_identity.len(), self.volumes.len());
        for (id, shared) in &self.volumes {
            assert!(self.by_identity[&shared.identity] == id && !shared.sources.is_empty());
            for source in &shared.sources {
                let loaded = &self.packs[source.pack_id];
                let mut held = loaded.volumes.iter().zip(loaded.pack.volumes());
                assert!(held.any(|(&other, volume)| other == id && volume.base.offset == source.offset));
            }
        }
    }
}

impl std::ops::Index<PackId> for Packs {
    type Output = LoadedPack;

    fn index(&self, id: PackId) -> &LoadedPack {
        &self.packs[id]
    }
}
