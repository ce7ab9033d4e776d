//! Walks the default scene, decides which nodes cast, and places their meshes.

use std::collections::{BTreeMap, HashMap};

use glam::{DAffine3, DVec4};
use rayon::prelude::*;
use shadowbake_format::{ANIMATED, Note, stretches};

use super::animation::{Animations, Property};
use super::document::Document;
use super::json::Json;
use super::mesh::Recipe;
use super::model::{Instance, Model, Part};
use super::primitive::Pose;
use super::properties::{self, Properties};
use super::request::{Request, Selection};
use super::rules::{Rules, Ruling};
use super::tree::{self, Tree};
use super::{names, pose, sky};
use crate::error::Checked;

const MAX_INSTANCES: usize = 2_000_000;

/// What holds for a node, and passes to its children.
#[derive(Clone, Copy, Default)]
struct NodeState {
    is_hidden: bool,
    /// Why a naming convention or `MSFT_lod` leaves it out.
    undrawn: Option<&'static str>,
    moves: bool,
    blinks: bool,
    extras: Properties,
    rules: Properties,
    /// A position in [`Model::parts`].
    part: Option<usize>,
}

/// Nodes share a mesh unless they pose it or set it differently. Floats are kept as bits, so that they can be hashed.
#[derive(PartialEq, Eq, Hash)]
struct RecipeKey {
    mesh: usize,
    skin: Option<usize>,
    weights: Vec<u32>,
    properties: [(Option<bool>, Option<u64>); 2],
}

struct Walk<'a, 'r> {
    document: &'a Document<'a>,
    selection: Selection,
    rules: &'a mut Rules<'r>,
    animations: Animations,
    tree: Tree,
    /// For each node.
    states: Vec<NodeState>,
    /// Whether any joint moves, for each skin that has been met.
    moving_skins: HashMap<usize, bool>,
    model: Model,
    /// For each of the model's meshes.
    recipes: Vec<Recipe<'a>>,
    recipe_numbers: HashMap<RecipeKey, usize>,
    /// How many objects were left out, by reason and name.
    skipped: BTreeMap<(&'static str, String), u64>,
}

pub fn read<'a>(document: &'a Document<'a>, request: Request, rules: &'a mut Rules) -> Checked<Model> {
    let nodes = document.root.get("nodes");
    let selection = request.selection;
    let animations = if selection == Selection::All { Animations::default() } else { Animations::read(document)? };
    let mut walk = Walk {
        document,
        selection,
        rules,
        tree: Tree::read(&document.root, &animations)?,
        animations,
        states: vec![NodeState::default(); nodes.len()],
        moving_skins: HashMap::new(),
        model: Model::default(),
        recipes: Vec::new(),
        recipe_numbers: HashMap::new(),
        skipped: BTreeMap::new(),
    };
    // A skin's joints can be anywhere in the tree, so every node's state is found before any mesh is placed.
    if selection != Selection::All {
        walk.find_states(&nodes)?;
    }
    for index in walk.tree.order.clone() {
        if walk.tree.in_scene[index] {
            walk.place(&nodes.at(index))?;
        }
    }
    if nodes.len() == 0 && document.root.get("scenes").len() == 0 {
        walk.place_loose_meshes()?;
    }
    walk.build_meshes(request)
}

