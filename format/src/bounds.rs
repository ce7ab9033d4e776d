//! Boxes, and what a transform does to lengths.

use glam::{DAffine3, DMat3, DVec3};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Bounds {
    /// Holds nothing; the identity of [`Bounds::union`].
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The smallest box around the points.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// The smallest box around both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The middle.
    pub fn centre(self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    /// The lengths of the sides.
    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// The box with `margin` added on every side.
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The smallest axis-aligned box around the transformed box.
    pub fn transformed(self, transform: DAffine3) -> Self {
        let centre = transform.transform_point3(self.centre());
        let half = transform.matrix3.abs() * self.size() / 2.0;
        Self { min: centre - half, max: centre + half }
    }

    /// How far outside the box a point is.
    pub fn distance(self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length()
    }

    pub(crate) fn is_valid(self) -> bool {
        self.size().is_finite() && self.min.cmple(self.max).all()
    }
}

/// The least and the most that a matrix stretches any length: its extreme singular values.
pub fn stretches(matrix: DMat3) -> (f64, f64) {
    // Jacobi rotations make the columns orthogonal. They need only square roots, so every platform agrees.
    let mut columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    for (i, j) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(18) {
        let a = columns[i];
        let b = columns[j];
        let overlap = a.dot(b);
        if overlap * overlap > 1e-24 * a.length_squared() * b.length_squared() {
            let ratio = (b.length_squared() - a.length_squared()) / (2.0 * overlap);
            let tangent = ratio.signum() / (ratio.abs() + (1.0 + ratio * ratio).sqrt());
            let cosine = (1.0 + tangent * tangent).sqrt().recip();
            columns[i] = (a - b * tangent) * cosine;
            columns[j] = (b + a * tangent) * cosine;
        }
    }
    let lengths = DVec3::from_array(columns.map(DVec3::length));
    (lengths.min_element(), lengths.max_element())
}

/// The rotation and translation of a transform. This is how a named part is placed, with its scale baked in.
pub fn without_scale(transform: DAffine3) -> DAffine3 {
    let x = transform.matrix3.x_axis.normalize_or(DVec3::X);
    let y = transform.matrix3.y_axis.reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    DAffine3::from_cols(x, y, x.cross(y), transform.translation)
}
