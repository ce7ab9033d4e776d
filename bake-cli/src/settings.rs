//! How an asset is baked.

use std::str::FromStr;

use serde::Deserialize;

use crate::error::{Checked, Fault};

/// Which triangles cast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Cast {
    /// What is visible, still and opaque, unless a custom property says otherwise.
    #[default]
    Auto,
    /// Every triangle of the default scene, with skins and morphs in their default pose.
    All,
}

/// Settings for one asset. The defaults need no tuning.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// One voxel size for every surface, in place of the baker's choice and of nodes' own sizes.
    pub voxel_metres: Option<f64>,
    /// Which triangles cast.
    pub cast: Cast,
    /// The file's units in a metre: 100 for a level in centimetres.
    pub units_per_metre: f64,
    /// Settings for nodes by name. They win over custom properties, and later ones over earlier ones.
    pub nodes: Vec<NodeRule>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { voxel_metres: None, cast: Cast::Auto, units_per_metre: 1.0, nodes: Vec::new() }
    }
}

impl Settings {
    pub(crate) fn validate(&self) -> Checked<()> {
        let voxels = self.nodes.iter().map(|rule| rule.voxel_metres).chain([self.voxel_metres]).flatten();
        let mut numbers = voxels.map(|size| ("voxel", size)).chain([("units_per_metre", self.units_per_metre)]);
        match numbers.find(|(_, number)| !(1e-9..=1e9).contains(number)) {
            Some((name, number)) => Err(Fault::new(format_args!("{name} is {number}"), "give a positive size")),
            None => Ok(()),
        }
    }
}

/// Settings for the nodes whose names match, and for their descendants.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeRule {
    /// A name, in any case, where `*` stands for any text and `?` for any letter.
    #[serde(rename = "name")]
    pub pattern: String,
    /// Switches casting off, or on.
    pub cast: Option<bool>,
    /// The largest voxel for these surfaces.
    #[serde(rename = "voxel")]
    pub voxel_metres: Option<f64>,
    /// Keeps each as a named volume that the game can move.
    pub volume: Option<bool>,
}

/// A size in bytes, read from text such as `40MB`, `1.5 GiB` or `40` (megabytes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ByteSize(pub u64);

impl FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
        let unit = match unit {
            "b" => Some(1),
            "k" | "kb" => Some(1000),
            "" | "m" | "mb" => Some(1_000_000),
            "g" | "gb" => Some(1_000_000_000),
            "kib" => Some(1 << 10),
            "mib" => Some(1 << 20),
            "gib" => Some(1 << 30),
            _ => None,
        };
        let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| number * f64::from(unit));
        let size = bytes.filter(|&bytes| bytes >= 1.0).map(|bytes| Self(bytes as u64));
        size.ok_or_else(|| format!("\"{text}\" is not a size such as 40MB"))
    }
}

impl TryFrom<String> for ByteSize {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
