//! Puts our shadows into Bevy's lighting shader, and takes them out again if that fails.
//!
//! Bevy has no hook for a light's shadow, and a material extension would make a game swap every material. So a few
//! lines of `pbr_functions.wesl` are edited when it loads. The edits count only in pipelines that define `SHADOWBAKE`.

use std::sync::{Arc, OnceLock};

use bevy::asset::AssetEventSystems;
use bevy::prelude::*;

/// The bind group that our bindings are in, after Bevy's four.
pub const GROUP: usize = 4;
pub const SHADER_DEF: &str = "SHADOWBAKE";
const BEVY_SHADER: &str = "embedded://bevy_pbr/render/pbr_functions.wesl";
/// Meshlets copy a material's shader defs, but not its bind groups.
const IF_OURS: &str = "@if(SHADOWBAKE && !MESHLET_MESH_MATERIAL_PASS)";

/// Each of Bevy's statements, and what takes its place each time that it stands. Point lights come first, then spot
/// lights, and then suns.
const EDITS: [(&str, &[&str]); 6] = [
    (
        "direct_light += light_contrib * shadow;",
        &[
            "direct_light += light_contrib * shadowbake::lamp(light_id, shadowbake_surface, shadow);",
            "direct_light += light_contrib * shadowbake::lamp(light_id, shadowbake_surface, shadow);",
            "direct_light += light_contrib * shadowbake::sun(i, shadowbake_surface, shadow);",
        ],
    ),
    (
        "transmitted_light += transmitted_light_contrib * transmitted_shadow;",
        &[
            "transmitted_light += transmitted_light_contrib * shadowbake::lamp_behind(light_id, in, transmitted_shadow);",
            "transmitted_light += transmitted_light_contrib * shadowbake::lamp_behind(light_id, in, transmitted_shadow);",
            "transmitted_light += transmitted_light_contrib * shadowbake::sun_behind(i, in, transmitted_shadow);",
        ],
    ),
    (
        "scattering += scattering_contribution * shadow;",
        &[
            "scattering += scattering_contribution * shadowbake::sun_in_fog(i, fragment_world_position, frag_coord_xy, shadow);",
        ],
    ),
    (
        "indirect_light += environment_light.diffuse * diffuse_occlusion;",
        &["indirect_light += environment_light.diffuse * min(diffuse_occlusion, vec3(shadowbake_sky));"],
    ),
    (
        "indirect_light += environment_light.specular * specular_occlusion;",
        &["indirect_light += environment_light.specular * min(specular_occlusion, shadowbake_sky);"],
    ),
    (
        "indirect_light += ambient::ambient_light(in.world_position, in.N, in.V, NdotV, diffuse_color, F0, \
         perceptual_roughness, diffuse_occlusion);",
        &["indirect_light += ambient::ambient_light(in.world_position, in.N, in.V, NdotV, diffuse_color, F0, \
           perceptual_roughness, min(diffuse_occlusion, vec3(shadowbake_sky)));"],
    ),
];
const BEFORE_THE_LIGHTS: &str = "var direct_light: vec3<f32>";

/// Why the edited shader cannot be used, once that is known. Both worlds have it.
#[derive(Resource, Clone, Default)]
pub struct Failure(pub Arc<OnceLock<String>>);

#[derive(Resource)]
pub struct Hook {
    bevy_shader: Handle<Shader>,
    /// Bevy's shader as it was, while the edited one is in use.
    original: Option<Shader>,
    has_given_up: bool,
    _our_shaders: [Handle<Shader>; 2],
}

impl Hook {
    pub fn is_in_place(&self) -> bool {
        self.original.is_some()
    }
}

pub fn install(app: &mut App) {
    let library = shadowbake_shaders::library(GROUP as u32, None);
    let our_shaders = [
        Shader::from_wesl(library, "embedded://shadowbake_bevy/library.wesl"),
        Shader::from_wesl(include_str!("lighting.wesl"), "embedded://shadowbake_bevy/lighting.wesl"),
    ];
    let hook = Hook {
        bevy_shader: app.world().load_asset(BEVY_SHADER),
        original: None,
        has_given_up: false,
        _our_shaders: our_shaders.map(|shader| app.world_mut().add_asset(shader)),
    };
    app.insert_resource(hook);
    app.init_resource::<Failure>();
    // In the frame in which the shader loads, so that no pipeline is compiled twice.
    app.add_systems(PostUpdate, keep_edited.before(AssetEventSystems));
}

fn keep_edited(mut hook: ResMut<Hook>, failure: Res<Failure>, mut shaders: ResMut<Assets<Shader>>) {
    let Some(shader) = shaders.get(&hook.bevy_shader).filter(|_| !hook.has_given_up) else { return };
    let mut replacement = None;
    if !hook.is_in_place() || !shader.source.as_str().starts_with(IF_OURS) {
        hook.original = None;
        match edited(shader.source.as_str()) {
            Ok(source) => {
                hook.original = Some(shader.clone());
                replacement = Some(Shader::from_wesl(source, shader.path.clone()));
            }
            Err(missing) => drop(failure.0.set(format!("it has changed where it had `{missing}`"))),
        }
    }
    if let Some(reason) = failure.0.get() {
        error!(
            "shadowbake cannot hook Bevy's lighting shader, so Bevy's own shadows are used; take the shadowbake-bevy \
             that is made for your version of Bevy. The cause is that {reason}"
        );
        hook.has_given_up = true;
        replacement = hook.original.take();
    }
    if let Some(replacement) = replacement
        && let Some(mut shader) = shaders.get_mut(&hook.bevy_shader)
    {
        shader.source = replacement.source;
        shader.imports = replacement.imports;
    }
}

/// Fails with a statement of Bevy's that does not stand as often as expected.
fn edited(source: &str) -> Result<String, &'static str> {
    let (before, after) = source.split_once(BEFORE_THE_LIGHTS).ok_or(BEFORE_THE_LIGHTS)?;
    let mut source = format!(
        "{IF_OURS} import shadowbake_bevy::lighting as shadowbake;\n{before}\
         {IF_OURS} let shadowbake_surface = shadowbake::surface(in);\n\
         {IF_OURS} let shadowbake_sky = shadowbake::sky(shadowbake_surface);\n{BEFORE_THE_LIGHTS}{after}"
    );
    for (theirs, ours) in EDITS {
        let between: Vec<&str> = source.split(theirs).collect();
        if between.len() != ours.len() + 1 {
            return Err(theirs);
        }
        let mut joined = between[0].to_owned();
        for (ours, following) in ours.iter().zip(&between[1..]) {
            joined += &format!("{IF_OURS} {ours}\n@else {theirs}{following}");
        }
        source = joined;
    }
    Ok(source)
}
