//! Random loads, moves, budgets and reads. The test plays the GPU and the readers, and walks the page table as a
//! shader would.

use std::collections::HashMap;
use std::io;

use glam::{DAffine3, DVec3, UVec3};
use shadowbake_fixtures::Random;
use shadowbake_format::{Brick, Error, PAGE_WORDS, cell_index, cell_position};

use super::*;
use crate::frame::Frame;
use crate::scene::{CasterLimits, InstanceId, Scene, SceneChanges, ShapeKind};
use crate::test_packs::{Content, Place, TOP_BRICKS, TestPack, below};

const LIMITS: DeviceLimits = DeviceLimits { bricks_along: 20, pages: 1 << 16 };
const AMPLE_BYTES: u64 = 64 << 20;

#[derive(Default)]
struct FakeGpu {
    bricks: Vec<Brick>,
    pages: Vec<u32>,
    tops: Vec<u32>,
}

impl FakeGpu {
    fn resize(&mut self, capacity: Capacity, moves: &[Move]) {
        let earlier = self.bricks.clone();
        self.bricks.resize(capacity.bricks, [0; 512]);
        self.pages.resize(capacity.pages * PAGE_WORDS, 0);
        for moved in moves {
            self.bricks[moved.to as usize] = earlier[moved.from as usize];
        }
    }

    fn write(&mut self, uploads: &Uploads) {
        for (&slot, brick) in uploads.slots.iter().zip(&uploads.bricks) {
            self.bricks[slot as usize] = *brick;
        }
        if uploads.tops_moved {
            self.tops = vec![0; uploads.tops.words.len()];
        }
        for (buffer, writes) in [(&mut self.pages, &uploads.pages), (&mut self.tops, &uploads.tops)] {
            let mut words = &writes.words[..];
            for run in &writes.runs {
                buffer[run.first..][..run.length].copy_from_slice(words.split_off(..run.length).unwrap());
            }
        }
    }

    /// Checks that the entry for a cell leads to what belongs there. Returns how many entries lack detail.
    fn check(&self, entry: u32, place: Place) -> usize {
        if entry >> 30 == 2 {
            let node = &self.pages[(entry & 0x3fff_ffff) as usize..][..PAGE_WORDS];
            let cell = |index| 8 * place.cell + cell_position(index, UVec3::splat(8));
            let child = |index| Place { depth: place.depth + 3, cell: cell(index), ..place };
            return node.iter().enumerate().map(|(index, &entry)| self.check(entry, child(index))).sum();
        }
        let depth = (entry >> 24) & 15;
        let brick = place.ancestor(depth);
        let finer = (depth < place.depth).then(|| place.ancestor(depth + 1));
        let is_coarse = entry >> 30 == 1;
        let mut brick_entry = entry;
        if entry >> 30 == 3 {
            let record = &self.pages[((entry >> 4) & 0xf_ffff) as usize * PAGE_WORDS + (entry & 15) as usize * 34..];
            let heights: &[u16] = bytemuck::cast_slice(&record[2..34]);
            assert_eq!(heights[..5], finer.unwrap().stamp().map(u16::from));
            brick_entry = record[0];
        } else {
            let has_finer = finer.map_or(brick.has_children(), |finer| finer.content() != Content::Nothing);
            assert_eq!(is_coarse, has_finer, "{place:?}");
        }
        let [x, y, z, _] = brick_entry.to_le_bytes().map(u32::from);
        let slot = cell_index(UVec3::new(x, y, z), UVec3::splat(LIMITS.bricks_along));
        assert_eq!(self.bricks[slot][..5], brick.stamp());
        is_coarse.into()
    }
}

/// How the GPU and the readers behave.
#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Reliable,
    /// Memory may be granted late, and reads may come late, fail or never come.
    Erratic,
    /// Memory may also be refused.
    Stingy,
}

struct Bench {
    scene: Scene,
    stream: Stream,
    gpu: FakeGpu,
    random: Random,
    budget_bytes: u64,
    upload_cap: u64,
    eye: DVec3,
    /// By the name that the host gave each.
    fetched: HashMap<String, TestPack>,
    tags: HashMap<VolumeId, u32>,
    packs: Vec<PackId>,
    instances: Vec<InstanceId>,
    unanswered: Vec<ChunkRead>,
    events: Vec<Event>,
}

