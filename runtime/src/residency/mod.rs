//! Which chunks are in the atlas, and where. Plain logic: uploads go to a [`Sink`].

mod demand;
mod pool;
mod stream;
mod table;

use std::sync::Arc;

use glam::Vec3A;
use shadowbake_format::{Brick, CHUNK_LEVELS, Chunk, Link, PAGE_WORDS, Pack, Volume, brick, cell_position};
use slotmap::{DenseSlotMap, SlotMap, new_key_type};

pub use self::demand::Viewpoint;
use self::pool::Pool;
use self::stream::Streamer;
pub use self::table::slot_position;
use crate::Event;

new_key_type! {
    pub struct VolumeId;
    struct NodeId;
}

/// Where the GPU's copy is kept.
pub trait Sink {
    /// Writes bricks to slots, and returns how many separate copies that took.
    fn write_bricks(&mut self, slots: &[u32], bricks: &[Brick]) -> usize;
    /// Writes words of the page table.
    fn write_words(&mut self, first: usize, words: &[u32]);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    pub bricks: usize,
    pub pages: usize,
}

impl Capacity {
    pub fn bytes(self) -> u64 {
        self.bricks as u64 * brick::SAMPLES as u64 + self.pages as u64 * 4 * PAGE_WORDS as u64
    }
}

/// A loaded volume. Its base stays in memory, so that the atlas can be made again.
pub struct Resident {
    pub volume: Volume,
    /// Where its top grid starts in `tops`, once it is in the atlas.
    pub top: Option<u32>,
    /// From its nearest placements.
    pub viewpoints: Vec<Viewpoint>,
    pack: Pack,
    base: Arc<Chunk>,
    users: usize,
    slots: Vec<u32>,
    children: Vec<NodeId>,
    /// An error about it was reported.
    faulted: bool,
}

/// A chunk whose parent is wholly resident.
struct Node {
    volume: VolumeId,
    /// With its offset from the volume's base, which stays true when the volume moves to a new pack.
    link: Link,
    /// The page that holds its entry; `None` for the volume's top grid.
    parent_page: Option<u32>,
    /// The entry of the brick that it refines.
    root: u32,
    /// In top bricks.
    corner: Vec3A,
    depth: usize,
    levels: usize,
    wanted_levels: usize,
    ranks: [u16; CHUNK_LEVELS],
    /// Being read, or unreadable.
    busy: bool,
    /// Without its bricks.
    chunk: Chunk,
    slots: Vec<u32>,
    pages: Vec<u32>,
    children: Vec<NodeId>,
}

pub struct Residency {
    pub volumes: SlotMap<VolumeId, Resident>,
    /// Every volume's top grid, one after another.
    pub tops: Vec<u32>,
    /// The words of `tops` that the GPU lacks.
    pub stale_tops: Option<std::ops::Range<usize>>,
    /// Volumes came or went, so [`Residency::settle_bases`] is due.
    pub bases_changed: bool,
    nodes: DenseSlotMap<NodeId, Node>,
    bricks: Pool,
    pages: Pool,
    atlas_side: u32,
    streamer: Streamer,
    scratch: Vec<table::Page>,
}

impl Residency {
    pub fn new(threads: bool) -> Self {
        Self {
            volumes: SlotMap::default(),
            tops: Vec::new(),
            stale_tops: None,
            bases_changed: false,
            nodes: DenseSlotMap::default(),
            bricks: Pool::default(),
            pages: Pool::default(),
            atlas_side: 1,
            streamer: Streamer::new(threads),
            scratch: Vec::new(),
        }
    }

