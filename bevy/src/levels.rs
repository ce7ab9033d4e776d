//! Matches a pack to the entities that it was baked from, once both have loaded.

use std::collections::HashSet;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceReady, WorldInstanceSpawner};
use shadowbake_format::glam::{DAffine3, DMat3};
use shadowbake_format::{ANIMATED, Entry, without_scale};

use crate::changes::changed;
use crate::components::BakedShadows;
use crate::maps::{Baked, BakedMeshes};
use crate::math;
use crate::pack::ShadowPack;
use crate::stopwatch::Stopwatch;

/// A [`BakedShadows`] whose pack has loaded.
#[derive(Component)]
#[component(summary_tick)]
pub struct Level {
    /// Its parts, in the pack's order.
    pub parts: Vec<Entity>,
    meshes: Vec<Entity>,
    names: Names,
}

/// A node that was baked as a part of its own, such as a door.
#[derive(Component)]
pub struct Part {
    pub level: Entity,
    pub name: String,
    /// From the part's space to its node's. It undoes the scale that was baked in.
    pub to_node: DAffine3,
}

/// What an entry says of nodes.
#[derive(PartialEq)]
struct Names {
    parts: Vec<String>,
    animated: HashSet<String>,
}

/// The entities to look at again.
#[derive(Resource, Default)]
pub struct Unbound(EntityHashSet);

pub fn install(app: &mut App) {
    app.init_resource::<Unbound>();
    app.init_resource::<BakedMeshes>();
    app.add_observer(|ready: On<WorldInstanceReady>, mut unbound: ResMut<Unbound>| {
        unbound.0.insert(ready.entity);
    });
    app.add_observer(|removal: On<Remove<BakedShadows>>, levels: Query<&Level>, mut commands: Commands| {
        if let Ok(level) = levels.get(removal.entity) {
            level.unbind(removal.entity, &mut commands);
        }
    });
}

impl Level {
    fn unbind(&self, root: Entity, commands: &mut Commands) {
        for &entity in self.meshes.iter().chain(&self.parts).chain([&root]) {
            commands.entity(entity).try_remove::<(Baked, Part)>();
        }
        commands.entity(root).try_remove::<Level>();
    }
}

impl Names {
    fn of(entry: &Entry) -> Self {
        let parts = entry.placements.iter().map(|placement| &placement.name).filter(|name| !name.is_empty());
        let animated = entry.skipped.iter().filter(|note| note.text == ANIMATED);
        Self { parts: parts.cloned().collect(), animated: animated.map(|note| bevy_name(&note.subject)).collect() }
    }
}

/// The baker calls a node that has no name `nodes[3]`, and Bevy calls it `GltfNode3`.
fn bevy_name(name: &str) -> String {
    let number = name.strip_prefix("nodes[").and_then(|rest| rest.strip_suffix(']'));
    number.map_or(name.into(), |number| format!("GltfNode{number}"))
}

type IsRigidMesh = (With<Mesh3d>, Without<SkinnedMesh>, Without<MeshMorphWeights>);

#[derive(SystemParam)]
pub struct Nodes<'w, 's> {
    spawner: Res<'w, WorldInstanceSpawner>,
    instances: Query<'w, 's, &'static WorldInstance>,
    children: Query<'w, 's, &'static Children>,
    parents: Query<'w, 's, &'static ChildOf>,
    names: Query<'w, 's, &'static Name>,
    transforms: Query<'w, 's, &'static GlobalTransform>,
    rigid_meshes: Query<'w, 's, (), IsRigidMesh>,
    roots: Query<'w, 's, (), With<BakedShadows>>,
}

