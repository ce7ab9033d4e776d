//! Adds up the CPU time of the plugin's systems, in both worlds.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bevy::platform::time::Instant;
use bevy::prelude::*;

#[derive(Resource, Clone, Default)]
pub struct Stopwatch {
    nanoseconds: Arc<AtomicU64>,
}

/// Counts the time until it is dropped.
pub struct Lap<'a> {
    stopwatch: &'a Stopwatch,
    started: Instant,
}

impl Stopwatch {
    pub fn lap(&self) -> Lap<'_> {
        Lap { stopwatch: self, started: Instant::now() }
    }

    /// The time of all the laps since this was last called.
    pub fn take(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.swap(0, Ordering::Relaxed))
    }
}

impl Drop for Lap<'_> {
    fn drop(&mut self) {
        self.stopwatch.nanoseconds.fetch_add(self.started.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}
