//! Times the GPU's passes.

use std::time::{Duration, Instant};

use shadowbake_runtime::{Mask, Shadows, View, wgpu};

use crate::context::GpuContext;

/// Cold clocks give times up to four times too high.
const WARM_UP: Duration = Duration::from_millis(250);
const TIMED_FRAMES: usize = 31;
/// A software adapter can take a second for each frame, so after this long a few frames will do.
const PATIENCE: Duration = Duration::from_secs(2);
const FEWEST_FRAMES: usize = 3;

/// Each pass's name and milliseconds.
pub type PassTimes = Vec<(&'static str, f64)>;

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

    /// The same for the first frame after a cut, which reuses nothing. Empty if the view is not sound.
    pub fn time_cut(&self, shadows: &mut Shadows, view: &View, mask: &mut Mask) -> PassTimes {
        self.time(|encoder| {
            mask.cut();
            // A frame's times come with the next frame.
            let is_recorded = self.shade(shadows, view, mask).is_ok() && shadows.record(encoder, view, mask).is_ok();
            if is_recorded { mask.pass_times().to_vec() } else { Vec::new() }
        })
    }
}

pub(crate) fn mean_times(frames: &[PassTimes]) -> PassTimes {
    let mean = |pass| times_of(frames, pass).sum::<f64>() / frames.len() as f64;
    frames[frames.len() - 1].iter().map(|&(name, _)| (name, mean(name))).collect()
}

fn times_of(frames: &[PassTimes], pass: &str) -> impl Iterator<Item = f64> {
    frames.iter().flatten().filter(move |(name, _)| *name == pass).map(|&(_, milliseconds)| milliseconds)
}

fn median(frames: &[PassTimes], pass: &str) -> f64 {
    let mut times: Vec<f64> = times_of(frames, pass).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
