//! Source hashes: what says that a part of an earlier pack was baked from the same things.

use std::sync::LazyLock;

use bytemuck::NoUninit;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::fingerprint::BAKER_FINGERPRINT;

/// The seed of every source hash.
pub fn seed() -> u64 {
    static SEED: LazyLock<u64> =
        LazyLock::new(|| xxh3_64_with_seed(env!("CARGO_PKG_VERSION").as_bytes(), BAKER_FINGERPRINT));
    *SEED
}

/// Hashes values by their bytes. Lists and text go in with their lengths, so neighbours cannot run together.
pub struct SourceHasher(Xxh3);

impl SourceHasher {
    pub fn new() -> Self {
        Self(Xxh3::with_seed(seed()))
    }

    pub fn value<T: NoUninit>(&mut self, value: T) {
        self.0.update(bytemuck::bytes_of(&value));
    }

    /// A count or a position, which is hashed the same on 32-bit platforms.
    pub fn count(&mut self, count: usize) {
        self.value(count as u64);
    }

    pub fn list<T: NoUninit>(&mut self, values: &[T]) {
        self.count(values.len());
        self.0.update(bytemuck::cast_slice(values));
    }

    pub fn option<T: NoUninit>(&mut self, value: Option<T>) {
        self.list(value.as_slice());
    }

    pub fn text(&mut self, text: &str) {
        self.list(text.as_bytes());
    }

    pub fn finish(&self) -> u128 {
        self.0.digest128()
    }
}
