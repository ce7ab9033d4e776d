//! Naming conventions, by which exporters and engines mark what is not drawn.

use super::json::Json;

/// Why a lower level of detail does not cast.
pub const LOWER_LOD: &str = "a lower level of detail";
const COLLISION: &str = "collision only";

/// Why an object is not drawn.
#[derive(Clone, Copy)]
pub struct Undrawn {
    pub reason: &'static str,
    /// Whether its descendants go with it.
    pub is_inherited: bool,
}

/// Godot turns a collision shape or a navigation mesh into another kind of node, which keeps its children.
/// It deletes the others, children and all.
const GODOT_SUFFIXES: [(&str, Undrawn); 5] = [
    ("noimp", Undrawn { reason: "marked not to be imported", is_inherited: true }),
    ("occonly", Undrawn { reason: "an occluder only", is_inherited: true }),
    ("navmesh", Undrawn { reason: "a navigation mesh", is_inherited: false }),
    ("colonly", Undrawn { reason: COLLISION, is_inherited: false }),
    ("convcolonly", Undrawn { reason: COLLISION, is_inherited: false }),
];

/// Unreal's convex hulls, boxes, spheres and capsules.
const UNREAL_PREFIXES: [&str; 4] = ["ucx_", "ubx_", "usp_", "ucp_"];

/// What the name of a node or a mesh says, if it says that the object is not drawn.
pub fn undrawn(object: &Json) -> Option<Undrawn> {
    let name = lowercase_name(object)?;
    if let Some((_, undrawn)) = GODOT_SUFFIXES.iter().find(|(suffix, _)| has_godot_suffix(&name, suffix)) {
        return Some(*undrawn);
    }
    if UNREAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        return Some(Undrawn { reason: COLLISION, is_inherited: true });
    }
    is_lower_lod(&name).then_some(Undrawn { reason: LOWER_LOD, is_inherited: true })
}

/// Godot blends a material whose name ends in `-alpha`, whatever its alpha mode.
pub fn asks_for_blending(material: &Json) -> bool {
    lowercase_name(material).is_some_and(|name| has_godot_suffix(&name, "alpha"))
}

/// Whether a name has the word "sky", "skybox", "skydome" or "skysphere", as `BP_Sky2` does and `Skyscraper` does not.
pub fn is_sky(object: &Json) -> bool {
    let name = object.given_name().unwrap_or_default();
    let lowercase = name.to_ascii_lowercase();
    lowercase.match_indices("sky").any(|(start, word)| {
        let end = start + word.len();
        let starts_word = name[start..].starts_with('S') || !name[..start].ends_with(char::is_alphabetic);
        let is_compound = ["box", "dome", "sphere"].iter().any(|rest| lowercase[end..].starts_with(rest));
        starts_word && (is_compound || !name[end..].starts_with(char::is_lowercase))
    })
}

fn lowercase_name(object: &Json) -> Option<String> {
    Some(object.given_name()?.trim().to_lowercase())
}

/// Godot takes `$suffix` anywhere, and `-suffix` or `_suffix` before the number that an editor gives to a copy.
fn has_godot_suffix(name: &str, suffix: &str) -> bool {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || matches!(letter, ' ' | '.' | '_'));
    let is_at_end = stem.strip_suffix(suffix).is_some_and(|rest| rest.ends_with(['-', '_']));
    is_at_end || name.split('$').skip(1).any(|part| part.starts_with(suffix))
}

/// Whether a name ends in `_LOD1` or a higher number.
fn is_lower_lod(name: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    // Blender ends the names of copies with .001.
    let stem = match name.rsplit_once('.') {
        Some((stem, ending)) if is_number(ending) => stem,
        _ => name,
    };
    let level = stem.rsplit_once(['-', '_']).and_then(|(_, ending)| ending.strip_prefix("lod"));
    level.is_some_and(|level| is_number(level) && level.bytes().any(|digit| digit != b'0'))
}
