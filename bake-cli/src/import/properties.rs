//! The custom properties that artists set on nodes, meshes and materials, which glTF calls extras.

use std::ops::Range;

use serde_json::Value;

use super::json::Json;
use crate::error::Checked;

/// Why an object with `shadow_cast` or a rule against it does not cast.
pub const SWITCHED_OFF: &str = "casting is switched off";

const VOXEL_METRES: Range<f64> = 1e-9..1e9;

/// What is inherited down the tree, and from node to mesh to material.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Properties {
    pub cast: Option<bool>,
    pub voxel_metres: Option<f64>,
}

impl Properties {
    pub fn of(object: &Json) -> Checked<Self> {
        let cast = read(object, "shadow_cast", switch, "make it true or false")?;
        let voxel_metres = read(object, "shadow_voxel", size, "make it a size in metres, such as 0.05")?;
        Ok(Self { cast, voxel_metres })
    }

    /// These, with gaps filled from `other`.
    pub fn or(self, other: Self) -> Self {
        Self { cast: self.cast.or(other.cast), voxel_metres: self.voxel_metres.or(other.voxel_metres) }
    }
}

/// The name under which `object` asks to keep `node` as a volume of its own.
pub fn volume_name(object: &Json, node: &Json) -> Option<String> {
    let value = &object.value["extras"]["shadow_volume"];
    match switch(value) {
        Some(wanted) => wanted.then(|| node.name().into()),
        None => value.as_str().filter(|name| !name.is_empty()).map(Into::into),
    }
}

/// `None` if the object does not have the property.
fn read<T>(object: &Json, key: &str, parse: fn(&Value) -> Option<T>, remedy: &str) -> Checked<Option<T>> {
    let value = &object.value["extras"][key];
    if value.is_null() {
        return Ok(None);
    }
    parse(value).map(Some).ok_or_else(|| object.advise(format_args!("{key} is {value}"), remedy))
}

/// Editors store a switch as a boolean, a number or text.
fn switch(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(is_on) => Some(*is_on),
        Value::Number(number) => Some(number.as_f64()? != 0.0),
        Value::String(text) => match text.trim().to_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => Some(true),
            "false" | "off" | "no" | "0" => Some(false),
            _ => None,
        },
        _ => None,
    }
}

fn size(value: &Value) -> Option<f64> {
    let metres = match value {
        Value::String(text) => text.trim().parse().ok()?,
        _ => value.as_f64()?,
    };
    VOXEL_METRES.contains(&metres).then_some(metres)
}
