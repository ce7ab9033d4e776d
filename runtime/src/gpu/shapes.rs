//! The shapes and the nodes of the three BVHs, packed one BVH after another.

use bytemuck::Zeroable;
use glam::Mat4;
use shadowbake_shaders::codes;
use wgpu::BufferUsages;

use super::bind;
use crate::compat::wgpu;
use crate::layout::{GpuNode, GpuShape};
use crate::scene::{Bvh, BvhChanges, BvhNode, Casters, Shape, ShapeKind};
use crate::stream::Stream;

/// A BVH has fewer than twice as many nodes as shapes.
const NODES_PER_SHAPE: usize = 2;
/// Shapes are packed and written this many at a time, so that a huge scene needs no second copy.
const SHAPES_PER_WRITE: usize = 1 << 14;

/// Where each BVH's shapes start.
#[derive(Clone, Copy, Default, PartialEq)]
struct Starts {
    moving: usize,
    proxies: usize,
}

pub struct ShapeBuffers {
    pub shapes: wgpu::Buffer,
    pub nodes: wgpu::Buffer,
    starts: Starts,
    /// Scratch space.
    packed_shapes: Vec<GpuShape>,
    packed_nodes: Vec<GpuNode>,
}

impl ShapeBuffers {
    pub fn max_shapes(device: &wgpu::Device) -> usize {
        let bytes_per_shape = size_of::<GpuShape>().max(NODES_PER_SHAPE * size_of::<GpuNode>());
        (bind::max_storage_bytes(device) / bytes_per_shape as u64) as usize
    }

    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            shapes: bind::buffer(device, "shadowbake shapes", 0, BufferUsages::STORAGE),
            nodes: bind::buffer(device, "shadowbake nodes", 0, BufferUsages::STORAGE),
            starts: Starts::default(),
            packed_shapes: Vec::new(),
            packed_nodes: Vec::new(),
        }
    }

    /// Writes what has changed, and returns whether a buffer was replaced.
    pub fn update(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        casters: &Casters,
        changes: &BvhChanges,
        stream: &Stream,
    ) -> bool {
        let moving = casters.still.shapes.len();
        let starts = Starts { moving, proxies: moving + casters.moving.shapes.len() };
        let earlier = std::mem::replace(&mut self.starts, starts);
        let count = starts.proxies + casters.proxies.shapes.len();
        let shapes_replaced = bind::fit_buffer(device, &mut self.shapes, count * size_of::<GpuShape>());
        let nodes_replaced = bind::fit_buffer(device, &mut self.nodes, count * NODES_PER_SHAPE * size_of::<GpuNode>());
        let replaced = shapes_replaced || nodes_replaced;

        // A volume's shape says where its top grid starts.
        let volumes_are_stale = replaced || stream.uploads().tops_moved;
        if changes.still_rebuilt || volumes_are_stale {
            self.write_bvh(queue, &casters.still, 0, stream);
        }
        for run in &changes.removed_shapes {
            self.write_shapes(queue, &casters.still.shapes[run.clone()], run.start, stream);
        }
        if changes.moving_rebuilt || volumes_are_stale || starts.moving != earlier.moving {
            self.write_bvh(queue, &casters.moving, starts.moving, stream);
        }
        if changes.proxies_rebuilt || replaced || starts.proxies != earlier.proxies {
            self.write_bvh(queue, &casters.proxies, starts.proxies, stream);
        }
        replaced
    }

    /// The first node and the node count of each BVH, in the order that the shaders have them.
    pub fn node_ranges(&self, casters: &Casters) -> [[u32; 4]; 3] {
        let range = |bvh: &Bvh, start: usize| [(NODES_PER_SHAPE * start) as u32, bvh.nodes().len() as u32, 0, 0];
        [
            range(&casters.proxies, self.starts.proxies),
            range(&casters.still, 0),
            range(&casters.moving, self.starts.moving),
        ]
    }

    fn write_bvh(&mut self, queue: &wgpu::Queue, bvh: &Bvh, first_shape: usize, stream: &Stream) {
        self.write_shapes(queue, &bvh.shapes, first_shape, stream);
        let mut offset = first_shape * NODES_PER_SHAPE * size_of::<GpuNode>();
        for nodes in bvh.nodes().chunks(SHAPES_PER_WRITE) {
            self.packed_nodes.clear();
            self.packed_nodes.extend(nodes.iter().map(|node| pack_node(node, first_shape as u32)));
            bind::write(queue, &self.nodes, offset as u64, bytemuck::cast_slice(&self.packed_nodes));
            offset += size_of_val(&self.packed_nodes[..]);
        }
    }

    fn write_shapes(&mut self, queue: &wgpu::Queue, shapes: &[Shape], first_shape: usize, stream: &Stream) {
        let mut offset = first_shape * size_of::<GpuShape>();
        for shapes in shapes.chunks(SHAPES_PER_WRITE) {
            self.packed_shapes.clear();
            self.packed_shapes.extend(shapes.iter().map(|shape| pack_shape(shape, stream)));
            bind::write(queue, &self.shapes, offset as u64, bytemuck::cast_slice(&self.packed_shapes));
            offset += size_of_val(&self.packed_shapes[..]);
        }
    }
}

fn pack_node(node: &BvhNode, first_shape: u32) -> GpuNode {
    let shape = node.shape.map_or(codes::NO_SHAPE, |shape| first_shape + shape);
    GpuNode { low: node.bounds.low, high: node.bounds.high, skip: node.skip, shape }
}

/// `SbShape` in `scene.wgsl` says what `kind`, `size` and `extent` mean for each kind of shape.
fn pack_shape(shape: &Shape, stream: &Stream) -> GpuShape {
    let [first_row, second_row, third_row, _] = Mat4::from(shape.to_local).transpose().to_cols_array_2d();
    let common = GpuShape {
        to_local: [first_row, second_row, third_row],
        low: shape.local_box.low,
        high: shape.local_box.high,
        voxel: shape.voxel,
        ..Zeroable::zeroed()
    };
    match shape.kind {
        ShapeKind::Volume { id, top_bricks, finest_voxel, is_veil } => {
            let flag = if is_veil { codes::VEIL } else { 0 };
            let kind = stream.first_top(id).map_or(codes::REMOVED, |first| flag | first as u32);
            GpuShape { kind, size: top_bricks.as_vec3(), extent: finest_voxel, ..common }
        }
        ShapeKind::Proxy { half_sides, radius } => {
            GpuShape { kind: codes::PROXY, size: half_sides, extent: radius, ..common }
        }
        ShapeKind::HostField => GpuShape { kind: codes::HOST, ..common },
        ShapeKind::Removed => GpuShape { kind: codes::REMOVED, ..common },
    }
}
