//! The second stage: which detail is on the GPU.
//!
//! It takes in the scene's changes, and gives out requests for memory, chunks to read, and [`Uploads`]. It neither
//! reads nor touches the GPU, so a test can play both parts. One frame goes like this:
//!
//! 1. [`Stream::begin_frame`] takes in the scene's changes.
//! 2. While there is a [`Stream::wanted_capacity`], the GPU [grants](Stream::grant) or [refuses](Stream::refuse) it.
//! 3. Each [`Stream::next_urgent_read`] is [answered](Stream::accept_urgent) on the spot.
//! 4. [`Stream::end_frame`] installs the answers that have come, and plans again.
//! 5. [`Stream::next_read`] gives the reads to start, and the GPU writes the [`Stream::uploads`].

mod budget;
mod demand;
mod page_table;
mod pool;
mod reads;
mod residency;
#[cfg(test)]
mod tests;
mod uploads;

use shadowbake_format::Chunk;
use slotmap::SecondaryMap;

use self::budget::Budget;
pub use self::budget::{Capacity, DeviceLimits};
use self::demand::{Demand, Missing, Rank};
pub use self::page_table::slot_position;
pub use self::pool::Move;
use self::reads::Reads;
pub use self::reads::{Answer, ChunkRead, MAX_READS_IN_FLIGHT, Reader};
use self::residency::Residency;
pub use self::uploads::{Uploads, WordWrites};
use crate::error::Event;
use crate::scene::{PackId, Viewpoint, VolumeChange, VolumeId};

/// A volume that starts to cast with only its base would blur every shadow near it. So where its voxels look wider
/// than this rank's, it gets detail in that same frame.
const URGENT_RANK: Rank = demand::rank_of(1.0 / 64.0);
/// That frame may upload this many times the cap.
const URGENT_CAPS: u64 = 2;
/// Urgent reads are planned again after this many, as each may uncover more urgent ones.
const URGENT_READS_PER_PLAN: usize = 16;
/// Besides its bytes, a chunk takes the render thread about as long as this many do. It counts against the cap.
const OVERHEAD_BYTES_PER_CHUNK: u64 = 8 << 10;
/// A fast camera wants new detail in every frame, in bursts. It is all far off, and can wait a few frames. So a frame
/// in which the viewpoints moved spends only this much,
const MOVING_BYTES: u64 = 256 << 10;
/// and this much more for each chunk that is missing, so that a real backlog still goes quickly.
const MOVING_BYTES_PER_MISSING_CHUNK: u64 = 256;

#[derive(Clone, Copy, Default)]
struct VolumeStatus {
    /// It was resident and casting in the last frame.
    was_casting: bool,
    reported_dropped: bool,
}

pub struct Stream {
    budget: Budget,
    residency: Residency,
    demand: Demand,
    reads: Reads,
    volumes: SecondaryMap<VolumeId, VolumeStatus>,
    /// Volumes came or went, or the atlas was made again, and the bases have not been installed since.
    bases_are_due: bool,
    /// Something that the plan depends on has changed.
    plan_is_due: bool,
    /// The viewpoints or the resident bases have changed since `new_casters` was found.
    casters_may_be_new: bool,
    /// The volumes that start to cast in this frame, in order, and the most urgent of their chunks.
    new_casters: Vec<VolumeId>,
    urgent: Vec<Missing>,
    upload_cap: u64,
    /// The viewpoints changed in this frame.
    is_moving: bool,
    /// What this frame's uploads have cost so far.
    spent_bytes: u64,
    /// Came when the frame's uploads were full.
    held_answer: Option<Answer>,
    /// Packs of which a failed read has been reported.
    reported_packs: SecondaryMap<PackId, ()>,
    uploads: Uploads,
    events: Vec<Event>,
}

impl Stream {
    pub fn new(budget_bytes: u64, limits: DeviceLimits) -> Self {
        let mut stream = Self {
            budget: Budget::new(budget_bytes, limits),
            residency: Residency::default(),
            demand: Demand::default(),
            reads: Reads::default(),
            volumes: SecondaryMap::new(),
            bases_are_due: false,
            plan_is_due: false,
            casters_may_be_new: false,
            new_casters: Vec::new(),
            urgent: Vec::new(),
            upload_cap: 0,
            is_moving: false,
            spent_bytes: 0,
            held_answer: None,
            reported_packs: SecondaryMap::new(),
            uploads: Uploads::default(),
            events: Vec::new(),
        };
        stream.reset(budget_bytes, limits);
        stream
    }

    /// Starts again with no GPU memory, as on a new device.
    pub fn reset(&mut self, budget_bytes: u64, limits: DeviceLimits) {
        self.budget = Budget::new(budget_bytes, limits);
        self.residency.reset(self.budget.atlas_side());
        for status in self.volumes.values_mut() {
            *status = VolumeStatus::default();
        }
        self.note_new_needs();
    }

