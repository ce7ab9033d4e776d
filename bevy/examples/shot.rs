//! Draws a level through Bevy's PBR path with a stock material, given the arguments of `shadowbake preview`.

#[path = "common/frame_times.rs"]
mod frame_times;
#[path = "common/gpu_clock.rs"]
mod gpu_clock;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "common/headless.rs"]
mod headless;

use std::path::{Path, PathBuf};

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::RenderLayers;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use clap::{Parser, ValueEnum};
use shadowbake::{Bake, Model, Settings};
use shadowbake_bevy::{BakedShadows, ShadowPack, ShadowbakeSettings};
use shadowbake_runtime::Pack;

use crate::headless::Headless;

const NEAR_METRES: f32 = 0.05;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Show {
    /// The lit picture
    Shaded,
    /// The sun's visibility
    Sun,
    /// The lamps' visibility
    Lamp,
    /// The share of ambient light that is left
    Sky,
}

#[derive(Parser)]
struct Args {
    /// A .glb or .gltf file
    level: PathBuf,
    /// Its pack [default: baked now]
    #[arg(long)]
    pack: Option<PathBuf>,
    /// The PNG to write
    #[arg(short, long, required_unless_present = "time", conflicts_with = "time", value_parser = png_path)]
    output: Option<PathBuf>,
    #[arg(long, value_name = "X,Y,Z", default_value = "12,8,14", allow_hyphen_values = true, value_parser = numbers::<3>)]
    eye: [f32; 3],
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true, value_parser = numbers::<3>)]
    target: [f32; 3],
    /// The vertical field of view, in degrees
    #[arg(long, default_value_t = 60.0)]
    fov: f32,
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = numbers::<2>)]
    size: [f32; 2],
    /// The direction to the sun
    #[arg(long, value_name = "X,Y,Z", default_value = "-0.45,0.7,0.55", allow_hyphen_values = true, value_parser = numbers::<3>)]
    sun: [f32; 3],
    /// The sun's angular diameter, in degrees
    #[arg(long, default_value_t = 3.0)]
    sun_size: f32,
    /// A point light; may be repeated
    #[arg(long, value_name = "X,Y,Z,RANGE,RADIUS", allow_hyphen_values = true, value_parser = numbers::<5>)]
    lamp: Vec<[f32; 5]>,
    /// Nothing further than this many metres hides the sky
    #[arg(long, default_value_t = 30.0)]
    sky_reach: f32,
    #[arg(long, value_enum, default_value_t = Show::Shaded)]
    show: Show,
    /// Use Bevy's own shadow maps, and no pack
    #[arg(long)]
    own_maps: bool,
    /// Tunes the sun's maps: their side, their reach, the depth bias and the normal bias
    #[arg(long, value_name = "SIDE,METRES,DEPTH,NORMAL", requires = "own_maps", value_parser = numbers::<4>)]
    tune: Option<[f32; 4]>,
    /// Print a walking camera's GPU milliseconds with no shadows, with Bevy's and with ours, as JSON
    #[arg(long, conflicts_with = "own_maps")]
    time: bool,
}

fn numbers<const COUNT: usize>(text: &str) -> Result<[f32; COUNT], String> {
    let numbers: Option<Vec<f32>> = text.split([',', 'x']).map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(format!("give {COUNT} numbers"))
}

/// So that a slip cannot replace a model.
fn png_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = std::fs::canonicalize(text).unwrap_or(text.into());
    path.extension().is_some_and(|extension| extension == "png").then_some(path).ok_or("name a .png file")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args = Args::parse();
    let model = Model::read_visible(&args.level, &Settings::default())?;
    let size = Vec2::from(args.size).as_uvec2().max(UVec2::ONE);
    let mut headless = Headless::new(Path::new("."), size, |app| {
        app.add_plugins(bevy::log::LogPlugin { level: bevy::log::Level::ERROR, ..default() });
    });

    let level = spawn_model(&mut headless, &model);
    if !args.own_maps {
        let pack = match &args.pack {
            Some(path) => Pack::open(path)?,
            None => Pack::from_bytes(Bake::new(&args.level)?.to_bytes()?)?,
        };
        let pack = headless.world().add_asset(ShadowPack::new(pack)?);
        headless.world().entity_mut(level).insert(BakedShadows::new(pack));
    }
    spawn_lights(&mut headless, &args);
    let view = Transform::from_translation(args.eye.into()).looking_at(args.target.into(), Vec3::Y);
    let lens = PerspectiveProjection { fov: args.fov.to_radians(), near: NEAR_METRES, far: 1e9, ..default() };
    let camera = headless.spawn_camera(view, lens.into());
    stream_unseen(&mut headless, camera);

    if let Some(output) = &args.output {
        let pixels = match args.show {
            Show::Shaded => shaded(&mut headless),
            Show::Sun | Show::Lamp => grey(headless.visibility()),
            Show::Sky => grey(sky_visibility(&mut headless, args.sky_reach)),
        };
        let extent = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
        let image = Image::new(
            extent,
            TextureDimension::D2,
            pixels,
            TextureFormat::Rgba8UnormSrgb,
            RenderAssetUsages::MAIN_WORLD,
        );
        image.try_into_dynamic()?.save(output)?;
    }
    if args.time {
        frame_times::print(&mut headless, camera, view);
    }
    Ok(())
}

