//! One primitive's triangles, in their default pose.

use std::iter::repeat_n;

use glam::{Affine3A, DVec3, Mat3A, Vec2, Vec3};
use gltf::json::mesh::Mode;

use super::accessor;
use super::cutout::{self, Corner};
use super::document::Document;
use super::draco::Draco;
use super::json::Json;
use super::material::AlphaTest;
use super::model::{Mesh, Triangle};
use crate::error::Checked;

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
        let mode = json.optional("mode")?.map_or(Ok(Mode::Triangles), |mode| json.valid(mode, "mode"))?;
        if !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
            return Ok(None);
        }
        let draco = json.extension("KHR_draco_mesh_compression").map(|draco| Draco::decode(document, json, draco));
        let mut primitive = Self {
            document,
            json,
            draco: draco.transpose()?,
            positions: Vec::new(),
            normals: Vec::new(),
            faces: Vec::new(),
        };
        let Some(positions) = primitive.read_attribute("POSITION")? else { return Ok(None) };
        primitive.positions = positions.into_iter().map(Vec3::from_array).collect();
        if with_normals && let Some(normals) = primitive.attribute("NORMAL")? {
            primitive.normals = normals.into_iter().map(Vec3::from_array).collect();
        }
        primitive.morph(&pose.weights)?;
        primitive.skin(&pose.joints)?;
        primitive.faces = primitive.read_faces(mode)?;

        for &index in primitive.faces.as_flattened() {
            let count = primitive.positions.len();
            let position = primitive.positions.get(index as usize);
            let position =
                position.ok_or_else(|| json.fault(format_args!("index {index} is past its {count} vertices")))?;
            if !position.abs().cmplt(Vec3::splat(MAX_COORDINATE)).all() {
                return Err(json.advise(format_args!("vertex {index} is at {position}"), "mend or delete that vertex"));
            }
        }
        Ok(Some(primitive))
    }

    fn read_attribute<const N: usize>(&self, semantic: &str) -> Checked<Option<Vec<[f32; N]>>> {
        if let Some(decoded) = self.draco.as_ref().and_then(|draco| draco.attribute(semantic)) {
            return decoded.map(Some);
        }
        let accessor = self.json.get("attributes").follow_key(semantic, "accessors")?;
        accessor.map(|accessor| accessor::read(self.document, &accessor)).transpose()
    }

    /// An attribute with a value for every vertex.
    fn attribute<const N: usize>(&self, semantic: &str) -> Checked<Option<Vec<[f32; N]>>> {
        match self.read_attribute(semantic)? {
            Some(values) if values.len() < self.positions.len() => {
                Err(self.json.fault(format_args!("{semantic} is shorter than POSITION")))
            }
            values => Ok(values),
        }
    }

    fn read_faces(&self, mode: Mode) -> Checked<Vec<[u32; 3]>> {
        let (indices, mode) =
            match (self.draco.as_ref().and_then(Draco::indices), self.json.follow_key("indices", "accessors")?) {
                (Some(decoded), _) => (decoded?.into_flattened(), Mode::Triangles),
                (None, Some(indices)) => (accessor::read::<u32, 1>(self.document, &indices)?.into_flattened(), mode),
                (None, None) => ((0..self.positions.len() as u32).collect(), mode),
            };
        let faces = if mode == Mode::Triangles { indices.len() / 3 } else { indices.len() };
        self.document.reserve(self.json, faces as u64, size_of::<Triangle>())?;
        // Winding does not matter to an unsigned field.
        Ok(match mode {
            Mode::TriangleStrip => indices.array_windows().copied().collect(),
            Mode::TriangleFan => indices.array_windows().map(|&[_, b, c]| [indices[0], b, c]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }

    fn morph(&mut self, weights: &[f32]) -> Checked<()> {
        for (target, &weight) in self.json.get("targets").items().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            for (semantic, values) in [("POSITION", &mut self.positions), ("NORMAL", &mut self.normals)] {
                if !values.is_empty()
                    && let Some(offsets) = target.follow_key(semantic, "accessors")?
                {
                    for (value, offset) in values.iter_mut().zip(accessor::read(self.document, &offsets)?) {
                        *value += Vec3::from_array(offset) * weight;
                    }
                }
            }
        }
        Ok(())
    }

    fn skin(&mut self, matrices: &[Affine3A]) -> Checked<()> {
        if matrices.is_empty() {
            return Ok(());
        }
        let mut sums = vec![(Vec3::ZERO, 0.0); self.positions.len()];
        let mut blended = vec![Mat3A::ZERO; self.normals.len()];
        for set in 0.. {
            let (joints, weights) =
                (self.attribute::<4>(&format!("JOINTS_{set}"))?, self.attribute::<4>(&format!("WEIGHTS_{set}"))?);
            let Some((joints, weights)) = joints.zip(weights) else { break };
            for (vertex, (sum, total)) in sums.iter_mut().enumerate() {
                for (joint, weight) in
                    joints[vertex].into_iter().zip(weights[vertex]).filter(|&(_, weight)| weight != 0.0)
                {
                    let matrix = matrices.get(joint as usize);
                    let matrix =
                        matrix.ok_or_else(|| self.json.fault(format_args!("joint {joint} is not in its skin")))?;
                    *sum += matrix.transform_point3(self.positions[vertex]) * weight;
                    *total += weight;
                    if let Some(blend) = blended.get_mut(vertex) {
                        *blend += matrix.matrix3 * weight;
                    }
                }
            }
        }
        for (position, (sum, total)) in self.positions.iter_mut().zip(sums).filter(|(_, (_, total))| *total != 0.0) {
            *position = sum / total;
        }
        for (normal, blend) in self.normals.iter_mut().zip(blended).filter(|(_, blend)| blend.determinant() != 0.0) {
            *normal = blend.inverse().transpose() * *normal;
        }
        Ok(())
    }

    /// Appends every triangle, and returns how many there are.
    pub fn append(&self, mesh: &mut Mesh) -> u64 {
        if !self.normals.is_empty() {
            mesh.normals.resize(mesh.triangles.len(), Default::default());
            mesh.normals.extend(self.faces.iter().map(|&face| self.normals_of(face)));
        }
        mesh.triangles.extend(self.faces.iter().map(|&face| self.corners_of(face)));
        self.faces.len() as u64
    }

    /// Appends the parts that pass an alpha test, and returns how many triangles had any.
    pub fn append_solid(&self, test: &AlphaTest, finest: f32, mesh: &mut Mesh) -> Checked<u64> {
        let uvs = test.texture.as_ref().map(|texture| self.attribute::<2>(&format!("TEXCOORD_{}", texture.uv_set)));
        let uvs = uvs.transpose()?.flatten();
        let colour = self.json.get("attributes").follow_key("COLOR_0", "accessors")?;
        let has_alpha = test.uses_vertex_alpha && colour.is_some_and(|colour| colour.value["type"] == "VEC4");
        let colours = if has_alpha { self.attribute::<4>("COLOR_0")? } else { None };
        let corner = |index: u32| {
            let uv = uvs.as_ref().map_or(Vec2::ZERO, |uvs| uvs[index as usize].into());
            Corner {
                position: self.positions[index as usize],
                texel: test.texture.as_ref().map_or(uv, |texture| texture.uv_to_texel.transform_point2(uv)),
                alpha: colours.as_ref().map_or(1.0, |colours| colours[index as usize][3]),
            }
        };
        let triangles: Vec<_> = self.faces.iter().map(|face| face.map(corner)).collect();
        let before = mesh.triangles.len();
        let piece_counts = cutout::cut(test, &triangles, finest, &mut mesh.triangles);
        self.document.reserve(self.json, (mesh.triangles.len() - before) as u64, size_of::<Triangle>())?;
        if !self.normals.is_empty() {
            mesh.normals.resize(before, Default::default());
            let sources = self.faces.iter().zip(&piece_counts).flat_map(|(&face, &count)| repeat_n(face, count));
            for (face, piece) in sources.zip(&mesh.triangles[before..]) {
                mesh.normals.push(piece.map(|corner| self.normal_at(face, corner)));
            }
        }
        Ok(piece_counts.iter().filter(|&&count| count > 0).count() as u64)
    }

    fn corners_of(&self, face: [u32; 3]) -> Triangle {
        face.map(|index| self.positions[index as usize])
    }

    fn normals_of(&self, face: [u32; 3]) -> [Vec3; 3] {
        face.map(|index| self.normals[index as usize].normalize_or_zero())
    }

    /// The interpolated normal at a point on a face.
    fn normal_at(&self, face: [u32; 3], point: Vec3) -> Vec3 {
        let [a, b, c] = self.corners_of(face).map(|corner| (corner - point).as_dvec3());
        // Each corner's weight is the area of the triangle between the point and the other two corners.
        let weights = [b.cross(c), c.cross(a), a.cross(b)].map(DVec3::length);
        let weighted =
            self.normals_of(face).into_iter().zip(weights).map(|(normal, weight)| normal.as_dvec3() * weight);
        weighted.sum::<DVec3>().normalize_or_zero().as_vec3()
    }
}
