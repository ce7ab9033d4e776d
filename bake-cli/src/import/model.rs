//! An asset's geometry, as the importer gives it to the bake.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;
use shadowbake_format::{Bounds, Note};

/// Three corners, in either order.
pub type Triangle = [Vec3; 3];

/// Triangles that can be placed many times.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub(crate) name: String,
    pub(crate) triangles: Vec<Triangle>,
    /// Empty, or one entry for each triangle.
    pub(crate) normals: Vec<[Vec3; 3]>,
    pub(crate) spans: Vec<Span>,
    /// Before cut-outs were traced.
    pub(crate) source_triangles: u64,
}

impl Mesh {
    /// Its triangles, with cut-outs traced into geometry.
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
}

fn is_finite(triangle: &Triangle) -> bool {
    triangle.iter().all(|corner| corner.is_finite())
}

pub(crate) fn bounds_of(triangles: &[Triangle]) -> Bounds {
    let around = |part: &[Triangle]| Bounds::around(part.as_flattened().iter().map(|corner| corner.as_dvec3()));
    triangles.par_chunks(1 << 13).map(around).reduce(|| Bounds::EMPTY, Bounds::union)
}

/// A run of a mesh's triangles with the same settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub end: usize,
    pub voxel_metres: Option<f64>,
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
            spans: vec![Span { end: triangles.len(), voxel_metres: None }],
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
