//! Volumes, proxies and the host's field as the shapes that the shaders march.

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3, Mat4, Vec3};
use shadowbake_format::{Bounds, Volume};

use super::tree::Tree;
use crate::Proxy;
use crate::layout::{self, GpuShape};

/// A proxy's outline is right to this share of its size.
const PROXY_PRECISION: f32 = 0.02;

/// Adds a shape with the given bounds in its own space. One that is flattened to nothing, or not finite, is left out.
fn add(tree: &mut Tree, shape: GpuShape, bounds: Bounds, from_local: DAffine3) {
    let rows = Mat4::from(from_local.inverse().as_affine3a()).transpose().to_cols_array_2d();
    // A ray may be lifted, and a surface thickened, by about a voxel.
    let bounds = bounds.grown(1.5 * f64::from(shape.voxel));
    let world = bounds.transformed(from_local);
    if rows.as_flattened().iter().all(|number| number.is_finite()) && world.size().as_vec3().is_finite() {
        let shape = GpuShape {
            to_local: [rows[0], rows[1], rows[2]],
            low: bounds.min.as_vec3(),
            high: bounds.max.as_vec3(),
            ..shape
        };
        tree.add(shape, world.min.as_vec3(), world.max.as_vec3());
    }
}

/// `transform` is from the volume's space to the anchor's.
pub fn add_volume(tree: &mut Tree, volume: &Volume, top: u32, transform: DAffine3) {
    let grid = volume.grid;
    let [voxel, extent] = [volume.sheet_voxel, volume.finest_voxel()].map(|size| (size / grid.brick_side()) as f32);
    let shape = GpuShape { size: grid.size.as_vec3(), kind: top, voxel, extent, ..Zeroable::zeroed() };
    let [min, max] = [volume.bounds.min, volume.bounds.max].map(|corner| (corner - grid.origin) / grid.brick_side());
    add(tree, shape, Bounds { min, max }, transform * grid.to_volume());
}

pub fn add_proxy(tree: &mut Tree, proxy: &Proxy, anchor: DVec3) {
    let half = proxy.core + proxy.radius;
    let voxel = PROXY_PRECISION * half.min_element().max(0.1 * half.max_element());
    let shape = GpuShape { size: proxy.core, kind: layout::PROXY, voxel, extent: proxy.radius, ..Zeroable::zeroed() };
    let transform = DAffine3::from_rotation_translation(proxy.rotation.as_dquat().normalize(), proxy.centre - anchor);
    if voxel > 0.0 {
        add(tree, shape, Bounds { min: -half.as_dvec3(), max: half.as_dvec3() }, transform);
    }
}

/// Where the host's own distance function casts.
#[derive(Clone, Copy, Debug)]
pub struct HostShape {
    /// From the space that the function is written in to the world.
    pub transform: DAffine3,
    /// A box around all its surfaces, in that space.
    pub bounds: Bounds,
    /// How far the drawn surface may be from the function's zero, in that space.
    pub tolerance: f32,
}

pub fn add_host(tree: &mut Tree, host: &HostShape, anchor: DVec3) {
    let voxel = (2.0 * host.tolerance).max(host.bounds.size().max_element() as f32 * 1e-6);
    let shape = GpuShape { size: Vec3::ZERO, kind: layout::HOST, voxel, ..Zeroable::zeroed() };
    add(tree, shape, host.bounds, DAffine3::from_translation(-anchor) * host.transform);
}
