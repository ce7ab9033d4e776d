//! Placed meshes, and the soups that are made of them.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use shadowbake_format::Bounds;

use crate::import::{Mesh, Span, Triangle};
use crate::settings::Settings;
use crate::voxel::{Role, Run, Soup};

/// How many triangles stand for all, in judging a model's shape.
const SAMPLED_TRIANGLES: usize = 4096;

/// A mesh, and its transform into a volume.
#[derive(Clone, Copy)]
pub struct Piece {
    pub mesh: usize,
    pub transform: DAffine3,
}

impl Piece {
    /// Whether it lays each axis along an axis, so that a tight box stays tight.
    fn keeps_axes(&self) -> bool {
        (0..3).all(|axis| self.transform.matrix3.row(axis).cmpne(DVec3::ZERO).bitmask().count_ones() <= 1)
    }

    #[inline]
    pub fn place(&self, triangle: &Triangle) -> PlacedTriangle {
        // Written out, here and in `relative_to`, as `map` slows the bake of a dense mesh by about 2%.
        let place = |corner: usize| self.transform.transform_point3(triangle[corner].as_dvec3());
        PlacedTriangle([place(0), place(1), place(2)])
    }
}

/// A triangle in double precision, which it needs until it is moved near its volume's origin.
#[derive(Clone, Copy)]
pub struct PlacedTriangle(pub [DVec3; 3]);

impl PlacedTriangle {
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.0)
    }

    /// The length of its longest edge.
    pub fn length(&self) -> f64 {
        let [a, b, c] = self.0;
        a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a)).sqrt()
    }

    /// Its height over its longest edge.
    pub fn width(&self) -> f64 {
        let [a, b, c] = self.0;
        (b - a).cross(c - a).length() / self.length().max(f64::MIN_POSITIVE)
    }

    /// The middle coordinate along each axis. One stray corner does not move it.
    fn median(&self) -> DVec3 {
        let [a, b, c] = self.0;
        a.min(b).max(a.max(b).min(c))
    }

    #[inline]
    pub fn relative_to(&self, anchor: DVec3) -> Triangle {
        let [a, b, c] = self.0;
        [(a - anchor).as_vec3(), (b - anchor).as_vec3(), (c - anchor).as_vec3()]
    }
}

/// Triangles that are taken at even steps through a model.
pub struct Sample {
    pub triangles: Vec<PlacedTriangle>,
    /// For each of them, whether it is a cut-out.
    pub is_cut_out: Vec<bool>,
}

/// The box that holds nearly all of some triangles, whatever a few stray ones do. There must be at least one.
pub fn core<'a>(triangles: impl Iterator<Item = &'a PlacedTriangle>) -> Bounds {
    let medians: Vec<DVec3> = triangles.map(PlacedTriangle::median).collect();
    let ignored = medians.len() / 100;
    let range_along = |axis: usize| {
        let mut places: Vec<f64> = medians.iter().map(|median| median[axis]).collect();
        let (_, &mut most, _) = places.select_nth_unstable_by(medians.len() - 1 - ignored, f64::total_cmp);
        let (_, &mut least, _) = places.select_nth_unstable_by(ignored, f64::total_cmp);
        (least, most)
    };
    let (least, most): (Vec<_>, Vec<_>) = (0..3).into_par_iter().map(range_along).unzip();
    Bounds { min: DVec3::from_slice(&least), max: DVec3::from_slice(&most) }
}

/// A model's meshes, with what planning needs to know of them.
pub struct Meshes<'a> {
    pub list: &'a [Mesh],
    boxes: Vec<Bounds>,
    settings: &'a Settings,
}

impl<'a> Meshes<'a> {
    pub fn new(list: &'a [Mesh], settings: &'a Settings) -> Self {
        Self { list, boxes: list.par_iter().map(Mesh::bounds).collect(), settings }
    }

    pub fn count_triangles<'p>(&self, pieces: impl IntoIterator<Item = &'p Piece>) -> usize {
        pieces.into_iter().map(|piece| self.list[piece.mesh].triangles.len()).sum()
    }

    /// A box around a piece, which is not tight if the piece is turned.
    pub fn loose_bounds(&self, piece: &Piece) -> Bounds {
        self.boxes[piece.mesh].transformed(piece.transform)
    }

    /// The smallest box around the pieces. It transforms every vertex only of those whose boxes could widen it.
    pub fn tight_bounds(&self, pieces: &[Piece]) -> Bounds {
        let around = |piece: &Piece, most_corners: usize| {
            let corners = self.list[piece.mesh].triangles.as_flattened();
            let some = corners.iter().step_by(corners.len().div_ceil(most_corners));
            Bounds::around(some.map(|corner| piece.transform.transform_point3(corner.as_dvec3())))
        };
        let inner = pieces.iter().fold(Bounds::EMPTY, |bounds, piece| bounds.union(around(piece, 4)));
        let widen = |bounds: Bounds, piece: &Piece| {
            if piece.keeps_axes() {
                let Bounds { min, max } = self.boxes[piece.mesh];
                return bounds.union(Bounds::around([min, max].map(|corner| piece.transform.transform_point3(corner))));
            }
            let with_margin = bounds.grown(1e-9);
            let is_within = with_margin.union(self.loose_bounds(piece)) == with_margin;
            if is_within { bounds } else { bounds.union(around(piece, usize::MAX)) }
        };
        pieces.par_chunks(256).map(|some| some.iter().fold(inner, widen)).reduce(|| inner, Bounds::union)
    }

    pub fn sample(&self, pieces: &[Piece]) -> Sample {
        // An odd step, so that it does not take the same half of every quad.
        let step = self.count_triangles(pieces).div_ceil(SAMPLED_TRIANGLES) | 1;
        let mut sample = Sample { triangles: Vec::new(), is_cut_out: Vec::new() };
        let mut next = 0;
        for piece in pieces {
            let mesh = &self.list[piece.mesh];
            while let Some(triangle) = mesh.triangles.get(next) {
                let span = &mesh.spans[mesh.spans.partition_point(|span| span.triangles.end <= next)];
                sample.triangles.push(piece.place(triangle));
                sample.is_cut_out.push(span.cutout.is_some());
                next += step;
            }
            next -= mesh.triangles.len();
        }
        sample
    }

    /// All the triangles of the pieces, measured from `anchor`.
    pub fn soup(&self, pieces: &[Piece], anchor: DVec3, role: Role) -> Soup {
        let mut triangles = Vec::with_capacity(self.count_triangles(pieces));
        let mut runs = Vec::new();
        for piece in pieces {
            let mesh = &self.list[piece.mesh];
            for span in &mesh.spans {
                let start = triangles.len();
                let own = mesh.triangles[span.triangles.clone()].par_iter().with_min_len(4096);
                triangles.par_extend(own.map(|triangle| piece.place(triangle).relative_to(anchor)));
                runs.push(Run { triangles: start..triangles.len(), ..self.run(piece.mesh, span) });
            }
        }
        self.finish_soup(triangles, runs, role)
    }

    /// An empty run with the settings of a span.
    pub fn run(&self, mesh: usize, span: &Span) -> Run {
        let metres = self.settings.voxel_metres.or(span.voxel_metres);
        let voxel = metres.map(|metres| metres * self.settings.units_per_metre);
        Run { triangles: 0..0, mesh, voxel, cutout: span.cutout.clone() }
    }

    pub fn finish_soup(&self, triangles: Vec<Triangle>, runs: Vec<Run>, role: Role) -> Soup {
        Soup::new(triangles, runs, role, self.settings.voxel_metres.is_some())
    }
}
