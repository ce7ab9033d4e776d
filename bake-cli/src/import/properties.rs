//! Artists' control: custom properties, naming conventions and node rules.

use serde_json::Value;
use wildmatch::WildMatch;

use super::json::Json;
use crate::NodeRule;
use crate::error::Checked;

/// What is inherited down the tree, and from node to mesh to material.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Properties {
    pub cast: Option<bool>,
    pub voxel_metres: Option<f64>,
}

impl Properties {
    pub fn of(object: &Json) -> Checked<Self> {
        let Some(extras) = object.value.get("extras") else { return Ok(Self::default()) };
        let (cast, voxel) = (&extras["shadow_cast"], &extras["shadow_voxel"]);
        let wrong = |key: &str, value: &Value, remedy: &str| object.advise(format_args!("{key} is {value}"), remedy);
        let size =
            voxel.as_f64().or_else(|| voxel.as_str()?.trim().parse().ok()).filter(|size| (1e-9..1e9).contains(size));
        match (switch(cast), size) {
            (None, _) if !cast.is_null() => Err(wrong("shadow_cast", cast, "make it true or false")),
            (_, None) if !voxel.is_null() => {
                Err(wrong("shadow_voxel", voxel, "make it a size in metres, such as 0.05"))
            }
            (cast, voxel_metres) => Ok(Self { cast, voxel_metres }),
        }
    }

    /// These, with gaps filled from `other`.
    pub fn or(self, other: Self) -> Self {
        Self { cast: self.cast.or(other.cast), voxel_metres: self.voxel_metres.or(other.voxel_metres) }
    }
}

/// Editors store a switch as a boolean, a number or text.
fn switch(value: &Value) -> Option<bool> {
    let from_text = || match value.as_str()?.trim().to_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        _ => None,
    };
    value.as_bool().or(value.as_f64().map(|number| number != 0.0)).or_else(from_text)
}

/// The name under which `object` asks to keep `node` as a volume of its own.
pub fn volume_name(object: &Json, node: &Json) -> Option<String> {
    let value = &object.value["extras"]["shadow_volume"];
    match switch(value) {
        Some(wanted) => wanted.then(|| node.name().into()),
        None => value.as_str().filter(|name| !name.is_empty()).map(Into::into),
    }
}

/// Why an object's name says that it is not drawn, if it does.
pub fn undrawn_by_name(object: &Json) -> Option<&'static str> {
    let name = object.value["name"].as_str()?.trim().to_lowercase();
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    // Blender ends the names of duplicates with .001.
    let name = name.rsplit_once('.').filter(|(_, ending)| is_number(ending)).map_or(&*name, |(stem, _)| stem);
    let ending = name.rsplit_once(['-', '_']).map_or("", |(_, ending)| ending);
    let is_lower_lod = ending.strip_prefix("lod").is_some_and(|n| is_number(n) && !n.trim_matches('0').is_empty());
    match ending {
        "colonly" | "convcolonly" => Some("collision only"),
        "noimp" => Some("marked not to be imported"),
        _ if ["ucx_", "ubx_", "usp_", "ucp_"].iter().any(|start| name.starts_with(start)) => Some("collision only"),
        _ => is_lower_lod.then_some("a lower level of detail"),
    }
}

pub struct Rules<'a>(Vec<(WildMatch, &'a NodeRule)>);

impl<'a> Rules<'a> {
    pub fn new(rules: &'a [NodeRule]) -> Self {
        Self(rules.iter().map(|rule| (WildMatch::new_case_insensitive(&rule.pattern), rule)).collect())
    }

    /// What the rules say of a node: its properties, and whether it is a volume of its own.
    pub fn of(&self, node: &Json) -> (Properties, Option<bool>) {
        let matching = self.0.iter().filter(|(pattern, _)| pattern.matches(node.name()));
        matching.fold(Default::default(), |(earlier, volume), (_, rule)| {
            (Properties { cast: rule.cast, voxel_metres: rule.voxel_metres }.or(earlier), rule.volume.or(volume))
        })
    }
}
