//! An asset's geometry, as the importer gives it to the bake.

use std::ops::Range;

use glam::{DAffine3, Vec3, Vec3A};
use rayon::prelude::*;
use shadowbake_format::{Bounds, Note};

use super::colour::{ColourTexture, Tint};
use super::cutout::CutoutSurface;
use crate::cache::hash::SourceHasher;

/// Three corners, in either order.
pub type Triangle = [Vec3; 3];

/// Triangles that can be placed many times.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub(crate) name: String,
    pub(crate) triangles: Vec<Triangle>,
    /// Empty, or one entry for each triangle.
    pub(crate) normals: Vec<[Vec3; 3]>,
    /// The same.
    pub(crate) tints: Vec<[Tint; 3]>,
    pub(crate) spans: Vec<Span>,
    /// Before cut-outs were traced.
    pub(crate) source_triangles: u64,
}

impl Mesh {
    /// Its triangles. [`Model::read_visible`] traces cut-outs into geometry. [`Model::read_casters`] leaves them whole,
    /// for the bake to trace at its own resolution.
    pub fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    /// The vertex normals at each triangle's corners, in the mesh's own coordinates.
    ///
    /// The list is empty if the mesh has none. If only some of its triangles have normals, the rest have zeros.
    pub fn normals(&self) -> &[[Vec3; 3]] {
        &self.normals
    }

    pub(crate) fn bounds(&self) -> Bounds {
        bounds_of(&self.triangles)
    }

    /// A copy that lacks the spans at these positions.
    pub(crate) fn without_spans(&self, dropped: &[usize]) -> Self {
        let mut rest = Self { name: self.name.clone(), ..Self::default() };
        for (_, span) in self.spans.iter().enumerate().filter(|(at, _)| !dropped.contains(at)) {
            let start = rest.triangles.len();
            rest.triangles.extend(&self.triangles[span.triangles.clone()]);
            rest.normals.extend(self.normals.get(span.triangles.clone()).unwrap_or_default());
            rest.tints.extend(self.tints.get(span.triangles.clone()).unwrap_or_default());
            rest.spans.push(Span { triangles: start..rest.triangles.len(), ..span.clone() });
        }
        rest.source_triangles = rest.triangles.len() as u64;
        rest
    }

    /// A hash of all that decides how it casts.
    pub(crate) fn content_hash(&self) -> u128 {
        let mut hasher = SourceHasher::new();
        hasher.list(&self.triangles);
        for span in self.spans.iter().filter(|span| span.voxel_metres.is_some() || span.cutout.is_some()) {
            hasher.count(span.triangles.start);
            hasher.count(span.triangles.end);
            hasher.option(span.voxel_metres);
            hasher.option(span.cutout.as_ref().map(CutoutSurface::hash));
        }
        hasher.finish()
    }
}

fn is_finite(triangle: &Triangle) -> bool {
    triangle.iter().all(|corner| corner.is_finite())
}

pub(crate) fn bounds_of(triangles: &[Triangle]) -> Bounds {
    let around = |part: &[Triangle]| {
        let mut low = Vec3A::INFINITY;
        let mut high = Vec3A::NEG_INFINITY;
        for &corner in part.as_flattened() {
            low = low.min(corner.into());
            high = high.max(corner.into());
        }
        Bounds { min: low.as_dvec3(), max: high.as_dvec3() }
    };
    triangles.par_chunks(1 << 13).map(around).reduce(|| Bounds::EMPTY, Bounds::union)
}

/// A run of a mesh's triangles with the same settings.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub triangles: Range<usize>,
    pub voxel_metres: Option<f64>,
    /// If there is one, the triangles cast only where it is solid.
    pub cutout: Option<CutoutSurface>,
    pub look: Look,
    #[cfg_attr(not(feature = "preview"), allow(dead_code, reason = "only the preview draws colours"))]
    pub texture: Option<ColourTexture>,
}

/// What helps to tell whether a surface is a sky.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Look {
    /// Its node, mesh or material is named as one.
    pub has_sky_name: bool,
    /// It is unlit or emissive.
    pub glows: bool,
    /// A property or a rule switches its casting on.
    pub must_cast: bool,
}

/// One copy of a mesh.
#[derive(Clone, Copy, Debug)]
pub struct Instance {
    /// A position in [`Model::meshes`].
    pub mesh: usize,
    /// From the mesh to the model.
    pub transform: DAffine3,
    pub(crate) part: Option<usize>,
}

/// A node that is kept as a volume of its own.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub name: String,
    pub transform: DAffine3,
}

/// The geometry of one asset.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) parts: Vec<Part>,
    pub(crate) skipped: Vec<Note>,
}

impl Model {
    /// Makes a model of triangles from anywhere, such as a game's own procedural meshes. Any that are not
    /// finite are dropped, as a GPU would drop them.
    pub fn from_triangles(mut triangles: Vec<Triangle>) -> Self {
        triangles.retain(is_finite);
        let instance = Instance { mesh: 0, transform: DAffine3::IDENTITY, part: None };
        let instances = if triangles.is_empty() { Vec::new() } else { vec![instance] };
        let mesh = Mesh {
            name: "triangles".into(),
            spans: vec![Span {
                triangles: 0..triangles.len(),
                voxel_metres: None,
                cutout: None,
                look: Look::default(),
                texture: None,
            }],
            source_triangles: triangles.len() as u64,
            triangles,
            ..Mesh::default()
        };
        Self { meshes: vec![mesh], instances, ..Self::default() }
    }

    /// Like [`Model::from_triangles`], but each triangle comes with the vertex normals at its three corners.
    /// They are for drawing, and do not change a bake.
    pub fn from_triangles_with_normals(triangles: impl IntoIterator<Item = (Triangle, [Vec3; 3])>) -> Self {
        let (triangles, normals) = triangles.into_iter().filter(|(corners, _)| is_finite(corners)).unzip();
        let mut model = Self::from_triangles(triangles);
        model.meshes[0].normals = normals;
        model
    }

    /// Its distinct meshes.
    pub fn meshes(&self) -> &[Mesh] {
        &self.meshes
    }

    /// Where they stand.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// A box around all of it.
    pub fn bounds(&self) -> Bounds {
        let boxes: Vec<_> = self.meshes.iter().map(Mesh::bounds).collect();
        self.instances.iter().fold(Bounds::EMPTY, |all, one| all.union(boxes[one.mesh].transformed(one.transform)))
    }

    /// The name of the movable part that an instance belongs to, if any.
    pub fn part_of(&self, instance: &Instance) -> Option<&str> {
        Some(&self.parts.get(instance.part?)?.name)
    }
}
