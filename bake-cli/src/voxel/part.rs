//! The share of a soup that goes into each of its volumes: what is solid, and what is thin.

use rayon::prelude::*;

use super::cells::{Nearby, TopCells};
use super::detail::Part;
use super::veil::ThinPlaces;

pub struct PartCells<'a> {
    pub all: &'a TopCells<'a>,
    /// `None` if everything is solid.
    pub thin: Option<&'a ThinPlaces>,
}

/// One of something for each part.
pub struct ByPart<T> {
    pub solid: T,
    pub veil: T,
}

impl PartCells<'_> {
    /// Calls `work` in parallel for each cell and each part that may have triangles near it, and gives the results in
    /// the order of the cells. The parts are taken together since finding and dividing the triangles can be slow.
    pub fn map<T: Send>(&self, work: impl Fn(usize, Part, Nearby) -> T + Sync) -> ByPart<Vec<T>> {
        let work_on_cell = |cell: usize| match self.thin.filter(|thin| thin.is_near(cell)) {
            Some(thin) => {
                let ByPart { solid, veil } = thin.divide(cell, self.all.nearby(cell), self.all.region(cell));
                (work(cell, Part::Solid, solid), Some(work(cell, Part::Veil, veil)))
            }
            None => (work(cell, Part::Solid, self.all.nearby(cell)), None),
        };
        let occupied: Vec<usize> = self.all.occupied().collect();
        let (solid, veil): (Vec<_>, Vec<_>) = occupied.into_par_iter().with_max_len(2).map(work_on_cell).unzip();
        ByPart { solid, veil: veil.into_iter().flatten().collect() }
    }
}
