//! Records each camera's mask, between its prepass and its main pass.

use bevy::camera::MainPassResolutionOverride;
use bevy::core_pipeline::prepass::ViewPrepassTextures;
use bevy::prelude::*;
use bevy::render::camera::TemporalJitter;
use bevy::render::render_resource::BindGroup;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, ViewTarget};
use shadowbake_runtime::{Camera, Mask, View, Viewport};

use super::lights::FrameLights;
use super::runtime::Runtime;
use crate::math;
use crate::stopwatch::Stopwatch;

/// Our bind group for the view that is being drawn. Bevy draws one view after another.
#[derive(Resource)]
pub struct ViewGroup(pub BindGroup);

#[derive(Component, Default)]
pub struct ViewMask(Mask);

type CameraView = (
    &'static ExtractedView,
    Option<&'static ViewPrepassTextures>,
    Option<&'static TemporalJitter>,
    Option<&'static MainPassResolutionOverride>,
    Option<&'static mut ViewMask>,
);

pub fn record_mask(
    view: ViewQuery<CameraView>,
    lights: Res<FrameLights>,
    mut runtime: ResMut<Runtime>,
    mut group: ResMut<ViewGroup>,
    mut context: RenderContext,
    mut commands: Commands,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    let entity = view.entity();
    let (view, prepass, jitter, resolution, kept_mask) = view.into_inner();
    // Bevy makes its other views of the depth anew in each frame, and the mask would then make its bind groups anew.
    let depth = prepass.and_then(|prepass| prepass.depth.as_ref()).map(|depth| &depth.texture.default_view);
    let Some(depth) = depth.filter(|_| lights.needs_masks) else {
        group.0 = runtime.shadows.bind_group(None).clone().into();
        return;
    };

    let size = resolution.map_or(view.viewport.zw(), |resolution| resolution.0);
    let viewport = Viewport { x: view.viewport.x, y: view.viewport.y, width: size.x, height: size.y };
    let normals = prepass.and_then(ViewPrepassTextures::normal_view).map(|normals| &**normals);
    let drawn = View { camera: camera_of(view, jitter, size), depth, normals };

    let mut new_mask = None;
    let mask = match kept_mask {
        Some(kept) => kept.into_inner(),
        None => new_mask.insert(ViewMask::default()),
    };
    let recorded = runtime.shadows.record_viewport(context.command_encoder(), &drawn, viewport, &mut mask.0);
    if let Err(error) = &recorded {
        error_once!("shadowbake cannot shade the camera {entity}: {error}");
    }
    group.0 = runtime.shadows.bind_group(recorded.ok().map(|()| &mask.0)).clone().into();
    if let Some(mask) = new_mask {
        commands.entity(entity).insert(mask);
    }
}

pub fn draw_debug_view(
    view: ViewQuery<(&ViewTarget, &ViewMask)>,
    mut runtime: ResMut<Runtime>,
    mut context: RenderContext,
) {
    let (target, mask) = view.into_inner();
    if let Err(error) = runtime.shadows.draw_debug_view(context.command_encoder(), &mask.0, target.main_texture()) {
        error_once!("shadowbake cannot draw its debug view: {error}");
    }
}

fn camera_of(view: &ExtractedView, jitter: Option<&TemporalJitter>, size: UVec2) -> Camera {
    let mut clip_from_view = view.clip_from_view;
    if let Some(jitter) = jitter {
        jitter.jitter_projection(&mut clip_from_view, size.as_vec2());
    }
    let view_from_eye = Mat4::from_mat3a(view.world_from_view.affine().matrix3.inverse());
    Camera {
        eye: math::position(view.world_from_view.translation()),
        clip_from_eye: math::matrix(clip_from_view * view_from_eye),
        reversed_depth: true,
    }
}
