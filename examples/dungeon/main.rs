//! A dungeon with 2D shadows: `cargo run --release -p shadowbake-examples --example dungeon [-- --out FILE.png]`.
//!
//! W, A, S and D move the hero, Space cycles the styles, and Escape quits.

mod art;
#[path = "../common/window.rs"]
mod window;

use clap::Parser;
use glam::{DVec2, UVec2, Vec2};
use shadowbake_headless::{self as headless, GpuContext};
use shadowbake_runtime::Style;
use shadowbake_runtime::flat::{Batch, Camera, Frame, Light, Settings, Shadows2d, Sprite};
use winit::keyboard::KeyCode;

const MAP: [&str; 11] = [
    "###################",
    "#........#........#",
    "#..#..o..#..o.....#",
    "#.............#...#",
    "#..o..#..#.....o..#",
    "#........###.######",
    "####.#####........#",
    "#........#..#..#..#",
    "#..o..#...........#",
    "#........#..o..#..#",
    "###################",
];

/// Each torch's place and colour.
const TORCHES: [([f64; 2], [f32; 3]); 4] = [
    ([4.6, -1.6], [2.4, 1.4, 0.6]),
    ([14.0, -1.6], [0.7, 1.3, 2.4]),
    ([4.5, -8.0], [2.4, 1.0, 0.5]),
    ([13.5, -7.6], [1.0, 2.0, 0.9]),
];

/// `Quad` in `dungeon.wgsl`: a sprite in clip space.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Quad {
    centre: Vec2,
    size: Vec2,
    uv: [f32; 4],
}

#[derive(Parser)]
struct Args {
    /// Write one frame here, with no window
    #[arg(long)]
    out: Option<std::path::PathBuf>,
}

struct Dungeon {
    shadows: Shadows2d,
    art: wgpu::TextureView,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::RenderPipeline,
    hero: DVec2,
    seconds: f64,
    preset: usize,
}

fn tile(position: DVec2, picture: u32) -> Sprite {
    let [left, right] = [picture, picture + 1].map(|edge| edge as f32 / art::PICTURES as f32);
    Sprite { uv: [left, 0.0, right, 1.0], ..Sprite::new(position, [1.0; 2]) }
}

impl Dungeon {
    fn new(gpu: &GpuContext, format: wgpu::TextureFormat) -> Self {
        let layout = gpu.layout(&[headless::STORAGE, headless::TEXTURE, headless::TEXTURE]);
        let pipeline =
            gpu.pipeline(&gpu.module(include_str!("dungeon.wgsl")), &[&layout], Some(format), Default::default());
        let shadows = Shadows2d::new(&gpu.device, &gpu.queue, false);
        Self { shadows, art: art::draw(gpu), layout, pipeline, hero: DVec2::new(5.0, -3.0), seconds: 0.0, preset: 0 }
    }

    /// Later sprites lie on top.
    fn sprites(&self) -> Vec<Sprite> {
        let mut sprites = Vec::new();
        for (y, row) in MAP.iter().enumerate() {
            for (x, cell) in row.chars().enumerate() {
                let place = DVec2::new(x as f64, -(y as f64));
                sprites.push(Sprite { casts: false, ..tile(place, art::FLOOR) });
                match cell {
                    '#' => sprites.push(Sprite { elevation: 1.0, ..tile(place, art::WALL) }),
                    'o' => sprites.push(tile(place, art::BARREL)),
                    _ => {}
                }
            }
        }
        let step = (4.0 * self.seconds) as u32 % 2;
        sprites.push(tile(self.hero, art::HERO + step));
        sprites
    }

    fn lights(&self) -> Vec<Light> {
        let mut lights = Vec::new();
        for (index, (place, colour)) in TORCHES.into_iter().enumerate() {
            let sway = DVec2::from_angle(self.seconds + index as f64) * 0.4;
            lights.push(Light { colour, radius: 0.2, ..Light::point(DVec2::from(place) + sway, 10.0) });
        }
        // A light with no range is ambient.
        lights.push(Light { colour: [0.09, 0.09, 0.13], ..Light::default() });
        lights
    }

    fn walk(&mut self, held: &window::Held, seconds: f64) {
        let direction = DVec2::new(held.axis(KeyCode::KeyD, KeyCode::KeyA), held.axis(KeyCode::KeyW, KeyCode::KeyS));
        let next = self.hero + direction * 3.0 * seconds;
        let row = MAP[-next.y.round() as usize];
        if row.as_bytes()[next.x.round() as usize] == b'.' {
            self.hero = next;
        }
    }

    fn draw(&mut self, gpu: &GpuContext, target: &wgpu::TextureView) -> window::Outcome {
        let size = [target.texture().width(), target.texture().height()];
        let tiles = Vec2::new(MAP[0].len() as f32, MAP.len() as f32);
        let pixels_per_unit = (UVec2::from(size).as_vec2() / tiles).min_element();
        let camera = Camera { centre: DVec2::new(9.0, -5.0), pixels_per_unit, size };
        let sprites = &self.sprites();
        let batches = &[Batch { texture: &self.art, sprites }];
        let lights = &self.lights();
        let (_, style) = Style::PRESETS[self.preset % Style::PRESETS.len()];
        let settings = Settings { style, ..Settings::default() };

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.shadows.record(&mut encoder, Frame { settings, ..Frame::new(camera, batches, lights) })?;

        // The host's own drawing: each sprite's art, times the light that was added up.
        let quads = quad_buffer(gpu, camera, sprites);
        let art = wgpu::BindingResource::TextureView(&self.art);
        let light = wgpu::BindingResource::TextureView(self.shadows.light().ok_or("no frame was recorded")?);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[headless::cleared(target)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &gpu.group(&self.layout, &[quads.as_entire_binding(), art, light]), &[]);
        pass.draw(0..6, 0..sprites.len() as u32);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }
}

fn quad_buffer(gpu: &GpuContext, camera: Camera, sprites: &[Sprite]) -> wgpu::Buffer {
    let clip_per_unit = 2.0 * camera.pixels_per_unit / UVec2::from(camera.size).as_vec2();
    let mut quads = Vec::new();
    for sprite in sprites {
        let centre = (sprite.position - camera.centre).as_vec2() * clip_per_unit;
        quads.push(Quad { centre, size: sprite.scale * clip_per_unit, uv: sprite.uv });
    }
    gpu.buffer(bytemuck::cast_slice(&quads), wgpu::BufferUsages::STORAGE)
}

impl window::Game for Dungeon {
    fn press(&mut self, key: KeyCode) {
        if key == KeyCode::Space {
            self.preset += 1;
        }
    }

    fn frame(
        &mut self,
        gpu: &GpuContext,
        target: &wgpu::TextureView,
        held: &window::Held,
        seconds: f64,
    ) -> window::Outcome {
        self.walk(held, seconds);
        self.seconds += seconds;
        self.draw(gpu, target)
    }
}

fn main() -> window::Outcome {
    let Some(out) = Args::parse().out else {
        return window::run("shadowbake dungeon", |gpu, format| Ok(Dungeon::new(gpu, format)));
    };
    let gpu = GpuContext::new()?;
    let size = [608, 352];
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let target = gpu.texture(size, format, 1);
    Dungeon::new(&gpu, format).draw(&gpu, &target)?;
    Ok(shadowbake::plumbing::write_png(&out, &[], size, &gpu.read(target.texture())?)?)
}
