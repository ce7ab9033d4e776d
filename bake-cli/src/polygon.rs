//! Convex polygons, with corners of any type.

/// The part of a polygon where `height` is not negative (Sutherland and Hodgman, 1974).
///
/// `lerp` makes the corner that lies a given share of the way from one corner to another.
pub fn clip<C: Copy>(polygon: &[C], height: impl Fn(&C) -> f64, lerp: impl Fn(C, C, f64) -> C) -> Vec<C> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for [from, to] in edges(polygon) {
        let from_height = height(&from);
        let to_height = height(&to);
        if from_height >= 0.0 {
            kept.push(from);
        }
        if from_height * to_height < 0.0 {
            kept.push(lerp(from, to, from_height / (from_height - to_height)));
        }
    }
    kept
}

/// The two ends of each edge.
pub fn edges<C: Copy>(polygon: &[C]) -> impl Iterator<Item = [C; 2]> {
    (0..polygon.len()).map(|at| [polygon[at], polygon[(at + 1) % polygon.len()]])
}

/// Triangles that cover a polygon.
pub fn fan<C: Copy>(polygon: &[C]) -> impl Iterator<Item = [C; 3]> {
    polygon.array_windows().map(|&[_, b, c]| [polygon[0], b, c])
}

/// The corner that a triangle's longest edge starts from.
#[inline(always)]
pub fn longest_edge<C: Copy, L: PartialOrd>([a, b, c]: [C; 3], distance: impl Fn(C, C) -> L) -> usize {
    let [first, second, third] = [distance(a, b), distance(b, c), distance(c, a)];
    if (third > first) & (third > second) { 2 } else { usize::from(second > first) }
}

/// What belongs to a triangle's corners or edges, starting from the one at `first`.
#[inline(always)]
pub fn turned<C: Copy>(three: &[C; 3], first: usize) -> [C; 3] {
    let [a, b, c] = [[0, 1, 2], [1, 2, 0], [2, 0, 1]][first];
    [three[a], three[b], three[c]]
}
