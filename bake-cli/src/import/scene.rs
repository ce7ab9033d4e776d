//! Walks the default scene, and decides which nodes cast.

use std::collections::{BTreeMap, HashMap};

use glam::DAffine3;
use rayon::prelude::*;
use shadowbake_format::{Note, stretches};

use super::document::Document;
use super::json::Json;
use super::mesh::Recipe;
use super::properties::{self, Properties, Rules};
use super::tree::{self, Tree};
use super::{Instance, Model, Part, Request, Selection, motion};
use crate::Settings;
use crate::error::Checked;

const MAX_INSTANCES: usize = 2_000_000;
const MOVING: &str = "animated or skinned: give it proxies";

/// What a node passes to its children.
#[derive(Clone, Copy, Default)]
struct State {
    in_scene: bool,
    hidden: bool,
    undrawn: Option<&'static str>,
    moves: bool,
    extras: Properties,
    rules: Properties,
    part: Option<usize>,
}

struct Walk<'a> {
    document: &'a Document<'a>,
    selection: Selection,
    tree: Tree,
    model: Model,
    recipes: Vec<Recipe<'a>>,
    recipe_numbers: HashMap<String, usize>,
    skipped: BTreeMap<(&'static str, String), u64>,
}

pub fn read<'a>(document: &'a Document<'a>, settings: &Settings, request: Request) -> Checked<Model> {
    let selection = request.selection;
    let (nodes, tree) = (document.root.get("nodes"), Tree::read(&document.root)?);
    let (rules, order) = (Rules::new(&settings.nodes), tree.order.clone());
    let motions =
        if selection == Selection::Casters { motion::find(document)? } else { vec![Default::default(); order.len()] };
    let mut lower_lods = vec![false; nodes.len()];
    for id in nodes.items().filter_map(|node| node.extension("MSFT_lod")).flat_map(|lod| lod.get("ids").items()) {
        lower_lods[id.index_in("nodes")?] = true;
    }

    let (model, recipes, recipe_numbers, skipped) = Default::default();
    let mut walk = Walk { document, selection, tree, model, recipes, recipe_numbers, skipped };
    let mut states = vec![State::default(); nodes.len()];
    for index in order {
        let node = nodes.at(index);
        let mut state = walk.tree.parents[index].map_or_else(State::default, |parent| states[parent]);
        state.in_scene |= walk.tree.listed[index];
        if state.in_scene && selection != Selection::All {
            let (own_rules, own_volume) = rules.of(&node);
            let own_extras = Properties::of(&node)?;
            state.hidden |= node.value["extensions"]["KHR_node_visibility"]["visible"] == false;
            state.undrawn = properties::undrawn_by_name(&node).or(state.undrawn);
            state.undrawn = state.undrawn.or(lower_lods[index].then_some("a lower level of detail"));
            // A switch on the node itself outranks its name; one inherited from a whole building does not.
            state.undrawn = state.undrawn.filter(|_| own_rules.or(own_extras).cast != Some(true));
            (state.rules, state.extras) = (own_rules.or(state.rules), own_extras.or(state.extras));
            state.moves |= motions[index].moves;
            if let Some(name) = part_name(&node, own_volume)? {
                walk.model.parts.push(Part { name, transform: walk.tree.world[index] });
                // The game moves a part, so its animation is no reason to leave it out.
                (state.part, state.moves) = (Some(walk.model.parts.len() - 1), false);
            }
        }
        states[index] = state;
        if state.in_scene && node.value.get("mesh").is_some() {
            walk.place(index, node, State { moves: state.moves || motions[index].morphs, ..state })?;
        }
    }
    if nodes.len() == 0 {
        walk.place_loose_meshes()?;
    }
    walk.finish(settings, request)
}

fn part_name(node: &Json, rule: Option<bool>) -> Checked<Option<String>> {
    let mesh = node.follow_key("mesh", "meshes")?;
    let mut owners = vec![node.clone()];
    for primitive in mesh.iter().flat_map(|mesh| mesh.get("primitives").items()) {
        owners.extend(primitive.follow_key("material", "materials")?);
    }
    let asked = owners.iter().chain(&mesh).find_map(|owner| properties::volume_name(owner, node));
    Ok(match rule {
        Some(wanted) => wanted.then(|| asked.unwrap_or_else(|| node.name().into())),
        None => asked,
    })
}

