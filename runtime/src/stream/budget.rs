//! Decides how much GPU memory to hold, and divides it between the atlas's bricks and the table's pages.

use shadowbake_format::PAGE_WORDS;
use shadowbake_format::brick::SAMPLES;

use crate::error::Event;

const BRICK_BYTES: u64 = SAMPLES as u64;
const PAGE_BYTES: u64 = 4 * PAGE_WORDS as u64;
/// Coarse levels, which are what a tight budget keeps, have about this many times the pages that the whole has for
/// its size.
const COARSE_PAGE_FACTOR: f64 = 1.25;
/// A view that wants more than there is room for, yet uses less than this share, has the wrong split.
const WELL_USED_SHARE: f64 = 0.85;

/// A number of bricks and of pages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    pub bricks: usize,
    pub pages: usize,
}

impl Capacity {
    pub fn bytes(self) -> u64 {
        self.bricks as u64 * BRICK_BYTES + self.pages as u64 * PAGE_BYTES
    }

    pub fn holds(self, other: Self) -> bool {
        self.bricks >= other.bricks && self.pages >= other.pages
    }

    fn beyond(self, other: Self) -> Self {
        Self { bricks: self.bricks.saturating_sub(other.bricks), pages: self.pages.saturating_sub(other.pages) }
    }
}

/// What the device allows.
#[derive(Clone, Copy, Debug)]
pub struct DeviceLimits {
    /// Along each side of the atlas.
    pub bricks_along: u32,
    /// In one storage buffer.
    pub pages: usize,
}

/// What the loaded volumes hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// These two must be resident.
    pub base_bricks: usize,
    pub top_words: usize,
    /// Every level, with the bases.
    pub everything: Capacity,
}

#[derive(Default)]
struct Reported {
    out_of_memory: bool,
    over_budget: bool,
    device_limit: bool,
}

pub struct Budget {
    /// Lowered with each refusal.
    bytes: u64,
    limits: DeviceLimits,
    atlas_side: u32,
    needs: Needs,
    held: Capacity,
    /// What to ask the GPU for. Nothing is asked while this is what is held.
    wanted: Capacity,
    /// What was in use when the split was last changed. A change that did not help is not tried again.
    used_at_last_split: Option<Capacity>,
    reported: Reported,
}

impl Budget {
    pub fn new(bytes: u64, limits: DeviceLimits) -> Self {
        // The atlas grows by square layers, so the least side that can hold the budget makes the finest steps.
        let holds_budget = |side: &u32| u64::from(side * side * limits.bricks_along) * BRICK_BYTES >= bytes;
        let atlas_side = [32, 64, 128].into_iter().find(holds_budget).unwrap_or(256).min(limits.bricks_along);
        Self {
            bytes,
            limits,
            atlas_side,
            needs: Needs::default(),
            held: Capacity::default(),
            wanted: Capacity::default(),
            used_at_last_split: None,
            reported: Reported::default(),
        }
    }

    /// The bricks along a side of each of the atlas's layers.
    pub fn atlas_side(&self) -> u32 {
        self.atlas_side
    }

    pub fn held(&self) -> Capacity {
        self.held
    }

    /// What is held, less what the bases need.
    pub fn room_for_chunks(&self) -> Capacity {
        self.held.beyond(Capacity { bricks: self.needs.base_bricks, pages: 0 })
    }

    /// What the GPU should allocate in place of what it holds.
    pub fn wanted(&self) -> Option<Capacity> {
        (self.wanted != self.held).then_some(self.wanted)
    }

    pub fn set_needs(&mut self, needs: Needs) {
        self.needs = needs;
        self.used_at_last_split = None;
        self.wanted = self.target();
    }

    pub fn grant(&mut self) {
        self.held = self.wanted;
    }

    /// Asks for less, or makes do with what is held.
    pub fn refuse(&mut self) -> Option<Event> {
        let refused = self.wanted;
        self.bytes = self.bytes.min(self.top_bytes() + self.held.bytes().max(refused.bytes() / 2));
        let smaller = self.target();
        self.wanted = if smaller.bytes() < refused.bytes() { smaller } else { self.held };
        let is_news = !std::mem::replace(&mut self.reported.out_of_memory, true);
        is_news.then_some(Event::OutOfMemory { refused_bytes: refused.bytes() })
    }

