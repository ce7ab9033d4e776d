//! Walk down the demo street by day and by night: `cargo run --release --manifest-path bevy/Cargo.toml --example walk`.

mod street;

use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;
use shadowbake_bevy::{ShadowDebugView, ShadowbakePlugin, ShadowbakeSettings};

use crate::street::Clock;

const KEYS: &str = "WASD walks, dragging looks, Tab compares, V debugs, N skips half a day, Space stops the clock";
const METRES_PER_SECOND: f32 = 4.0;
const RADIANS_PER_PIXEL: f32 = 0.003;

fn main() -> AppExit {
    let assets = AssetPlugin { file_path: street::FOLDER.into(), ..default() };
    App::new()
        .add_plugins((DefaultPlugins.set(assets), ShadowbakePlugin, street::plugin))
        .insert_resource(ShadowbakeSettings { sky_reach_metres: Some(4.0), ..default() })
        .add_systems(Update, (walk, switch, name_the_window.run_if(resource_changed::<ShadowbakeSettings>)))
        .run()
}

fn walk(
    mut camera: Single<&mut Transform, With<Camera3d>>,
    keys: Res<ButtonInput<KeyCode>>,
    buttons: Res<ButtonInput<MouseButton>>,
    mouse: Res<AccumulatedMouseMotion>,
    time: Res<Time>,
) {
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let (yaw, pitch, _) = camera.rotation.to_euler(EulerRot::YXZ);
        let turn = mouse.delta * RADIANS_PER_PIXEL;
        camera.rotation = Quat::from_euler(EulerRot::YXZ, yaw - turn.x, (pitch - turn.y).clamp(-1.5, 1.5), 0.0);
    }
    let axis = |more: KeyCode, less: KeyCode| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way =
        camera.forward() * axis(KeyCode::KeyW, KeyCode::KeyS) + camera.right() * axis(KeyCode::KeyD, KeyCode::KeyA);
    camera.translation += way.with_y(0.0).normalize_or_zero() * METRES_PER_SECOND * time.delta_secs();
}

fn switch(keys: Res<ButtonInput<KeyCode>>, mut settings: ResMut<ShadowbakeSettings>, mut clock: ResMut<Clock>) {
    if keys.just_pressed(KeyCode::Tab) {
        settings.enabled = !settings.enabled;
    }
    if keys.just_pressed(KeyCode::KeyV) {
        settings.debug_view = ShadowDebugView::after(settings.debug_view);
    }
    if keys.just_pressed(KeyCode::KeyN) {
        clock.hours += 12.0;
    }
    if keys.just_pressed(KeyCode::Space) {
        clock.is_running = !clock.is_running;
    }
}

fn name_the_window(mut window: Single<&mut Window>, settings: Res<ShadowbakeSettings>) {
    let shadows = if settings.enabled { "shadowbake" } else { "Bevy's shadow maps" };
    window.title = format!("{shadows}: {KEYS}");
}