    /// The bricks along a side of each of the atlas's layers.
    pub fn atlas_side(&self) -> u32 {
        self.budget.atlas_side()
    }

    /// Where a volume's top grid starts. A volume that has none casts nothing.
    pub fn first_top(&self, volume: VolumeId) -> Option<usize> {
        self.residency.first_top(volume)
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.budget.held().bytes() + 4 * self.residency.top_words() as u64
    }

    pub fn resident_bytes(&self) -> u64 {
        self.residency.used().bytes() + 4 * self.residency.top_words() as u64
    }

    /// Chunks that are wanted and not yet resident. At least 1 until it is known that there are none.
    pub fn pending(&self) -> usize {
        let is_unknown = self.plan_is_due || self.bases_are_due || self.budget.wanted().is_some();
        self.reads.pending().max(is_unknown.into())
    }

    pub fn uploads(&self) -> &Uploads {
        &self.uploads
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }

    /// `upload_cap` is the most that this frame's streaming may upload; 0 stops it.
    pub fn begin_frame(
        &mut self,
        volumes: Vec<VolumeChange>,
        viewpoints: Option<&[(VolumeId, Viewpoint)]>,
        upload_cap: u64,
    ) {
        self.uploads.clear();
        self.upload_cap = upload_cap;
        self.is_moving = viewpoints.is_some();
        self.spent_bytes = 0;
        if !volumes.is_empty() {
            for change in volumes {
                self.change_volume(change);
            }
            self.reads.retry_all();
            self.note_new_needs();
        }
        if let Some(viewpoints) = viewpoints {
            self.demand.set_viewpoints(viewpoints);
            self.plan_is_due = true;
            self.casters_may_be_new = true;
        }
    }

    /// What the GPU should allocate in place of what it holds.
    pub fn wanted_capacity(&self) -> Option<Capacity> {
        self.budget.wanted()
    }

    /// Takes in that the GPU has allocated the wanted capacity. Returns the bricks that it must copy to other slots.
    pub fn grant(&mut self) -> Vec<Move> {
        self.budget.grant();
        self.plan();
        self.residency.set_capacity(self.budget.held())
    }

    /// Takes in that the GPU has refused the wanted capacity.
    pub fn refuse(&mut self) {
        self.events.extend(self.budget.refuse());
    }

    /// A chunk that a new caster needs in this very frame. Call it until there is none.
    pub fn next_urgent_read(&mut self) -> Option<ChunkRead> {
        self.install_bases();
        if std::mem::take(&mut self.casters_may_be_new) {
            self.find_new_casters();
        }
        while !self.new_casters.is_empty() && self.spent_bytes < self.upload_cap.saturating_mul(URGENT_CAPS) {
            if self.urgent.is_empty() {
                self.list_urgent();
            }
            let Some(missing) = self.urgent.pop() else { break };
            if self.residency.chunks().contains_key(missing.id) {
                return Some(self.reads.untracked(missing.id, &self.residency));
            }
        }
        self.new_casters.clear();
        self.urgent.clear();
        None
    }

    pub fn accept_urgent(&mut self, Answer { read, chunk }: Answer) {
        self.spent_bytes += self.upload_cost(&read);
        let is_installed = chunk.is_ok_and(|chunk| self.install(&read, chunk));
        if !is_installed {
            // Ordinary streaming takes over, and will report a failure.
            self.new_casters.clear();
        }
    }

    /// Installs answers until the frame's uploads are full, plans again if need be, and completes the uploads.
    pub fn end_frame(&mut self, mut next_answer: impl FnMut() -> Option<Answer>) {
        self.install_bases();
        if self.upload_cap > 0 {
            self.plan_is_due |= self.reads.tick();
            self.accept_answers(&mut next_answer);
            if self.plan_is_due {
                self.plan();
                self.improve_split();
            }
        }
        self.residency.write_tables(&mut self.uploads);
    }

    /// The most needed chunk that this reader should read.
    pub fn next_read(&mut self, reader: Reader) -> Option<ChunkRead> {
        if self.upload_cap == 0 || self.plan_is_due {
            return None;
        }
        self.reads.next(reader, &self.residency)
    }

    fn change_volume(&mut self, change: VolumeChange) {
        match change {
            VolumeChange::Added(id, new) => {
                self.reported_packs.remove(new.source.pack_id);
                self.volumes.insert(id, VolumeStatus::default());
                self.residency.add_volume(id, *new);
            }
            VolumeChange::Moved(id, source) => {
                self.reported_packs.remove(source.pack_id);
                self.residency.set_source(id, source);
            }
            VolumeChange::Removed(id) => {
                self.volumes.remove(id);
                self.residency.remove_volume(id);
            }
        }
    }

    fn note_new_needs(&mut self) {
        self.budget.set_needs(self.residency.needs());
        self.bases_are_due = true;
        self.plan_is_due = true;
    }

