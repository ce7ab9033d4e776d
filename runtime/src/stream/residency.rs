//! Which levels of which chunks are in the atlas, and where.
//!
//! Each volume is a tree of chunks. A chunk is known once its parent is wholly resident, since the parent holds the
//! link to it. Changes here mark parts of the page table, which [`Residency::write_tables`] encodes once a frame.

use glam::Vec3;
use shadowbake_format::{CHUNK_LEVELS, Chunk, Link, PAGE_WORDS, Volume, cell_position};
use shadowbake_shaders::codes::COARSE;
use slotmap::{DenseSlotMap, SecondaryMap, new_key_type};

use super::budget::{Capacity, Needs};
use super::page_table::{self, ChunkTable, NODE_SIZE, Page};
use super::pool::{Move, Pool};
use super::uploads::Uploads;
use crate::scene::{NewVolume, Source, VolumeId};

new_key_type! {
    pub struct ChunkId;
}

struct LoadedVolume {
    volume: Volume,
    source: Source,
    /// Kept so that the atlas can be made again. Its links count from the volume's start.
    base: Chunk,
    /// `None` until there is room for its base.
    resident: Option<ResidentBase>,
}

struct ResidentBase {
    slots: Vec<u32>,
    children: Vec<ChunkId>,
    /// Where its top grid starts among all of them.
    first_top: usize,
}

pub struct KnownChunk {
    pub volume: VolumeId,
    /// Its offset counts from the volume's start, which stays true when the volume moves to another pack.
    pub link: Link,
    /// Its lowest corner, in top bricks.
    pub corner: Vec3,
    /// The depth of the brick that it refines.
    pub depth: u8,
    /// How many of its levels are resident.
    pub levels: u8,
    /// `None` if it refines a top brick.
    parent: Option<ChunkId>,
    /// Which of the parent's bricks it refines.
    root_brick: u16,
    resident: Option<Box<ResidentChunk>>,
}

#[derive(Default)]
struct ResidentChunk {
    /// Without its bricks and links.
    layout: Chunk,
    slots: Vec<u32>,
    pages: Vec<u32>,
    children: Vec<ChunkId>,
}

impl KnownChunk {
    /// What its first `levels` take. The first of them takes all its pages.
    pub fn size_at(&self, levels: u8) -> Capacity {
        match levels {
            0 => Capacity::default(),
            _ => Capacity {
                bricks: self.link.bricks[usize::from(levels) - 1].into(),
                pages: self.link.totals().pages as usize,
            },
        }
    }
}

/// The parts of the page table that the GPU has out of date.
#[derive(Default)]
struct StaleTables {
    /// Chunks whose pages are.
    pages: Vec<ChunkId>,
    /// Chunks whose entry in their parent is.
    entries: Vec<ChunkId>,
    /// All the top grids are.
    tops: bool,
}

#[derive(Default)]
pub struct Residency {
    volumes: SecondaryMap<VolumeId, LoadedVolume>,
    chunks: DenseSlotMap<ChunkId, KnownChunk>,
    bricks: Pool,
    pages: Pool,
    atlas_side: u32,
    top_words: usize,
    stale: StaleTables,
    /// Scratch space for one chunk's pages.
    encoded: Vec<Page>,
}

impl Residency {
    pub fn chunks(&self) -> &DenseSlotMap<ChunkId, KnownChunk> {
        &self.chunks
    }

    pub fn source(&self, volume: VolumeId) -> &Source {
        &self.volumes[volume].source
    }

    /// Where a volume's top grid starts, if its base is resident.
    pub fn first_top(&self, volume: VolumeId) -> Option<usize> {
        Some(self.volumes.get(volume)?.resident.as_ref()?.first_top)
    }

    pub fn has_base(&self, volume: VolumeId) -> bool {
        self.first_top(volume).is_some()
    }

    pub fn top_words(&self) -> usize {
        self.top_words
    }

    pub fn used(&self) -> Capacity {
        Capacity { bricks: self.bricks.taken(), pages: self.pages.taken() }
    }

