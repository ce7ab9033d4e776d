//! Traces the solid part of one triangle into trapezoids.
//!
//! The triangle is sampled in rows along its longest edge, which gives each row's solid spans. A span joins the
//! trapezoid under it for as long as both of that trapezoid's sides can stay straight, as in the swinging door
//! algorithm (Bristol, 1990). So a straight bar becomes one trapezoid, however finely it is sampled.
//!
//! ```text
//!          apex
//!         /    \
//!        / ▄▄▄  \        rows, from the base up
//!       /▄▄▄▄▄   ▄\
//!      /__▄▄▄▄__▄▄▄\
//!    start   base   end
//! ```
//!
//! Detail that is finer than the samples, such as wire or hair, has no outline to follow. It becomes bars that cover as
//! much, one to each voxel.

use std::borrow::Cow;

use glam::{Vec2, Vec3};

use super::alpha_test::{Corner, Coverage, Cutout, Paint, Region};
use crate::polygon;

/// A part is scanned once it is no longer than this many samples. Until then it is halved, which skips uniform areas.
const SCANNED_SAMPLES: f32 = 64.0;
/// How far a trapezoid's side may stray from the outline, in samples.
const TOLERANCE_SAMPLES: f32 = 0.5;
/// How often the step between a solid sample and a clear one is halved, to find the outline between them.
const REFINEMENTS: usize = 2;
/// Fine detail is measured in windows of this many samples, at this many points each.
const WINDOW_SAMPLES: usize = 2;
const WINDOW_POINTS: usize = 8;
/// Rounding can keep a triangle from being divided down to its spacing. It gets no more samples a side than this.
const MAX_SAMPLES: usize = 256;
/// Pieces with a smaller share of the triangle's area are only what rounding leaves of a corner.
const MIN_AREA: f32 = 1e-6;

impl Cutout {
    /// Appends triangles that cover the solid parts of one, sampled at `spacing`. It may leave out those that are
    /// outside `region`; the others do not depend on the region.
    pub fn trace(&self, corners: [Corner; 3], spacing: f32, [low, high]: Region, out: &mut Vec<[Vec3; 3]>) {
        let overlaps = |[part_low, part_high]: Region| part_low.cmple(high).all() && part_high.cmpge(low).all();
        self.divide(&corners, SCANNED_SAMPLES * spacing, &overlaps, &mut |part, coverage| {
            for triangle in polygon::fan(part) {
                match coverage {
                    Coverage::Clear => {}
                    Coverage::Solid => out.push(triangle.map(|corner| corner.position)),
                    Coverage::Mixed => scan(self, triangle, spacing, out),
                }
            }
        });
    }
}

/// Samples all of a triangle, and appends triangles that cover its solid part.
fn scan(cutout: &Cutout, corners: [Corner; 3], spacing: f32, out: &mut Vec<[Vec3; 3]>) {
    let frame = Frame::new(corners, spacing);
    let mut growing: Vec<Trapezoid> = Vec::new();
    let mut grown = Vec::new();
    let mut spans = Vec::new();
    let has_fine_detail = frame.has_fine_detail(cutout);
    for row in 0..frame.rows {
        if has_fine_detail {
            frame.find_bars(cutout, row, &mut spans);
        } else {
            frame.find_spans(cutout, row, &mut spans);
        }
        let mut below = growing.drain(..).peekable();
        for &span in &spans {
            while let Some(ended) = below.next_if(|trapezoid| trapezoid.top.right.x + frame.spacing < span.left.x) {
                ended.finish(&frame, out);
            }
            let touching = below.next_if(|trapezoid| trapezoid.top.left.x - frame.spacing <= span.right.x);
            let extended = touching.and_then(|trapezoid| trapezoid.extended(span, TOLERANCE_SAMPLES * frame.spacing));
            if let (Some(ended), None) = (touching, extended) {
                ended.finish(&frame, out);
            }
            grown.push(extended.unwrap_or_else(|| Trapezoid::new(span, row)));
        }
        for ended in below {
            ended.finish(&frame, out);
        }
        std::mem::swap(&mut growing, &mut grown);
    }
    for ended in growing {
        ended.finish(&frame, out);
    }
}

/// Coordinates on a triangle: x runs from 0 to 1 along its base, and y from 0 to 1 at right angles, up to its apex.
struct Frame {
    start: Corner,
    end: Corner,
    apex: Corner,
    /// The x of the apex.
    apex_x: f32,
    /// The distance between samples, in x.
    spacing: f32,
    rows: usize,
}

impl Frame {
    fn new(mut corners: [Corner; 3], spacing: f32) -> Self {
        let longest = polygon::longest_edge(corners, |a, b| a.position.distance_squared(b.position));
        corners.rotate_left(longest);
        let [start, end, apex] = corners;
        let base = end.position - start.position;
        let rise = apex.position - start.position;
        let length = base.length().max(f32::MIN_POSITIVE);
        let along = rise.dot(base / length);
        let height = (rise - base / length * along).length();
        Self {
            start,
            end,
            apex,
            apex_x: along / length,
            spacing: (spacing / length).min(1.0),
            rows: sample_count(height / spacing),
        }
    }

