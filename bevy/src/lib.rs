//! Soft, stable shadows for Bevy's stock materials, from the packs that `shadowbake` bakes.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use shadowbake_bevy::{BakedShadows, ShadowbakePlugin};
//!
//! fn main() {
//!     App::new().add_plugins((DefaultPlugins, ShadowbakePlugin)).add_systems(Startup, spawn_level).run();
//! }
//!
//! fn spawn_level(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn((WorldAssetRoot(assets.load("level.glb#Scene0")), BakedShadows::new(assets.load("level.sdfv"))));
//!     commands.spawn(DirectionalLight { shadow_maps_enabled: true, ..default() });
//! }
//! ```

mod asset_file;
mod changes;
mod components;
mod hook;
mod levels;
mod lights;
mod maps;
mod math;
mod pack;
mod render;
mod settings;
mod stopwatch;

use bevy::asset::AssetEventSystems;
use bevy::core_pipeline::prepass::{DepthPrepass, NormalPrepass};
use bevy::light::SimulationLightSystems;
use bevy::prelude::*;
use bevy::render::RenderApp;
pub use shadowbake_runtime::Pack;

pub use crate::components::{BakedShadows, ShadowProxy, ShadowStyle};
pub use crate::pack::ShadowPack;
pub use crate::settings::{ShadowDebugView, ShadowbakeSettings, ShadowbakeStatus};

/// Shades every light that has `shadow_maps_enabled` from the packs that [`BakedShadows`] name. Add it after Bevy's
/// own plugins.
pub struct ShadowbakePlugin;

impl Plugin for ShadowbakePlugin {
    fn build(&self, app: &mut App) {
        app.init_asset::<ShadowPack>();
        app.init_asset_loader::<pack::PackLoader>();
        app.init_resource::<ShadowbakeSettings>();
        app.init_resource::<ShadowbakeStatus>();
        app.register_type::<ShadowbakeSettings>();
        app.register_type::<ShadowbakeStatus>();
        app.register_type::<BakedShadows>();
        app.register_type::<ShadowProxy>();
        app.register_type::<ShadowStyle>();
    }

    fn finish(&self, app: &mut App) {
        // A server has the same components, and draws nothing.
        let Some(render_app) = app.get_sub_app(RenderApp) else { return };
        if let Some(lack) = render::what_the_device_lacks(render_app.world().resource()) {
            error!("shadowbake cannot run on this GPU, which has {lack}; Bevy's own shadows are used");
            return;
        }
        app.init_resource::<stopwatch::Stopwatch>();
        hook::install(app);
        levels::install(app);
        render::install(app);
        app.init_resource::<lights::ShadedLights>();
        let after_culling = (levels::bind_levels, lights::choose, maps::leave_out_baked_meshes, add_prepasses)
            .chain()
            .after(AssetEventSystems)
            .after(SimulationLightSystems::CheckLightVisibility);
        app.add_systems(PostUpdate, after_culling);
    }
}

/// The mask is made from the depth and the normals, so a camera must draw those first.
fn add_prepasses(
    cameras: Query<(Entity, Has<DepthPrepass>, Has<NormalPrepass>), With<Camera3d>>,
    lights: Res<lights::ShadedLights>,
    mut commands: Commands,
) {
    for (camera, has_depth, has_normals) in &cameras {
        if !(lights.is_empty() || has_depth && has_normals) {
            commands.entity(camera).insert((DepthPrepass, NormalPrepass));
        }
    }
}

/// Compiles the manual's samples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
struct Manual;
