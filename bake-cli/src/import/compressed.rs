//! Draco and meshopt. Nothing else knows the crate that decodes them.

use draco_gltf::{
    DecodeLimits, DracoPrimitiveContract, DracoPrimitiveExtension, JsonValue, MeshoptFilter, MeshoptMode,
    PackedGeometry,
};
use gltf::json::Accessor;
use gltf::json::accessor::GenericComponentType;

use super::accessor::{Layout, Number};
use super::document::Document;
use super::json::Json;
use crate::error::Checked;

/// Decodes a buffer view.
pub fn meshopt(document: &Document, extension: &Json, source: &[u8]) -> Checked<Vec<u8>> {
    let fault = |cause| extension.fault(cause);
    let mode = MeshoptMode::from_name(&extension.get("mode").parse::<String>()?).map_err(fault)?;
    let filter = MeshoptFilter::from_name(extension.value["filter"].as_str().unwrap_or("NONE")).map_err(fault)?;
    let stride = usize::from(extension.get("byteStride").parse::<u16>()?.max(1));
    let count = document.reserve(extension, extension.get("count").parse()?, stride)?;
    let mut bytes = vec![0; count * stride];
    draco_gltf::meshopt::decode_buffer_view(&mut bytes, source, mode, filter, count, stride).map_err(fault)?;
    Ok(bytes)
}

/// A decoded Draco primitive: always a triangle list.
pub struct Draco<'a> {
    extension: Json<'a>,
    geometry: PackedGeometry,
}

impl<'a> Draco<'a> {
    pub fn decode(document: &Document, primitive: &Json, extension: Json<'a>) -> Checked<Self> {
        let parsed =
            JsonValue::parse(extension.value.to_string().as_bytes()).map_err(|cause| extension.fault(cause))?;
        let draco = DracoPrimitiveExtension::from_json(&parsed).map_err(|cause| extension.fault(cause))?;
        let (mut contract, mut declared) = (DracoPrimitiveContract::new(), 0);
        for (semantic, _) in draco.attributes() {
            let accessor: Accessor = primitive.get("attributes").get(semantic).follow("accessors")?.parse()?;
            declared = declared.max(accessor.count.0);
            contract = contract.with_attribute(semantic, accessor.count.0, accessor.normalized);
        }
        if let Some(indices) = primitive.follow_key("indices", "accessors")? {
            let count = indices.get("count").parse()?;
            (contract, declared) = (contract.with_indices(count), declared.max(count / 3));
        }
        // The stream states sizes of its own. Encoders split and merge points, so allow some more than declared.
        let items = 4 * document.reserve(&extension, declared, 48)? as u64 + 4096;
        let limits =
            DecodeLimits::default().with_max_points(items).with_max_faces(items).with_max_decoded_bytes(items * 256);
        let geometry =
            draco.decode(document.view(&extension.get("bufferView"))?.0, &contract.with_limits(limits).with_threads(1));
        Ok(Self { geometry: geometry.map_err(|cause| extension.fault(cause))?, extension })
    }

    /// An attribute, unless it is stored outside the stream.
    pub fn attribute<const N: usize>(&self, semantic: &str) -> Option<Checked<Vec<[f32; N]>>> {
        let found = self.geometry.attributes().iter().find(|attribute| attribute.semantic() == semantic)?;
        let shape = (found.components().into(), found.normalized());
        Some(self.read(found.component_type().to_gltf(), shape, found.bytes(), found.count()))
    }

    pub fn indices(&self) -> Option<Checked<Vec<[u32; 1]>>> {
        let found = self.geometry.indices()?;
        Some(self.read(found.component_type().to_gltf(), (1, false), found.bytes(), found.count()))
    }

    fn read<T: Number, const N: usize>(
        &self,
        code: u32,
        (width, normalized): (usize, bool),
        bytes: &[u8],
        count: usize,
    ) -> Checked<Vec<[T; N]>> {
        let component = serde_json::from_value(code.into()).map_err(|cause| self.extension.fault(cause))?;
        let GenericComponentType(component) = self.extension.valid(component, "componentType")?;
        Layout { component, width, normalized, stride: None }.read(&self.extension, bytes, count)
    }
}