    /// The x of the triangle's two slanted edges.
    fn limits(&self, y: f32) -> [f32; 2] {
        [self.apex_x * y, 1.0 + (self.apex_x - 1.0) * y]
    }

    fn position(&self, point: Vec2) -> Vec3 {
        let base = self.end.position - self.start.position;
        let rise = self.apex.position - self.start.position;
        self.start.position + (base * (point.x - self.apex_x * point.y) + rise * point.y)
    }

    fn paint(&self, point: Vec2) -> Paint {
        let along_base = self.start.paint.lerp(self.end.paint, point.x - self.apex_x * point.y);
        Paint {
            texel: along_base.texel + (self.apex.paint.texel - self.start.paint.texel) * point.y,
            alpha: along_base.alpha + (self.apex.paint.alpha - self.start.paint.alpha) * point.y,
        }
    }

    /// Whether closer samples would find many more outlines, going by one line across it.
    fn has_fine_detail(&self, cutout: &Cutout) -> bool {
        let texels_per_sample = self.start.paint.texel.distance(self.end.paint.texel) * self.spacing;
        let [left, right] = self.limits(1.0 / 3.0);
        let outlines = |spacing: f32| {
            let is_solid =
                |index: usize| cutout.is_solid(self.paint(Vec2::new(left + index as f32 * spacing, 1.0 / 3.0)));
            let samples: Vec<_> = (0..sample_count((right - left) / spacing)).map(is_solid).collect();
            samples.array_windows().filter(|[before, after]| before != after).count()
        };
        let close_spacing = self.spacing * WINDOW_SAMPLES as f32 / WINDOW_POINTS as f32;
        texels_per_sample > 1.0 && 4 * outlines(close_spacing) > 5 * outlines(self.spacing) + 4
    }

    /// Lists a span for each window of a row, which is as wide as all that is solid there.
    fn find_bars(&self, cutout: &Cutout, row: usize, spans: &mut Vec<RowSpan>) {
        let [left, right] = self.limits((row as f32 + 0.5) / self.rows as f32);
        let width = (WINDOW_SAMPLES as f32 * self.spacing).max(1.0 / MAX_SAMPLES as f32);
        spans.clear();
        // Windows are counted from the base's start, so that they line up from row to row.
        for window in (left / width) as usize..sample_count(right / width) {
            let start = (window as f32 * width).max(left);
            let end = ((window + 1) as f32 * width).min(right);
            let is_solid = |&point: &usize| {
                // No two points share a row or a column.
                let shares = (Vec2::new(point as f32, (3 * point % WINDOW_POINTS) as f32) + 0.5) / WINDOW_POINTS as f32;
                let x = start + (end - start) * shares.x;
                cutout.is_solid(self.paint(Vec2::new(x, (row as f32 + shares.y) / self.rows as f32)))
            };
            let solid_points = (0..WINDOW_POINTS).filter(is_solid).count();
            let x = end - (end - start) * (WINDOW_POINTS - solid_points) as f32 / WINDOW_POINTS as f32;
            let bar_end = SpanEnd { x, on_edge: x == right };
            match spans.last_mut() {
                _ if solid_points == 0 => {}
                Some(last) if last.right.x == start => last.right = bar_end,
                _ => spans.push(RowSpan { left: SpanEnd { x: start, on_edge: start == left }, right: bar_end }),
            }
        }
    }

    /// Lists the solid spans along the middle of a row, from left to right.
    fn find_spans(&self, cutout: &Cutout, row: usize, spans: &mut Vec<RowSpan>) {
        let y = (row as f32 + 0.5) / self.rows as f32;
        let [left, right] = self.limits(y);
        let [first, last] = [self.start, self.end].map(|corner| corner.paint.lerp(self.apex.paint, y));
        let samples = sample_count((right - left) / self.spacing);
        let step = 1.0 / samples as f32;
        let paint_at = |share: f32| first.lerp(last, share);

        spans.clear();
        let mut opened = cutout.is_solid(paint_at(step / 2.0)).then_some(SpanEnd { x: left, on_edge: true });
        for sample in 1..samples {
            let was_solid = opened.is_some();
            if cutout.is_solid(paint_at((sample as f32 + 0.5) * step)) == was_solid {
                continue;
            }
            let mut outline = sample as f32 * step;
            let mut nudge = step / 4.0;
            for _ in 0..REFINEMENTS {
                outline += if cutout.is_solid(paint_at(outline)) == was_solid { nudge } else { -nudge };
                nudge /= 2.0;
            }
            let crossing = SpanEnd { x: left + (right - left) * outline, on_edge: false };
            match opened.take() {
                Some(left) => spans.push(RowSpan { left, right: crossing }),
                None => opened = Some(crossing),
            }
        }
        spans.extend(opened.map(|left| RowSpan { left, right: SpanEnd { x: right, on_edge: true } }));
    }
}

