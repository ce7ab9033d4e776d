//! Which nodes an animation moves, and the default pose of skins and morphs.

use glam::{Affine3A, DAffine3, Mat4};

use super::accessor;
use super::document::Document;
use super::json::Json;
use super::primitive::Pose;
use crate::error::Checked;

#[derive(Clone, Copy, Default)]
pub struct Motion {
    /// The node and its descendants move.
    pub moves: bool,
    /// The node's own mesh changes shape.
    pub morphs: bool,
}

/// Each node's motion, over all animations.
pub fn find(document: &Document) -> Checked<Vec<Motion>> {
    let nodes = document.root.get("nodes");
    let mut motions = vec![Motion::default(); nodes.len()];
    for animation in document.root.get("animations").items() {
        for channel in animation.get("channels").items() {
            let Some((node, path)) = target(&channel.get("target")).filter(|(node, _)| *node < nodes.len()) else {
                continue;
            };
            let sampler = animation.get("samplers").at(channel.get("sampler").parse()?);
            let output = || sampler.get("output").follow("accessors");
            let motion = &mut motions[node];
            match path {
                "weights" => motion.morphs = true,
                _ if motion.moves => {}
                "translation" => motion.moves = leaves_rest(document, &output()?, &nodes.at(node), path, [0.0; 3])?,
                "scale" => motion.moves = leaves_rest(document, &output()?, &nodes.at(node), path, [1.0; 3])?,
                "rotation" => {
                    motion.moves = leaves_rest(document, &output()?, &nodes.at(node), path, [0.0, 0.0, 0.0, 1.0])?
                }
                "extensions/KHR_node_visibility/visible" => motion.moves = true,
                _ => {}
            }
        }
    }
    Ok(motions)
}

fn target<'a>(target: &Json<'a>) -> Option<(usize, &'a str)> {
    match target.value["extensions"]["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) => {
            let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
            Some((node.parse().ok()?, path))
        }
        None => Some((target.value["node"].as_u64()? as usize, target.value["path"].as_str()?)),
    }
}

/// Exporters often key every node of a scene, so a channel counts only if it differs from the node's rest.
fn leaves_rest<const N: usize>(
    document: &Document,
    output: &Json,
    node: &Json,
    path: &str,
    default: [f32; N],
) -> Checked<bool> {
    let rest: Vec<f32> = node.optional(path)?.unwrap_or(default.to_vec());
    let differs =
        |key: &[f32; N]| key.iter().zip(&rest).any(|(key, rest)| (key - rest).abs() > 1e-5 * rest.abs().max(1.0));
    Ok(accessor::read(document, output)?.iter().any(differs))
}

/// A node's default pose. `world` has every node's transform.
pub fn pose(document: &Document, node: &Json, mesh: &Json, world: &[DAffine3]) -> Checked<Pose> {
    let weights = node.optional("weights")?.or(mesh.optional("weights")?).unwrap_or_default();
    let Some(skin) = node.follow_key("skin", "skins")? else { return Ok(Pose { weights, joints: Vec::new() }) };
    let inverse_binds = skin.follow_key("inverseBindMatrices", "accessors")?;
    let inverse_binds = inverse_binds.map_or(Ok(Vec::new()), |matrices| accessor::read(document, &matrices))?;
    let joints = skin.get("joints").items().enumerate().map(|(at, joint)| {
        let inverse_bind = inverse_binds.get(at).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
        Ok(world[joint.index_in("nodes")?].as_affine3a() * Affine3A::from_mat4(inverse_bind))
    });
    Ok(Pose { weights, joints: joints.collect::<Checked<_>>()? })
}
