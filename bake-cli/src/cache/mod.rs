//! What can be reused from the existing output, which is the only cache.
//!
//! Entries, volumes and subtrees each store a hash of all that they were baked from, and are found by it.

mod fingerprint;
pub mod hash;

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use shadowbake_format::{CHUNK_LEVELS, Entry, Key, Link, Pack, Subtree, Summary, Totals, Volume};

/// A subtree, and what it holds.
pub struct BakedSubtree {
    pub subtree: Subtree,
    pub totals: Totals,
}

/// A volume with its compressed chunks.
pub struct BakedVolume {
    pub volume: Volume,
    pub frames: Vec<u8>,
    /// The subtrees under its base chunk.
    pub below: Vec<Summary>,
}

impl BakedVolume {
    /// False if some subtrees were only measured, so that their frames are missing.
    pub fn is_whole(&self) -> bool {
        self.frames.len() as u64 == self.volume.base.subtree_bytes
    }
}

struct CachedVolume {
    volume: Volume,
    links: Vec<Link>,
}

/// The parts of a pack that passed their checksums. Anything damaged is simply baked again.
#[derive(Default)]
pub struct Cache {
    pack: Option<Pack>,
    subtrees: HashMap<u64, Summary>,
    volumes: HashMap<u128, CachedVolume>,
    rejected: HashMap<u64, Summary>,
}

impl Cache {
    pub fn open(path: &Path) -> Self {
        let mut cache = Self::default();
        let Ok(pack) = Pack::open(path) else { return cache };
        let check_volume = |volume| {
            let links = pack.read_links(volume, None).ok()?;
            let soundness = check(&pack, volume, &links, 0);
            Some((CachedVolume { volume: volume.clone(), links }, soundness))
        };
        let checked: Vec<_> = pack.volumes().par_iter().filter_map(check_volume).collect();
        for (cached, soundness) in checked {
            cache.subtrees.extend(soundness.whole_subtrees.into_iter().map(|subtree| (subtree.link.source, subtree)));
            if soundness.all_whole {
                cache.volumes.insert(cached.volume.source, cached);
            }
        }
        for entry in pack.entries() {
            cache.rejected.extend(entry.rejected.iter().map(|&summary| (summary.link.source, summary)));
        }
        cache.pack = Some(pack);
        cache
    }

    pub fn subtree(&self, source: u64, cell: u16) -> Option<BakedSubtree> {
        let Summary { link, totals } = *self.subtrees.get(&source)?;
        let bytes = self.pack.as_ref()?.read_subtree(&link).ok()?.bytes;
        Some(BakedSubtree { subtree: Subtree { link: Link { cell, ..link }, bytes }, totals })
    }

    /// A subtree of a try that was too large, without its frames.
    pub fn rejected(&self, source: u64, cell: u16) -> Option<BakedSubtree> {
        let Summary { link, totals } = *self.rejected.get(&source)?;
        Some(BakedSubtree { subtree: Subtree { link: Link { cell, ..link }, bytes: Vec::new() }, totals })
    }

    pub fn volume(&self, source: u128) -> Option<BakedVolume> {
        let CachedVolume { volume, links } = self.volumes.get(&source)?;
        let frames = self.pack.as_ref()?.read_subtree(&volume.base).ok()?.bytes;
        let summary = |&link: &Link| Some(Summary { link, totals: self.subtrees.get(&link.source)?.totals });
        Some(BakedVolume { volume: volume.clone(), frames, below: links.iter().map(summary).collect::<Option<_>>()? })
    }

    /// The pack, if all its volumes are whole and its entries are just those of `wanted`, which must be sorted.
    pub fn pack_of(&self, wanted: impl Iterator<Item = (Key, u128)>) -> Option<&Pack> {
        let pack = self.pack.as_ref()?;
        let is_whole = pack.volumes().iter().all(|volume| self.volumes.contains_key(&volume.source));
        let found = pack.entries().iter().map(|Entry { key, source, .. }| (key.clone(), *source));
        (is_whole && found.eq(wanted)).then_some(pack)
    }
}

/// How much of some subtrees passed their checksums.
struct Soundness {
    all_whole: bool,
    /// At any depth.
    whole_subtrees: Vec<Summary>,
}

fn check(pack: &Pack, volume: &Volume, links: &[Link], depth: usize) -> Soundness {
    let check_subtree = |&link: &Link| {
        let children = pack.read_links(volume, Some(&link)).ok().filter(|_| depth < volume.depth.into());
        let Some(children) = children else { return Soundness { all_whole: false, whole_subtrees: Vec::new() } };
        let mut soundness = check(pack, volume, &children, depth + CHUNK_LEVELS);
        if soundness.all_whole {
            let below: Totals = soundness.whole_subtrees.iter().map(|subtree| subtree.link.totals()).sum();
            soundness.whole_subtrees.push(Summary { link, totals: link.totals() + below });
        }
        soundness
    };
    let each: Vec<Soundness> = links.par_iter().map(check_subtree).collect();
    Soundness {
        all_whole: each.iter().all(|soundness| soundness.all_whole),
        whole_subtrees: each.into_iter().flat_map(|soundness| soundness.whole_subtrees).collect(),
    }
}