impl Bench {
    fn new(seed: u64, budget_bytes: u64) -> Self {
        Self {
            scene: Scene::new(CasterLimits { units_per_metre: 1.0, max_proxies: 0, max_shapes: 1 << 20 }),
            stream: Stream::new(budget_bytes, LIMITS),
            gpu: FakeGpu::default(),
            random: Random(seed),
            budget_bytes,
            upload_cap: 1 << 20,
            eye: DVec3::ZERO,
            fetched: HashMap::new(),
            tags: HashMap::new(),
            packs: Vec::new(),
            instances: Vec::new(),
            unanswered: Vec::new(),
            events: Vec::new(),
        }
    }

    fn open(&mut self, pack: &TestPack, reader: Reader) -> crate::ReadyPack {
        if reader == Reader::Runtime {
            return pack.in_memory();
        }
        let name = format!("pack {}", self.fetched.len());
        self.fetched.insert(name.clone(), pack.clone());
        pack.fetched(&name)
    }

    fn load_and_place(&mut self, pack: &TestPack, reader: Reader) {
        let ready = self.open(pack, reader);
        let id = self.scene.load(ready);
        self.packs.push(id);
        self.instances.push(self.scene.place(id, None, DAffine3::IDENTITY).unwrap());
    }

    fn edit(&mut self, assortment: &[TestPack]) {
        let pack = &assortment[below(&mut self.random, assortment.len())];
        let reader = [Reader::Runtime, Reader::Host][below(&mut self.random, 2)];
        if self.packs.is_empty() {
            return self.load_and_place(pack, reader);
        }
        let index = below(&mut self.random, self.packs.len());
        let instance = self.instances[index];
        let place = self.random.point(60.0).as_dvec3();
        match below(&mut self.random, 60) {
            0..3 => self.load_and_place(pack, reader),
            3..6 => {
                self.scene.unload(self.packs.swap_remove(index));
                self.instances.swap_remove(index);
            }
            6..8 => {
                let ready = self.open(pack, reader);
                self.scene.replace(self.packs[index], ready).unwrap();
            }
            8..11 => self.scene.set_transform(instance, DAffine3::from_translation(place)).unwrap(),
            11..14 => self.scene.set_visible(instance, place.x > -30.0).unwrap(),
            14..16 => self.upload_cap = [0, 20_000, 1 << 20, u64::MAX][below(&mut self.random, 4)],
            16..18 => self.scene.set_prefetched(&[place][..below(&mut self.random, 2)]),
            18 => {
                self.stream.reset(self.budget_bytes, LIMITS);
                self.gpu = FakeGpu::default();
            }
            19..30 => self.eye = place * [1.0, 100.0][below(&mut self.random, 2)],
            _ => {}
        }
    }

    fn answer(&self, read: ChunkRead) -> Answer {
        let pack = &read.source.pack;
        let chunk = match self.fetched.get(pack.name()) {
            Some(fetched) => pack.decode_chunk(&read.link, fetched.read(read.link.frame())),
            None => pack.read_chunk(&read.link),
        };
        Answer { read, chunk }
    }

    fn take_answers(&mut self, mood: Mood) -> Vec<Answer> {
        let mut answers = Vec::new();
        for read in std::mem::take(&mut self.unanswered) {
            match if mood == Mood::Reliable { 0 } else { below(&mut self.random, 40) } {
                0..10 => answers.push(self.answer(read)),
                10 => answers.push(failure(read)),
                11 if Reader::of(&read.source) == Reader::Host => drop(read),
                _ => self.unanswered.push(read),
            }
        }
        answers
    }