    /// Bases are uploaded whatever the cap, once the GPU has said how much memory there is.
    fn install_bases(&mut self) {
        if !self.bases_are_due || self.budget.wanted().is_some() {
            return;
        }
        self.events.extend(self.budget.warning());
        // A plan keeps room for every base.
        self.plan();
        for id in self.residency.homeless_volumes() {
            let is_dropped = !self.residency.install_base(id, &mut self.uploads);
            if is_dropped && !std::mem::replace(&mut self.volumes[id].reported_dropped, true) {
                self.events.push(Event::VolumeDropped(self.residency.source(id).pack.name().into()));
            }
        }
        self.spent_bytes = self.uploads.bytes();
        self.bases_are_due = false;
        self.plan_is_due = true;
        self.casters_may_be_new = true;
    }

    fn plan(&mut self) {
        for eviction in self.demand.plan(&self.residency, self.budget.room_for_chunks()) {
            self.residency.evict(eviction.id, eviction.levels_kept);
        }
        self.reads.set_missing(self.demand.missing(), &self.residency);
        self.plan_is_due = false;
    }

    fn improve_split(&mut self) {
        if self.pending() == 0 && self.demand.is_short_of_room() {
            self.budget.improve_split(self.residency.used());
        }
    }

    fn find_new_casters(&mut self) {
        for (id, status) in &mut self.volumes {
            let is_casting = self.demand.is_casting(id) && self.residency.has_base(id);
            if is_casting && !status.was_casting && Reader::of(self.residency.source(id)) == Reader::Runtime {
                self.new_casters.push(id);
            }
            status.was_casting = is_casting;
        }
        self.new_casters.sort_unstable();
    }

    fn list_urgent(&mut self) {
        self.plan();
        let chunks = self.residency.chunks();
        let is_urgent = |missing: &&Missing| {
            missing.rank >= URGENT_RANK
                && chunks.get(missing.id).is_some_and(|chunk| self.new_casters.binary_search(&chunk.volume).is_ok())
        };
        self.urgent.extend(self.demand.missing().iter().filter(is_urgent));
        reads::keep_most_needed(&mut self.urgent, URGENT_READS_PER_PLAN);
    }

    fn accept_answers(&mut self, mut next_answer: impl FnMut() -> Option<Answer>) {
        let cap = self.bytes_for_answers();
        while let Some(answer) = self.held_answer.take().or_else(&mut next_answer) {
            let cost = self.upload_cost(&answer.read);
            if self.spent_bytes > 0 && self.spent_bytes + cost > cap {
                self.held_answer = Some(answer);
                return;
            }
            self.spent_bytes += cost;
            self.accept(answer);
        }
    }

    fn bytes_for_answers(&self) -> u64 {
        // Room is kept for the tables of what the next plan evicts.
        let cap = self.upload_cap - self.upload_cap / 8;
        if !self.is_moving {
            return cap;
        }
        cap.min(MOVING_BYTES + MOVING_BYTES_PER_MISSING_CHUNK * self.demand.missing().len() as u64)
    }

    fn upload_cost(&self, read: &ChunkRead) -> u64 {
        let (Some(chunk), Some(levels)) = (self.residency.chunks().get(read.id), self.demand.wanted_levels(read.id))
        else {
            return 0;
        };
        let Capacity { bricks, pages } = chunk.size_at(levels);
        let new_bricks = bricks.saturating_sub(chunk.size_at(chunk.levels).bricks);
        Capacity { bricks: new_bricks, pages }.bytes() + OVERHEAD_BYTES_PER_CHUNK
    }

    fn accept(&mut self, Answer { read, chunk }: Answer) {
        self.plan_is_due = true;
        // A failure of a pack that has been replaced or unloaded since is no news, and no reason to wait.
        let source = self.residency.chunks().get(read.id).map(|chunk| self.residency.source(chunk.volume));
        let has_failed = chunk.is_err() && source.is_some_and(|source| source.is_same_as(&read.source));
        let was_expected = self.reads.finish(&read, has_failed);
        match chunk {
            Ok(chunk) => {
                self.install(&read, chunk);
            }
            Err(error) => {
                if has_failed && was_expected && self.reported_packs.insert(read.source.pack_id, ()).is_none() {
                    self.events.push(Event::Unreadable(error));
                }
            }
        }
    }

    /// Returns whether more of the chunk is resident now.
    fn install(&mut self, read: &ChunkRead, mut chunk: Chunk) -> bool {
        let Some(known) = self.residency.chunks().get(read.id) else { return false };
        let Some(levels) = self.demand.wanted_levels(read.id).filter(|&levels| levels > known.levels) else {
            return false;
        };
        for link in &mut chunk.links {
            link.offset -= read.source.offset;
        }
        self.plan_is_due = true;
        self.residency.install(read.id, levels, chunk, &mut self.uploads)
    }

    /// Panics unless the parts agree with each other. Call it between frames.
    #[cfg(test)]
    pub fn validate(&self) {
        self.residency.validate();
        self.reads.validate(&self.residency);
        assert!(self.budget.held().holds(self.residency.used()));
    }
}
