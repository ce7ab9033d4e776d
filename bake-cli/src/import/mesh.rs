//! Gathers the primitives of a mesh that cast.

use glam::Vec3;

use super::colour::BaseColour;
use super::cutout::{Corner, Coverage, Cutout, CutoutSurface, Paint};
use super::document::Document;
use super::json::Json;
use super::material::{self, AlphaTest};
use super::model::{Look, Mesh, Span};
use super::names;
use super::primitive::{Pose, Primitive};
use super::properties::Properties;
use super::request::{Request, Selection};
use crate::error::Checked;

pub const NO_SURFACE: &str = "points or lines";

/// A mesh as some nodes use it.
pub struct Recipe<'a> {
    pub mesh: Json<'a>,
    pub name: String,
    pub pose: Pose,
    pub extras: Properties,
    pub rules: Properties,
    /// Whether any node that uses it is named as a sky.
    pub has_sky_node: bool,
}

impl Recipe<'_> {
    /// The mesh, and the reason for each primitive left out.
    pub fn build(&self, document: &Document, request: Request) -> Checked<(Mesh, Vec<&'static str>)> {
        let mut mesh = Mesh { name: self.name.clone(), ..Mesh::default() };
        let mut reasons = Vec::new();
        for json in self.mesh.get("primitives").items() {
            reasons.extend(self.add_primitive(document, &json, request, &mut mesh)?);
        }
        if !mesh.normals.is_empty() {
            mesh.normals.resize(mesh.triangles.len(), [Vec3::ZERO; 3]);
        }
        mesh.source_triangles = mesh.triangles.len() as u64;
        Ok((mesh, reasons))
    }

    /// Adds what casts of a primitive, or returns why nothing does.
    fn add_primitive(
        &self,
        document: &Document,
        json: &Json,
        request: Request,
        mesh: &mut Mesh,
    ) -> Checked<Option<&'static str>> {
        let material = match request.selection {
            Selection::All => None,
            _ => json.follow_key("material", "materials")?,
        };
        let own = material.as_ref().map(Properties::of).transpose()?.unwrap_or_default();
        let properties = self.rules.or(own).or(self.extras);
        if properties.cast == Some(false) && request.selection == Selection::Casters {
            return Ok(Some("casting is switched off"));
        }
        // Only a switch on the material itself makes glass cast: one on a building should not shut its windows.
        let material = material.filter(|material| own.cast != Some(true) || material.value["alphaMode"] == "MASK");
        if let Some(material) = &material
            && material::is_transmissive(material)?
        {
            return Ok(Some(material::TRANSMISSIVE));
        }
        let Some(primitive) = Primitive::read(document, json, &self.pose, request.normals)? else {
            return Ok(Some(NO_SURFACE));
        };
        let look = Look {
            has_sky_name: self.has_sky_node
                || names::is_sky(&self.mesh)
                || material.as_ref().is_some_and(names::is_sky),
            glows: material.as_ref().is_some_and(material::glows),
            must_cast: properties.cast == Some(true),
        };
        let read_colour = || BaseColour::read(document, &primitive, json.follow_key("material", "materials")?.as_ref());
        let colour = request.colours.then(read_colour).transpose()?;
        let mut spans = SpanWriter { mesh, primitive: &primitive, colour, voxel_metres: properties.voxel_metres, look };
        let alpha_test = match &material {
            Some(material) => AlphaTest::of(document, material, &|| primitive.has_vertex_alpha())?,
            None => None,
        };
        let Some(test) = alpha_test else {
            spans.add(0..primitive.face_count(), None);
            return Ok(None);
        };
        let any_casts = spans.add_cut_out(&test.cutout, &primitive.paint(&test)?);
        Ok((!any_casts).then_some(test.reason))
    }
}

/// Adds a primitive's faces to a mesh.
struct SpanWriter<'a> {
    mesh: &'a mut Mesh,
    primitive: &'a Primitive<'a>,
    colour: Option<BaseColour>,
    voxel_metres: Option<f64>,
    look: Look,
}

impl SpanWriter<'_> {
    fn add(&mut self, faces: impl Iterator<Item = usize> + Clone, cutout: Option<CutoutSurface>) {
        let Self { mesh, primitive, colour, voxel_metres, look } = self;
        let start = mesh.triangles.len();
        if primitive.has_normals() {
            mesh.normals.resize(start, [Vec3::ZERO; 3]);
            mesh.normals.extend(faces.clone().map(|face| primitive.normals(face)));
        }
        if let Some(colour) = colour {
            mesh.tints.extend(faces.clone().map(|face| primitive.at_corners(face, &colour.tints)));
        }
        mesh.triangles.extend(faces.map(|face| primitive.triangle(face)));
        if start < mesh.triangles.len() {
            mesh.spans.push(Span {
                triangles: start..mesh.triangles.len(),
                voxel_metres: *voxel_metres,
                cutout,
                look: *look,
                texture: colour.as_ref().and_then(|colour| colour.texture.clone()),
            });
        }
    }

    /// Adds the faces that are wholly solid as plain ones, and drops those that are wholly clear. Returns whether any
    /// were kept.
    fn add_cut_out(&mut self, cutout: &Cutout, paint: &[[Paint; 3]]) -> bool {
        let mut solid = Vec::new();
        let mut mixed = Vec::new();
        for (face, &paint) in paint.iter().enumerate() {
            match cutout.classify(Corner::of_triangle(self.primitive.triangle(face), paint)) {
                Coverage::Clear => {}
                Coverage::Solid => solid.push(face),
                Coverage::Mixed => mixed.push(face),
            }
        }
        let surface = CutoutSurface { cutout: cutout.clone(), paint: mixed.iter().map(|&face| paint[face]).collect() };
        self.add(solid.iter().copied(), None);
        self.add(mixed.iter().copied(), Some(surface));
        !solid.is_empty() || !mixed.is_empty()
    }
}
