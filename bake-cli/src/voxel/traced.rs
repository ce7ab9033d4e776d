//! Keeps the traced pieces of a cut-out triangle for as long as other cells will need them.
//!
//! A small triangle is near several cells, and a bake passes over the cells up to three times. Cells are taken roughly
//! in order, so only the triangles along the front of the work are held, besides a fixed number that are kept for the
//! later passes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::reach::Near;
use crate::import::Triangle;

/// About 150 MB.
const MAX_KEPT_PIECES: usize = 4_000_000;

#[derive(Default)]
pub struct TracedTriangles {
    /// For each triangle of a soup.
    slots: Vec<Mutex<Slot>>,
    pieces_traced: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    pieces: Option<Arc<[Triangle]>>,
    /// How many cells the triangle is near.
    cells: u32,
    visits: u32,
    is_kept: bool,
}

impl TracedTriangles {
    /// `lists` are those of the cells.
    pub fn new(triangles: usize, lists: &[Vec<Near>]) -> Self {
        let mut cells = vec![0; triangles];
        for near in lists.iter().flatten() {
            cells[near.facet()] += 1;
        }
        let slots = cells.into_iter().map(|cells| Mutex::new(Slot { cells, ..Slot::default() }));
        Self { slots: slots.collect(), pieces_traced: AtomicUsize::new(0) }
    }

    /// All the pieces of a triangle, for one of the cells that it is near.
    pub fn visit(&self, triangle: usize, trace: impl FnOnce() -> Arc<[Triangle]>) -> Arc<[Triangle]> {
        let mut slot = self.slots[triangle].lock().unwrap_or_else(PoisonError::into_inner);
        let pieces = slot.pieces.take().unwrap_or_else(|| {
            let pieces = trace();
            slot.is_kept = self.pieces_traced.fetch_add(pieces.len(), Relaxed) < MAX_KEPT_PIECES;
            pieces
        });
        slot.visits += 1;
        let ends_pass = slot.visits.is_multiple_of(slot.cells);
        if slot.is_kept || !ends_pass {
            slot.pieces = Some(pieces.clone());
        }
        pieces
    }
}
