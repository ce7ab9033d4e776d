//! What the benchmarks share: timing, and ways to set up a view.

use std::time::Instant;

use shadowbake_headless::{Buffers, GpuContext, PassTimes};
use shadowbake_runtime::{Frame, Options};
use shadowbake_tests::Rig;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub const SIZE_1080P: [u32; 2] = [1920, 1080];
pub const SIZE_4K: [u32; 2] = [3840, 2160];

/// The least seconds of three runs.
pub fn seconds<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<f64, E> {
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let started = Instant::now();
        let _result = work()?;
        least = least.min(started.elapsed().as_secs_f64());
    }
    Ok(least)
}

pub fn milliseconds_since(start: Instant) -> f64 {
    1e3 * start.elapsed().as_secs_f64()
}

/// A host that times its passes, and whose streaming settles quickly.
pub fn timed_rig() -> Rig {
    Rig::new(Options { timing: true, upload_bytes_per_frame: 64 << 20, ..Options::default() })
}

/// The GPU milliseconds of all the passes of the first frame after a cut, once streaming has settled.
pub fn time_frame(rig: &mut Rig, buffers: &Buffers, frame: Frame) -> f64 {
    rig.gpu.settle(&mut rig.shadows, &Frame { eye: buffers.camera.eye, ..frame });
    time_passes(rig, buffers)
}

/// The same as of the last update.
pub fn time_passes(rig: &mut Rig, buffers: &Buffers) -> f64 {
    total(&rig.gpu.time_cut(&mut rig.shadows, &buffers.view(true), &mut rig.mask))
}

pub fn total(times: &PassTimes) -> f64 {
    assert!(!times.is_empty(), "the passes were not timed");
    times.iter().map(|(_, milliseconds)| milliseconds).sum()
}

/// The milliseconds of some dispatches, by the clock: many repeats go into one submission.
pub fn time_dispatches(gpu: &GpuContext, record: impl Fn(&mut wgpu::ComputePass)) -> f64 {
    const MOST_REPEATS: u32 = 512;
    const LONG_ENOUGH_MILLISECONDS: f64 = 100.0;
    let mut repeats = 1;
    loop {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for _ in 0..repeats {
            record(&mut pass);
        }
        drop(pass);
        let commands = encoder.finish();
        let started = Instant::now();
        gpu.queue.submit([commands]);
        gpu.wait();
        let milliseconds = milliseconds_since(started);
        // The shorter runs have warmed the GPU up.
        if repeats == MOST_REPEATS || (repeats > 1 && milliseconds > LONG_ENOUGH_MILLISECONDS) {
            return milliseconds / f64::from(repeats);
        }
        repeats *= 2;
    }
}
