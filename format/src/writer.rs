//! Assembles a pack.

use std::collections::{BTreeMap, HashMap};
use std::io;

use crate::bytes::{self, Record};
use crate::index::Index;
use crate::pack::{Header, LINE_ENDINGS, MAGIC, MAX_INDEX_BYTES};
use crate::{Entry, Error, Key, Pack, VERSION, Volume};

/// Collects volumes and entries. The bytes do not depend on the order in which they were added.
#[derive(Default)]
pub struct PackWriter {
    volumes: Vec<(Volume, Vec<u8>)>,
    by_source: HashMap<u128, u32>,
    entries: BTreeMap<Key, Entry>,
}

impl PackWriter {
    /// Copies an entry and its volumes from another pack, without decoding them.
    pub fn copy_entry(&mut self, pack: &Pack, entry: &Entry) -> Result<Option<Entry>, Error> {
        let mut entry = entry.clone();
        for placement in &mut entry.placements {
            let volumes = &pack.volumes()[pack.volume_numbers(placement)];
            for volume in volumes {
                if !self.by_source.contains_key(&volume.source) {
                    self.add_volume(volume.clone(), pack.read_subtree(&volume.base)?.bytes);
                }
            }
            placement.volume = self.by_source[&volumes[0].source];
        }
        Ok(self.add_entry(entry))
    }

    /// Adds a volume with the frames of its base subtree, unless one with the same source is there. A veil must be
    /// added right after its volume.
    pub fn add_volume(&mut self, volume: Volume, frames: Vec<u8>) -> u32 {
        *self.by_source.entry(volume.source).or_insert_with(|| {
            self.volumes.push((volume, frames));
            self.volumes.len() as u32 - 1
        })
    }

    /// Adds an entry whose placements use numbers from [`PackWriter::add_volume`]. Returns any that it replaces.
    pub fn add_entry(&mut self, entry: Entry) -> Option<Entry> {
        self.entries.insert(entry.key.clone(), entry)
    }

    /// The pack, with the volumes that are placed, in parts that follow each other.
    pub fn finish(mut self) -> io::Result<Vec<Vec<u8>>> {
        let mut index = Index { volumes: Vec::new(), entries: self.entries.into_values().collect() };
        let mut numbers = HashMap::new();
        let mut frames = Vec::new();
        for placement in index.entries.iter_mut().flat_map(|entry| &mut entry.placements) {
            let (volume, _) = self.volumes.get(placement.volume as usize).ok_or(io::ErrorKind::InvalidInput)?;
            let with_veil = volume.numbers(placement.volume);
            let placed = self.volumes.get_mut(with_veil).ok_or(io::ErrorKind::InvalidInput)?;
            placement.volume = *numbers.entry(placement.volume).or_insert_with(|| {
                let first = frames.len() as u32;
                for (volume, bytes) in placed {
                    frames.push(std::mem::take(bytes));
                    index.volumes.push(volume.clone());
                }
                first
            });
        }
        index.validate().map_err(io::Error::other)?;
        let mut plain = Vec::new();
        let mut header = Vec::new();
        index.put(&mut plain);
        if plain.len() > MAX_INDEX_BYTES {
            return Err(io::Error::other("the index is over 256 MiB; split the assets over several packs"));
        }
        let frame = bytes::compress(&plain);
        let index_checksum = xxhash_rust::xxh3::xxh3_64(&frame);
        Header {
            magic: MAGIC,
            version: VERSION,
            line_endings: LINE_ENDINGS,
            index_bytes: frame.len() as u64,
            index_checksum,
        }
        .put(&mut header);
        Ok([header, frame].into_iter().chain(frames).collect())
    }
}
