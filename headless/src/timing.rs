//! Times the GPU's passes.

use std::time::{Duration, Instant};

use shadowbake_runtime::wgpu;

use crate::context::GpuContext;

/// Cold clocks give times up to four times too high.
const WARM_UP: Duration = Duration::from_millis(250);
const TIMED_FRAMES: usize = 31;
/// A software adapter can take a second for each frame, so after this long a few frames will do.
const PATIENCE: Duration = Duration::from_secs(2);
const FEWEST_FRAMES: usize = 3;

/// Each pass's name and milliseconds.
type PassTimes = Vec<(&'static str, f64)>;

impl GpuContext {
    /// The median time of each pass, after warming up. `frame` records one frame and returns the latest times.
    pub fn time(&self, mut frame: impl FnMut(&mut wgpu::CommandEncoder) -> PassTimes) -> PassTimes {
        // The first frame compiles the passes, which does not warm the GPU.
        self.run(&mut frame);
        let started = Instant::now();
        while started.elapsed() < WARM_UP {
            self.run(&mut frame);
        }
        let mut frames = Vec::new();
        while frames.len() < FEWEST_FRAMES || (frames.len() < TIMED_FRAMES && started.elapsed() < PATIENCE) {
            frames.push(self.run(&mut frame));
        }
        let last = &frames[frames.len() - 1];
        last.iter().map(|&(name, _)| (name, median(&frames, name))).collect()
    }
}

fn median(frames: &[PassTimes], pass: &str) -> f64 {
    let of_pass = frames.iter().flatten().filter(|(name, _)| *name == pass);
    let mut times: Vec<f64> = of_pass.map(|&(_, milliseconds)| milliseconds).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
