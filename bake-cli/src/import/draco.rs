//! Decodes primitives that Draco compressed.

use draco_gltf::{DecodeLimits, DracoPrimitiveContract, DracoPrimitiveExtension, JsonValue, PackedGeometry};
use gltf::json::Accessor;
use gltf::json::accessor::{ComponentType, GenericComponentType};

use super::accessor::Layout;
use super::document::Document;
use super::json::Json;
use crate::error::Checked;

/// The memory that is reserved for each vertex or face that the accessors declare.
const BYTES_PER_ITEM: usize = 48;
/// The most that the decoder may allocate for each vertex or face, over all attributes.
const MAX_BYTES_PER_ITEM: u64 = 256;

/// A decoded Draco primitive: always a triangle list.
pub struct Draco<'a> {
    extension: Json<'a>,
    geometry: PackedGeometry,
}

impl<'a> Draco<'a> {
    pub fn decode(document: &Document, primitive: &Json, extension: Json<'a>) -> Checked<Self> {
        let text = extension.value.to_string();
        let parsed = JsonValue::parse(text.as_bytes()).map_err(|cause| extension.fault(cause))?;
        let draco = DracoPrimitiveExtension::from_json(&parsed).map_err(|cause| extension.fault(cause))?;

        let mut contract = DracoPrimitiveContract::new();
        let mut declared_items = 0;
        for (semantic, _) in draco.attributes() {
            let accessor: Accessor = primitive.get("attributes").get(semantic).follow("accessors")?.parse()?;
            contract = contract.with_attribute(semantic, accessor.count.0, accessor.normalized);
            declared_items = declared_items.max(accessor.count.0);
        }
        if let Some(indices) = primitive.follow_key("indices", "accessors")? {
            let count = indices.get("count").parse()?;
            contract = contract.with_indices(count);
            declared_items = declared_items.max(count / 3);
        }

        // The stream states sizes of its own. Encoders split and merge points, so allow some more than declared.
        let max_items = 4 * document.reserve(&extension, declared_items, BYTES_PER_ITEM)? as u64 + 4096;
        let limits = DecodeLimits::default()
            .with_max_points(max_items)
            .with_max_faces(max_items)
            .with_max_decoded_bytes(max_items * MAX_BYTES_PER_ITEM);
        let contract = contract.with_limits(limits).with_threads(1);
        let (stream, _) = document.view(&extension.get("bufferView"))?;
        let geometry = draco.decode(stream, &contract).map_err(|cause| extension.fault(cause))?;
        Ok(Self { extension, geometry })
    }

    /// An attribute, unless it is stored outside the stream.
    pub fn attribute<const N: usize>(&self, semantic: &str) -> Option<Checked<Vec<[f32; N]>>> {
        let found = self.geometry.attributes().iter().find(|attribute| attribute.semantic() == semantic)?;
        Some(self.component_type(found.component_type().to_gltf()).and_then(|component| {
            let width = found.components().into();
            let layout = Layout { component, width, normalized: found.normalized(), stride: None };
            layout.read(&self.extension, found.bytes(), found.count())
        }))
    }

    pub fn indices(&self) -> Option<Checked<Vec<[u32; 1]>>> {
        let found = self.geometry.indices()?;
        Some(self.component_type(found.component_type().to_gltf()).and_then(|component| {
            let layout = Layout { component, width: 1, normalized: false, stride: None };
            layout.read(&self.extension, found.bytes(), found.count())
        }))
    }

    fn component_type(&self, code: u32) -> Checked<ComponentType> {
        let parsed = serde_json::from_value(code.into()).map_err(|cause| self.extension.fault(cause))?;
        let GenericComponentType(component) = self.extension.valid(parsed, "componentType")?;
        Ok(component)
    }
}