    /// Volumes with the same source are shared, so a reload keeps whatever did not change.
    pub fn add_pack(&mut self, pack: &Pack, bases: Vec<Chunk>) -> Vec<VolumeId> {
        let mut known: std::collections::HashMap<_, _> =
            self.volumes.iter().map(|(id, one)| (one.volume.source, id)).collect();
        let add = |(volume, base): (&Volume, Chunk)| {
            let id = *known.entry(volume.source).or_insert_with(|| {
                let mut base = base;
                base.links.iter_mut().for_each(|link| link.offset -= volume.base.offset);
                let (viewpoints, slots, children) = Default::default();
                let (volume, pack, base) = (volume.clone(), pack.clone(), Arc::new(base));
                self.volumes.insert(Resident {
                    volume,
                    top: None,
                    viewpoints,
                    pack,
                    base,
                    users: 0,
                    slots,
                    children,
                    faulted: false,
                })
            });
            let resident = &mut self.volumes[id];
            resident.users += 1;
            if resident.volume.base.checksum == volume.base.checksum {
                (resident.pack, resident.volume.base.offset, resident.faulted) =
                    (pack.clone(), volume.base.offset, false);
            }
            id
        };
        let ids = pack.volumes().iter().zip(bases).map(add).collect();
        self.bases_changed = true;
        self.streamer.forgive(&mut self.nodes);
        ids
    }

    pub fn release(&mut self, id: VolumeId) {
        self.volumes[id].users -= 1;
        if self.volumes[id].users == 0
            && let Some(mut resident) = self.volumes.remove(id)
        {
            resident.children.into_iter().for_each(|child| self.forget(child));
            self.bricks.resize(&mut resident.slots, 0);
            self.bases_changed = true;
        }
    }

    fn forget(&mut self, id: NodeId) {
        if let Some(mut node) = self.nodes.remove(id) {
            self.bricks.resize(&mut node.slots, 0);
            self.pages.resize(&mut node.pages, 0);
            node.children.into_iter().for_each(|child| self.forget(child));
        }
    }

    /// Starts again with an empty atlas whose layers are `atlas_side` bricks square.
    pub fn reset(&mut self, atlas_side: u32) {
        self.nodes.clear();
        for resident in self.volumes.values_mut() {
            (resident.top, resident.slots, resident.children) = Default::default();
        }
        (self.bricks, self.pages, self.atlas_side, self.bases_changed) =
            (Pool::default(), Pool::default(), atlas_side, true);
    }

    pub fn grow(&mut self, capacity: Capacity) {
        self.bricks.grow(capacity.bricks);
        self.pages.grow(capacity.pages);
    }

    /// The bricks of the bases and the words of the top grids, which must be resident; and everything there is.
    pub fn needs(&self) -> (usize, usize, Capacity) {
        self.volumes.values().fold(Default::default(), |(base, tops, all), Resident { volume, .. }| {
            let own = volume.base.base_totals(volume.grid.bricks());
            let (bricks, pages) =
                (volume.totals.bricks as usize, volume.totals.pages.saturating_sub(own.pages) as usize);
            let all = Capacity { bricks: all.bricks.saturating_add(bricks), pages: all.pages.saturating_add(pages) };
            (base + own.bricks as usize, tops + volume.grid.bricks(), all)
        })
    }

    pub fn resident(&self) -> Capacity {
        Capacity { bricks: self.bricks.taken(), pages: self.pages.taken() }
    }

    /// Makes room for the new bases and uploads them, whatever the cap, and lays the top grids out again.
    pub fn settle_bases(&mut self, sink: &mut impl Sink, events: &mut Vec<Event>) {
        let missing =
            self.volumes.values().filter(|one| one.top.is_none()).map(|one| one.base.bricks.len()).sum::<usize>();
        if missing > self.bricks.free() {
            self.plan(sink);
        }
        let earlier = std::mem::take(&mut self.tops);
        for (id, resident) in &mut self.volumes {
            let (first, base, size) = (self.tops.len(), &resident.base, resident.volume.grid.size);
            if let Some(top) = resident.top {
                self.tops.extend_from_slice(&earlier[top as usize..][..base.cells.len()]);
            } else if base.bricks.len() <= self.bricks.free() {
                self.bricks.resize(&mut resident.slots, base.bricks.len());
                sink.write_bricks(&resident.slots, &base.bricks);
                let entry = |&cell: &u16| table::brick_entry(resident.slots[usize::from(cell) - 1], self.atlas_side, 0);
                self.tops.extend(base.cells.iter().map(entry));
                for link in base.links.iter().filter(|_| resident.volume.depth > 0) {
                    let (entry, corner) =
                        (&mut self.tops[first + usize::from(link.cell)], cell_position(link.cell.into(), size));
                    resident.children.push(self.nodes.insert(Node::new(id, *link, None, *entry, corner.as_vec3a(), 0)));
                    *entry |= table::COARSE;
                }
            } else {
                events.extend(
                    (!std::mem::replace(&mut resident.faulted, true))
                        .then(|| Event::VolumeDropped(resident.pack.name().into())),
                );
                continue;
            }
            resident.top = Some(first as u32);
        }
        (self.stale_tops, self.bases_changed, self.streamer.plan_is_stale) = (Some(0..self.tops.len()), false, true);
    }

