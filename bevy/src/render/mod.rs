//! The render world's side: it keeps the runtime, records a mask for each camera, and binds it to Bevy's pipelines.

mod deferred;
mod lights;
mod materials;
mod runtime;
mod scene;
mod views;

use bevy::core_pipeline::schedule::{Core3d, Core3dSystems};
use bevy::core_pipeline::tonemapping::tonemapping;
use bevy::pbr::deferred::{deferred_lighting, prepare_deferred_lighting_pipelines};
use bevy::prelude::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::{Render, RenderApp, RenderStartup, RenderSystems};

use crate::hook::{Failure, GROUP};
use crate::stopwatch::Stopwatch;

/// Bevy's fragment shaders may use twelve, and ours add four.
const STORAGE_BUFFERS: u32 = 16;

pub fn what_the_device_lacks(device: &RenderDevice) -> Option<String> {
    let limits = device.limits();
    if limits.max_bind_groups as usize <= GROUP {
        return Some(format!("only {} bind groups", limits.max_bind_groups));
    }
    let storage_buffers = limits.max_storage_buffers_per_shader_stage;
    (storage_buffers < STORAGE_BUFFERS).then(|| format!("only {storage_buffers} storage buffers"))
}

pub fn install(app: &mut App) {
    let failure = app.world().resource::<Failure>().clone();
    let stopwatch = app.world().resource::<Stopwatch>().clone();
    let app = app.sub_app_mut(RenderApp);
    materials::replace_draw_functions(app.world_mut());
    app.insert_resource(failure);
    app.insert_resource(stopwatch);
    app.init_resource::<lights::FrameLights>();
    app.add_systems(RenderStartup, (runtime::start, deferred::start));
    app.add_systems(
        ExtractSchedule,
        (
            runtime::exchange_settings,
            scene::extract_packs,
            scene::extract_instances,
            scene::extract_proxies,
            lights::extract,
        )
            .chain(),
    );
    app.add_systems(
        Render,
        (
            materials::hook_new_materials.after(RenderSystems::PrepareAssets).before(RenderSystems::Specialize),
            materials::watch_pipelines.in_set(RenderSystems::Cleanup),
            lights::number.after(RenderSystems::ExtractCommands).before(RenderSystems::CreateViews),
            runtime::update.in_set(RenderSystems::PrepareResources),
            deferred::prepare.in_set(RenderSystems::Prepare).after(prepare_deferred_lighting_pipelines),
        ),
    );
    app.add_systems(
        Core3d,
        (
            views::record_mask.after(Core3dSystems::Prepass).before(Core3dSystems::MainPass),
            deferred::light.in_set(Core3dSystems::MainPass).before(deferred_lighting),
            views::draw_debug_view
                .run_if(|lights: Res<lights::FrameLights>| lights.debug_view.is_some())
                .in_set(Core3dSystems::PostProcess)
                .after(tonemapping),
        ),
    );
}