/// Streaming takes many frames, which are quick while the camera sees nothing.
fn stream_unseen(headless: &mut Headless, camera: Entity) {
    headless.world().entity_mut(camera).insert(RenderLayers::none());
    headless.settle();
    headless.world().entity_mut(camera).insert(RenderLayers::default());
}

fn spawn_model(headless: &mut Headless, model: &Model) -> Entity {
    let level = headless.world().spawn((Transform::IDENTITY, Visibility::Inherited)).id();
    for instance in model.instances() {
        // Moved here, since a `Transform` cannot hold a shear.
        let to_world = instance.transform.as_affine3a();
        let normal_to_world = to_world.matrix3.inverse().transpose();
        let mesh = &model.meshes()[instance.mesh];
        let mut triangles = mesh.triangles().to_vec();
        let mut normals = mesh.normals().to_vec();
        if to_world.matrix3.determinant() < 0.0 {
            for corners in triangles.iter_mut().chain(&mut normals) {
                corners.reverse();
            }
        }
        let corners = triangles.as_flattened().iter().map(|&corner| to_world.transform_point3(corner).into());
        let normals =
            normals.as_flattened().iter().map(|&normal| (normal_to_world * normal).try_normalize().map(Into::into));
        let normals = normals.collect::<Option<Vec<_>>>().filter(|normals| !normals.is_empty());
        headless.spawn_triangles(corners.collect(), normals).insert(ChildOf(level));
    }
    level
}

fn spawn_lights(headless: &mut Headless, args: &Args) {
    if args.show == Show::Sky {
        return;
    }
    if args.show != Show::Sun {
        for &[x, y, z, range, radius] in &args.lamp {
            headless.spawn_lamp(Vec3::new(x, y, z), range, radius);
        }
    }
    if args.show == Show::Lamp {
        return;
    }
    let sun = headless.spawn_sun(args.sun.into(), args.sun_size);
    if let Some([side, maximum_distance, depth_bias, normal_bias]) = args.tune {
        headless.world().insert_resource(DirectionalLightShadowMap { size: side as usize });
        let first_cascade_far_bound = maximum_distance / 15.0;
        let mut sun = headless.world().entity_mut(sun);
        sun.insert(CascadeShadowConfigBuilder { maximum_distance, first_cascade_far_bound, ..default() }.build());
        let mut light = sun.get_mut::<DirectionalLight>().expect("a sun");
        light.shadow_depth_bias = depth_bias;
        light.shadow_normal_bias = normal_bias;
    }
}

fn sky_visibility(headless: &mut Headless, reach_metres: f32) -> Vec<f32> {
    headless.world().insert_resource(GlobalAmbientLight { brightness: 1000.0, ..default() });
    let switch = |headless: &mut Headless, is_on: bool| {
        headless.world().resource_mut::<ShadowbakeSettings>().sky_reach_metres = is_on.then_some(reach_metres);
    };
    switch(headless, true);
    headless.switched_share(switch)
}

fn grey(shares: Vec<f32>) -> Vec<u8> {
    let pixel = |share: f32| Srgba::rgb(share, share, share).to_u8_array();
    shares.into_iter().flat_map(pixel).collect()
}

fn shaded(headless: &mut Headless) -> Vec<u8> {
    headless.world().insert_resource(GlobalAmbientLight {
        color: Color::srgb(0.6, 0.75, 1.0),
        brightness: 500.0,
        ..default()
    });
    headless.settle();
    let pixel = |light: Vec3| Srgba::from(LinearRgba::from_vec3(light / (light + 1.0))).to_u8_array();
    headless.picture().into_iter().flat_map(pixel).collect()
}
