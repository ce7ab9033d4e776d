//! One primitive's triangles, in their default pose.

use glam::{Affine3A, Mat3A, Vec2, Vec3};
use gltf::json::mesh::Mode;

use super::accessor;
use super::cutout::Paint;
use super::document::Document;
use super::draco::Draco;
use super::json::Json;
use super::material::AlphaTest;
use super::model::Triangle;
use crate::error::{Checked, Fault};

/// Squares of larger coordinates overflow.
pub const MAX_COORDINATE: f32 = 1e15;

/// Morph weights, and each joint's matrix if the mesh is skinned.
#[derive(Default)]
pub struct Pose {
    pub weights: Vec<f32>,
    pub joints: Vec<Affine3A>,
}

pub struct Primitive<'a> {
    document: &'a Document<'a>,
    json: &'a Json<'a>,
    draco: Option<Draco<'a>>,
    /// If the primitive uses only a little of its accessors, the element of them that each of its vertices is.
    /// Other primitives then probably share those accessors, so they are decoded once for all.
    elements: Option<Vec<u32>>,
    positions: Vec<Vec3>,
    /// Empty if the primitive has none, or if they were not asked for.
    normals: Vec<Vec3>,
    faces: Vec<[u32; 3]>,
}

impl<'a> Primitive<'a> {
    /// `None` for points, lines, and primitives without positions, which glTF says to skip.
    pub fn read(
        document: &'a Document<'a>,
        json: &'a Json<'a>,
        pose: &Pose,
        with_normals: bool,
    ) -> Checked<Option<Self>> {
        let mode = match json.optional("mode")? {
            Some(mode) => json.valid(mode, "mode")?,
            None => Mode::Triangles,
        };
        if !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
            return Ok(None);
        }
        let Some(position_accessor) = json.get("attributes").follow_key("POSITION", "accessors")? else {
            return Ok(None);
        };
        let draco = json.extension("KHR_draco_mesh_compression").map(|draco| Draco::decode(document, json, draco));
        let mut primitive = Self {
            document,
            json,
            draco: draco.transpose()?,
            elements: None,
            positions: Vec::new(),
            normals: Vec::new(),
            faces: Vec::new(),
        };
        let (mut indices, mode) = primitive.read_indices(mode)?;
        if let Some(indices) = &mut indices
            && primitive.draco.is_none()
            && (indices.len() as u64) < position_accessor.get("count").parse::<u64>()? / 2
        {
            let in_order = (0..indices.len() as u32).collect();
            primitive.elements = Some(std::mem::replace(indices, in_order));
        }
        primitive.positions = primitive.vectors("POSITION")?;
        if with_normals {
            primitive.normals = primitive.vectors("NORMAL")?;
        }
        primitive.morph(&pose.weights)?;
        primitive.skin(&pose.joints)?;
        let indices = indices.unwrap_or_else(|| (0..primitive.positions.len() as u32).collect());
        primitive.faces = primitive.assemble_faces(&indices, mode)?;
        primitive.check_vertices()?;
        Ok(Some(primitive))
    }

    pub fn face_count(&self) -> usize {
        self.faces.len()
    }

    pub fn vertex_count(&self) -> usize {
        self.positions.len()
    }

    /// A face's three of some value that each vertex has.
    #[inline]
    pub fn at_corners<T: Copy>(&self, face: usize, values: &[T]) -> [T; 3] {
        let [a, b, c] = self.faces[face];
        [values[a as usize], values[b as usize], values[c as usize]]
    }

    pub fn triangle(&self, face: usize) -> Triangle {
        self.at_corners(face, &self.positions)
    }

    pub fn has_normals(&self) -> bool {
        !self.normals.is_empty()
    }

    pub fn normals(&self, face: usize) -> [Vec3; 3] {
        self.faces[face].map(|index| self.normals[index as usize].normalize_or_zero())
    }

    /// Whether any vertex colour is less than opaque.
    pub fn has_vertex_alpha(&self) -> Checked<bool> {
        Ok(self.colours_with_alpha()?.iter().flatten().any(|&[.., alpha]| alpha < 1.0))
    }

    /// What an alpha test needs to know at the corners of each face.
    pub fn paint(&self, test: &AlphaTest) -> Checked<Vec<[Paint; 3]>> {
        let mut vertices = vec![Paint { texel: Vec2::ZERO, alpha: 1.0 }; self.positions.len()];
        if let Some(coordinates) = &test.coordinates {
            let uvs = self.attribute::<2>(&format!("TEXCOORD_{}", coordinates.uv_set))?;
            for (at, vertex) in vertices.iter_mut().enumerate() {
                let uv = uvs.as_ref().map_or(Vec2::ZERO, |uvs| uvs[at].into());
                vertex.texel = coordinates.uv_to_texel.transform_point2(uv);
            }
        }
        if test.uses_vertex_alpha
            && let Some(colours) = self.colours_with_alpha()?
        {
            for (vertex, [.., alpha]) in vertices.iter_mut().zip(colours) {
                vertex.alpha = alpha;
            }
        }
        Ok(self.faces.iter().map(|face| face.map(|index| vertices[index as usize])).collect())
    }

    fn colours_with_alpha(&self) -> Checked<Option<Vec<[f32; 4]>>> {
        match self.json.get("attributes").follow_key("COLOR_0", "accessors")? {
            Some(colours) if colours.value["type"] == "VEC4" => self.attribute("COLOR_0"),
            _ => Ok(None),
        }
    }

    /// The values of an accessor at this primitive's vertices.
    fn read_accessor<const N: usize>(&self, json: &Json) -> Checked<Vec<[f32; N]>> {
        let Some(elements) = &self.elements else { return accessor::read(self.document, json) };
        let decode = || Ok(accessor::read::<f32, N>(self.document, json)?.into_flattened().into());
        let shared = self.document.shared_accessors.get((json.position(), N), decode)?;
        let (values, _) = shared.as_chunks::<N>();
        let value =
            |&index: &u32| values.get(index as usize).copied().ok_or_else(|| self.past_end(index, values.len()));
        elements.iter().map(value).collect()
    }

    /// An attribute, if the primitive has it, with a value for every vertex.
    pub fn attribute<const N: usize>(&self, semantic: &str) -> Checked<Option<Vec<[f32; N]>>> {
        let values = match self.draco.as_ref().and_then(|draco| draco.attribute(semantic)) {
            Some(decoded) => decoded?,
            None => match self.json.get("attributes").follow_key(semantic, "accessors")? {
                Some(accessor) => self.read_accessor(&accessor)?,
                None => return Ok(None),
            },
        };
        if values.len() < self.positions.len() {
            return Err(self.json.fault(format_args!("{semantic} is shorter than POSITION")));
        }
        Ok(Some(values))
    }

    /// An attribute of three numbers. The list is empty if the primitive lacks it.
    fn vectors(&self, semantic: &str) -> Checked<Vec<Vec3>> {
        Ok(self.attribute(semantic)?.unwrap_or_default().into_iter().map(Vec3::from_array).collect())
    }

    /// The indices, if there are any, and how they join into triangles.
    fn read_indices(&self, mode: Mode) -> Checked<(Option<Vec<u32>>, Mode)> {
        if let Some(decoded) = self.draco.as_ref().and_then(Draco::indices) {
            return Ok((Some(decoded?.into_flattened()), Mode::Triangles));
        }
        let Some(indices) = self.json.follow_key("indices", "accessors")? else { return Ok((None, mode)) };
        Ok((Some(accessor::read::<u32, 1>(self.document, &indices)?.into_flattened()), mode))
    }

    fn assemble_faces(&self, indices: &[u32], mode: Mode) -> Checked<Vec<[u32; 3]>> {
        let faces = if mode == Mode::Triangles { indices.len() / 3 } else { indices.len() };
        self.document.reserve(self.json, faces as u64, size_of::<Triangle>())?;
        // Winding does not matter to an unsigned field.
        Ok(match mode {
            Mode::TriangleStrip => indices.array_windows().copied().collect(),
            Mode::TriangleFan => indices.array_windows().map(|&[_, b, c]| [indices[0], b, c]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }

    fn past_end(&self, index: u32, count: usize) -> Fault {
        self.json.fault(format_args!("index {index} is past its {count} vertices"))
    }

    fn check_vertices(&self) -> Checked<()> {
        for &index in self.faces.as_flattened() {
            let position =
                self.positions.get(index as usize).ok_or_else(|| self.past_end(index, self.positions.len()))?;
            if !position.abs().cmplt(Vec3::splat(MAX_COORDINATE)).all() {
                let vertex = self.elements.as_ref().map_or(index, |elements| elements[index as usize]);
                let problem = format_args!("vertex {vertex} is at {position}");
                return Err(self.json.advise(problem, "mend or delete that vertex"));
            }
        }
        Ok(())
    }

    fn morph(&mut self, weights: &[f32]) -> Checked<()> {
        for (target, &weight) in self.json.get("targets").items().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            let offsets = |semantic: &str| match target.follow_key(semantic, "accessors")? {
                Some(accessor) => self.read_accessor::<3>(&accessor),
                None => Ok(Vec::new()),
            };
            let position_offsets = offsets("POSITION")?;
            let normal_offsets = if self.has_normals() { offsets("NORMAL")? } else { Vec::new() };
            for (values, offsets) in [(&mut self.positions, position_offsets), (&mut self.normals, normal_offsets)] {
                for (value, offset) in values.iter_mut().zip(offsets) {
                    *value += Vec3::from_array(offset) * weight;
                }
            }
        }
        Ok(())
    }

    fn skin(&mut self, matrices: &[Affine3A]) -> Checked<()> {
        if matrices.is_empty() {
            return Ok(());
        }
        let mut blends = vec![Blend::NONE; self.positions.len()];
        for set in 0.. {
            let joints = self.attribute::<4>(&format!("JOINTS_{set}"))?;
            let weights = self.attribute::<4>(&format!("WEIGHTS_{set}"))?;
            let Some((joints, weights)) = joints.zip(weights) else { break };
            for (vertex, blend) in blends.iter_mut().enumerate() {
                let influences = joints[vertex].into_iter().zip(weights[vertex]);
                for (joint, weight) in influences.filter(|&(_, weight)| weight != 0.0) {
                    let Some(matrix) = matrices.get(joint as usize) else {
                        return Err(self.json.fault(format_args!("joint {joint} is not in its skin")));
                    };
                    blend.position += matrix.transform_point3(self.positions[vertex]) * weight;
                    blend.matrix += matrix.matrix3 * weight;
                    blend.weight += weight;
                }
            }
        }
        for (position, blend) in self.positions.iter_mut().zip(&blends).filter(|(_, blend)| blend.weight != 0.0) {
            *position = blend.position / blend.weight;
        }
        for (normal, blend) in self.normals.iter_mut().zip(&blends) {
            if blend.matrix.determinant() != 0.0 {
                *normal = blend.matrix.inverse().transpose() * *normal;
            }
        }
        Ok(())
    }
}

/// Weighted sums over the joints that move a vertex.
#[derive(Clone, Copy)]
struct Blend {
    position: Vec3,
    matrix: Mat3A,
    weight: f32,
}

impl Blend {
    const NONE: Self = Self { position: Vec3::ZERO, matrix: Mat3A::ZERO, weight: 0.0 };
}
