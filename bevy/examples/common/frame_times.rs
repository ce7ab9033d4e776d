//! Times frames with each kind of shadow. The camera moves, since a still one would flatter our reuse of the last frame.

use bevy::core_pipeline::prepass::{DepthPrepass, NormalPrepass};
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use shadowbake_bevy::ShadowbakeSettings;
use shadowbake_shaders::RENEWAL_FRAMES;

use crate::gpu_clock::{self, FrameTimes};
use crate::headless::Headless;

const FRAMES_PER_SECOND: f32 = 60.0;
const METRES_PER_SECOND: f32 = 5.0;
const DEGREES_PER_SECOND: f32 = 90.0;
/// These come before the timed frames, and fill the mask's history.
const LEAD_FRAMES: u32 = 3;

/// `view` is where the camera's walk ends.
pub fn print(headless: &mut Headless, camera: Entity, view: Transform) {
    let clock = gpu_clock::start(&mut headless.app);
    let time = |headless: &mut Headless, has_shadows: bool, are_ours: bool| {
        headless.set_shadows(has_shadows);
        headless.world().resource_mut::<ShadowbakeSettings>().enabled = are_ours;
        time_walk(headless, camera, view, &clock, are_ours)
    };
    let none = time(headless, false, false);
    let bevy = time(headless, true, false);
    // Prepasses spare some adapters more than they cost, so a frame with no shadows is timed both ways.
    headless.world().entity_mut(camera).insert((DepthPrepass, NormalPrepass));
    let prepasses = time(headless, false, false);
    let ours = time(headless, true, true);

    let adapter = &headless.app.world().resource::<RenderAdapterInfo>().name;
    let milliseconds =
        serde_json::json!({"no shadows": none, "only prepasses": prepasses, "bevy": bevy, "shadowbake": ours});
    println!("{}", serde_json::json!({"adapter": adapter, "milliseconds": milliseconds}));
}

/// The mean over as many frames as it takes us to trace the whole view again.
fn time_walk(headless: &mut Headless, camera: Entity, view: Transform, clock: &FrameTimes, has_history: bool) -> f64 {
    // A software adapter is slow, so frames that do not depend on each other are only sampled.
    let (lead, stride) = if has_history { (LEAD_FRAMES, 1) } else { (0, 5) };
    let timed = RENEWAL_FRAMES.div_ceil(stride);
    headless.settle_in_a_corner();
    for frames_left in (0..lead + timed).rev().map(|index| index * stride) {
        headless.world().entity_mut(camera).insert(before(view, frames_left as f32 / FRAMES_PER_SECOND));
        headless.update();
    }
    let times = clock.0.lock().expect("no panic");
    times.iter().rev().take(timed as usize).sum::<f64>() / f64::from(timed)
}

fn before(view: Transform, seconds: f32) -> Transform {
    let heading = view.forward().with_y(0.0).normalize_or(Vec3::NEG_Z);
    let turn = Quat::from_rotation_y(-(DEGREES_PER_SECOND * seconds).to_radians());
    Transform::from_translation(view.translation - heading * METRES_PER_SECOND * seconds)
        .with_rotation(turn * view.rotation)
}
