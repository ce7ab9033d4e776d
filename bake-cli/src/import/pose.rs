//! The pose in which a node's mesh is baked: its morph weights and its joints.

use glam::{Affine3A, DVec4, Mat4};

use super::accessor;
use super::animation::{Animations, Property};
use super::document::Document;
use super::json::Json;
use super::primitive::Pose;
use super::tree::Tree;
use crate::error::Checked;

/// How many morph targets a mesh has.
pub fn target_count(mesh: &Json) -> usize {
    // glTF requires the same number in every primitive.
    mesh.value["primitives"][0]["targets"].as_array().map_or(0, Vec::len)
}

/// A node's morph weights. From the weakest claim to the strongest, they come from the mesh, from keys that hold the
/// mesh's weights, from the node, and from keys that hold the node's.
pub fn weights(node: &Json, mesh: &Json, animations: &Animations) -> Checked<Vec<f32>> {
    let mut weights = vec![0.0; target_count(mesh)];
    for (owner, tracks) in [(mesh, animations.of_mesh(mesh)), (node, animations.of_node(node))] {
        let stated: Vec<f32> = owner.optional("weights")?.unwrap_or_default();
        for (target, weight) in weights.iter_mut().enumerate() {
            *weight = stated.get(target).copied().unwrap_or(*weight);
            if let Some(held) = tracks.held(Property::Weight(target), DVec4::X * f64::from(*weight)) {
                *weight = held.x as f32;
            }
        }
    }
    Ok(weights)
}

/// The pose of a mesh with these weights, bound to `skin` if it has one.
pub fn read(document: &Document, weights: Vec<f32>, skin: Option<&Json>, tree: &Tree) -> Checked<Pose> {
    let mut joints = Vec::new();
    if let Some(skin) = skin {
        let inverse_binds = match skin.follow_key("inverseBindMatrices", "accessors")? {
            Some(matrices) => accessor::read(document, &matrices)?,
            None => Vec::new(),
        };
        for joint in skin.get("joints").items() {
            let inverse_bind = inverse_binds.get(joint.position()).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            let world = tree.world[joint.index_in("nodes")?].as_affine3a();
            joints.push(world * Affine3A::from_mat4(inverse_bind));
        }
    }
    Ok(Pose { weights, joints })
}