    /// One frame, with `answers` waiting. Those that it has no room for are left there.
    fn frame_with(&mut self, mood: Mood, answers: &mut Vec<Answer>) {
        let SceneChanges { volumes, viewpoints, .. } = self.scene.update(&Frame { eye: self.eye, ..Frame::default() });
        for change in &volumes {
            if let VolumeChange::Added(id, new) = change {
                self.tags.insert(*id, new.volume.source as u32);
            }
        }
        self.stream.begin_frame(volumes, viewpoints, self.upload_cap);
        while let Some(capacity) = self.stream.wanted_capacity() {
            match if mood == Mood::Reliable { 0 } else { below(&mut self.random, 60) } {
                0..30 => self.gpu.resize(capacity, &self.stream.grant()),
                30..36 if mood == Mood::Stingy => self.stream.refuse(),
                _ => break,
            }
        }
        while let Some(read) = self.stream.next_urgent_read() {
            self.stream.accept_urgent(self.answer(read));
        }
        self.stream.end_frame(|| answers.pop());
        for reader in [Reader::Runtime, Reader::Host] {
            self.unanswered.extend(std::iter::from_fn(|| self.stream.next_read(reader)));
        }
        self.gpu.write(self.stream.uploads());
        self.events.extend(self.stream.take_events());
        if mood != Mood::Reliable || self.stream.uploads().bytes() > 0 {
            self.stream.validate();
        }
    }

    fn frame(&mut self, mood: Mood) {
        let mut answers = self.take_answers(mood);
        self.frame_with(mood, &mut answers);
        self.unanswered.extend(answers.into_iter().map(|answer| answer.read));
    }

    /// Runs until nothing is pending.
    fn settle(&mut self) {
        self.upload_cap = 1 << 20;
        let has_settled = (0..3000).any(|_| {
            self.frame(Mood::Reliable);
            self.stream.pending() == 0
        });
        assert!(has_settled);
    }

    /// Walks every volume's table, and returns how many entries of those that cast lack detail.
    fn check(&self) -> usize {
        let casters = self.scene.casters();
        let mut coarse = 0;
        for (&id, &tag) in &self.tags {
            let Some(first_top) = self.stream.first_top(id) else { continue };
            let mut shapes = casters.still.shapes.iter().chain(&casters.moving.shapes);
            let is_casting =
                shapes.any(|shape| matches!(shape.kind, ShapeKind::Volume { id: other, .. } if other == id));
            for cell in 0..TOP_BRICKS.element_product() as usize {
                let place = Place { tag, depth: 0, cell: cell_position(cell, TOP_BRICKS) };
                coarse += self.gpu.check(self.gpu.tops[first_top + cell], place) * usize::from(is_casting);
            }
        }
        coarse
    }

    fn has_reported(&self, is_it: impl Fn(&Event) -> bool) -> bool {
        self.events.iter().any(is_it)
    }
}

fn failure(read: ChunkRead) -> Answer {
    let chunk = Err(Error::Io { pack: read.source.pack.name().into(), cause: io::Error::other("unplugged") });
    Answer { read, chunk }
}

#[test]
fn whatever_happens_the_table_is_right_and_streaming_settles_within_the_budget() {
    let assortment = TestPack::assortment();
    for seed in 0..20 {
        let mood = if seed % 5 == 0 { Mood::Stingy } else { Mood::Erratic };
        let mut bench = Bench::new(seed, [AMPLE_BYTES, 1 << 20, 400_000, 1000][seed as usize % 4]);
        for frame in 0..200 {
            bench.edit(&assortment);
            bench.frame(mood);
            if frame % 16 == 0 {
                bench.check();
            }
        }
        // Long enough for every lost read to be given up, and for every failed one to be tried again.
        bench.upload_cap = 1 << 20;
        for _ in 0..5000 {
            bench.frame(Mood::Reliable);
        }
        assert_eq!((bench.stream.pending(), bench.stream.uploads().bytes()), (0, 0), "seed {seed}");
        bench.stream.validate();
        let coarse = bench.check();

        let is_over_budget =
            bench.has_reported(|event| matches!(event, Event::OverBudget { .. } | Event::OutOfMemory { .. }));
        assert!(bench.stream.allocated_bytes() <= bench.budget_bytes || is_over_budget, "seed {seed}");
        if bench.budget_bytes == AMPLE_BYTES && mood != Mood::Stingy {
            assert_eq!(coarse, 0, "seed {seed}");
        }
    }
}