    pub fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        for LoadedVolume { volume, base, .. } in self.volumes.values() {
            // The pack's totals count pages for the top grid, which is kept apart here.
            let pages = volume.totals.pages.saturating_sub(volume.base.base_totals(base.cells.len()).pages);
            needs.base_bricks += base.bricks.len();
            needs.top_words += base.cells.len();
            needs.everything.bricks = needs.everything.bricks.saturating_add(volume.totals.bricks as usize);
            needs.everything.pages = needs.everything.pages.saturating_add(pages as usize);
        }
        needs
    }

    /// Starts again with no atlas. The next will have layers of `atlas_side` × `atlas_side` bricks.
    pub fn reset(&mut self, atlas_side: u32) {
        for loaded in self.volumes.values_mut() {
            loaded.resident = None;
        }
        self.chunks.clear();
        self.bricks = Pool::default();
        self.pages = Pool::default();
        self.atlas_side = atlas_side;
        self.stale.tops = true;
    }

    pub fn add_volume(&mut self, id: VolumeId, NewVolume { volume, mut base, source }: NewVolume) {
        for link in &mut base.links {
            link.offset -= source.offset;
        }
        self.volumes.insert(id, LoadedVolume { volume, source, base, resident: None });
    }

    pub fn set_source(&mut self, id: VolumeId, source: Source) {
        self.volumes[id].source = source;
    }

    pub fn remove_volume(&mut self, id: VolumeId) {
        if let Some(mut base) = self.volumes.remove(id).and_then(|loaded| loaded.resident) {
            self.bricks.resize(&mut base.slots, 0);
            self.forget(base.children);
            self.stale.tops = true;
        }
    }

    /// The volumes whose bases are not resident.
    pub fn homeless_volumes(&self) -> Vec<VolumeId> {
        self.volumes.iter().filter(|(_, loaded)| loaded.resident.is_none()).map(|(id, _)| id).collect()
    }

    /// Makes a volume's base resident, and returns whether there was room.
    pub fn install_base(&mut self, id: VolumeId, uploads: &mut Uploads) -> bool {
        let loaded = &mut self.volumes[id];
        if loaded.base.bricks.len() > self.bricks.free() {
            return false;
        }
        let mut resident = ResidentBase { slots: Vec::new(), children: Vec::new(), first_top: 0 };
        self.bricks.resize(&mut resident.slots, loaded.base.bricks.len());
        uploads.write_bricks(&resident.slots, &loaded.base.bricks);
        for &link in loaded.base.links.iter().filter(|_| loaded.volume.depth > 0) {
            let cell = usize::from(link.cell);
            resident.children.push(self.chunks.insert(KnownChunk {
                volume: id,
                link,
                corner: cell_position(cell, loaded.volume.grid.size).as_vec3(),
                depth: 0,
                levels: 0,
                parent: None,
                root_brick: loaded.base.cells[cell] - 1,
                resident: None,
            }));
        }
        loaded.resident = Some(resident);
        self.stale.tops = true;
        true
    }

    /// Makes more of a chunk's levels resident, and returns whether there was room. The links of `read` count from
    /// the volume's start.
    pub fn install(&mut self, id: ChunkId, levels: u8, read: Chunk, uploads: &mut Uploads) -> bool {
        let chunk = &mut self.chunks[id];
        let before = chunk.size_at(chunk.levels);
        let after = chunk.size_at(levels);
        if after.bricks - before.bricks > self.bricks.free() || after.pages - before.pages > self.pages.free() {
            return false;
        }
        if chunk.resident.is_none() {
            self.stale.entries.push(id);
        }
        self.stale.pages.push(id);
        chunk.levels = levels;

        let Chunk { cells, bricks, layers, links } = read;
        let resident = chunk.resident.get_or_insert_default();
        // Deeper levels mostly follow, and growing the list each time would cost more than the room does.
        resident.slots.reserve(bricks.len() - resident.slots.len());
        resident.layout = Chunk { cells, layers, ..Chunk::default() };
        self.bricks.resize(&mut resident.slots, after.bricks);
        self.pages.resize(&mut resident.pages, after.pages);
        uploads.write_bricks(&resident.slots[before.bricks..], &bricks[before.bricks..after.bricks]);

        let child_depth = chunk.depth + CHUNK_LEVELS as u8;
        if usize::from(levels) == CHUNK_LEVELS && child_depth < self.volumes[chunk.volume].volume.depth {
            let children = links.into_iter().map(|link| self.add_child(id, link)).collect();
            self.resident_mut(id).children = children;
        }
        true
    }

    fn add_child(&mut self, parent_id: ChunkId, link: Link) -> ChunkId {
        let parent = &self.chunks[parent_id];
        let depth = parent.depth + CHUNK_LEVELS as u8;
        let cell = cell_position(link.cell.into(), NODE_SIZE);
        let root_brick = self.resident(parent_id).layout.cover(cell, CHUNK_LEVELS).brick;
        self.chunks.insert(KnownChunk {
            volume: parent.volume,
            link,
            corner: parent.corner + cell.as_vec3() / (1 << depth) as f32,
            depth,
            levels: 0,
            parent: Some(parent_id),
            root_brick: root_brick.expect("the format checks that a link refines a brick") as u16,
            resident: None,
        })
    }

    /// Keeps only a chunk's first `levels`. A chunk that went with its parent is ignored.
    pub fn evict(&mut self, id: ChunkId, levels: u8) {
        let Some(chunk) = self.chunks.get_mut(id) else { return };
        let after = chunk.size_at(levels);
        let Some(resident) = &mut chunk.resident else { return };
        self.bricks.resize(&mut resident.slots, after.bricks);
        self.pages.resize(&mut resident.pages, after.pages);
        let children = std::mem::take(&mut resident.children);
        chunk.levels = levels;
        if levels == 0 {
            chunk.resident = None;
            self.stale.entries.push(id);
        } else {
            self.stale.pages.push(id);
        }
        self.forget(children);
    }

    fn forget(&mut self, ids: Vec<ChunkId>) {
        for id in ids {
            if let Some(mut resident) = self.chunks.remove(id).and_then(|chunk| chunk.resident) {
                self.bricks.resize(&mut resident.slots, 0);
                self.pages.resize(&mut resident.pages, 0);
                self.forget(resident.children);
            }
        }
    }

    /// Changes the room that there is, which must hold what is in use. Returns the bricks that the GPU must copy from
    /// past the end of the old atlas; pages that move are simply written again.
    pub fn set_capacity(&mut self, capacity: Capacity) -> Vec<Move> {
        self.bricks.set_capacity(capacity.bricks);
        self.pages.set_capacity(capacity.pages);
        let mut moves = Vec::new();
        for base in self.volumes.values_mut().filter_map(|loaded| loaded.resident.as_mut()) {
            if self.bricks.lower(&mut base.slots, |moved| moves.push(moved)) {
                self.stale.tops = true;
                self.stale.pages.extend(&base.children);
            }
        }
        for (id, chunk) in &mut self.chunks {
            let Some(resident) = &mut chunk.resident else { continue };
            // A child's pages refer to the brick that it refines.
            if self.bricks.lower(&mut resident.slots, |moved| moves.push(moved)) {
                self.stale.pages.push(id);
                self.stale.pages.extend(&resident.children);
            }
            if self.pages.lower(&mut resident.pages, |_| {}) {
                self.stale.pages.push(id);
                self.stale.entries.push(id);
            }
        }
        moves
    }

    /// Encodes the parts of the page table that have changed since the last call.
    pub fn write_tables(&mut self, uploads: &mut Uploads) {
        let mut stale = std::mem::take(&mut self.stale);
        stale.pages.sort_unstable();
        stale.pages.dedup();
        for &id in &stale.pages {
            self.write_pages(id, uploads);
        }
        for id in stale.entries.drain(..) {
            let Some(chunk) = self.chunks.get(id) else { continue };
            let cell = usize::from(chunk.link.cell);
            match (chunk.parent, self.first_top(chunk.volume)) {
                (Some(parent), _) if stale.pages.binary_search(&parent).is_err() => {
                    let node_page = self.resident(parent).pages[0] as usize;
                    uploads.pages.write(node_page * PAGE_WORDS + cell, &[self.entry(chunk)]);
                }
                (None, Some(first_top)) if !stale.tops => uploads.tops.write(first_top + cell, &[self.entry(chunk)]),
                // It is written with the rest of its parent.
                _ => {}
            }
        }
        if stale.tops {
            self.write_tops(uploads);
        }
        stale.pages.clear();
        stale.tops = false;
        self.stale = stale;
    }

    fn write_pages(&mut self, id: ChunkId, uploads: &mut Uploads) {
        let Some(chunk) = self.chunks.get(id) else { return };
        let Some(resident) = &chunk.resident else { return };
        let table = ChunkTable {
            chunk: &resident.layout,
            levels: chunk.levels.into(),
            depth: chunk.depth.into(),
            root: self.root_entry(chunk),
            slots: &resident.slots,
            pages: &resident.pages,
            atlas_side: self.atlas_side,
        };
        table.encode(&mut self.encoded);
        for &child in &resident.children {
            let child = &self.chunks[child];
            self.encoded[0][usize::from(child.link.cell)] = self.entry(child);
        }
        for (&page, words) in resident.pages.iter().zip(&self.encoded) {
            uploads.pages.write(page as usize * PAGE_WORDS, words);
        }
    }

    fn write_tops(&mut self, uploads: &mut Uploads) {
        self.top_words = 0;
        for loaded in self.volumes.values_mut() {
            if let Some(resident) = &mut loaded.resident {
                resident.first_top = self.top_words;
                self.top_words += loaded.base.cells.len();
            }
        }
        for loaded in self.volumes.values() {
            let Some(resident) = &loaded.resident else { continue };
            let brick =
                |&cell: &u16| page_table::brick_entry(resident.slots[usize::from(cell) - 1], self.atlas_side, 0);
            let mut entries: Vec<u32> = loaded.base.cells.iter().map(brick).collect();
            for &child in &resident.children {
                let child = &self.chunks[child];
                entries[usize::from(child.link.cell)] = self.entry(child);
            }
            uploads.tops.write(resident.first_top, &entries);
        }
        uploads.tops_moved = true;
    }

    /// A chunk's entry in its parent.
    fn entry(&self, chunk: &KnownChunk) -> u32 {
        match &chunk.resident {
            Some(resident) => page_table::node_entry(resident.pages[0]),
            None => self.root_entry(chunk) | COARSE,
        }
    }

    /// The entry of the brick that a chunk refines.
    fn root_entry(&self, chunk: &KnownChunk) -> u32 {
        let slots = match chunk.parent {
            Some(parent) => &self.resident(parent).slots,
            None => &self.volumes[chunk.volume].resident.as_ref().expect("a known chunk's base is resident").slots,
        };
        page_table::brick_entry(slots[usize::from(chunk.root_brick)], self.atlas_side, chunk.depth.into())
    }

    fn resident(&self, id: ChunkId) -> &ResidentChunk {
        self.chunks[id].resident.as_ref().expect("a parent is resident")
    }

    fn resident_mut(&mut self, id: ChunkId) -> &mut ResidentChunk {
        self.chunks[id].resident.as_mut().expect("a parent is resident")
    }

    /// Panics unless the chunks form trees, and each slot and page has exactly one owner.
    #[cfg(test)]
    pub fn validate(&self) {
        let mut slots = Vec::new();
        let mut pages = Vec::new();
        let mut children = 0;
        for base in self.volumes.values().filter_map(|loaded| loaded.resident.as_ref()) {
            assert!(base.children.iter().all(|&child| self.chunks[child].parent.is_none()));
            slots.extend(&base.slots);
            children += base.children.len();
        }
        for (id, chunk) in &self.chunks {
            assert_eq!(chunk.levels > 0, chunk.resident.is_some());
            let Some(resident) = &chunk.resident else { continue };
            let size = Capacity { bricks: resident.slots.len(), pages: resident.pages.len() };
            assert_eq!(size, chunk.size_at(chunk.levels));
            assert!(resident.children.is_empty() || usize::from(chunk.levels) == CHUNK_LEVELS);
            assert!(resident.children.iter().all(|&child| self.chunks[child].parent == Some(id)));
            slots.extend(&resident.slots);
            pages.extend(&resident.pages);
            children += resident.children.len();
        }
        assert_eq!(children, self.chunks.len());
        self.bricks.validate(slots);
        self.pages.validate(pages);
    }
}
