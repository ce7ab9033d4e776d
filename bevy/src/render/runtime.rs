//! The runtime as a resource, and its update.

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::MainWorld;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use shadowbake_runtime::{Frame, InstanceId, Options, PackId, Proxy, Shadows};

use super::lights::FrameLights;
use super::views::ViewGroup;
use crate::pack::ShadowPack;
use crate::settings::{ShadowbakeSettings, ShadowbakeStatus};
use crate::stopwatch::Stopwatch;

#[derive(Resource)]
pub struct Runtime {
    pub shadows: Shadows,
    options: Options,
    /// It has yet to be given the scene.
    pub is_new: bool,
    pub packs: HashMap<AssetId<ShadowPack>, PackId>,
    /// For each level and each part, by its entity in the main world.
    pub instances: EntityHashMap<InstanceId>,
    pub proxies: Vec<Proxy>,
}

impl Runtime {
    fn new(shadows: Shadows, options: Options) -> Self {
        Self { shadows, options, is_new: true, packs: default(), instances: default(), proxies: Vec::new() }
    }
}

/// Bevy runs this again when it replaces a lost device.
pub fn start(device: Res<RenderDevice>, queue: Res<RenderQueue>, mut commands: Commands) {
    let options = Options::default();
    let runtime = Runtime::new(Shadows::new(device.wgpu_device(), &queue, options), options);
    commands.insert_resource(ViewGroup(runtime.shadows.bind_group(None).clone().into()));
    commands.insert_resource(runtime);
}

/// Takes the game's settings, and gives it the status of the last frame.
pub fn exchange_settings(
    mut main_world: ResMut<MainWorld>,
    mut runtime: ResMut<Runtime>,
    lights: Res<FrameLights>,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    let ShadowbakeSettings { vram_bytes, upload_bytes_per_frame, units_per_metre, .. } = *main_world.resource();
    let options = Options { vram_bytes, units_per_metre, ..default() };
    if options != runtime.options && units_per_metre > 0.0 {
        *runtime = Runtime::new(runtime.shadows.sibling(options), options);
    }
    runtime.shadows.set_upload_cap(upload_bytes_per_frame);

    let counters = runtime.shadows.counters();
    main_world.resource_mut::<ShadowbakeStatus>().set_if_neq(ShadowbakeStatus {
        lights: lights.numbered.len(),
        mapped_lights: lights.numbered.values().filter(|light| light.needs_map).count(),
        instances: counters.instances,
        pending_chunks: counters.pending_chunks,
        allocated_bytes: counters.allocated_bytes,
        cpu_time: stopwatch.take(),
    });
}

pub fn update(mut runtime: ResMut<Runtime>, lights: Res<FrameLights>, stopwatch: Res<Stopwatch>) {
    let _lap = stopwatch.lap();
    let Runtime { shadows, proxies, .. } = &mut *runtime;
    shadows.set_sky(lights.sky);
    shadows.set_debug_view(lights.debug_view);
    shadows.update(&Frame { eye: lights.eye, suns: &lights.suns, lamps: &lights.lamps, proxies, ..default() });
    for event in shadows.events() {
        warn!("{event}");
    }
}
