//! Adds our bind group to the main pass of every material, whatever its type.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d, Transparent3d};
use bevy::ecs::system::SystemParamItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::material::RenderPhaseType;
use bevy::material::key::ErasedMaterialPipelineKey;
use bevy::material::specialize::{SpecializedMeshPipelineError, UserSpecializeFn};
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{DrawMaterial, PreparedMaterial, Transmissive3d};
use bevy::prelude::*;
use bevy::render::erased_render_asset::ErasedRenderAssets;
use bevy::render::render_phase::{
    CachedRenderPipelinePhaseItem, DrawFunctions, PhaseItem, RenderCommand, RenderCommandResult, RenderCommandState,
    TrackedRenderPass,
};
use bevy::render::render_resource::{
    BindGroupLayoutDescriptor, CachedPipelineState, PipelineCache, PipelineDescriptor, RenderPipelineDescriptor,
};
use bevy::shader::{ShaderCacheError, ShaderDefVal};
use shadowbake_runtime::Shadows;

use super::lights::NUMBER_BITS;
use super::views::ViewGroup;
use crate::hook::{Failure, GROUP, SHADER_DEF};
use crate::stopwatch::Stopwatch;

/// Each type of material's own `specialize`. Bevy takes a bare function in its place, which can capture nothing.
static OWN_SPECIALIZERS: RwLock<BTreeMap<TypeId, UserSpecializeFn>> = RwLock::new(BTreeMap::new());
/// Ours, for surfaces that are in the mask and for those that are not.
static SPECIALIZERS: [UserSpecializeFn; 2] = [specialize::<false>, specialize::<true>];

pub fn hook_new_materials(mut materials: ResMut<ErasedRenderAssets<PreparedMaterial>>, stopwatch: Res<Stopwatch>) {
    let _lap = stopwatch.lap();
    for (id, material) in materials.iter_mut() {
        let Some(own) = material.properties.user_specialize else { continue };
        if SPECIALIZERS.iter().any(|&ours| std::ptr::fn_addr_eq(ours, own)) {
            continue;
        }
        // A material that was just prepared has not been shared yet.
        let Some(properties) = Arc::get_mut(&mut material.properties) else { continue };
        OWN_SPECIALIZERS.write().unwrap_or_else(PoisonError::into_inner).insert(id.type_id(), own);
        let is_opaque = matches!(properties.render_phase_type, RenderPhaseType::Opaque | RenderPhaseType::AlphaMask);
        let marches = !(is_opaque && properties.prepass_enabled);
        properties.user_specialize = Some(SPECIALIZERS[usize::from(marches)]);
    }
}

fn specialize<const MARCHES: bool>(
    pipeline: &dyn Any,
    descriptor: &mut RenderPipelineDescriptor,
    layout: &MeshVertexBufferLayoutRef,
    key: ErasedMaterialPipelineKey,
) -> Result<(), SpecializedMeshPipelineError> {
    let own = OWN_SPECIALIZERS.read().unwrap_or_else(PoisonError::into_inner).get(&key.type_id).copied();
    if let Some(own) = own {
        own(pipeline, descriptor, layout, key)?;
    }
    let is_prepass = descriptor.vertex.shader_defs.contains(&"PREPASS_PIPELINE".into());
    if !is_prepass && descriptor.layout.len() == GROUP {
        add_shadows(descriptor, MARCHES);
    }
    Ok(())
}

/// The descriptor must have just the groups that come before ours.
pub fn add_shadows(descriptor: &mut RenderPipelineDescriptor, marches: bool) {
    let Some(fragment) = &mut descriptor.fragment else { return };
    fragment.shader_defs.push(SHADER_DEF.into());
    fragment.shader_defs.push(ShaderDefVal::Bool("SHADOWBAKE_MARCH".into(), marches));
    fragment.shader_defs.push(ShaderDefVal::UInt("SHADOWBAKE_NUMBER_BITS".into(), NUMBER_BITS));
    descriptor.layout.push(BindGroupLayoutDescriptor::new("shadowbake", &Shadows::layout_entries()));
}

/// Materials look their draw function up by the type `DrawMaterial`, so ours takes its name.
pub fn replace_draw_functions(world: &mut World) {
    fn replace<Phase: CachedRenderPipelinePhaseItem>(world: &mut World) {
        let draw = RenderCommandState::<Phase, (SetViewGroup, DrawMaterial)>::new(world);
        if let Some(functions) = world.get_resource::<DrawFunctions<Phase>>() {
            functions.write().add_with::<DrawMaterial, _>(draw);
        }
    }
    replace::<Opaque3d>(world);
    replace::<AlphaMask3d>(world);
    replace::<Transmissive3d>(world);
    replace::<Transparent3d>(world);
}

struct SetViewGroup;

impl<Phase: PhaseItem> RenderCommand<Phase> for SetViewGroup {
    type Param = SRes<ViewGroup>;
    type ViewQuery = ();
    type ItemQuery = ();

    fn render<'w>(
        _: &Phase,
        _: (),
        _: Option<()>,
        group: SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        pass.set_bind_group(GROUP, &group.into_inner().0, &[]);
        RenderCommandResult::Success
    }
}

/// A mesh whose pipeline fails is not drawn at all, so the edit is undone if it may be the cause.
pub fn watch_pipelines(cache: Res<PipelineCache>, failure: Res<Failure>, stopwatch: Res<Stopwatch>) {
    let _lap = stopwatch.lap();
    for pipeline in cache.pipelines() {
        if let CachedPipelineState::Err(error) = &pipeline.state
            && let ShaderCacheError::ProcessShaderError(cause) | ShaderCacheError::CreateShaderModule(cause) = error
            && let PipelineDescriptor::RenderPipelineDescriptor(descriptor) = &pipeline.descriptor
            && let Some(fragment) = &descriptor.fragment
            && fragment.shader_defs.contains(&SHADER_DEF.into())
        {
            // A mistake in a game's own shader is not ours.
            let is_bevys = fragment.shader.path().is_some_and(|path| path.path().starts_with("bevy_pbr"));
            if is_bevys || cause.contains("shadowbake") {
                failure.0.get_or_init(|| format!("the edited shader does not compile: {cause}"));
            }
        }
    }
}