/// Whether all of a mesh is switched off. Finding that here lets the summary name the node, as its author did.
fn is_switched_off(mesh: &Json, state: NodeState) -> Checked<bool> {
    if state.rules.or(state.extras).cast != Some(false) {
        return Ok(false);
    }
    for primitive in mesh.get("primitives").items() {
        if let Some(material) = primitive.follow_key("material", "materials")?
            && state.rules.or(Properties::of(&material)?).cast == Some(true)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

impl<'a> Walk<'a, '_> {
    fn find_states(&mut self, nodes: &Json) -> Checked<()> {
        for lod in nodes.items().filter_map(|node| node.extension("MSFT_lod")) {
            for id in lod.get("ids").items() {
                self.states[id.index_in("nodes")?].undrawn = Some(names::LOWER_LOD);
            }
        }
        for index in self.tree.order.clone() {
            let node = nodes.at(index);
            let mut state = self.tree.parents[index].map_or_else(NodeState::default, |parent| self.states[parent]);
            state.undrawn = state.undrawn.or(self.states[index].undrawn);
            state.moves |= self.animations.of_node(&node).moves();
            if self.tree.in_scene[index] {
                self.apply_own_settings(&node, &mut state)?;
            }
            self.states[index] = state;
        }
        Ok(())
    }

    /// Adds what a node itself says to the state that it inherited.
    fn apply_own_settings(&mut self, node: &Json, state: &mut NodeState) -> Checked<()> {
        let tracks = self.animations.of_node(node);
        let is_visible_at_rest = node.value["extensions"]["KHR_node_visibility"]["visible"] != false;
        let is_toggled = tracks.held(Property::Visibility, DVec4::X * f64::from(is_visible_at_rest)).is_some();
        let is_visible = is_visible_at_rest != is_toggled;
        state.is_hidden |= !is_visible;
        state.blinks |= tracks.blinks();

        let rules = self.rules.apply(&[node]).properties;
        let extras = Properties::of(node)?;
        state.rules = rules.or(state.rules);
        state.extras = extras.or(state.extras);

        // A switch on the node itself outranks its name; one inherited from a whole building does not.
        if rules.or(extras).cast == Some(true) {
            state.undrawn = None;
        } else if let Some(undrawn) = names::undrawn(node).filter(|undrawn| undrawn.is_inherited) {
            state.undrawn = Some(undrawn.reason);
        }

        if let Some(name) = self.part_name(node)? {
            state.part = Some(self.model.parts.len());
            self.model.parts.push(Part { name, transform: self.tree.world[node.position()] });
            // The game moves a part, so its animation is no reason to leave it out.
            state.moves = false;
            state.blinks = false;
        }
        Ok(())
    }

    /// The rules that match a node or its mesh.
    fn ruling_with_mesh(&mut self, node: &Json, mesh: Option<&Json>) -> Ruling {
        match mesh {
            Some(mesh) => self.rules.apply(&[node, mesh]),
            None => self.rules.apply(&[node]),
        }
    }

    /// The name under which a node is kept as a volume of its own, if it is.
    fn part_name(&mut self, node: &Json) -> Checked<Option<String>> {
        let mesh = node.follow_key("mesh", "meshes")?;
        let mut owners = vec![node.clone()];
        if let Some(mesh) = &mesh {
            for primitive in mesh.get("primitives").items() {
                owners.extend(primitive.follow_key("material", "materials")?);
            }
            owners.push(mesh.clone());
        }
        let from_extras = owners.iter().find_map(|owner| properties::volume_name(owner, node));
        Ok(match self.ruling_with_mesh(node, mesh.as_ref()).volume {
            Some(true) => from_extras.or_else(|| Some(node.name().into())),
            Some(false) => None,
            None => from_extras,
        })
    }

    fn place(&mut self, node: &Json<'a>) -> Checked<()> {
        let Some(mesh) = node.follow_key("mesh", "meshes")? else { return Ok(()) };
        let skin = node.follow_key("skin", "skins")?;
        let name = node.given_name().or(mesh.given_name()).unwrap_or(node.name());
        let mut state = self.states[node.position()];
        if self.selection != Selection::All {
            let own_rules = self.ruling_with_mesh(node, Some(&mesh)).properties;
            let is_switched_on = own_rules.or(Properties::of(node)?).cast == Some(true);
            if !is_switched_on && let Some(undrawn) = names::undrawn(node) {
                state.undrawn = Some(undrawn.reason);
            }
            state.rules = own_rules.or(state.rules);
            state.extras = Properties::of(&mesh)?.or(state.extras);
            if let Some(reason) = self.reason_to_skip(node, &mesh, skin.as_ref(), state)? {
                self.skip(reason, name);
                return Ok(());
            }
        }

        let number = self.recipe_number(node, &mesh, skin.as_ref(), state)?;
        // A skinned mesh goes where its joints are, whatever its node says.
        let world = if skin.is_some() { DAffine3::IDENTITY } else { self.tree.world[node.position()] };
        for local in tree::instances(self.document, node)? {
            self.add(Instance { mesh: number, transform: world * local, part: state.part }, node)?;
        }
        Ok(())
    }

    fn reason_to_skip(
        &mut self,
        node: &Json,
        mesh: &Json,
        skin: Option<&Json>,
        state: NodeState,
    ) -> Checked<Option<&'static str>> {
        if state.is_hidden {
            return Ok(Some("hidden"));
        }
        if state.undrawn.is_some() || state.rules.or(state.extras).cast == Some(true) {
            return Ok(state.undrawn);
        }
        if let Some(undrawn) = names::undrawn(mesh) {
            return Ok(Some(undrawn.reason));
        }
        if self.selection != Selection::Casters {
            return Ok(None);
        }
        if is_switched_off(mesh, state)? {
            return Ok(Some(properties::SWITCHED_OFF));
        }
        let moves = match skin {
            Some(skin) => self.skin_moves(skin)?,
            None => state.moves,
        };
        let targets = pose::target_count(mesh);
        let morphs = self.animations.of_node(node).morphs(targets) || self.animations.of_mesh(mesh).morphs(targets);
        Ok((moves || morphs || state.blinks).then_some(ANIMATED))
    }

    fn skin_moves(&mut self, skin: &Json) -> Checked<bool> {
        if let Some(&moves) = self.moving_skins.get(&skin.position()) {
            return Ok(moves);
        }
        let mut moves = false;
        for joint in skin.get("joints").items() {
            moves |= self.states[joint.index_in("nodes")?].moves;
        }
        self.moving_skins.insert(skin.position(), moves);
        Ok(moves)
    }

    /// Finds or adds the recipe for a node's mesh.
    fn recipe_number(&mut self, node: &Json, mesh: &Json<'a>, skin: Option<&Json>, state: NodeState) -> Checked<usize> {
        let NodeState { extras, rules, .. } = state;
        let weights = pose::weights(node, mesh, &self.animations)?;
        let key = RecipeKey {
            mesh: mesh.position(),
            skin: skin.map(Json::position),
            weights: weights.iter().map(|weight| weight.to_bits()).collect(),
            properties: [extras, rules].map(|set| (set.cast, set.voxel_metres.map(f64::to_bits))),
        };
        let number = *self.recipe_numbers.entry(key).or_insert(self.recipes.len());
        if number == self.recipes.len() {
            let pose = pose::read(self.document, weights, skin, &self.tree)?;
            let name = mesh.given_name().or(node.given_name()).unwrap_or(mesh.name()).into();
            self.recipes.push(Recipe { mesh: mesh.clone(), name, pose, extras, rules, has_sky_node: false });
        }
        self.recipes[number].has_sky_node |= names::is_sky(node);
        Ok(number)
    }

    /// A file with no nodes is a library of meshes.
    fn place_loose_meshes(&mut self) -> Checked<()> {
        for mesh in self.document.root.get("meshes").items() {
            let instance = Instance { mesh: self.recipes.len(), transform: DAffine3::IDENTITY, part: None };
            self.recipes.push(Recipe {
                mesh: mesh.clone(),
                name: mesh.name().into(),
                pose: Pose::default(),
                extras: Properties::of(&mesh)?,
                rules: self.rules.apply(&[&mesh]).properties,
                has_sky_node: false,
            });
            self.add(instance, &mesh)?;
        }
        Ok(())
    }

    fn add(&mut self, instance: Instance, owner: &Json) -> Checked<()> {
        let (_, scale) = stretches(instance.transform.matrix3);
        if scale == 0.0 && self.selection != Selection::All {
            self.skip("scaled to nothing", owner.name());
            return Ok(());
        }
        if self.model.instances.len() == MAX_INSTANCES {
            return Err(owner.advise(format_args!("over {MAX_INSTANCES} meshes are placed"), "split the level"));
        }
        self.model.instances.push(instance);
        Ok(())
    }

    fn skip(&mut self, reason: &'static str, name: &str) {
        *self.skipped.entry((reason, name.into())).or_default() += 1;
    }

    fn build_meshes(mut self, request: Request) -> Checked<Model> {
        let document = self.document;
        // Collected as a list of results, so that the error is always that of the first bad mesh.
        let built: Vec<_> = self.recipes.par_iter().map(|recipe| recipe.build(document, request)).collect();
        for result in built {
            let (mesh, reasons) = result?;
            let name = if mesh.triangles.is_empty() { mesh.name.clone() } else { format!("part of {}", mesh.name) };
            for reason in reasons {
                self.skip(reason, &name);
            }
            self.model.meshes.push(mesh);
        }
        if self.selection != Selection::All {
            for name in sky::remove(&mut self.model) {
                self.skip(sky::REASON, &name);
            }
        }
        let mut model = self.model;
        model.instances.retain(|instance| !model.meshes[instance.mesh].triangles.is_empty());
        for ((reason, subject), amount) in self.skipped {
            model.skipped.push(Note { subject, text: reason.into(), amount });
        }
        Ok(model)
    }
}
