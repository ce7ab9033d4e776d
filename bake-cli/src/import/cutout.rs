//! Turns alpha into geometry: halves each triangle until its pieces are wholly solid or wholly clear.

use glam::{Vec2, Vec3};

use super::material::AlphaTest;
use super::model::Triangle;

/// A primitive is cut into about this many pieces at most, so that a forest does not fill the memory.
const PIECES_PER_PRIMITIVE: f32 = 400_000.0;
const MAX_HALVINGS: u32 = 24;

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    pub texel: Vec2,
    pub alpha: f32,
}

impl Corner {
    fn toward(self, other: Self, share: f32) -> Self {
        Self {
            position: self.position + (other.position - self.position) * share,
            texel: self.texel + (other.texel - self.texel) * share,
            alpha: self.alpha + (other.alpha - self.alpha) * share,
        }
    }
}

/// Appends the solid pieces, cut no finer than `finest`. Returns how many pieces each triangle gave.
pub fn cut(test: &AlphaTest, triangles: &[[Corner; 3]], finest: f32, out: &mut Vec<Triangle>) -> Vec<usize> {
    let mixed = triangles.iter().filter(|corners| verdict(test, corners).is_none());
    let (area, length) = mixed.fold((0.0, 0.0), |(area, length), [a, b, c]| {
        let (u, v) = (b.position - a.position, c.position - a.position);
        (area + u.cross(v).length() / 2.0, length + u.length() + v.length())
    });
    let finest = finest.max((4.0 * area / PIECES_PER_PRIMITIVE).sqrt()).max(length / PIECES_PER_PRIMITIVE);
    let counts = triangles.iter().map(|&corners| {
        let before = out.len();
        halve(test, corners, finest, MAX_HALVINGS, out);
        out.len() - before
    });
    counts.collect()
}

/// Whether all of a piece is solid or all is clear, if either.
fn verdict(test: &AlphaTest, [a, b, c]: &[Corner; 3]) -> Option<bool> {
    let (low, high) = (a.texel.min(b.texel).min(c.texel), a.texel.max(b.texel).max(c.texel));
    let [least, most] = test.texture.as_ref().map_or([1.0; 2], |texture| texture.range(low, high));
    let solid = test.factor * least * a.alpha.min(b.alpha).min(c.alpha) >= test.cutoff;
    let clear = test.factor * most * a.alpha.max(b.alpha).max(c.alpha) < test.cutoff;
    (solid || clear).then_some(solid)
}

/// Returns whether the piece was kept whole.
fn halve(test: &AlphaTest, mut corners: [Corner; 3], finest: f32, halvings: u32, out: &mut Vec<Triangle>) -> bool {
    let whole = corners.map(|corner| corner.position);
    let side = |at: usize| whole[at].distance_squared(whole[(at + 1) % 3]);
    let longest = (1..3).fold(0, |longest, at| if side(at) > side(longest) { at } else { longest });
    corners.rotate_left(longest);
    let [a, b, c] = corners;
    let middle = a.toward(b, 0.5);
    let solid = verdict(test, &corners).unwrap_or_else(|| {
        if halvings == 0 || side(longest) <= finest * finest {
            return verdict(test, &[middle.toward(c, 1.0 / 3.0); 3]) == Some(true);
        }
        let before = out.len();
        let both = halve(test, [a, middle, c], finest, halvings - 1, out)
            & halve(test, [middle, b, c], finest, halvings - 1, out);
        if both {
            out.truncate(before);
        }
        both
    });
    if solid {
        out.push(whole);
    }
    solid
}
