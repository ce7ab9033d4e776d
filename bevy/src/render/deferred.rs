//! Lights the G-buffer in place of Bevy's pass, which has no way to take one more bind group.

use bevy::core_pipeline::deferred::copy_lighting_id::DeferredLightingIdDepthTexture;
use bevy::pbr::deferred::{DeferredLightingLayout, DeferredLightingPipeline, PbrDeferredLightingDepthId};
use bevy::pbr::{MeshPipelineKey, MeshViewBindGroup, ViewKeyCache};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::extract_component::ComponentUniforms;
use bevy::render::render_resource::{
    BindGroupEntries, BindGroupLayoutDescriptor, CachedRenderPipelineId, LoadOp, Operations, PipelineCache,
    RenderPassDepthStencilAttachment, RenderPassDescriptor, SpecializedRenderPipeline, StoreOp,
};
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, ViewTarget};

use super::materials::add_shadows;
use super::views::ViewGroup;
use crate::hook::GROUP;

/// Bevy's pass has its views' two groups and this one. An empty group stands between it and ours.
const PASS_ID_GROUP: usize = 2;

#[derive(Resource, Default)]
pub struct DeferredPipelines(HashMap<MeshPipelineKey, CachedRenderPipelineId>);

/// On a view that we light in this frame.
#[derive(Component)]
pub struct ShadedDeferred(CachedRenderPipelineId);

pub fn start(mut commands: Commands) {
    commands.insert_resource(DeferredPipelines::default());
}

/// Takes over each view that Bevy is about to light.
pub fn prepare(
    views: Query<(Entity, &ExtractedView, Has<DeferredLightingPipeline>), With<ViewTarget>>,
    keys: Res<ViewKeyCache>,
    bevys: If<Res<DeferredLightingLayout>>,
    cache: Res<PipelineCache>,
    mut pipelines: ResMut<DeferredPipelines>,
    mut commands: Commands,
) {
    for (entity, view, is_deferred) in &views {
        let Some(&key) = keys.get(&view.retained_view_entity).filter(|_| is_deferred) else {
            commands.entity(entity).remove::<ShadedDeferred>();
            continue;
        };
        let pipeline = *pipelines.0.entry(key).or_insert_with(|| {
            let mut descriptor = bevys.specialize(key);
            descriptor.layout.resize(GROUP, BindGroupLayoutDescriptor::new("empty", &[]));
            add_shadows(&mut descriptor, false);
            cache.queue_render_pipeline(descriptor)
        });
        commands.entity(entity).remove::<DeferredLightingPipeline>().insert(ShadedDeferred(pipeline));
    }
}

pub fn light(
    view: ViewQuery<(&ShadedDeferred, &MeshViewBindGroup, &ViewTarget, &DeferredLightingIdDepthTexture)>,
    pass_ids: If<Res<ComponentUniforms<PbrDeferredLightingDepthId>>>,
    group: Res<ViewGroup>,
    cache: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let (&ShadedDeferred(id), view_groups, target, pass_id_depth) = view.into_inner();
    let (Some(pipeline), Some(pass_id)) = (cache.get_render_pipeline(id), pass_ids.uniforms().binding()) else {
        return;
    };
    let layout = |index: usize| cache.get_bind_group_layout(&cache.get_render_pipeline_descriptor(id).layout[index]);
    let device = context.render_device();
    let pass_id_group = device.create_bind_group(None, &layout(PASS_ID_GROUP), &BindGroupEntries::single(pass_id));
    let empty_group = device.create_bind_group(None, &layout(PASS_ID_GROUP + 1), &[]);

    // The depth test passes only the pixels whose material asks for this pass.
    let depth = RenderPassDepthStencilAttachment {
        view: &pass_id_depth.texture.default_view,
        depth_ops: Some(Operations { load: LoadOp::Load, store: StoreOp::Store }),
        stencil_ops: None,
    };
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("shadowbake deferred lighting"),
        color_attachments: &[Some(target.get_color_attachment())],
        depth_stencil_attachment: Some(depth),
        ..default()
    });
    pass.set_render_pipeline(pipeline);
    pass.set_bind_group(0, &view_groups.main, &view_groups.main_offsets);
    for (index, group) in (1..).zip([&view_groups.binding_array, &pass_id_group, &empty_group, &group.0]) {
        pass.set_bind_group(index, group, &[]);
    }
    pass.draw(0..3, 0..1);
}
