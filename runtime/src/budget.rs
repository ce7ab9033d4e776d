//! Divides the VRAM budget between bricks and pages.

use shadowbake_format::brick::SAMPLES;

use crate::residency::Capacity;

/// What the device allows.
#[derive(Clone, Copy)]
pub struct Limits {
    pub bricks_along: u32,
    pub pages: usize,
}

impl Limits {
    /// The side of the atlas's layers, in bricks: the least that can hold the budget, since it grows by layers.
    /// Narrower rows than 32 bricks would waste the 256 bytes that uploads pad them to.
    pub fn atlas_side(self, budget_bytes: u64) -> u32 {
        let holds = |side: u32| u64::from(side * side * self.bricks_along) * SAMPLES as u64 >= budget_bytes;
        [32, 64, 128].into_iter().find(|&side| holds(side)).unwrap_or(256).min(self.bricks_along)
    }

    pub fn bricks(self, side: u32) -> usize {
        (side * side * self.bricks_along) as usize
    }

    /// What to allocate: everything if it fits, or else shares in proportion; never less than the bases or than
    /// what is `held` already.
    pub fn share(self, budget_bytes: u64, side: u32, bases: usize, all: Capacity, held: Capacity) -> Capacity {
        let layer = (side * side) as usize;
        let least = Capacity { bricks: bases.next_multiple_of(layer).max(held.bricks), pages: held.pages };
        let all = Capacity {
            bricks: all.bricks.min(self.bricks(side)).next_multiple_of(layer),
            pages: all.pages.min(self.pages),
        };
        let more =
            Capacity { bricks: all.bricks.saturating_sub(least.bricks), pages: all.pages.saturating_sub(least.pages) };
        let spare = budget_bytes.saturating_sub(least.bytes());
        // Coarse levels, which are what a tight budget keeps, have more pages to a brick than the whole has.
        let page_bytes = Capacity { bricks: 0, ..more }.bytes();
        let for_pages = (1.25 * spare as f64 * page_bytes as f64 / more.bytes().max(1) as f64) as u64;
        let for_bricks = spare.saturating_sub(for_pages.min(page_bytes));
        let bricks = (for_bricks as usize / SAMPLES / layer * layer).min(more.bricks);
        let pages = ((spare - (bricks * SAMPLES) as u64) / Capacity { bricks: 0, pages: 1 }.bytes())
            .min(more.pages as u64) as usize;
        Capacity { bricks: (least.bricks + bricks).min(self.bricks(side)), pages: least.pages + pages }
    }
}
