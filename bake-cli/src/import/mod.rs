//! glTF in, triangles out.

mod accessor;
mod compressed;
mod container;
mod cutout;
mod document;
mod extensions;
mod image;
mod json;
mod material;
mod mesh;
mod motion;
mod primitive;
mod properties;
mod scene;
mod tree;
mod uri;

use std::path::{Path, PathBuf};

use glam::{DAffine3, Vec3};
use rayon::prelude::*;
use shadowbake_format::{Bounds, Note};

pub(crate) use self::primitive::MAX_COORDINATE;
use crate::{Cast, Error, Settings, files};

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

#[derive(Clone, Copy, PartialEq)]
enum Selection {
    Casters,
    Visible,
    All,
}

/// What a model is read for. Only drawing needs vertex normals, so a bake does not read them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Baking,
    Drawing,
}

/// What to read from a file.
#[derive(Clone, Copy)]
struct Request {
    selection: Selection,
    normals: bool,
}

impl Request {
    fn new(purpose: Purpose, cast: Cast) -> Self {
        let selection = match (cast, purpose) {
            (Cast::All, _) => Selection::All,
            (Cast::Auto, Purpose::Baking) => Selection::Casters,
            (Cast::Auto, Purpose::Drawing) => Selection::Visible,
        };
        Self { selection, normals: purpose == Purpose::Drawing }
    }
}

/// The geometry of one asset.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) parts: Vec<Part>,
    pub(crate) skipped: Vec<Note>,
}

/// The files that a glTF refers to.
#[derive(Default)]
pub(crate) struct Sources {
    /// Those that the result depends on.
    pub read: Vec<PathBuf>,
    /// Those, and the ones that cast no shadow. None may be overwritten.
    pub named: Vec<PathBuf>,
}

impl Sources {
    pub fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.named.extend(more.named);
    }
}

impl Model {
    /// Reads what a viewer would draw as solid, whether or not it casts, with its vertex normals.
    pub fn read_visible(path: impl AsRef<Path>, settings: &Settings) -> Result<Self, Error> {
        Self::read(path.as_ref(), settings, Purpose::Drawing, &mut Sources::default())
    }

    /// Reads what casts: the same triangles that a bake of the file would use. Give these to
    /// [`bake_model`](crate::bake_model) to bake the asset again at another rotation or scale.
    pub fn read_casters(path: impl AsRef<Path>, settings: &Settings) -> Result<Self, Error> {
        Self::read(path.as_ref(), settings, Purpose::Baking, &mut Sources::default())
    }

    /// Makes a model of triangles from anywhere, such as a game's own procedural meshes. Any that are not
    /// finite are dropped, as a GPU would drop them.
    pub fn from_triangles(mut triangles: Vec<Triangle>) -> Self {
        triangles.retain(is_finite);
        let (spans, source_triangles) =
            (vec![Span { end: triangles.len(), voxel_metres: None }], triangles.len() as u64);
        let instance = Instance { mesh: 0, transform: DAffine3::IDENTITY, part: None };
        let instances = if triangles.is_empty() { Vec::new() } else { vec![instance] };
        Self {
            meshes: vec![Mesh { name: "triangles".into(), triangles, spans, source_triangles, ..Mesh::default() }],
            instances,
            ..Self::default()
        }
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

    pub(crate) fn read(
        path: &Path,
        settings: &Settings,
        purpose: Purpose,
        sources: &mut Sources,
    ) -> Result<Self, Error> {
        let request = Request::new(purpose, settings.cast);
        sources.read.push(path.into());
        sources.named.push(path.into());
        settings.validate().map_err(|fault| fault.within(path))?;
        let bytes = files::read(path).map_err(Error::reading(path))?;
        let (json, binary) = container::split(&bytes).map_err(|fault| fault.within(path))?;
        let document = document::Document::new(&json, binary, path.parent().unwrap_or(path), bytes.len());
        let model = extensions::check_required(&document.root).and_then(|()| scene::read(&document, settings, request));
        sources.named.extend(document.named_files());
        sources.read.extend(document.into_files());
        let model = model.map_err(|fault| fault.within(path))?;
        model.check(path).map(|()| model)
    }

    /// Refuses a model with nothing to bake.
    pub(crate) fn check(&self, path: &Path) -> Result<(), Error> {
        let mut reasons: Vec<_> = self.skipped.iter().map(|note| note.text.as_str()).collect();
        reasons.dedup();
        let message = match reasons.join("; ").as_str() {
            _ if !self.instances.is_empty() => return Ok(()),
            "" | mesh::NO_SURFACE => "its default scene has no triangles; export it with its meshes' faces".into(),
            reasons => format!("nothing in it casts ({reasons}); set shadow_cast on what should, or pass --cast=all"),
        };
        Err(Error::NothingCasts { file: path.into(), message })
    }
}
