//! A bounding-box tree over shapes, which the GPU walks for each ray. Rebuilding it reuses its memory.

use glam::Vec3;

use crate::layout::{GpuNode, GpuShape, NO_SHAPE};

#[derive(Default)]
pub struct Tree {
    pub shapes: Vec<GpuShape>,
    pub nodes: Vec<GpuNode>,
    leaves: Vec<GpuNode>,
}

impl Tree {
    pub fn clear(&mut self) {
        self.shapes.clear();
        self.nodes.clear();
        self.leaves.clear();
    }

    pub fn add(&mut self, shape: GpuShape, low: Vec3, high: Vec3) {
        self.leaves.push(GpuNode { low, high, skip: 0, shape: self.shapes.len() as u32 });
        self.shapes.push(shape);
    }

    /// `first_shape` is where its shapes will start in the buffer.
    pub fn build(&mut self, first_shape: usize) {
        self.nodes.clear();
        if !self.leaves.is_empty() {
            build(&mut self.leaves, first_shape as u32, &mut self.nodes);
        }
    }
}

fn build(leaves: &mut [GpuNode], first_shape: u32, nodes: &mut Vec<GpuNode>) {
    let at = nodes.len();
    if let [leaf] = leaves {
        return nodes.push(GpuNode { skip: at as u32 + 1, shape: first_shape + leaf.shape, ..*leaf });
    }
    let (low, high) = leaves
        .iter()
        .fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), leaf| (low.min(leaf.low), high.max(leaf.high)));
    nodes.push(GpuNode { low, high, skip: 0, shape: NO_SHAPE });

    // A shape as wide as the rest together, such as the ground, would make every box above it as wide. Such shapes
    // go last, since a ray that is stopped by anything else need not march them.
    let axis = (high - low).max_position();
    let mut middle = leaves.len();
    for at in (0..leaves.len()).rev() {
        if 2.0 * (leaves[at].high[axis] - leaves[at].low[axis]) > high[axis] - low[axis] {
            middle -= 1;
            leaves.swap(at, middle);
        }
    }
    if middle == 0 || middle == leaves.len() {
        middle = leaves.len() / 2;
        leaves.select_nth_unstable_by(middle, |a, b| {
            (a.low[axis] + a.high[axis]).total_cmp(&(b.low[axis] + b.high[axis]))
        });
    }
    let (first, second) = leaves.split_at_mut(middle);
    build(first, first_shape, nodes);
    build(second, first_shape, nodes);
    nodes[at].skip = nodes.len() as u32;
}
