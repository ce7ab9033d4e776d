//! The alpha test of a cut-out, at a point and over a polygon.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use gltf::json::texture::WrappingMode;

use super::stencil::Stencils;
use crate::cache::hash::SourceHasher;
use crate::polygon;

/// To tell whether a triangle is uniform, it is divided into about this many parts along its length.
const CLASSIFIED_PARTS: f32 = 16.0;

/// What the alpha test needs to know of a point on a surface.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Paint {
    /// Its texture coordinates in texels, before wrapping.
    pub texel: Vec2,
    /// The alpha of its vertex colour.
    pub alpha: f32,
}

impl Paint {
    pub fn lerp(self, other: Self, share: f32) -> Self {
        Self {
            texel: self.texel + (other.texel - self.texel) * share,
            alpha: self.alpha + (other.alpha - self.alpha) * share,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    pub paint: Paint,
}

impl Corner {
    pub fn of_triangle(positions: [Vec3; 3], paint: [Paint; 3]) -> [Self; 3] {
        std::array::from_fn(|at| Self { position: positions[at], paint: paint[at] })
    }

    fn lerp(self, other: Self, share: f64) -> Self {
        let share = share as f32;
        Self {
            position: self.position + (other.position - self.position) * share,
            paint: self.paint.lerp(other.paint, share),
        }
    }
}

/// How much of a surface passes the alpha test.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Clear,
    Solid,
    /// Some of it, or it is not known.
    Mixed,
}

/// A surface is solid where the alpha of its texture times that of its vertices reaches `cutoff`.
#[derive(Clone)]
pub struct Cutout {
    pub cutoff: f32,
    pub texture: Option<StencilTexture>,
}

#[derive(Clone)]
pub struct StencilTexture {
    pub stencils: Arc<Stencils>,
    /// Along u and along v.
    pub wrap: [WrappingMode; 2],
}

/// What cuts out a run of triangles. Clones share their data.
#[derive(Clone)]
pub struct CutoutSurface {
    pub cutout: Cutout,
    /// At the corners of each triangle in the run.
    pub paint: Arc<[[Paint; 3]]>,
}

impl std::fmt::Debug for CutoutSurface {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("CutoutSurface").finish_non_exhaustive()
    }
}

impl CutoutSurface {
    pub fn hash(&self) -> u128 {
        let mut hasher = SourceHasher::new();
        hasher.value(self.cutout.cutoff);
        if let Some(texture) = &self.cutout.texture {
            hasher.value(texture.stencils.hash);
            hasher.value(texture.wrap.map(|mode| mode.as_gl_enum()));
        }
        hasher.list(&self.paint);
        hasher.finish()
    }
}

/// An axis-aligned box, as its lowest and highest corners.
pub type Region = [Vec3; 2];
pub const EVERYWHERE: Region = [Vec3::NEG_INFINITY, Vec3::INFINITY];

fn region_of(polygon: &[Corner]) -> Region {
    let positions = polygon.iter().map(|corner| corner.position);
    positions.fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[low, high], point| [low.min(point), high.max(point)])
}

impl Cutout {
    /// Whether all of a triangle is solid or all is clear, if that can be told quickly.
    pub fn classify(&self, corners: [Corner; 3]) -> Coverage {
        let [low, high] = region_of(&corners);
        let overall = Cell::new(None);
        let is_undecided = |_| overall.get() != Some(Coverage::Mixed);
        self.divide(&corners, (high - low).max_element() / CLASSIFIED_PARTS, &is_undecided, &mut |_, coverage| {
            let agrees = overall.get().is_none_or(|earlier| earlier == coverage);
            overall.set(Some(if agrees { coverage } else { Coverage::Mixed }));
        });
        overall.get().unwrap_or(Coverage::Mixed)
    }

    /// Halves a convex polygon until each part is uniform or no longer than `size`, and visits the parts. It skips any
    /// whose box is not `wanted`.
    pub fn divide(
        &self,
        part: &[Corner],
        size: f32,
        wanted: &impl Fn(Region) -> bool,
        visit: &mut impl FnMut(&[Corner], Coverage),
    ) {
        let [low, high] = region_of(part);
        if part.len() < 3 || !wanted([low, high]) {
            return;
        }
        let coverage = self.coverage(part);
        let axis = (high - low).max_position();
        let middle = low[axis].midpoint(high[axis]);
        let can_halve = high[axis] - low[axis] > size && low[axis] < middle && middle < high[axis];
        if coverage != Coverage::Mixed || !can_halve {
            return visit(part, coverage);
        }
        for side in [-1.0, 1.0] {
            let mut half = polygon::clip(part, |corner| side * f64::from(corner.position[axis] - middle), Corner::lerp);
            // Rounding must not leave a corner past the cut, or the halving might never end.
            for Corner { position, .. } in &mut half {
                position[axis] = if side < 0.0 { position[axis].min(middle) } else { position[axis].max(middle) };
            }
            self.divide(&half, size, wanted, visit);
        }
    }

