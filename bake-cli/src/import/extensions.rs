//! Extensions that bear on a whole file: whether a required one can be ignored, and `CESIUM_RTC`.

use serde_json::Value;

use super::json::Json;
use crate::error::Checked;

const UNDERSTOOD: [&str; 10] = [
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "MSFT_lod",
    "GODOT_single_root",
];

/// Extensions whose names, after the vendor, start like this move no surface. An alpha texture in a format
/// that we cannot read is refused when it is needed.
const HARMLESS_FAMILIES: [&str; 15] = [
    "materials_",
    "texture_",
    "lights_",
    "technique",
    "audio",
    "physics_",
    "collision_",
    "implicit_shapes",
    "xmp",
    "interactivity",
    "node_hoverability",
    "node_selectability",
    "mesh_features",
    "instance_features",
    "structural_metadata",
];

/// An extension that is attached only to these cannot change the geometry.
const HARMLESS_PLACES: [&str; 6] = ["materials", "textures", "images", "samplers", "cameras", "animations"];

pub fn check_required(root: &Json) -> Checked<()> {
    for required in root.get("extensionsRequired").items() {
        let name: String = required.parse()?;
        if !UNDERSTOOD.contains(&name.as_str()) && !is_harmless(root.value, &name) {
            let problem = format_args!("{name} is not supported, and may change what casts");
            return Err(required.advise(problem, "export the file without it"));
        }
    }
    Ok(())
}

/// The point on Earth that a 3D Tiles model's coordinates start from. Engines add it when they place the model.
pub fn cesium_centre(root: &Json) -> Checked<Option<[f64; 3]>> {
    match root.extension("CESIUM_RTC") {
        Some(extension) => extension.optional("center"),
        None => Ok(None),
    }
}

fn is_harmless(root: &Value, name: &str) -> bool {
    let family = name.split_once('_').map_or("", |(_vendor, family)| family);
    if HARMLESS_FAMILIES.iter().any(|start| family.starts_with(start)) {
        return true;
    }
    let lists = root.as_object().into_iter().flatten();
    let places: Vec<_> = lists.filter(|(_, list)| mentions(list, name)).map(|(place, _)| place.as_str()).collect();
    !places.is_empty() && places.iter().all(|place| HARMLESS_PLACES.contains(place))
}

fn mentions(value: &Value, name: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| mentions(item, name)),
        Value::Object(members) => members.contains_key(name) || members.values().any(|item| mentions(item, name)),
        _ => false,
    }
}