impl<'a> Walk<'a> {
    fn place(&mut self, index: usize, node: Json<'a>, state: State) -> Checked<()> {
        let mesh = node.get("mesh").follow("meshes")?;
        let skinned = node.value.get("skin").is_some();
        let (mut extras, mut reason) = (state.extras, None);
        if self.selection != Selection::All {
            let own = Properties::of(&mesh)?;
            extras = own.or(extras);
            let forced = state.rules.or(extras).cast == Some(true);
            let moving = self.selection == Selection::Casters && (state.moves || skinned) && !forced;
            let by_name = properties::undrawn_by_name(&mesh).filter(|_| !forced);
            reason = state.hidden.then_some("hidden").or(state.undrawn).or(by_name).or(moving.then_some(MOVING));
        }
        if let Some(reason) = reason {
            *self.skipped.entry((reason, node.name().into())).or_default() += 1;
            return Ok(());
        }

        // Nodes share a mesh unless they pose it or set it differently.
        let posed_by = (skinned || node.value.get("weights").is_some()).then_some(index);
        let settings = [extras, state.rules].map(|set| (set.cast, set.voxel_metres));
        let identity = format!("{} {posed_by:?} {settings:?}", node.value["mesh"]);
        let number = *self.recipe_numbers.entry(identity).or_insert(self.recipes.len());
        if number == self.recipes.len() {
            let pose = motion::pose(self.document, &node, &mesh, &self.tree.world)?;
            let name = mesh.value["name"].as_str().or(node.value["name"].as_str()).unwrap_or(mesh.name()).into();
            self.recipes.push(Recipe { mesh, name, pose, extras, rules: state.rules, largest_scale: 0.0 });
        }
        // A skinned mesh goes where its joints are, whatever its node says.
        let world = if skinned { DAffine3::IDENTITY } else { self.tree.world[index] };
        for instance in tree::instances(self.document, &node)? {
            self.add(number, world * instance, state.part, &node)?;
        }
        Ok(())
    }

    fn add(&mut self, mesh: usize, transform: DAffine3, part: Option<usize>, owner: &Json) -> Checked<()> {
        let scale = stretches(transform.matrix3).1;
        if scale == 0.0 && self.selection != Selection::All {
            *self.skipped.entry(("scaled to nothing", owner.name().into())).or_default() += 1;
            return Ok(());
        }
        if self.model.instances.len() == MAX_INSTANCES {
            return Err(owner.advise(format_args!("over {MAX_INSTANCES} meshes are placed"), "split the level"));
        }
        self.recipes[mesh].largest_scale = self.recipes[mesh].largest_scale.max(scale);
        self.model.instances.push(Instance { mesh, transform, part });
        Ok(())
    }

    /// A file with no nodes is a library of meshes.
    fn place_loose_meshes(&mut self) -> Checked<()> {
        for mesh in self.document.root.get("meshes").items().filter(|_| self.document.root.get("scenes").len() == 0) {
            let (extras, rules, pose) = (Properties::of(&mesh)?, Properties::default(), Default::default());
            self.recipes.push(Recipe {
                name: mesh.name().into(),
                mesh: mesh.clone(),
                pose,
                extras,
                rules,
                largest_scale: 0.0,
            });
            self.add(self.recipes.len() - 1, DAffine3::IDENTITY, None, &mesh)?;
        }
        Ok(())
    }

    fn finish(mut self, settings: &Settings, request: Request) -> Checked<Model> {
        let built: Vec<_> =
            self.recipes.par_iter().map(|recipe| recipe.build(self.document, settings, request)).collect();
        for result in built {
            let (mesh, reasons) = result?;
            for reason in reasons {
                *self.skipped.entry((reason, mesh.name.clone())).or_default() += 1;
            }
            self.model.meshes.push(mesh);
        }
        let mut model = self.model;
        model.instances.retain(|instance| !model.meshes[instance.mesh].triangles.is_empty());
        let notes =
            self.skipped.into_iter().map(|((text, subject), amount)| Note { subject, text: text.into(), amount });
        model.skipped = notes.collect();
        Ok(model)
    }
}