    #[inline(always)]
    pub(super) fn is_solid(&self, Paint { texel, alpha }: Paint) -> bool {
        if alpha < self.cutoff {
            return false;
        }
        let Some(StencilTexture { stencils, wrap }) = &self.texture else { return true };
        let x = wrap_texel(texel.x, stencils.width, wrap[0]);
        let y = wrap_texel(texel.y, stencils.height, wrap[1]);
        stencils.at(self.cutoff / alpha).is_solid(x, y)
    }

    /// Judges a polygon by the range of its vertex alphas and the rectangle around its texels.
    fn coverage(&self, polygon: &[Corner]) -> Coverage {
        let paints = || polygon.iter().map(|corner| corner.paint.texel.extend(corner.paint.alpha));
        let least = paints().fold(Vec3::INFINITY, Vec3::min);
        let most = paints().fold(Vec3::NEG_INFINITY, Vec3::max);
        if most.z < self.cutoff {
            return Coverage::Clear;
        }
        let mut any_solid = self.texture.is_none();
        let mut any_clear = least.z < self.cutoff;
        if let Some(StencilTexture { stencils, wrap }) = &self.texture {
            for columns in wrap_span(least.x, most.x, stencils.width, wrap[0]) {
                for rows in wrap_span(least.y, most.y, stencils.height, wrap[1]) {
                    let contents =
                        |alpha: f32| stencils.at(self.cutoff / alpha).contents(columns.clone(), rows.clone());
                    let at_most = contents(most.z);
                    any_solid |= at_most.solid;
                    any_clear |= if least.z == most.z { at_most.clear } else { contents(least.z).clear };
                }
            }
        }
        match (any_solid, any_clear) {
            (false, _) => Coverage::Clear,
            (true, false) => Coverage::Solid,
            (true, true) => Coverage::Mixed,
        }
    }
}

/// Rounds down. Plain x86-64 has no instruction for `floor`.
#[inline(always)]
fn floor_to_int(number: f32) -> i64 {
    let truncated = number as i32;
    i64::from(truncated) - i64::from(truncated as f32 > number)
}

/// The texel that a coordinate lands on once it is wrapped.
#[inline(always)]
fn wrap_texel(coordinate: f32, size: usize, mode: WrappingMode) -> usize {
    let texel = floor_to_int(coordinate);
    let size = size as i64;
    let wrapped = match mode {
        _ if (0..size).contains(&texel) => texel,
        WrappingMode::ClampToEdge => texel.clamp(0, size - 1),
        WrappingMode::MirroredRepeat if texel.div_euclid(size) % 2 != 0 => size - 1 - texel.rem_euclid(size),
        // Most textures are a power of two wide, which saves a division.
        _ if size.cast_unsigned().is_power_of_two() => texel & (size - 1),
        _ => texel.rem_euclid(size),
    };
    wrapped as usize
}

/// The one or two runs of texels that a span covers once it is wrapped.
fn wrap_span(low: f32, high: f32, size: usize, mode: WrappingMode) -> impl Iterator<Item = Range<usize>> {
    let size = size as i64;
    let first = floor_to_int(low);
    // A span that ends exactly on a texel's side does not cover that texel.
    let last = first.max(-floor_to_int(-high) - 1);
    let (first, last) = match mode {
        WrappingMode::ClampToEdge => (first.clamp(0, size - 1), last.clamp(0, size - 1)),
        _ if last - first >= size => (0, size - 1),
        _ => (first, last),
    };
    (first.div_euclid(size)..=last.div_euclid(size)).map(move |tile| {
        let [from, to] = [first, last].map(|texel| (texel - tile * size).clamp(0, size - 1) as usize);
        let is_mirrored = mode == WrappingMode::MirroredRepeat && tile % 2 != 0;
        if is_mirrored { size as usize - 1 - to..size as usize - from } else { from..to + 1 }
    })
}
