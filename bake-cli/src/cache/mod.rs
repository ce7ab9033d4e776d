//! What can be reused from the existing output. It is the only cache.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use shadowbake_format::{CHUNK_LEVELS, Entry, Key, Link, Pack, Subtree, Totals, Volume};

use crate::voxel::{Baked, BakedVolume};

#[derive(Clone, Copy)]
struct Known {
    link: Link,
    totals: Totals,
}

/// The parts of a pack that passed their checksums. Anything damaged is simply baked again.
#[derive(Default)]
pub struct Cache {
    pack: Option<Pack>,
    subtrees: HashMap<u64, Known>,
    /// Each with the links of its base.
    volumes: HashMap<u128, (Volume, Vec<Link>)>,
    rejected: HashMap<u64, Link>,
}

impl Cache {
    pub fn open(path: &Path) -> Self {
        let Ok(pack) = Pack::open(path) else { return Self::default() };
        let surveyed = pack.volumes().par_iter().map(|volume| {
            let links = pack.read_links(volume, None).ok();
            let (whole, known) = survey(&pack, volume, links.as_deref().unwrap_or_default(), 0);
            (links.filter(|_| whole).map(|links| (volume.source, (volume.clone(), links))), known)
        });
        let (volumes, known): (Vec<_>, Vec<_>) = surveyed.unzip();
        let subtrees = known.into_iter().flatten().map(|known| (known.link.source, known)).collect();
        let rejected =
            pack.entries().iter().flat_map(|entry| &entry.rejected).map(|&link| (link.source, link)).collect();
        Self { subtrees, rejected, volumes: volumes.into_iter().flatten().collect(), pack: Some(pack) }
    }

    pub fn entry_count(&self) -> usize {
        self.pack.as_ref().map_or(0, |pack| pack.entries().len())
    }

    pub fn subtree(&self, source: u64, cell: u16) -> Option<Baked> {
        let Known { link, totals } = *self.subtrees.get(&source)?;
        let bytes = self.pack.as_ref()?.read_subtree(&link).ok()?.bytes;
        Some(Baked { subtree: Subtree { link: Link { cell, ..link }, bytes }, totals })
    }

    /// The link that a subtree had in a try that was too large.
    pub fn rejected(&self, source: u64, cell: u16) -> Option<Link> {
        self.rejected.get(&source).map(|&link| Link { cell, ..link })
    }

    pub fn volume(&self, source: u128) -> Option<BakedVolume> {
        let (volume, links) = self.volumes.get(&source)?.clone();
        let frames = self.pack.as_ref()?.read_subtree(&volume.base).ok()?.bytes;
        Some(BakedVolume { volume, frames, links })
    }

    /// The entry with this key and source, if all its volumes are whole, and the pack that it is in.
    pub fn entry(&self, key: &Key, source: u128) -> Option<(&Pack, &Entry)> {
        let pack = self.pack.as_ref()?;
        let entry = &pack.entries()[pack.entries().binary_search_by(|entry| entry.key.cmp(key)).ok()?];
        let mut volumes = entry.placements.iter().map(|placement| &pack.volumes()[placement.volume as usize]);
        (entry.source == source && volumes.all(|volume| self.volumes.contains_key(&volume.source)))
            .then_some((pack, entry))
    }
}

/// Whether the subtrees of `links` are all whole, and every whole subtree within them.
fn survey(pack: &Pack, volume: &Volume, links: &[Link], depth: usize) -> (bool, Vec<Known>) {
    let surveyed = links.par_iter().map(|&link| {
        let below = pack.read_links(volume, Some(&link)).ok().filter(|_| depth < volume.depth.into());
        let Some(below) = below else { return (false, Vec::new()) };
        let (whole, mut known) = survey(pack, volume, &below, depth + CHUNK_LEVELS);
        let own = Known { link, totals: known.iter().map(|known| &known.link).chain([&link]).map(Link::totals).sum() };
        known.extend(whole.then_some(own));
        (whole, known)
    });
    let (whole, known): (Vec<bool>, Vec<Vec<Known>>) = surveyed.unzip();
    (whole.into_iter().all(|whole| whole), known.concat())
}
