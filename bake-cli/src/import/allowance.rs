//! A limit on the memory that a file may decode to, which stops decompression bombs.

use std::sync::atomic::{AtomicI64, Ordering};

use super::json::Json;
use crate::error::Checked;

/// Any glTF may decode to this many bytes, and to [`EXPANSION`] more for each byte of its files.
const FREE_BYTES: i64 = 600 << 20;
const EXPANSION: i64 = 100;
/// A request counts as no more than this, so that the sum cannot overflow.
const MAX_REQUEST_BYTES: u64 = 1 << 40;

pub struct Allowance {
    bytes_left: AtomicI64,
}

impl Allowance {
    pub fn new(file_bytes: usize) -> Self {
        let allowance = Self { bytes_left: AtomicI64::new(FREE_BYTES) };
        allowance.add_file(file_bytes);
        allowance
    }

    pub fn add_file(&self, file_bytes: usize) {
        self.bytes_left.fetch_add(EXPANSION * file_bytes as i64, Ordering::Relaxed);
    }

    /// Asks for the memory to decode `count` items of `size` bytes, and returns the count.
    pub fn reserve(&self, owner: &Json, count: u64, size: usize) -> Checked<usize> {
        let bytes = count.saturating_mul(size as u64).min(MAX_REQUEST_BYTES) as i64;
        if self.bytes_left.fetch_sub(bytes, Ordering::Relaxed) < bytes {
            return Err(owner.fault(format_args!("{count} items are far more than the file could hold")));
        }
        Ok(count as usize)
    }
}