    /// Sets how many of a node's levels are resident, and returns the copies that took. `read` has the bricks of
    /// any that are new.
    fn set_levels(&mut self, id: NodeId, levels: usize, read: Option<Chunk>, sink: &mut impl Sink) -> usize {
        std::mem::take(&mut self.nodes[id].children).into_iter().for_each(|child| self.forget(child));
        let node = &mut self.nodes[id];
        let (had, was_linked) = (node.slots.len(), node.levels > 0);
        node.levels = levels;
        self.bricks.resize(&mut node.slots, node.link.bricks[..levels].last().map_or(0, |&count| count.into()));
        self.pages.resize(&mut node.pages, if levels == 0 { 0 } else { node.link.totals().pages as usize });
        let mut copies = 1;
        if let Some(chunk) = read {
            copies += sink.write_bricks(&node.slots[had..], &chunk.bricks[had..node.slots.len()]);
            node.chunk = Chunk { bricks: Vec::new(), ..chunk };
        }
        if levels == 0 {
            node.chunk = Chunk::default();
        } else {
            let Node { chunk, depth, root, slots, pages, .. } = &*node;
            table::Installed { chunk, levels, depth: *depth, root: *root, slots, pages, atlas_side: self.atlas_side }
                .write(&mut self.scratch);
            let mut rest = &self.scratch[..];
            for run in pages.chunk_by(|a, b| a + 1 == *b) {
                sink.write_words(run[0] as usize * PAGE_WORDS, rest[..run.len()].as_flattened());
                (rest, copies) = (&rest[run.len()..], copies + 1);
            }
        }

        let resident = &self.volumes[node.volume];
        let (entry, cell) = (
            node.pages.first().map_or(node.root | table::COARSE, |&page| table::node_entry(page)),
            usize::from(node.link.cell),
        );
        match (node.parent_page, resident.top) {
            _ if was_linked && levels > 0 => {}
            (Some(page), _) => sink.write_words(page as usize * PAGE_WORDS + cell, &[entry]),
            (None, top) => {
                let word = top.unwrap_or(0) as usize + cell;
                self.tops[word] = entry;
                self.stale_tops = Some(
                    self.stale_tops
                        .take()
                        .map_or(word..word + 1, |stale| stale.start.min(word)..stale.end.max(word + 1)),
                );
            }
        }
        if levels == CHUNK_LEVELS && node.depth + CHUNK_LEVELS < resident.volume.depth.into() {
            let (depth, corner, volume, page) = (node.depth + CHUNK_LEVELS, node.corner, node.volume, node.pages[0]);
            let children = std::mem::take(&mut node.chunk.links);
            let add = |link: &Link| {
                let offset = cell_position(link.cell.into(), glam::UVec3::splat(8)).as_vec3a() / (1 << depth) as f32;
                let root = self.scratch[0][usize::from(link.cell)] & !table::COARSE;
                self.nodes.insert(Node::new(volume, *link, Some(page), root, corner + offset, depth))
            };
            self.nodes[id].children = children.iter().map(add).collect();
        }
        copies
    }
}

impl Node {
    fn new(volume: VolumeId, link: Link, parent_page: Option<u32>, root: u32, corner: Vec3A, depth: usize) -> Self {
        let (levels, wanted_levels, ranks, busy, chunk, slots, pages, children) = Default::default();
        Self {
            volume,
            link,
            parent_page,
            root,
            corner,
            depth,
            levels,
            wanted_levels,
            ranks,
            busy,
            chunk,
            slots,
            pages,
            children,
        }
    }
}
