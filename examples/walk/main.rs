//! Walks through a level: `cargo run --release -p shadowbake-examples --example walk [LEVEL.glb]`.
//!
//! W, A, S and D move, the arrows turn, and Q and E go down and up. Space cycles the presets, T switches the torch,
//! C contact shadows, M the shadow method, K sky light, F fog and hail, V the debug views, and Escape quits.
//!
//! `world.rs` is the part to copy: it has every call to the runtime. `weather.wgsl` lights fog and collides particles.

mod movers;
mod renderer;
mod weather;
#[path = "../common/window.rs"]
mod window;
mod world;

use std::path::PathBuf;

use glam::{DQuat, DVec3};
use shadowbake_headless::GpuContext;
use shadowbake_runtime::DebugView;
use winit::keyboard::KeyCode;

use crate::world::World;

struct Walk {
    world: World,
    yaw: f64,
    pitch: f64,
}

impl window::Game for Walk {
    fn press(&mut self, key: KeyCode) {
        match key {
            KeyCode::Space => self.world.preset += 1,
            KeyCode::KeyM => self.world.method += 1,
            KeyCode::KeyV => self.world.debug_view = (self.world.debug_view + 1) % (DebugView::ALL.len() + 1),
            KeyCode::KeyK => self.world.sky = !self.world.sky,
            KeyCode::KeyF => self.world.is_stormy = !self.world.is_stormy,
            KeyCode::KeyT => self.world.torch = !self.world.torch,
            KeyCode::KeyC => self.world.contact = !self.world.contact,
            _ => {}
        }
    }

    fn frame(
        &mut self,
        gpu: &GpuContext,
        target: &wgpu::TextureView,
        held: &window::Held,
        seconds: f64,
    ) -> window::Outcome {
        let axis = |more: KeyCode, less: KeyCode| seconds * held.axis(more, less);
        self.yaw += 1.5 * axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
        self.pitch = (self.pitch + axis(KeyCode::ArrowUp, KeyCode::ArrowDown)).clamp(-1.5, 1.5);
        let step = DVec3::new(
            axis(KeyCode::KeyD, KeyCode::KeyA),
            axis(KeyCode::KeyE, KeyCode::KeyQ),
            axis(KeyCode::KeyS, KeyCode::KeyW),
        );
        let turn = DQuat::from_rotation_y(self.yaw);
        self.world.eye += turn * step * 5.0;
        self.world.draw(gpu, target, turn * DQuat::from_rotation_x(self.pitch) * DVec3::NEG_Z, seconds)
    }
}

fn main() -> window::Outcome {
    let demo = || PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/demo.glb"));
    let level = std::env::args_os().nth(1).map_or_else(demo, PathBuf::from);
    window::run("shadowbake walk", |gpu, format| {
        Ok(Walk { world: World::new(gpu, format, &level)?, yaw: 0.5, pitch: -0.2 })
    })
}
