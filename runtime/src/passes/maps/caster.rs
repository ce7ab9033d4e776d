//! What the host draws into the maps. It borrows the host's own buffers, so a list allocates nothing.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use glam::{DAffine3, Vec3, Vec4};

use crate::compat::wgpu;

/// One attribute in a vertex buffer.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Attribute<'a> {
    /// The buffer.
    pub buffer: &'a wgpu::Buffer,
    /// Where the first value is.
    pub offset: u64,
    /// The bytes from one value to the next.
    pub stride: u32,
}

impl<'a> Attribute<'a> {
    /// Values of `stride` bytes from the buffer's start.
    pub fn new(buffer: &'a wgpu::Buffer, stride: u32) -> Self {
        Self { buffer, offset: 0, stride }
    }
}

/// Casts only where a texture's alpha reaches the cutoff.
#[derive(Clone, Copy, Debug)]
pub struct Cutout<'a> {
    /// `Float32x2`. The texture repeats.
    pub uvs: Attribute<'a>,
    /// A filterable texture.
    pub texture: &'a wgpu::TextureView,
    /// The least alpha that is solid.
    pub cutoff: f32,
}

/// Casts a pose.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Skin<'a> {
    /// `Uint16x4`.
    pub joints: Attribute<'a>,
    /// `Float32x4`.
    pub weights: Attribute<'a>,
    /// A storage buffer of 4×4 matrices, from the bind pose to the caster's space.
    pub palette: &'a wgpu::Buffer,
}

/// Sways each copy about its root, as `shadow_wind` in [`WIND_WGSL`](super::WIND_WGSL) does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wind {
    /// How far a point one unit above the root moves at most.
    pub sway: Vec3,
    /// Advance it with time; it repeats every 2π.
    pub phase: f32,
}

impl Wind {
    /// What `shadow_wind` takes.
    pub fn to_vec4(self) -> Vec4 {
        self.sway.extend(self.phase)
    }
}

/// A triangle list, both faces of which cast.
#[derive(Clone, Debug)]
pub struct Caster<'a> {
    /// `Float32x3`.
    pub positions: Attribute<'a>,
    /// The index buffer, if there is one.
    pub indices: Option<(&'a wgpu::Buffer, wgpu::IndexFormat)>,
    /// Which indices, or which vertices.
    pub range: Range<u32>,
    /// From its own space to the world.
    pub transform: DAffine3,
    /// Draws it every frame, in the dynamic layer. Skinned and wind-blown casters always are.
    pub moving: bool,
    /// Makes it a cut-out.
    pub cutout: Option<Cutout<'a>>,
    /// Makes it skinned.
    pub skin: Option<Skin<'a>>,
    /// Makes it a batch: a 4×4 matrix into its space for each copy, and how many.
    pub copies: Option<(Attribute<'a>, u32)>,
    /// Makes it sway.
    pub wind: Option<Wind>,
    /// Makes it glass, which writes no depth and colours the sun by this.
    pub glass: Option<[f32; 3]>,
}

impl<'a> Caster<'a> {
    /// A still, rigid, opaque mesh.
    pub fn new(positions: Attribute<'a>, range: Range<u32>, transform: DAffine3) -> Self {
        Self {
            positions,
            indices: None,
            range,
            transform,
            moving: false,
            cutout: None,
            skin: None,
            copies: None,
            wind: None,
            glass: None,
        }
    }

    pub(super) fn moves(&self) -> bool {
        self.moving || self.skin.is_some() || self.wind.is_some()
    }

    pub(super) fn is_glass(&self) -> bool {
        self.glass.is_some()
    }

    pub(super) fn vertex_buffers(&self) -> VertexBuffers<Attribute<'a>> {
        VertexBuffers {
            positions: Some(self.positions),
            uvs: self.cutout.map(|cutout| cutout.uvs),
            joints: self.skin.map(|skin| skin.joints),
            weights: self.skin.map(|skin| skin.weights),
            copies: self.copies.map(|(matrices, _)| matrices),
        }
    }

    /// Hashes all that a cached layer's picture of it depends on, but for what is in its buffers.
    pub(super) fn hash_into(&self, hasher: &mut impl Hasher) {
        self.vertex_buffers().hash(hasher);
        self.indices.hash(hasher);
        self.range.hash(hasher);
        self.copies.hash(hasher);
        self.transform.to_cols_array().map(f64::to_bits).hash(hasher);
        self.cutout.map(|cutout| (cutout.texture, cutout.cutoff.to_bits())).hash(hasher);
        self.glass.map(|colour| colour.map(f32::to_bits)).hash(hasher);
    }
}

/// Something for each vertex buffer that a caster has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct VertexBuffers<T> {
    pub positions: Option<T>,
    pub uvs: Option<T>,
    pub joints: Option<T>,
    pub weights: Option<T>,
    pub copies: Option<T>,
}

impl<T> VertexBuffers<T> {
    /// In the order of their slots.
    pub fn in_order(self) -> [Option<T>; 5] {
        [self.positions, self.uvs, self.joints, self.weights, self.copies]
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> VertexBuffers<U> {
        let [positions, uvs, joints, weights, copies] = self.in_order().map(|buffer| buffer.map(&convert));
        VertexBuffers { positions, uvs, joints, weights, copies }
    }
}
