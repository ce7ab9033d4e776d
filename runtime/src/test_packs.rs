//! Packs for tests that need no baker. Each brick and sheet says where it belongs, and a hash of its place says
//! whether it exists, so a test can check a page table without asking the code that made it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3};
use shadowbake_fixtures::Random;
use shadowbake_format::sheet::Layer;
use shadowbake_format::{
    Bounds, Brick, CHUNK_CELLS, CHUNK_LEVELS, Chunk, Entry, Grid, Key, Link, Pack, PackWriter, Placement, SHEET_CELL,
    Subtree, Totals, Volume, cell_index, cell_position,
};

use crate::ready::ReadyPack;

/// Each top brick is a cube with sides of 7.
pub const TOP_BRICKS: UVec3 = UVec3::new(2, 1, 2);
const DEPTH: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Nothing,
    Brick,
    Sheet,
}

/// A cell of one volume, at one depth.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Place {
    /// Volumes with the same tag are the same.
    pub tag: u32,
    pub depth: u32,
    pub cell: UVec3,
}

impl Place {
    /// What is here, given that there is a brick above.
    pub fn content(self) -> Content {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        match (self.depth, hasher.finish() % 100) {
            (0, _) | (1..=DEPTH, ..26) => Content::Brick,
            (1..=DEPTH, ..36) => Content::Sheet,
            _ => Content::Nothing,
        }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let cell = move |corner| 2 * self.cell + cell_position(corner, UVec3::splat(2));
        (0..8).map(move |corner| Self { depth: self.depth + 1, cell: cell(corner), ..self })
    }

    pub fn has_children(self) -> bool {
        self.children().any(|child| child.content() != Content::Nothing)
    }

    /// The cell at a lesser depth that holds this one.
    pub fn ancestor(self, depth: u32) -> Self {
        Self { depth, cell: self.cell >> (self.depth - depth), ..self }
    }

    /// The first samples of its brick, or the first heights of its sheet.
    pub fn stamp(self) -> [u8; 5] {
        [self.tag, self.depth, self.cell.x, self.cell.y, self.cell.z].map(|number| number as u8)
    }

    fn brick(self) -> Brick {
        let stamp = self.stamp();
        std::array::from_fn(|index| stamp.get(index).copied().unwrap_or(0))
    }

    fn layer(self) -> Layer {
        let brick = self.brick();
        Layer { axis: 1, continues: false, heights: std::array::from_fn(|index| brick[index].into()) }
    }
}

/// The chunk that refines the brick at `root`, with all below it.
fn subtree(root: Place, cell: usize, totals: &mut Totals) -> Subtree {
    let mut chunk = Chunk { cells: vec![0; CHUNK_CELLS], ..Chunk::default() };
    let mut link = Link { cell: cell as u16, ..Link::default() };
    let mut bricks = vec![root];
    let index_at =
        |place: Place, level: usize| cell_index(place.cell - (root.cell << level as u32), Chunk::grid(level).1);
    for level in 1..=CHUNK_LEVELS {
        for place in std::mem::take(&mut bricks).into_iter().flat_map(Place::children) {
            let cell = &mut chunk.cells[Chunk::grid(level).0 + index_at(place, level)];
            match place.content() {
                Content::Nothing => {}
                Content::Brick => {
                    chunk.bricks.push(place.brick());
                    bricks.push(place);
                    *cell = chunk.bricks.len() as u16;
                }
                Content::Sheet => {
                    *cell = SHEET_CELL + chunk.layers.len() as u16;
                    chunk.layers.push(place.layer());
                }
            }
        }
        link.bricks[level - 1] = chunk.bricks.len() as u16;
    }
    bricks.retain(|place| place.has_children());
    bricks.sort_by_key(|&place| index_at(place, CHUNK_LEVELS));
    let below: Vec<_> = bricks.iter().map(|&place| subtree(place, index_at(place, CHUNK_LEVELS), totals)).collect();
    let encoded = chunk.encode(&below, link);
    *totals = *totals + encoded.link.totals();
    encoded
}

fn add_volume(writer: &mut PackWriter, tag: u32) -> u32 {
    let grid = Grid { origin: DVec3::ZERO, voxel: 1.0, size: TOP_BRICKS };
    let place = |cell| Place { tag, depth: 0, cell: cell_position(cell, TOP_BRICKS) };
    let count = grid.bricks();
    let mut totals = Totals::default();
    let refined = (0..count).filter(|&cell| place(cell).has_children());
    let below: Vec<_> = refined.map(|cell| subtree(place(cell), cell, &mut totals)).collect();
    let bricks = (0..count).map(|cell| place(cell).brick()).collect();
    let chunk = Chunk { cells: (1..=count as u16).collect(), bricks, ..Chunk::default() };
    let base = chunk.encode(&below, Link { bricks: [count as u16; 3], ..Link::default() });
    let volume = Volume {
        kind: shadowbake_format::VolumeKind::Solid,
        source: tag.into(),
        grid,
        depth: DEPTH as u8,
        bounds: Bounds { min: DVec3::ZERO, max: 7.0 * TOP_BRICKS.as_dvec3() },
        sheet_voxel: 0.01,
        totals: totals + base.link.base_totals(count),
        base: base.link,
    };
    writer.add_volume(volume, base.bytes)
}

/// Where a pack's placement stands in its asset.
pub fn placement_offset(index: usize) -> DVec3 {
    DVec3::X * 20.0 * index as f64
}

/// A pack of one asset, with a placement for each tag. Every placement but the first is a part named "door".
#[derive(Clone)]
pub struct TestPack {
    pub tags: Vec<u32>,
    pub bytes: Arc<[u8]>,
}

impl TestPack {
    pub fn new(tags: &[u32]) -> Self {
        Self::baked_at(Key::plain("asset"), tags)
    }

    pub fn baked_at(key: Key, tags: &[u32]) -> Self {
        let mut writer = PackWriter::default();
        let place = |(index, &tag)| Placement {
            volume: add_volume(&mut writer, tag),
            transform: DAffine3::from_mat3(key.matrix()) * DAffine3::from_translation(placement_offset(index)),
            name: if index == 0 { String::new() } else { "door".into() },
        };
        let placements = tags.iter().enumerate().map(place).collect();
        writer.add_entry(Entry {
            key,
            source: 0,
            triangles: 0,
            bounds: Bounds { min: DVec3::ZERO, max: placement_offset(tags.len()) + 14.0 },
            placements,
            skipped: Vec::new(),
            costs: Vec::new(),
            rejected: Vec::new(),
        });
        Self { tags: tags.into(), bytes: writer.finish().unwrap().concat().into() }
    }

    /// Packs that share some of their volumes.
    pub fn assortment() -> [Self; 5] {
        [&[1][..], &[2, 3], &[3, 1, 4], &[5, 5, 5], &[6, 7, 8, 9]].map(Self::new)
    }

    pub fn in_memory(&self) -> ReadyPack {
        ReadyPack::read(Pack::from_bytes(self.bytes.clone()).unwrap()).unwrap()
    }

    /// As a host opens it.
    pub fn fetched(&self, name: &str) -> ReadyPack {
        pollster::block_on(ReadyPack::fetch(name, |range| std::future::ready(Ok(self.read(range).into())))).unwrap()
    }

    pub fn read(&self, range: std::ops::Range<u64>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }
}

/// A random index.
pub fn below(random: &mut Random, count: usize) -> usize {
    (random.between(0.0, count as f32) as usize).min(count - 1)
}
