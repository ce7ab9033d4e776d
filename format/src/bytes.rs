//! Little-endian records and zstd frames, read without trusting any length.

use std::cell::RefCell;

use glam::{DAffine3, DVec3};
use zstd::bulk::Decompressor;

use crate::Bounds;

/// Says what is wrong with some bytes; the pack adds which file and where.
pub(crate) type Parsed<T> = Result<T, &'static str>;

/// A value with a byte layout.
pub(crate) trait Record: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Parsed<Self>;
}

pub(crate) fn take_bytes<'a>(bytes: &mut &'a [u8], count: usize) -> Parsed<&'a [u8]> {
    bytes.split_off(..count).ok_or("a record is cut short")
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Record for $number {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
            fn take(bytes: &mut &[u8]) -> Parsed<Self> {
                let (first, rest) = bytes.split_first_chunk().ok_or("a record is cut short")?;
                *bytes = rest;
                Ok(Self::from_le_bytes(*first))
            }
        }
    )*};
}
numbers!(u8, u16, i16, u32, i32, u64, u128, f64);

/// Lays a struct out as its fields in the order given.
macro_rules! record {
    ($name:ty: $($field:ident),* $(; $unstored:ident: $value:expr)?) => {
        impl $crate::bytes::Record for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::bytes::Record::put(&self.$field, out);)*
            }
            fn take(bytes: &mut &[u8]) -> $crate::bytes::Parsed<Self> {
                Ok(Self { $($field: $crate::bytes::Record::take(bytes)?,)* $($unstored: $value)? })
            }
        }
    };
}
pub(crate) use record;

record!(DVec3: x, y, z);
record!(glam::UVec3: x, y, z);
record!(glam::DMat3: x_axis, y_axis, z_axis);
record!(DAffine3: matrix3, translation);
record!(Bounds: min, max);

impl<T: Record + Default + Copy, const N: usize> Record for [T; N] {
    fn put(&self, out: &mut Vec<u8>) {
        for item in self {
            item.put(out);
        }
    }
    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::take(bytes)?;
        }
        Ok(items)
    }
}

impl<T: Record> Record for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        for item in self {
            item.put(out);
        }
    }
    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        // Collecting results reserves nothing, so a false count runs out of bytes, not of memory.
        (0..u32::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl Record for String {
    fn put(&self, out: &mut Vec<u8>) {
        self.as_bytes().to_vec().put(out);
    }
    fn take(bytes: &mut &[u8]) -> Parsed<Self> {
        String::from_utf8(Record::take(bytes)?).map_err(|_| "a name is not UTF-8")
    }
}

/// Higher levels shrink differenced bricks by a few percent, at several times the cost.
const ZSTD_LEVEL: i32 = 1;

#[cfg(feature = "write")]
pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    use zstd::bulk::Compressor;
    use zstd::zstd_safe::CParameter;

    fn compressor() -> std::io::Result<Compressor<'static>> {
        let mut zstd = Compressor::new(ZSTD_LEVEL)?;
        // Short matches among differences are chance, and cost more than their bytes would.
        zstd.set_parameter(CParameter::MinMatch(7))?;
        zstd.set_parameter(CParameter::HashLog(9))?;
        Ok(zstd)
    }
    thread_local!(static ZSTD: RefCell<Compressor<'static>> = compressor().expect("valid parameters").into());
    ZSTD.with_borrow_mut(|zstd| zstd.compress(bytes)).expect("the output has room for the worst case")
}

/// Expands a frame that has the given checksum and states a size of at most `limit`.
pub(crate) fn expand(frame: &[u8], checksum: u64, limit: usize) -> Parsed<Vec<u8>> {
    thread_local!(static ZSTD: RefCell<Decompressor<'static>> = RefCell::default());
    if xxhash_rust::xxh3::xxh3_64(frame) != checksum {
        return Err("a checksum does not match");
    }
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().filter(|&size| size <= limit as u64);
    let size = size.ok_or("a frame is larger than the format allows")?;
    ZSTD.with_borrow_mut(|zstd| zstd.decompress(frame, size as usize)).map_err(|_| "a frame does not decompress")
}
