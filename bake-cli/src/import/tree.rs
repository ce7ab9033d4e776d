//! The node hierarchy: parents, world transforms and the default scene.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::accessor;
use super::document::Document;
use super::json::Json;
use crate::error::Checked;

pub struct Tree {
    pub parents: Vec<Option<usize>>,
    /// Every node, each after its parent.
    pub order: Vec<usize>,
    pub world: Vec<DAffine3>,
    /// Whether the default scene lists each node.
    pub listed: Vec<bool>,
}

impl Tree {
    /// Walks without recursion, so that any depth is safe.
    pub fn read(root: &Json) -> Checked<Self> {
        let nodes = root.get("nodes");
        let (mut parents, mut children) = (vec![None; nodes.len()], vec![Vec::new(); nodes.len()]);
        for (parent, node) in nodes.items().enumerate().filter(|(_, node)| node.value.get("children").is_some()) {
            for child in node.get("children").items() {
                let index = child.index_in("nodes")?;
                if let Some(other) = parents[index].replace(parent) {
                    return Err(child.fault(format_args!("nodes[{index}] is already a child of nodes[{other}]")));
                }
                children[parent].push(index);
            }
        }
        let (mut order, mut world) = (Vec::new(), vec![DAffine3::NAN; nodes.len()]);
        let mut pending: Vec<_> = (0..nodes.len()).rev().filter(|&node| parents[node].is_none()).collect();
        while let Some(node) = pending.pop() {
            world[node] =
                parents[node].map_or(DAffine3::IDENTITY, |parent| world[parent]) * local_transform(&nodes.at(node))?;
            if !world[node].is_finite() {
                return Err(nodes.at(node).advise("its transform is not finite", "reset its transform"));
            }
            order.push(node);
            pending.extend(children[node].iter().rev());
        }
        if let Some(node) = world.iter().position(|transform| !transform.is_finite()) {
            return Err(nodes.at(node).fault("its ancestors form a cycle"));
        }

        let scene = root.follow_key("scene", "scenes")?.or(root.get("scenes").at(0).present());
        let mut listed = vec![scene.is_none(); nodes.len()];
        for node in scene.iter().flat_map(|scene| scene.get("nodes").items()) {
            listed[node.index_in("nodes")?] = true;
        }
        Ok(Self { parents, order, world, listed })
    }
}

/// In doubles, which the `gltf` crate's node would round to floats.
fn local_transform(node: &Json) -> Checked<DAffine3> {
    if let Some(matrix) = node.optional("matrix")? {
        return Ok(DAffine3::from_mat4(DMat4::from_cols_array(&matrix)));
    }
    Ok(compose(node.optional("scale")?, node.optional("rotation")?, node.optional("translation")?))
}

fn compose(scale: Option<[f64; 3]>, rotation: Option<[f64; 4]>, translation: Option<[f64; 3]>) -> DAffine3 {
    let rotation = rotation.map_or(DVec4::W, |rotation| DVec4::from(rotation).normalize_or(DVec4::W));
    let (scale, translation) = (scale.map_or(DVec3::ONE, Into::into), translation.map_or(DVec3::ZERO, Into::into));
    DAffine3::from_scale_rotation_translation(scale, DQuat::from_vec4(rotation), translation)
}

/// The transforms of a node's mesh within the node: one, or many with `EXT_mesh_gpu_instancing`.
pub fn instances(document: &Document, node: &Json) -> Checked<Vec<DAffine3>> {
    fn column<const N: usize>(document: &Document, attributes: &Json, name: &str) -> Checked<Vec<[f64; N]>> {
        let Some(json) = attributes.follow_key(name, "accessors")? else { return Ok(Vec::new()) };
        document.reserve(&json, json.get("count").parse()?, 2 * size_of::<DAffine3>())?;
        let values = accessor::read::<f32, N>(document, &json)?;
        match values.as_flattened().iter().all(|number| number.is_finite()) {
            true => Ok(values.into_iter().map(|value| value.map(f64::from)).collect()),
            false => Err(json.fault("has a value that is not finite")),
        }
    }
    let Some(extension) = node.extension("EXT_mesh_gpu_instancing") else { return Ok(vec![DAffine3::IDENTITY]) };
    let attributes = &extension.get("attributes");
    let scales = column(document, attributes, "SCALE")?;
    let rotations = column(document, attributes, "ROTATION")?;
    let translations = column(document, attributes, "TRANSLATION")?;
    let count = scales.len().max(rotations.len()).max(translations.len()).max(1);
    Ok((0..count)
        .map(|at| compose(scales.get(at).copied(), rotations.get(at).copied(), translations.get(at).copied()))
        .collect())
}
