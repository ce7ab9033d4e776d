//! A bounding volume hierarchy over shapes, which the GPU walks for each ray.
//!
//! Its nodes are in depth-first order, so a walk needs no stack: a ray that meets a node's box goes on to the next
//! node, and one that misses goes on at the node's `skip`.

use glam::Vec3;

use super::shapes::{Aabb, Shape};

#[derive(Clone, Copy, Debug)]
pub struct BvhNode {
    pub bounds: Aabb,
    /// The first node that is not below this one.
    pub skip: u32,
    /// A leaf's shape.
    pub shape: Option<u32>,
}

#[derive(Clone, Copy)]
struct Leaf {
    bounds: Aabb,
    shape: u32,
}

/// Building it again reuses its memory.
#[derive(Default)]
pub struct Bvh {
    pub shapes: Vec<Shape>,
    nodes: Vec<BvhNode>,
    leaves: Vec<Leaf>,
}

impl Bvh {
    pub fn nodes(&self) -> &[BvhNode] {
        &self.nodes
    }

    /// Makes the nodes for the shapes as they are now.
    pub fn build(&mut self) {
        self.nodes.clear();
        self.leaves.clear();
        for (shape, index) in self.shapes.iter().zip(0..) {
            self.leaves.push(Leaf { bounds: shape.world_box, shape: index });
        }
        if !self.leaves.is_empty() {
            add_subtree(&mut self.leaves, &mut self.nodes);
        }
    }

    /// Panics unless each shape has one leaf, and each node's box holds those below it.
    #[cfg(test)]
    pub fn validate(&self) {
        let mut shapes: Vec<u32> = self.nodes.iter().filter_map(|node| node.shape).collect();
        shapes.sort_unstable();
        assert!(shapes.into_iter().eq(0..self.shapes.len() as u32));
        for (index, node) in self.nodes.iter().enumerate() {
            for below in &self.nodes[index + 1..node.skip as usize] {
                assert!(below.skip <= node.skip);
                assert!(node.bounds.low.cmple(below.bounds.low).all());
                assert!(node.bounds.high.cmpge(below.bounds.high).all());
            }
            if let Some(shape) = node.shape {
                assert_eq!((node.bounds, node.skip as usize), (self.shapes[shape as usize].world_box, index + 1));
            }
        }
    }
}

fn add_subtree(leaves: &mut [Leaf], nodes: &mut Vec<BvhNode>) {
    let index = nodes.len();
    if let [leaf] = leaves {
        nodes.push(BvhNode { bounds: leaf.bounds, skip: index as u32 + 1, shape: Some(leaf.shape) });
        return;
    }
    let mut bounds = Aabb { low: Vec3::INFINITY, high: Vec3::NEG_INFINITY };
    for leaf in leaves.iter() {
        bounds = bounds.union(leaf.bounds);
    }
    nodes.push(BvhNode { bounds, skip: 0, shape: None });
    let middle = partition(leaves, bounds);
    add_subtree(&mut leaves[..middle], nodes);
    add_subtree(&mut leaves[middle..], nodes);
    nodes[index].skip = nodes.len() as u32;
}

/// Orders the leaves into two groups along the longest axis of `bounds`, and returns where the second starts.
fn partition(leaves: &mut [Leaf], bounds: Aabb) -> usize {
    let axis = (bounds.high - bounds.low).max_position();
    let width = |bounds: Aabb| bounds.high[axis] - bounds.low[axis];

    // A shape as wide as the rest together, such as the ground, would make every box above it as wide. Such shapes
    // go last, since a ray that is stopped by anything else need not march them.
    let mut first_wide = leaves.len();
    for index in (0..leaves.len()).rev() {
        if 2.0 * width(leaves[index].bounds) > width(bounds) {
            first_wide -= 1;
            leaves.swap(index, first_wide);
        }
    }
    if 0 < first_wide && first_wide < leaves.len() {
        return first_wide;
    }

    let middle = leaves.len() / 2;
    let centre = |leaf: &Leaf| leaf.bounds.low[axis] + leaf.bounds.high[axis];
    leaves.select_nth_unstable_by(middle, |a, b| centre(a).total_cmp(&centre(b)));
    middle
}