#[test]
fn from_any_distance_a_tight_budget_is_mostly_used_and_then_left_alone() {
    let pack = TestPack::new(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    for budget_bytes in [1 << 20, 3 << 19] {
        let mut bench = Bench::new(0, budget_bytes);
        bench.load_and_place(&pack, Reader::Runtime);
        for height in [1.0, 30.0, 1e3, 1e6, 1.0] {
            bench.eye = DVec3::new(100.0, height, 7.0);
            bench.settle();
            assert!(bench.check() > 0 && bench.stream.allocated_bytes() <= budget_bytes);
            assert!(bench.stream.resident_bytes() > budget_bytes * 8 / 10, "from {height}");
            bench.frame(Mood::Reliable);
            assert_eq!((bench.stream.pending(), bench.stream.uploads().bytes()), (0, 0));
        }
    }
}

#[test]
fn a_fast_camera_gets_its_detail_in_smaller_uploads() {
    let pack = TestPack::new(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
    let largest_upload = |metres_per_frame: f64| {
        let mut bench = Bench::new(0, AMPLE_BYTES);
        bench.load_and_place(&pack, Reader::Host);
        bench.upload_cap = 4 << 20;
        bench.frame(Mood::Reliable);
        let mut largest = 0;
        for _ in 0..300 {
            bench.eye.x += metres_per_frame;
            bench.frame(Mood::Reliable);
            largest = largest.max(bench.stream.uploads().bytes());
        }
        // The device's limits hold less than the pack, so some of it stays coarse.
        bench.check();
        assert_eq!(bench.stream.pending(), 0);
        assert!(bench.stream.resident_bytes() > bench.stream.allocated_bytes() * 8 / 10);
        largest
    };
    let [still, fast] = [0.0, 1.0].map(largest_upload);
    assert!(fast <= 512 << 10 && still > 2 * fast, "{still} and {fast} bytes");
}

#[test]
fn a_failing_pack_is_reported_once_is_not_hammered_and_recovers() {
    let mut bench = Bench::new(0, AMPLE_BYTES);
    bench.load_and_place(&TestPack::new(&[1, 2]), Reader::Host);
    let mut failures = 0;
    for _ in 0..1000 {
        let mut answers: Vec<_> = bench.unanswered.drain(..).map(failure).collect();
        failures += answers.len();
        bench.frame_with(Mood::Reliable, &mut answers);
    }
    assert!(matches!(bench.events[..], [Event::Unreadable(_)]));
    assert!((2 * 8..=5 * 8).contains(&failures), "{failures} reads of 8 chunks");
    assert!(bench.check() > 0 && bench.stream.pending() == 0);
    for _ in 0..1000 {
        bench.frame(Mood::Reliable);
    }
    assert_eq!(bench.check(), 0);
}

#[test]
fn a_host_that_never_answers_holds_up_nothing_else_and_is_asked_again() {
    let mut bench = Bench::new(0, AMPLE_BYTES);
    bench.load_and_place(&TestPack::new(&[1]), Reader::Host);
    bench.frame(Mood::Reliable);
    let ignored = std::mem::take(&mut bench.unanswered);
    let coarse = bench.check();
    bench.load_and_place(&TestPack::new(&[2, 3]), Reader::Host);
    for _ in 0..20 {
        bench.frame(Mood::Reliable);
    }
    assert_eq!((bench.check(), bench.stream.pending()), (coarse, ignored.len()));
    bench.settle();
    assert!(coarse > 0 && bench.check() == 0);

    // The answers that come after all change nothing.
    bench.unanswered = ignored;
    bench.frame(Mood::Reliable);
    assert!(bench.check() == 0 && bench.stream.uploads().bytes() == 0 && bench.events.is_empty());
}

#[test]
fn unloading_shrinks_the_atlas_without_reading_again() {
    let mut bench = Bench::new(0, AMPLE_BYTES);
    bench.load_and_place(&TestPack::new(&[1, 2, 3, 4, 5, 6]), Reader::Host);
    bench.settle();
    bench.load_and_place(&TestPack::new(&[7]), Reader::Host);
    bench.settle();
    let held = bench.stream.allocated_bytes();
    bench.scene.unload(bench.packs[0]);
    bench.frame(Mood::Reliable);
    assert!(bench.stream.allocated_bytes() < held / 2);
    assert_eq!((bench.check(), bench.unanswered.len()), (0, 0));
}
