//! The share of a soup that goes into one volume: what is solid, or what is thin.

use super::cells::{Nearby, TopCells};
use super::detail::Part;
use super::veil::ThinPlaces;

pub struct PartCells<'a> {
    pub all: &'a TopCells<'a>,
    /// `None` if everything is solid.
    pub thin: Option<&'a ThinPlaces>,
    pub part: Part,
}

impl PartCells<'_> {
    fn may_be_thin(&self, cell: usize) -> bool {
        self.thin.is_some_and(|thin| thin.is_near(cell))
    }

    /// The cells that may have any of its triangles near them.
    pub fn occupied(&self) -> Vec<usize> {
        self.all.occupied().filter(|&cell| self.part == Part::Solid || self.may_be_thin(cell)).collect()
    }

    pub fn nearby(&self, cell: usize) -> Nearby<'_> {
        match self.thin {
            Some(thin) if self.may_be_thin(cell) => {
                thin.divide(cell, self.all.nearby(cell), self.all.region(cell), self.part)
            }
            _ if self.part == Part::Solid => self.all.nearby(cell),
            _ => Nearby::of(Vec::new(), Vec::new()),
        }
    }
}
