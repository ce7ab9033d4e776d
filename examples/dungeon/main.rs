//! A dungeon with 2D shadows: `cargo run --release -p shadowbake-examples --example dungeon [-- --out FILE.png]`.
//!
//! W, A, S and D move the hero, Space cycles the styles, and Escape quits.

mod art;
#[path = "../common/window.rs"]
mod window;

use clap::Parser;
use glam::{DVec2, Vec4};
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

    fn sprites(&self) -> Vec<Sprite> {
        let cells = MAP.iter().zip(0..).flat_map(|(row, y)| {
            row.bytes().zip(0..).map(move |(cell, x)| (cell, DVec2::new(f64::from(x), -f64::from(y))))
        });
        let floors = cells.clone().map(|(_, place)| Sprite { casts: false, ..tile(place, art::FLOOR) });
        let things = cells.filter_map(|(cell, place)| match cell {
            b'#' => Some(Sprite { elevation: 1.0, ..tile(place, art::WALL) }),
            b'o' => Some(tile(place, art::BARREL)),
            _ => None,
        });
        floors.chain(things).chain([tile(self.hero, art::HERO + (4.0 * self.seconds) as u32 % 2)]).collect()
    }

    fn lights(&self) -> Vec<Light> {
        let torches = [
            ([4.6, -1.6], [2.4, 1.4, 0.6]),
            ([14.0, -1.6], [0.7, 1.3, 2.4]),
            ([4.5, -8.0], [2.4, 1.0, 0.5]),
            ([13.5, -7.6], [1.0, 2.0, 0.9]),
        ];
        let torch = |((place, colour), phase): (([f64; 2], [f32; 3]), u8)| Light {
            colour,
            radius: 0.2,
            ..Light::point(DVec2::from(place) + DVec2::from_angle(self.seconds + f64::from(phase)) * 0.4, 10.0)
        };
        torches
            .into_iter()
            .zip(0..)
            .map(torch)
            .chain([Light { colour: [0.09, 0.09, 0.13], ..Light::default() }])
            .collect()
    }
}

impl window::Game for Dungeon {
    fn press(&mut self, key: KeyCode) {
        self.preset += usize::from(key == KeyCode::Space);
    }

    fn frame(
        &mut self,
        gpu: &GpuContext,
        target: &wgpu::TextureView,
        held: &window::Held,
        seconds: f64,
    ) -> window::Outcome {
        let next = self.hero
            + DVec2::new(held.axis(KeyCode::KeyD, KeyCode::KeyA), held.axis(KeyCode::KeyW, KeyCode::KeyS))
                * 3.0
                * seconds;
        if MAP[-next.y.round() as usize].as_bytes()[next.x.round() as usize] == b'.' {
            self.hero = next;
        }
        self.seconds += seconds;

        let size = [target.texture().width(), target.texture().height()];
        let camera = Camera {
            centre: DVec2::new(9.0, -5.0),
            pixels_per_unit: (size[0] as f32 / 19.0).min(size[1] as f32 / 11.0),
            size,
        };
        let (sprites, settings) = (
            &self.sprites(),
            Settings { style: Style::PRESETS[self.preset % Style::PRESETS.len()].1, ..Settings::default() },
        );
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.shadows.record(
            &mut encoder,
            Frame { settings, ..Frame::new(camera, &[Batch { texture: &self.art, sprites }], &self.lights()) },
        )?;

        // The host's own drawing: each sprite's art, times the light that was added up.
        let unit = 2.0 * camera.pixels_per_unit / glam::UVec2::from(size).as_vec2();
        let quads: Vec<[Vec4; 2]> = sprites
            .iter()
            .map(|sprite| [((sprite.position - camera.centre).as_vec2() * unit, unit).into(), sprite.uv.into()])
            .collect();
        let quads = gpu.buffer(bytemuck::cast_slice(&quads), wgpu::BufferUsages::STORAGE);
        let [art, light] =
            [&self.art, self.shadows.light().ok_or("no frame was recorded")?].map(wgpu::BindingResource::TextureView);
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

fn main() -> window::Outcome {
    let Some(out) = Args::parse().out else {
        return window::run("shadowbake dungeon", |gpu, format| Ok(Dungeon::new(gpu, format)));
    };
    let (gpu, size, format) = (GpuContext::new()?, [1216, 704], wgpu::TextureFormat::Rgba8UnormSrgb);
    let target = gpu.texture(size, format, 1);
    window::Game::frame(&mut Dungeon::new(&gpu, format), &gpu, &target, &Default::default(), 0.0)?;
    Ok(shadowbake::plumbing::write_png(&out, &[], size, &gpu.read(target.texture())?)?)
}
