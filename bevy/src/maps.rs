//! Keeps what is baked out of Bevy's shadow maps, by thinning the lists that Bevy's culling made for each light.

use bevy::camera::visibility::{CascadesVisibleEntities, CubemapVisibleEntities, VisibleMeshEntities};
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::light::VolumetricLight;
use bevy::prelude::*;

use crate::components::ShadowProxy;
use crate::lights::ShadedLights;
use crate::stopwatch::Stopwatch;

/// A mesh whose shadow is in a pack, or that the baker left out on purpose, as it does a sky.
#[derive(Component)]
#[component(on_add = set_baked::<true>, on_remove = set_baked::<false>)]
pub struct Baked;

/// Whether each entity has [`Baked`], by its index. A query would take several times as long for each mesh.
#[derive(Resource, Default)]
pub struct BakedMeshes(Vec<bool>);

fn set_baked<const IS_BAKED: bool>(mut world: DeferredWorld, context: HookContext) {
    let flags = &mut world.resource_mut::<BakedMeshes>().0;
    let index = context.entity.index_u32() as usize;
    flags.resize(flags.len().max(index + 1), false);
    flags[index] = IS_BAKED;
}

type Lists = AnyOf<(
    &'static mut CascadesVisibleEntities,
    &'static mut CubemapVisibleEntities,
    &'static mut VisibleMeshEntities,
)>;

/// Bevy's volumetric fog reads only maps, so a light that shines in fog keeps everything in its own.
pub fn leave_out_baked_meshes(
    mut lists: Query<Lists, Without<VolumetricLight>>,
    proxies: Query<(), With<ShadowProxy>>,
    baked: Res<BakedMeshes>,
    mut lights: ResMut<ShadedLights>,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    let is_baked = |mesh: Entity| baked.0.get(mesh.index_u32() as usize) == Some(&true);
    let mut thin_lists_of = |light: Entity| {
        let Ok((mut cascades, mut cubemap, mut spot)) = lists.get_mut(light) else { return true };
        let cascades = cascades.iter_mut().flat_map(|cascades| cascades.entities.values_mut().flatten());
        let faces = cubemap.iter_mut().flat_map(|cubemap| cubemap.iter_mut());
        let mut has_any = false;
        for list in cascades.chain(faces).chain(spot.as_deref_mut()) {
            list.entities.retain(|&mesh| !is_baked(mesh) && !proxies.contains(mesh));
            has_any |= !list.entities.is_empty();
        }
        has_any
    };
    for sun in &mut lights.suns {
        sun.needs_map = thin_lists_of(sun.entity);
    }
    for lamp in &mut lights.lamps {
        lamp.needs_map = thin_lists_of(lamp.entity);
    }
}
