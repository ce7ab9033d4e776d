//! Tells the runtime what changed among the packs, the levels, their parts and the proxies.

use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::prelude::*;
use bevy::render::Extract;
use shadowbake_runtime::Error;

use super::runtime::Runtime;
use crate::changes::changed;
use crate::components::{BakedShadows, ShadowProxy};
use crate::levels::{Level, Part};
use crate::math;
use crate::pack::ShadowPack;
use crate::stopwatch::Stopwatch;

pub fn extract_packs(
    mut events: Extract<MessageReader<AssetEvent<ShadowPack>>>,
    packs: Extract<Res<Assets<ShadowPack>>>,
    mut runtime: ResMut<Runtime>,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    for event in events.read() {
        let (AssetEvent::Modified { id } | AssetEvent::Removed { id }) = *event else { continue };
        let Some(&loaded) = runtime.packs.get(&id) else { continue };
        match packs.get(id) {
            Some(pack) => report(runtime.shadows.replace(loaded, pack.0.clone())),
            None => {
                runtime.shadows.unload(loaded);
                runtime.packs.remove(&id);
            }
        }
    }
}

type IsPlaced = Or<(With<Level>, With<Part>)>;
type State = (&'static GlobalTransform, &'static InheritedVisibility, Has<NotShadowCaster>, Option<&'static Part>);

#[derive(SystemParam)]
pub struct Levels<'w, 's> {
    packs: Res<'w, Assets<ShadowPack>>,
    all: Query<'w, 's, (Entity, &'static BakedShadows, &'static Level)>,
    states: Query<'w, 's, State>,
}

#[derive(SystemParam)]
pub struct Changes<'w, 's> {
    bound: Query<'w, 's, (Entity, Ref<'static, Level>)>,
    transforms: Query<'w, 's, (Entity, Ref<'static, GlobalTransform>), IsPlaced>,
    visibilities: Query<'w, 's, (Entity, Ref<'static, InheritedVisibility>), IsPlaced>,
    switched_off: Query<'w, 's, Entity, (IsPlaced, Added<NotShadowCaster>)>,
    casting_again: RemovedComponents<'w, 's, NotShadowCaster>,
    removed_levels: RemovedComponents<'w, 's, Level>,
    removed_parts: RemovedComponents<'w, 's, Part>,
}

pub fn extract_instances(
    levels: Extract<Levels>,
    mut changes: Extract<Changes>,
    mut runtime: ResMut<Runtime>,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    let Changes { bound, transforms, visibilities, switched_off, casting_again, removed_levels, removed_parts } =
        &mut *changes;
    for entity in removed_levels.read().chain(removed_parts.read()) {
        if let Some(instance) = runtime.instances.remove(&entity) {
            runtime.shadows.remove(instance);
        }
    }
    let is_new = std::mem::take(&mut runtime.is_new);
    let to_place: Vec<_> = if is_new { levels.all.iter().map(|(root, ..)| root).collect() } else { changed(bound) };
    for &root in &to_place {
        report(levels.place(root, &mut runtime));
    }
    let mut to_follow = [to_place, changed(transforms), changed(visibilities)].concat();
    to_follow.extend(switched_off.iter().chain(casting_again.read()));
    to_follow.sort_unstable();
    to_follow.dedup();
    for entity in to_follow {
        let parts = levels.all.get(entity).map_or(&[][..], |(_, _, level)| &level.parts);
        for &entity in parts.iter().chain([&entity]) {
            report(levels.follow(entity, &mut runtime));
        }
    }
}

impl Levels<'_, '_> {
    fn place(&self, root: Entity, runtime: &mut Runtime) -> Result<(), Error> {
        let Ok((_, baked, level)) = self.all.get(root) else { return Ok(()) };
        let (Some(pack), Ok((transform, ..))) = (self.packs.get(&baked.pack), self.states.get(root)) else {
            return Ok(());
        };
        let Runtime { shadows, packs, instances, .. } = runtime;
        let pack = *packs.entry(baked.pack.id()).or_insert_with(|| shadows.load_ready(pack.0.clone()));
        let whole = shadows.place(pack, baked.asset.as_deref(), math::transform(transform))?;
        instances.insert(root, whole);
        for &node in &level.parts {
            if let Ok((.., Some(part))) = self.states.get(node) {
                instances.insert(node, shadows.detach(whole, &part.name)?);
            }
        }
        Ok(())
    }

    fn follow(&self, entity: Entity, runtime: &mut Runtime) -> Result<(), Error> {
        let (Some(&instance), Ok(state)) = (runtime.instances.get(&entity), self.states.get(entity)) else {
            return Ok(());
        };
        let (transform, visibility, mut is_switched_off, part) = state;
        let mut transform = math::transform(transform);
        if let Some(part) = part {
            transform *= part.to_node;
            is_switched_off |= self.states.get(part.level).is_ok_and(|(_, _, is_switched_off, _)| is_switched_off);
        }
        runtime.shadows.set_transform(instance, transform)?;
        runtime.shadows.set_visible(instance, visibility.get())?;
        runtime.shadows.set_casts(instance, !is_switched_off)
    }
}

type CastingProxies<'w, 's> = Query<
    'w,
    's,
    (&'static ShadowProxy, &'static GlobalTransform, &'static InheritedVisibility),
    Without<NotShadowCaster>,
>;

pub fn extract_proxies(proxies: Extract<CastingProxies>, mut runtime: ResMut<Runtime>, stopwatch: Res<Stopwatch>) {
    let _lap = stopwatch.lap();
    runtime.proxies.clear();
    for (proxy, transform, visibility) in &proxies {
        if visibility.get() {
            runtime.proxies.push(proxy.placed(transform));
        }
    }
}

fn report(outcome: Result<(), Error>) {
    if let Err(error) = outcome {
        error!("{error}");
    }
}