impl Nodes<'_, '_> {
    /// The entities of a glTF scene, or else all that are under the root and have no pack of their own.
    fn members(&self, root: Entity) -> Vec<Entity> {
        let mut members = vec![root];
        if let Ok(instance) = self.instances.get(root) {
            members.extend(self.spawner.iter_instance_entities(**instance));
            return members;
        }
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            let children = self.children.get(parent).into_iter().flatten();
            members.extend(children.filter(|&&child| !self.roots.contains(child)));
            next += 1;
        }
        members
    }

    /// The baker names a node, or else its mesh. Bevy puts each primitive under its node, as `mesh` or `mesh.material`.
    fn is_animated(&self, primitive: Entity, names: &Names) -> bool {
        let name_of = |entity| self.names.get(entity).map_or("", Name::as_str);
        let node = self.parents.get(primitive).map_or("", |parent| name_of(parent.0));
        let own = name_of(primitive);
        let meshes = own.match_indices('.').map(|(end, _)| &own[..end]);
        meshes.chain([own, node]).any(|name| names.animated.contains(name))
    }

    fn transform(&self, entity: Entity) -> DAffine3 {
        self.transforms.get(entity).map_or(DAffine3::IDENTITY, math::transform)
    }

    /// Finds each part's node: the nearest that has its name.
    fn parts(&self, root: Entity, members: &[Entity], entry: &Entry) -> Vec<(Entity, Part)> {
        let to_level = self.transform(root).inverse();
        let mut parts = Vec::new();
        let mut taken = EntityHashSet::from([root]);
        for placement in entry.placements.iter().filter(|placement| !placement.name.is_empty()) {
            let name = bevy_name(&placement.name);
            let is_free = |node: &Entity| self.names.get(*node).is_ok_and(|own| **own == name) && !taken.contains(node);
            let placed = members.iter().copied().filter(is_free).map(|node| (node, to_level * self.transform(node)));
            let distance = |(_, at): &(Entity, DAffine3)| at.translation.distance(placement.transform.translation);
            if let Some((node, at)) = placed.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                taken.insert(node);
                let to_node = at.inverse() * without_scale(at);
                parts.push((node, Part { level: root, name: placement.name.clone(), to_node }));
            }
        }
        parts
    }
}

#[expect(clippy::too_many_arguments, reason = "it is a system")]
pub fn bind_levels(
    roots: Query<(Entity, &BakedShadows, Option<&Level>)>,
    choices: Query<(Entity, Ref<BakedShadows>)>,
    mut pack_events: MessageReader<AssetEvent<ShadowPack>>,
    packs: Res<Assets<ShadowPack>>,
    nodes: Nodes,
    mut unbound: ResMut<Unbound>,
    mut commands: Commands,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    let entry_of = |baked: &BakedShadows| {
        let pack = packs.get(&baked.pack)?.0.pack();
        Some(pack.find(baked.asset.as_deref(), DMat3::IDENTITY).map(|fit| &pack.entries()[fit.entry]))
    };
    unbound.0.extend(changed(&choices));
    for event in pack_events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id }) = *event else {
            continue;
        };
        for (root, baked, level) in roots.iter().filter(|(_, baked, _)| baked.pack.id() == id) {
            // A rebake that keeps its names keeps its instances, and so the parts that the game has despawned.
            let names = entry_of(baked).and_then(Result::ok).map(Names::of);
            if level.is_none_or(|level| Some(&level.names) != names.as_ref()) {
                unbound.0.insert(root);
            }
        }
    }

    let mut errors = HashSet::new();
    for (root, baked, level) in unbound.0.drain().filter_map(|root| roots.get(root).ok()) {
        if let Some(level) = level {
            level.unbind(root, &mut commands);
        }
        match entry_of(baked) {
            Some(Ok(entry)) => bind(root, entry, &nodes, &mut commands),
            Some(Err(error)) => drop(errors.insert(error.to_string())),
            None => {}
        }
    }
    for error in errors {
        error!("{error}. Until `BakedShadows::asset` names one, Bevy's own shadows are used for it");
    }
}

fn bind(root: Entity, entry: &Entry, nodes: &Nodes, commands: &mut Commands) {
    let members = nodes.members(root);
    let mut level = Level { parts: Vec::new(), meshes: Vec::new(), names: Names::of(entry) };
    for &member in &members {
        if nodes.rigid_meshes.contains(member) && !nodes.is_animated(member, &level.names) {
            commands.entity(member).try_insert(Baked);
            level.meshes.push(member);
        }
    }
    for (node, part) in nodes.parts(root, &members, entry) {
        commands.entity(node).try_insert(part);
        level.parts.push(node);
    }
    commands.entity(root).try_insert(level);
}
