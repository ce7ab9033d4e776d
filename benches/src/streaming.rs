//! Opening packs, and flying over one.

use std::path::Path;
use std::time::{Duration, Instant};

use glam::{DAffine3, DVec3};
use shadowbake::{Bake, Model, Settings};
use shadowbake_fixtures::{Gltf, shapes};
use shadowbake_headless::{self as headless, Geometry, Target};
use shadowbake_runtime::{Frame, Options, Pack};
use shadowbake_tests::{Rig, sun};

use crate::Outcome;

const BUDGET: u64 = 32 << 20;
const FRAME: Duration = Duration::from_micros(16_667);

pub fn run(scratch: &Path) -> Outcome {
    let options = Options { vram_bytes: BUDGET, ..Options::default() };
    let suns = &[sun([0.5, 0.7, 0.4], 3.0)];
    for length in [100, 1000] {
        let (path, land) =
            (scratch.join("strip.sdfv"), Gltf::of(&shapes::countryside([length, 100], length as usize, 1)));
        let level = land.save(scratch.join("strip.glb"));
        let mut bake = Bake::new(&level)?;
        bake.assets[0].settings.voxel_metres = Some(0.08);
        bake.to_file(&path)?;

        let mut rig = Rig::new(options);
        let at = |x: f64| Frame { eye: DVec3::new(x, 5.0, 50.0), suns, ..Frame::default() };
        let camera = headless::look_at(at(0.0).eye, DVec3::new(30.0, 0.0, 50.0), 60.0, [640, 360], 0.05);
        let geometry = Geometry::new(&rig.gpu, &Model::read_visible(&level, &Settings::default())?, DAffine3::IDENTITY);
        let buffers = geometry.draw(&rig.gpu, camera, Target::new([640, 360]));
        let shade = |rig: &mut Rig| {
            rig.shadows.update(&at(0.0));
            rig.gpu.shade(&mut rig.shadows, &buffers.view(true), &mut rig.mask)
        };
        // A frame with nothing loaded compiles the passes.
        shade(&mut rig)?;

        let started = Instant::now();
        let pack = Pack::open(&path)?;
        let (whole, id) = (pack.volumes()[0].totals.gpu_bytes() as f64, rig.shadows.load(pack)?);
        rig.shadows.place(id, None, DAffine3::IDENTITY)?;
        shade(&mut rig)?;
        let first = 1e3 * started.elapsed().as_secs_f64();
        rig.gpu.settle(&mut rig.shadows, &at(0.0));
        let (settled, times) = (1e3 * started.elapsed().as_secs_f64(), whole / BUDGET as f64);
        println!(
            "open: {:.0} MB on the GPU, {times:.1}x the budget: first shadow {first:.1} ms, settled {settled:.0} ms",
            whole / 1e6
        );

        let fly = |frame: u32| {
            let started = Instant::now();
            rig.shadows.update(&at(f64::from(frame) * 100.0 * FRAME.as_secs_f64()));
            let took = started.elapsed();
            rig.gpu.run(|_| ());
            std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
            (1e3 * took.as_secs_f64(), rig.shadows.counters().uploaded_bytes as f64 / 1e6)
        };
        let (times, uploads): (Vec<f64>, Vec<f64>) = (0..length * 6 / 10).map(fly).unzip();
        let [time, upload] = [times, uploads]
            .map(|all| (all.iter().sum::<f64>() / all.len() as f64, all.into_iter().fold(0.0, f64::max)));
        println!(
            "flight: update {:.2} ms mean, {:.2} ms worst; uploads {:.2} MB mean, {:.2} MB most",
            time.0, time.1, upload.0, upload.1
        );
    }
    Ok(())
}