    /// What to tell the host about the memory that is held, if it has not been told.
    pub fn warning(&mut self) -> Option<Event> {
        let needed_bytes = self.held.bytes() + self.top_bytes();
        if needed_bytes > self.bytes && !self.reported.out_of_memory {
            let is_news = !std::mem::replace(&mut self.reported.over_budget, true);
            return is_news.then_some(Event::OverBudget { needed_bytes });
        }
        let is_capped = self.held.bricks == self.max_bricks() && self.needs.everything.bricks > self.max_bricks();
        if is_capped && self.held.bytes() < self.bytes / 10 * 9 {
            let is_news = !std::mem::replace(&mut self.reported.device_limit, true);
            return is_news.then_some(Event::DeviceLimit { limit_bytes: self.max_bricks() as u64 * BRICK_BYTES });
        }
        None
    }

    /// For a view that wants more than fits: if it has run out of bricks or of pages and leaves much of the other
    /// unused, moves most of that room over.
    pub fn improve_split(&mut self, used: Capacity) {
        let is_well_used = used.bytes() as f64 >= WELL_USED_SHARE * self.held.bytes() as f64;
        if is_well_used || self.reported.out_of_memory || self.used_at_last_split == Some(used) {
            return;
        }
        let unused = self.held.beyond(used);
        let missing = self.useful().beyond(self.held);
        let unused_brick_bytes = unused.bricks as u64 * BRICK_BYTES;
        let unused_page_bytes = unused.pages as u64 * PAGE_BYTES;
        let layer_bytes = self.layer() as u64 * BRICK_BYTES;
        let pages_per_layer = layer_bytes.div_ceil(PAGE_BYTES) as usize;
        if unused_brick_bytes > unused_page_bytes {
            let layers = ((unused_brick_bytes * 3 / 4 / layer_bytes) as usize).min(missing.pages / pages_per_layer);
            self.wanted.bricks = self.held.bricks - layers * self.layer();
            self.wanted.pages = self.held.pages + (layers as u64 * layer_bytes / PAGE_BYTES) as usize;
        } else {
            let layers = (unused.pages * 3 / 4 / pages_per_layer).min(missing.bricks / self.layer());
            self.wanted.bricks = self.held.bricks + layers * self.layer();
            self.wanted.pages = self.held.pages - layers * pages_per_layer;
        }
        self.used_at_last_split = Some(used);
    }

    fn layer(&self) -> usize {
        (self.atlas_side * self.atlas_side) as usize
    }

    fn max_bricks(&self) -> usize {
        self.layer() * self.limits.bricks_along as usize
    }

    fn top_bytes(&self) -> u64 {
        4 * self.needs.top_words as u64
    }

    /// The most that there is a use for and that the device allows.
    fn useful(&self) -> Capacity {
        let Capacity { bricks, pages } = self.needs.everything;
        Capacity {
            bricks: bricks.min(self.max_bricks()).next_multiple_of(self.layer()),
            pages: pages.min(self.limits.pages),
        }
    }

    /// Growing is cheaper than shrinking, which moves bricks. So what is held is kept unless it is over the budget,
    /// is more than twice the need, or is split so badly that packs which would fit do not.
    fn target(&self) -> Capacity {
        let afresh = self.share_out(Capacity::default());
        let grown = self.share_out(self.held);
        let is_too_large = self.held.bytes() + self.top_bytes() > self.bytes || self.held.bytes() > 2 * afresh.bytes();
        let is_badly_split = afresh.holds(self.useful()) && !grown.holds(self.useful());
        if is_too_large || is_badly_split { afresh } else { grown }
    }

    /// Everything if it fits, or else shares in proportion. It is never less than the bases or than `kept`.
    fn share_out(&self, kept: Capacity) -> Capacity {
        let base_bricks = self.needs.base_bricks.next_multiple_of(self.layer()).min(self.max_bricks());
        let least = Capacity { bricks: base_bricks.max(kept.bricks), pages: kept.pages };
        let missing = self.useful().beyond(least);
        let spare_bytes = self.bytes.saturating_sub(self.top_bytes() + least.bytes());

        let missing_page_bytes = missing.pages as u64 * PAGE_BYTES;
        let page_share = COARSE_PAGE_FACTOR * missing_page_bytes as f64 / missing.bytes().max(1) as f64;
        let page_bytes = ((page_share * spare_bytes as f64) as u64).min(missing_page_bytes);
        let layers = spare_bytes.saturating_sub(page_bytes) / BRICK_BYTES / self.layer() as u64;
        let bricks = (layers * self.layer() as u64).min(missing.bricks as u64);
        let pages = ((spare_bytes - bricks * BRICK_BYTES) / PAGE_BYTES).min(missing.pages as u64);
        Capacity { bricks: least.bricks + bricks as usize, pages: least.pages + pages as usize }
    }
}
