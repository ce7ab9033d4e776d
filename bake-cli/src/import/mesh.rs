//! Gathers the primitives of a mesh that cast.

use super::document::Document;
use super::json::Json;
use super::material::{self, AlphaTest};
use super::model::{Mesh, Span};
use super::primitive::{Pose, Primitive};
use super::properties::Properties;
use super::request::{Request, Selection};
use crate::error::Checked;
use crate::settings::Settings;

/// Cut-outs are traced to this size, unless the voxels are smaller. The pieces are half as wide as they are long.
const CUTOUT_METRES: f64 = 0.02;

pub const NO_SURFACE: &str = "points or lines";

/// A mesh as some nodes use it.
pub struct Recipe<'a> {
    pub mesh: Json<'a>,
    pub name: String,
    pub pose: Pose,
    pub extras: Properties,
    pub rules: Properties,
    pub largest_scale: f64,
}

impl Recipe<'_> {
    /// The mesh, and the reason for each primitive left out.
    pub fn build(
        &self,
        document: &Document,
        settings: &Settings,
        Request { selection, normals }: Request,
    ) -> Checked<(Mesh, Vec<&'static str>)> {
        let mut mesh = Mesh { name: self.name.clone(), ..Mesh::default() };
        let mut reasons = Vec::new();
        for json in self.mesh.get("primitives").items() {
            let material = if selection == Selection::All { None } else { json.follow_key("material", "materials")? };
            let own = material.as_ref().map(Properties::of).transpose()?.unwrap_or_default();
            let properties = self.rules.or(own).or(self.extras);
            if properties.cast == Some(false) && selection == Selection::Casters {
                reasons.push("casting is switched off");
                continue;
            }
            // Only a switch on the material itself makes glass cast: one on a building should not shut its windows.
            let material = material.filter(|material| own.cast != Some(true) || material.value["alphaMode"] == "MASK");
            if material.as_ref().map(material::is_transmissive).transpose()? == Some(true) {
                reasons.push(material::TRANSMISSIVE);
                continue;
            }
            let Some(primitive) = Primitive::read(document, &json, &self.pose, normals)? else {
                reasons.push(NO_SURFACE);
                continue;
            };
            let casting = match material.map(|material| AlphaTest::of(document, &material)).transpose()?.flatten() {
                None => primitive.append(&mut mesh),
                Some(test) => {
                    let voxel = settings.voxel_metres.or(properties.voxel_metres).unwrap_or(CUTOUT_METRES);
                    // Rounded, so that the noise from turning a copy does not change the cut.
                    let scale = crate::rounding::round_scale(self.largest_scale);
                    let finest = voxel.min(CUTOUT_METRES) * settings.units_per_metre / scale;
                    let casting = primitive.append_solid(&test, finest as f32, &mut mesh)?;
                    reasons.extend((casting == 0).then_some(test.reason));
                    casting
                }
            };
            mesh.source_triangles += casting;
            mesh.spans.push(Span { end: mesh.triangles.len(), voxel_metres: properties.voxel_metres });
        }
        if !mesh.normals.is_empty() {
            mesh.normals.resize(mesh.triangles.len(), Default::default());
        }
        Ok((mesh, reasons))
    }
}
