//! A narrow triangle, taken as a line whose width changes along it.

use glam::{Vec2, Vec3};

use crate::import::Triangle;
use crate::polygon;
use crate::voxel::facet::Facet;

/// Distances along it are measured on its longest edge, the base.
#[derive(Clone, Copy)]
pub struct Sliver<'a> {
    facet: &'a Facet,
    pub base: f32,
    pub height: f32,
    /// How far along the base its apex is.
    apex: f32,
}

/// One of the equal lengths that a sliver is divided into.
#[derive(Clone, Copy)]
pub struct Piece {
    pub start: f32,
    pub end: f32,
    pub centre: Vec3,
    pub area: f32,
}

impl<'a> Sliver<'a> {
    #[inline(always)]
    pub fn new(facet: &'a Facet) -> Self {
        let apex = facet.apex();
        Self { facet, base: facet.lengths[0], height: apex.y, apex: apex.x.min(facet.lengths[0]) }
    }

    #[inline(always)]
    fn position(&self, point: Vec2) -> Vec3 {
        self.facet.origin + self.facet.axis(0) * point.x + self.facet.axis(1) * point.y
    }

    fn outline(&self) -> [Vec2; 3] {
        [Vec2::ZERO, Vec2::new(self.base, 0.0), Vec2::new(self.apex, self.height)]
    }

    #[inline(always)]
    pub fn corners(&self) -> Triangle {
        let [a, b, c] = self.outline();
        [self.position(a), self.position(b), self.position(c)]
    }

    /// The area between its start and a distance along it.
    #[inline(always)]
    fn area_before(&self, along: f32) -> f32 {
        if along < self.apex {
            return 0.5 * self.height * along * along / self.apex;
        }
        let left = (self.base - along).max(0.0);
        0.5 * self.height * (self.base - left * left / (self.base - self.apex).max(f32::MIN_POSITIVE))
    }

    /// Divides it into pieces no longer than `spacing`. Those that are outside a box may be left out; the others do not
    /// depend on the box.
    #[inline(always)]
    pub fn pieces(self, spacing: f32, low: Vec3, high: Vec3) -> impl Iterator<Item = Piece> {
        let count = (self.base / spacing) as u32 + 1;
        let length = self.base / count as f32;
        let mut wanted = 0..count;
        if count > 2 {
            // Where the line of the base enters and leaves the box. Dividing by zero gives the right infinity.
            let to_low = (low - self.height - self.facet.origin) / self.facet.axis(0);
            let to_high = (high + self.height - self.facet.origin) / self.facet.axis(0);
            let enters = to_low.min(to_high).max_element();
            let leaves = to_low.max(to_high).min_element();
            wanted = (enters / length) as u32..((leaves / length + 1.0) as u32).min(count);
        }
        wanted.map(move |number| {
            let start = number as f32 * length;
            let end = (number + 1) as f32 * length;
            let centre = self.position(Vec2::new(start + 0.5 * length, self.height / 3.0));
            Piece { start, end, centre, area: self.area_before(end) - self.area_before(start) }
        })
    }

    /// Triangles that cover it between two distances along it.
    pub fn cut(&self, start: f32, end: f32) -> Vec<Triangle> {
        let lerp = |from: Vec2, to: Vec2, share: f64| from + (to - from) * share as f32;
        let after_start = polygon::clip(&self.outline(), |corner| f64::from(corner.x - start), lerp);
        let between = polygon::clip(&after_start, |corner| f64::from(end - corner.x), lerp);
        polygon::fan(&between).map(|corners| corners.map(|corner| self.position(corner))).collect()
    }
}
