//! Decodes buffer views that meshoptimizer compressed.

use draco_gltf::{MeshoptFilter, MeshoptMode};

use super::allowance::Allowance;
use super::json::Json;
use crate::error::Checked;

/// The description of a buffer view's compressed data, if it is compressed.
pub fn extension_of<'a>(view: &Json<'a>) -> Option<Json<'a>> {
    view.extension("KHR_meshopt_compression").or_else(|| view.extension("EXT_meshopt_compression"))
}

pub fn decode(extension: &Json, compressed: &[u8], allowance: &Allowance) -> Checked<Vec<u8>> {
    let fault = |cause| extension.fault(cause);
    let mode = MeshoptMode::from_name(&extension.get("mode").parse::<String>()?).map_err(fault)?;
    let filter = MeshoptFilter::from_name(extension.value["filter"].as_str().unwrap_or("NONE")).map_err(fault)?;
    let stride = usize::from(extension.get("byteStride").parse::<u16>()?.max(1));
    let count = allowance.reserve(extension, extension.get("count").parse()?, stride)?;
    let mut bytes = vec![0; count * stride];
    draco_gltf::meshopt::decode_buffer_view(&mut bytes, compressed, mode, filter, count, stride).map_err(fault)?;
    Ok(bytes)
}
