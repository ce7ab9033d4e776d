//! The node hierarchy: parents, world transforms and the default scene.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::accessor;
use super::animation::{Animations, Property, Tracks};
use super::document::Document;
use super::json::Json;
use crate::error::Checked;

pub struct Tree {
    pub parents: Vec<Option<usize>>,
    /// Every node, each after its parent.
    pub order: Vec<usize>,
    pub world: Vec<DAffine3>,
    /// Whether each node is in the default scene.
    pub in_scene: Vec<bool>,
}

impl Tree {
    /// A node stands where `animations` hold it, or else at rest.
    pub fn read(root: &Json, animations: &Animations) -> Checked<Self> {
        let nodes = root.get("nodes");
        let parents = find_parents(&nodes)?;
        let order = sort_parents_first(&nodes, &parents)?;
        let mut in_scene = listed_by_default_scene(root)?;
        let mut world = vec![DAffine3::IDENTITY; nodes.len()];
        for &index in &order {
            let node = nodes.at(index);
            world[index] = local_transform(&node, animations.of_node(&node))?;
            if let Some(parent) = parents[index] {
                world[index] = world[parent] * world[index];
                in_scene[index] |= in_scene[parent];
            }
            if !world[index].is_finite() {
                return Err(node.advise("its transform is not finite", "reset its transform"));
            }
        }
        Ok(Self { parents, order, world, in_scene })
    }
}

fn find_parents(nodes: &Json) -> Checked<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for node in nodes.items().filter(|node| node.has("children")) {
        for child in node.get("children").items() {
            let index = child.index_in("nodes")?;
            if let Some(other) = parents[index].replace(node.position()) {
                return Err(child.fault(format_args!("nodes[{index}] is already a child of nodes[{other}]")));
            }
        }
    }
    Ok(parents)
}

/// Walks depth first without recursion, so that any depth is safe.
fn sort_parents_first(nodes: &Json, parents: &[Option<usize>]) -> Checked<Vec<usize>> {
    let mut order = Vec::new();
    let mut is_reached = vec![false; nodes.len()];
    let mut pending: Vec<_> = (0..nodes.len()).rev().filter(|&index| parents[index].is_none()).collect();
    while let Some(index) = pending.pop() {
        order.push(index);
        is_reached[index] = true;
        // `find_parents` has checked the children.
        let children = nodes.value[index]["children"].as_array().into_iter().flatten();
        pending.extend(children.rev().filter_map(|child| Some(child.as_u64()? as usize)));
    }
    match is_reached.iter().position(|is_reached| !is_reached) {
        Some(index) => Err(nodes.at(index).fault("its ancestors form a cycle")),
        None => Ok(order),
    }
}

/// The default scene is the one that the file names, or else its first. A file with no scene shows every node.
fn listed_by_default_scene(root: &Json) -> Checked<Vec<bool>> {
    let count = root.get("nodes").len();
    let Some(scene) = root.follow_key("scene", "scenes")?.or(root.get("scenes").at(0).present()) else {
        return Ok(vec![true; count]);
    };
    let mut is_listed = vec![false; count];
    for node in scene.get("nodes").items() {
        is_listed[node.index_in("nodes")?] = true;
    }
    Ok(is_listed)
}

/// A transform in three parts, as glTF states it. It is in doubles, which the `gltf` crate would round to floats.
struct Trs {
    translation: DVec3,
    /// A quaternion of any length.
    rotation: DVec4,
    scale: DVec3,
}

impl Trs {
    fn new(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> Self {
        Self {
            translation: translation.map_or(DVec3::ZERO, DVec3::from),
            rotation: rotation.map_or(DVec4::W, DVec4::from),
            scale: scale.map_or(DVec3::ONE, DVec3::from),
        }
    }

    /// These parts with the values that keys hold them at. `None` if no key holds another value.
    fn held_by(&self, tracks: &Tracks) -> Option<Self> {
        let translation = tracks.held(Property::Translation, self.translation.extend(0.0));
        let rotation = tracks.held(Property::Rotation, self.rotation);
        let scale = tracks.held(Property::Scale, self.scale.extend(0.0));
        translation.or(rotation).or(scale)?;
        Some(Self {
            translation: translation.map_or(self.translation, DVec4::truncate),
            rotation: rotation.unwrap_or(self.rotation),
            scale: scale.map_or(self.scale, DVec4::truncate),
        })
    }

    fn to_affine(&self) -> DAffine3 {
        let rotation = DQuat::from_vec4(self.rotation.normalize_or(DVec4::W));
        DAffine3::from_scale_rotation_translation(self.scale, rotation, self.translation)
    }
}

fn local_transform(node: &Json, tracks: &Tracks) -> Checked<DAffine3> {
    let Some(matrix) = node.optional("matrix")? else {
        let rest = Trs::new(node.optional("translation")?, node.optional("rotation")?, node.optional("scale")?);
        return Ok(rest.held_by(tracks).unwrap_or(rest).to_affine());
    };
    // glTF forbids keys on a node that has a matrix, but engines split the matrix and play them.
    let transform = DAffine3::from_mat4(DMat4::from_cols_array(&matrix));
    let (scale, rotation, translation) = transform.to_scale_rotation_translation();
    let rest = Trs { translation, rotation: rotation.into(), scale };
    Ok(rest.held_by(tracks).map_or(transform, |held| held.to_affine()))
}

/// The transforms of a node's mesh within the node: one, or many with `EXT_mesh_gpu_instancing`.
pub fn instances(document: &Document, node: &Json) -> Checked<Vec<DAffine3>> {
    let Some(extension) = node.extension("EXT_mesh_gpu_instancing") else { return Ok(vec![DAffine3::IDENTITY]) };
    let attributes = extension.get("attributes");
    let translations = instance_attribute(document, &attributes, "TRANSLATION")?;
    let rotations = instance_attribute(document, &attributes, "ROTATION")?;
    let scales = instance_attribute(document, &attributes, "SCALE")?;
    let count = translations.len().max(rotations.len()).max(scales.len()).max(1);
    let parts =
        |at: usize| Trs::new(translations.get(at).copied(), rotations.get(at).copied(), scales.get(at).copied());
    Ok((0..count).map(|at| parts(at).to_affine()).collect())
}

/// Empty if the instances do not have the attribute.
fn instance_attribute<const N: usize>(document: &Document, attributes: &Json, name: &str) -> Checked<Vec<[f64; N]>> {
    let Some(json) = attributes.follow_key(name, "accessors")? else { return Ok(Vec::new()) };
    document.reserve(&json, json.get("count").parse()?, 2 * size_of::<DAffine3>())?;
    let values = accessor::read::<f32, N>(document, &json)?;
    if !values.as_flattened().iter().all(|number| number.is_finite()) {
        return Err(json.fault("has a value that is not finite"));
    }
    Ok(values.into_iter().map(|value| value.map(f64::from)).collect())
}
