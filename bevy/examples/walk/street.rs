//! The street, its lights, its door and the figure who walks there.

use std::f32::consts::{PI, TAU};

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::{NotShadowCaster, SunDisk};
use bevy::prelude::*;
use bevy::world_serialization::WorldInstanceReady;
use shadowbake_bevy::{BakedShadows, ShadowPack};
use shadowbake_runtime::Pack;

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures");
const HOURS_PER_SECOND: f32 = 0.1;
/// Each lamp's place and its lumens.
const LAMPS: [(Vec3, f32); 4] = [
    (vec3(1.0, 3.85, 0.7), 9e5),
    (vec3(-4.5, 2.2, -5.5), 5e5),
    (vec3(11.0, 2.0, -6.0), 4e5),
    (vec3(-9.0, 1.6, -1.8), 2e5),
];

#[derive(Resource)]
pub struct Clock {
    pub hours: f32,
    pub is_running: bool,
}

#[derive(Component)]
struct Door;

#[derive(Component)]
struct Figure;

/// An arm or a leg, and how far it swings.
#[derive(Component)]
struct Limb(f32);

pub fn plugin(app: &mut App) {
    app.insert_resource(Clock { hours: 15.0, is_running: true });
    app.add_systems(Startup, (spawn_street, spawn_lights, spawn_figure));
    app.add_systems(Update, (pass_time, move_things).chain());
}

fn spawn_street(mut commands: Commands, assets: Res<AssetServer>) -> Result {
    // A game would bake ahead, and load the pack as it does the level.
    let bytes = shadowbake::Bake::new(format!("{FOLDER}/demo.glb"))?.to_bytes()?;
    let pack = assets.add(ShadowPack::new(Pack::from_bytes(bytes)?)?);
    commands.spawn((WorldAssetRoot(assets.load("demo.glb#Scene0")), BakedShadows::new(pack))).observe(find_door);

    let view = Transform::from_xyz(4.5, 1.7, 5.5).looking_at(vec3(-4.0, 0.6, -1.5), Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::AcesFitted, view));
    Ok(())
}

fn find_door(ready: On<WorldInstanceReady>, names: Query<&Name>, children: Query<&Children>, mut commands: Commands) {
    let is_door = |node: &Entity| names.get(*node).is_ok_and(|name| name.as_str() == "Door");
    if let Some(door) = children.iter_descendants(ready.entity).find(is_door) {
        commands.entity(door).insert(Door);
    }
}

fn spawn_lights(mut commands: Commands, assets: Res<AssetServer>) {
    let disk = SunDisk { angular_size: 2f32.to_radians(), ..default() };
    commands.spawn((DirectionalLight { shadow_maps_enabled: true, ..default() }, disk));

    let color = Color::srgb(1.0, 0.75, 0.45);
    let bulb = assets.add(Sphere::new(0.06).into());
    let glow = assets.add(StandardMaterial { base_color: color, unlit: true, ..default() });
    for (place, intensity) in LAMPS {
        let light = PointLight { color, intensity, range: 16.0, radius: 0.08, shadow_maps_enabled: true, ..default() };
        let drawn = (Mesh3d(bulb.clone()), MeshMaterial3d(glow.clone()), NotShadowCaster);
        commands.spawn((light, Transform::from_translation(place), children![drawn]));
    }
}

/// It is not baked, so it casts through Bevy's maps.
fn spawn_figure(mut commands: Commands, assets: Res<AssetServer>) {
    let material = MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.2, 0.45, 0.8))));
    let capsule = |radius: f32, length: f32, height: f32| {
        let mesh = Mesh3d(assets.add(Capsule3d::new(radius, length).into()));
        (mesh, material.clone(), Transform::from_xyz(0.0, height, 0.0))
    };
    let figure = commands.spawn((Figure, Transform::IDENTITY, Visibility::Inherited)).id();
    commands.spawn((capsule(0.17, 0.36, 1.15), ChildOf(figure)));
    commands.spawn((capsule(0.12, 0.03, 1.64), ChildOf(figure)));
    for side in [-1.0, 1.0] {
        for (across, height, length, swing) in [(0.09, 0.85, 0.72, 0.5), (0.24, 1.4, 0.5, -0.6)] {
            let joint = (Limb(side * swing), Transform::from_xyz(side * across, height, 0.0), Visibility::Inherited);
            commands.spawn((joint, ChildOf(figure), children![capsule(0.06, length, -0.06 - length / 2.0)]));
        }
    }
}

fn pass_time(
    sun: Single<(&mut DirectionalLight, &mut Transform, &mut Visibility)>,
    mut lamps: Query<&mut Visibility, (With<PointLight>, Without<DirectionalLight>)>,
    mut clock: ResMut<Clock>,
    mut sky: ResMut<ClearColor>,
    mut ambient: ResMut<GlobalAmbientLight>,
    time: Res<Time>,
) {
    if clock.is_running {
        clock.hours += HOURS_PER_SECOND * time.delta_secs();
    }
    let (west, up) = ((clock.hours - 12.0) / 24.0 * TAU).sin_cos();
    let toward_sun = vec3(-west, 0.8 * up, 0.6 * up);
    let daylight = (4.0 * up + 0.3).clamp(0.0, 1.0);
    let shown = |is_on: bool| if is_on { Visibility::Inherited } else { Visibility::Hidden };

    let (mut light, mut transform, mut visibility) = sun.into_inner();
    light.color = Color::srgb(1.0, 0.5, 0.2).mix(&Color::srgb(1.0, 0.96, 0.88), (1.5 * up).clamp(0.0, 1.0));
    light.illuminance = 7000.0 * (8.0 * up).clamp(0.0, 1.0);
    transform.look_to(-toward_sun, Vec3::Y);
    visibility.set_if_neq(shown(up > 0.0));
    for mut lamp in &mut lamps {
        lamp.set_if_neq(shown(daylight < 0.9));
    }
    sky.0 = Color::srgb(0.02, 0.03, 0.08).mix(&Color::srgb(0.55, 0.72, 0.95), daylight);
    ambient.color = Color::srgb(0.7, 0.8, 1.0);
    ambient.brightness = 40.0 + 900.0 * daylight;
}

type Moving = (&'static mut Transform, AnyOf<(&'static Door, &'static Figure, &'static Limb)>);

fn move_things(mut things: Query<Moving>, clock: Res<Clock>) {
    let seconds = clock.hours / HOURS_PER_SECOND;
    for (mut transform, kind) in &mut things {
        match kind {
            (Some(Door), ..) => transform.rotation = Quat::from_rotation_y(0.8 + 0.8 * (0.7 * seconds).sin()),
            (_, Some(Figure), _) => {
                let (sine, cosine) = (0.3 * seconds).sin_cos();
                transform.translation = vec3(-2.0 + 4.0 * sine, 0.0, 2.6 + 1.4 * cosine);
                transform.look_to(vec3(4.0 * cosine, 0.0, -1.4 * sine), Vec3::Y);
            }
            (.., Some(Limb(swing))) => transform.rotation = Quat::from_rotation_x(swing * (1.6 * PI * seconds).sin()),
            _ => {}
        }
    }
}
