//! Volumes, proxies and the host's field as the shapes that rays march through.

use glam::{Affine3A, DAffine3, DVec3, UVec3, Vec3};
use shadowbake_format::{Bounds, VolumeKind};

use super::instance::PlacedVolume;
use super::packs::VolumeId;
use crate::frame::Proxy;

/// A proxy's outline is right to this share of its size.
const PROXY_PRECISION: f32 = 0.02;
/// A ray may be lifted, and a surface thickened, by about a voxel. A shape's box has room for both.
const MARGIN_VOXELS: f64 = 1.5;

/// Where the host's own distance function casts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostShape {
    /// From the space that the function is written in to the world.
    pub transform: DAffine3,
    /// A box around all its surfaces, in that space.
    pub bounds: Bounds,
    /// How far the drawn surface may be from the function's zero, in that space.
    pub tolerance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapeKind {
    /// Its own space counts top bricks from the corner of its grid.
    Volume {
        id: VolumeId,
        top_bricks: UVec3,
        finest_voxel: f32,
        is_veil: bool,
    },
    /// A box with a radius around it.
    Proxy {
        half_sides: Vec3,
        radius: f32,
    },
    HostField,
    /// Left in its BVH, so that the BVH need not be built again.
    Removed,
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    pub low: Vec3,
    pub high: Vec3,
}

impl Aabb {
    pub const ZERO: Self = Self { low: Vec3::ZERO, high: Vec3::ZERO };

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Of three of its sides.
    pub fn area(self) -> f32 {
        let size = self.high - self.low;
        size.x * size.y + size.y * size.z + size.z * size.x
    }
}

impl From<Bounds> for Aabb {
    fn from(bounds: Bounds) -> Self {
        Self { low: bounds.min.as_vec3(), high: bounds.max.as_vec3() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub kind: ShapeKind,
    /// From the anchor's space to its own.
    pub to_local: Affine3A,
    pub local_box: Aabb,
    /// Its box in the anchor's space.
    pub world_box: Aabb,
    /// The voxel size that its surfaces are as good as, in its own space.
    pub voxel: f32,
}

impl Shape {
    /// `None` if it is flattened to nothing, or is not finite.
    fn new(kind: ShapeKind, voxel: f32, bounds: Bounds, to_world: DAffine3, anchor: DVec3) -> Option<Self> {
        let from_local = DAffine3::from_translation(-anchor) * to_world;
        let to_local = from_local.inverse().as_affine3a();
        let bounds = bounds.grown(MARGIN_VOXELS * f64::from(voxel));
        let world_box = Aabb::from(bounds.transformed(from_local));
        let is_usable = voxel > 0.0 && to_local.is_finite() && (world_box.high - world_box.low).is_finite();
        is_usable.then_some(Self { kind, to_local, local_box: bounds.into(), world_box, voxel })
    }

    pub fn of_volume(PlacedVolume { id, volume, to_world }: PlacedVolume, anchor: DVec3) -> Option<Self> {
        let grid = volume.grid;
        let brick_side = grid.brick_side();
        let finest_voxel = (volume.finest_voxel() / brick_side) as f32;
        let is_veil = volume.kind == VolumeKind::Veil;
        let kind = ShapeKind::Volume { id, top_bricks: grid.size, finest_voxel, is_veil };
        // Where only a veil's top grid is resident, its density has spread by that grid's voxels.
        let spread = if is_veil { volume.bounds.grown(MARGIN_VOXELS * grid.voxel) } else { volume.bounds };
        let bounds =
            Bounds { min: (spread.min - grid.origin) / brick_side, max: (spread.max - grid.origin) / brick_side };
        Self::new(kind, (volume.sheet_voxel / brick_side) as f32, bounds, to_world * grid.to_volume(), anchor)
    }

    pub fn of_proxy(proxy: &Proxy, anchor: DVec3) -> Option<Self> {
        let kind = ShapeKind::Proxy { half_sides: proxy.core, radius: proxy.radius };
        let half = proxy.core + proxy.radius;
        let voxel = PROXY_PRECISION * half.min_element().max(0.1 * half.max_element());
        let bounds = Bounds { min: -half.as_dvec3(), max: half.as_dvec3() };
        let to_world = DAffine3::from_rotation_translation(proxy.rotation.as_dquat().normalize(), proxy.centre);
        Self::new(kind, voxel, bounds, to_world, anchor)
    }

    pub fn of_host_field(host: &HostShape, anchor: DVec3) -> Option<Self> {
        let voxel = (2.0 * host.tolerance).max(host.bounds.size().max_element() as f32 * 1e-6);
        Self::new(ShapeKind::HostField, voxel, host.bounds, host.transform, anchor)
    }
}
