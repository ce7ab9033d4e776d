//! Opening packs, and flying over one.

use std::path::Path;
use std::time::{Duration, Instant};

use glam::{DAffine3, DVec3};
use shadowbake::{Bake, Model, Settings};
use shadowbake_fixtures::{Gltf, shapes};
use shadowbake_headless::{self as headless, Geometry, Target};
use shadowbake_runtime::{Frame, Options, Pack, Sun};
use shadowbake_tests::{Rig, sun};

use crate::measure::{Outcome, milliseconds_since};

const BUDGET: u64 = 32 << 20;
const FRAME: Duration = Duration::from_micros(16_667);
const METRES_PER_SECOND: u32 = 100;
const VIEW: [u32; 2] = [640, 360];

pub fn run(scratch: &Path) -> Outcome {
    let suns = &[sun([0.5, 0.7, 0.4], 3.0)];
    for metres in [100, 1000] {
        let land = Gltf::of(&shapes::countryside([metres, 100], metres as usize, 1));
        let level = land.save(scratch.join("strip.glb"));
        let pack = scratch.join("strip.sdfv");
        let mut bake = Bake::new(&level)?;
        bake.assets[0].settings.voxel_metres = Some(0.08);
        bake.to_file(&pack)?;

        let mut rig = Rig::new(Options { vram_bytes: BUDGET, ..Options::default() });
        open(&mut rig, &level, &pack, &frame_at(0.0, suns))?;
        fly(&mut rig, metres, suns);
    }
    Ok(())
}

/// Above the middle of the strip, `x` metres along it.
fn frame_at(x: f64, suns: &[Sun]) -> Frame<'_> {
    Frame { eye: DVec3::new(x, 5.0, 50.0), suns, ..Frame::default() }
}

fn open(rig: &mut Rig, level: &Path, pack: &Path, frame: &Frame) -> Outcome {
    let camera = headless::look_at(frame.eye, DVec3::new(30.0, 0.0, 50.0), 60.0, VIEW, 0.05);
    let geometry = Geometry::new(&rig.gpu, &Model::read_visible(level, &Settings::default())?, DAffine3::IDENTITY);
    let buffers = geometry.draw(&rig.gpu, camera, Target::new(VIEW));
    let shade = |rig: &mut Rig| {
        rig.shadows.update(frame);
        rig.gpu.shade(&mut rig.shadows, &buffers.view(true), &mut rig.mask)
    };
    // A frame with nothing loaded compiles the passes.
    shade(rig)?;

    let started = Instant::now();
    let pack = Pack::open(pack)?;
    let whole_bytes = pack.volumes()[0].totals.gpu_bytes() as f64;
    let id = rig.shadows.load(pack)?;
    rig.shadows.place(id, None, DAffine3::IDENTITY)?;
    shade(rig)?;
    let first = milliseconds_since(started);
    rig.gpu.settle(&mut rig.shadows, frame);
    let settled = milliseconds_since(started);
    println!(
        "open: {:.0} MB on the GPU, {:.1}x the budget: first shadow {first:.1} ms, settled {settled:.0} ms",
        whole_bytes / 1e6,
        whole_bytes / BUDGET as f64,
    );
    Ok(())
}

fn fly(rig: &mut Rig, metres: u32, suns: &[Sun]) {
    let mut milliseconds = Vec::new();
    let mut megabytes = Vec::new();
    for frame in 0..metres * 60 / METRES_PER_SECOND {
        let started = Instant::now();
        rig.shadows.update(&frame_at(f64::from(frame * METRES_PER_SECOND) * FRAME.as_secs_f64(), suns));
        milliseconds.push(milliseconds_since(started));
        megabytes.push(rig.shadows.counters().uploaded_bytes as f64 / 1e6);
        rig.gpu.wait();
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    }
    println!(
        "flight: update {:.2} ms mean, {:.2} ms worst; uploads {:.2} MB mean, {:.2} MB most",
        mean(&milliseconds),
        most(&milliseconds),
        mean(&megabytes),
        most(&megabytes),
    );
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn most(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}