/// How many samples cover a length that is given in samples.
fn sample_count(length: f32) -> usize {
    ((length + 0.99) as usize).clamp(1, MAX_SAMPLES)
}

#[derive(Clone, Copy)]
struct RowSpan {
    left: SpanEnd,
    right: SpanEnd,
}

#[derive(Clone, Copy)]
struct SpanEnd {
    x: f32,
    /// Whether it ends at the triangle's edge. Such a side is kept exact, so that neighbours leave no crack.
    on_edge: bool,
}

/// One side of a trapezoid: where it starts, and the slopes that keep it near every span's end so far.
#[derive(Clone, Copy)]
struct Side {
    start: SpanEnd,
    /// In x for each row.
    least_slope: f32,
    most_slope: f32,
}

impl Side {
    fn new(start: SpanEnd) -> Self {
        Self { start, least_slope: f32::MIN, most_slope: f32::MAX }
    }

    /// The side, if it can also pass near `end`, which is so many rows above its start.
    fn extended(self, end: SpanEnd, rows: f32, tolerance: f32) -> Option<Self> {
        let least_slope = self.least_slope.max((end.x - tolerance - self.start.x) / rows);
        let most_slope = self.most_slope.min((end.x + tolerance - self.start.x) / rows);
        let fits = end.on_edge == self.start.on_edge && (end.on_edge || least_slope <= most_slope);
        fits.then_some(Self { start: self.start, least_slope, most_slope })
    }

    /// Its x half a row beyond the middle of a row, upward for a `direction` of 1 and downward for -1. `None` if it
    /// follows the triangle's edge.
    fn x_beyond(self, row: usize, direction: f32, spacing: f32) -> Option<f32> {
        let slope = self.least_slope.midpoint(self.most_slope);
        // A side that runs nearly along the rows must not shoot past the outline's end.
        let beyond = (direction * slope / 2.0).clamp(-spacing, spacing);
        (!self.start.on_edge).then_some(self.start.x + row as f32 * slope + beyond)
    }
}

#[derive(Clone, Copy)]
struct Trapezoid {
    first_row: usize,
    rows: usize,
    left: Side,
    right: Side,
    /// The span in its last row.
    top: RowSpan,
}

impl Trapezoid {
    fn new(span: RowSpan, row: usize) -> Self {
        Self { first_row: row, rows: 1, left: Side::new(span.left), right: Side::new(span.right), top: span }
    }

    /// The trapezoid with a span of the next row added, if its sides can stay straight.
    fn extended(self, span: RowSpan, tolerance: f32) -> Option<Self> {
        Some(Self {
            first_row: self.first_row,
            rows: self.rows + 1,
            left: self.left.extended(span.left, self.rows as f32, tolerance)?,
            right: self.right.extended(span.right, self.rows as f32, tolerance)?,
            top: span,
        })
    }

    /// Appends its triangles.
    fn finish(self, frame: &Frame, out: &mut Vec<[Vec3; 3]>) {
        let [bottom_left, bottom_right] = self.corners(frame, -1.0);
        let [top_left, top_right] = self.corners(frame, 1.0);
        let corners = [bottom_left, bottom_right, top_right, top_left];
        let mut outline = Cow::Borrowed(&corners[..]);
        for (side, inward) in [(0, 1.0), (1, -1.0)] {
            let inside = |point: &Vec2| f64::from(inward * (point.x - frame.limits(point.y)[side]));
            if outline.iter().any(|point| inside(point) < 0.0) {
                outline = polygon::clip(&outline, inside, |from, to, share| from + (to - from) * share as f32).into();
            }
        }
        let has_area = |&[a, b, c]: &[Vec2; 3]| (b - a).perp_dot(c - a) > MIN_AREA;
        out.extend(polygon::fan(&outline).filter(has_area).map(|triangle| triangle.map(|point| frame.position(point))));
    }

    /// The left and right corners of its bottom, for a `direction` of -1, or of its top, for 1. They may lie outside
    /// the triangle.
    fn corners(self, frame: &Frame, direction: f32) -> [Vec2; 2] {
        let row = if direction < 0.0 { 0 } else { self.rows - 1 };
        let y = ((self.first_row + row) as f32 + 0.5 + direction / 2.0) / frame.rows as f32;
        let left = self.left.x_beyond(row, direction, frame.spacing).unwrap_or(0.0);
        let right = self.right.x_beyond(row, direction, frame.spacing).unwrap_or(1.0);
        [Vec2::new(left, y), Vec2::new(right.max(left), y)]
    }
}
