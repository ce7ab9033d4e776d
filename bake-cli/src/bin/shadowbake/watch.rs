//! Runs a job again when its inputs change.

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

/// Polling works on network drives and with editors that save by renaming, where file events do not.
const INTERVAL: Duration = Duration::from_millis(150);

fn stamps(paths: &[PathBuf]) -> Vec<Option<(SystemTime, u64)>> {
    paths
        .iter()
        .map(|path| path.metadata().ok().and_then(|about| Some((about.modified().ok()?, about.len()))))
        .collect()
}

/// `job` returns the paths that it depended on.
pub fn forever(mut job: impl FnMut() -> Vec<PathBuf>) -> ! {
    loop {
        let started = SystemTime::now();
        let paths = job();
        let mut seen = stamps(&paths);
        // A file saved while the job ran may have been read before the save.
        let during = started - Duration::from_millis(20)..SystemTime::now();
        let saved = |(path, stamp): (&PathBuf, &Option<(SystemTime, u64)>)| {
            path.is_file() && stamp.is_some_and(|(time, _)| during.contains(&time))
        };
        let mut changed = paths.iter().zip(&seen).any(saved);
        // Wait for a change, and then for the exporter to finish writing.
        loop {
            sleep(INTERVAL);
            let now = stamps(&paths);
            if changed && now == seen {
                break;
            }
            changed |= now != seen;
            seen = now;
        }
    }
}
