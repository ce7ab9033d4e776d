//! Roundings that are exact, so that every platform bakes the same bytes.

use glam::{DVec3, I64Vec3, UVec3, Vec3A, Vec4};

/// The bits in the fraction of an `f64`.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// A sum with this has no room for a fraction, so its low bits are the nearest whole number.
const WHOLE_SHIFT: f32 = (3u32 << (f32::MANTISSA_DIGITS - 2)) as f32;

/// Rounds a scale up by under 1%, so that the float noise from moving or turning a copy leaves it the same.
pub fn round_scale(scale: f64) -> f64 {
    const DROPPED_BITS: u32 = FRACTION_BITS - 7;
    let below = (scale * (1.0 - 1e-4)).to_bits() >> DROPPED_BITS;
    f64::from_bits((below + 1) << DROPPED_BITS)
}

/// Rounds down, for numbers under 2⁵¹. Without SSE4, `f64::floor` is a slow call.
pub fn floor(point: DVec3) -> I64Vec3 {
    // The sum has no room for a fraction, so its low bits are the nearest whole number.
    const SHIFT: f64 = (3u64 << (FRACTION_BITS - 1)) as f64;
    let floor = |number: f64| {
        let sum = number + SHIFT;
        sum.to_bits().cast_signed() - SHIFT.to_bits().cast_signed() - i64::from(sum - SHIFT > number)
    };
    I64Vec3::new(floor(point.x), floor(point.y), floor(point.z))
}

/// Rounds down, for numbers from 0 to 2²². A plain cast is slow, since it must saturate.
#[inline(always)]
pub fn truncate(point: Vec3A) -> UVec3 {
    const LOW_BITS: u32 = (1 << (f32::MANTISSA_DIGITS - 2)) - 1;
    let sum = point + WHOLE_SHIFT;
    let sum = Vec3A::select((sum - WHOLE_SHIFT).cmpgt(point), sum - 1.0, sum);
    UVec3::new(sum.x.to_bits(), sum.y.to_bits(), sum.z.to_bits()) & LOW_BITS
}

/// Rounds to the nearest whole number, for numbers under 2²². It never gives -0.
#[inline(always)]
pub fn round(numbers: Vec4) -> Vec4 {
    numbers + WHOLE_SHIFT - WHOLE_SHIFT
}

/// The base-2 logarithm of a positive number, rounded down.
pub fn exponent(number: f32) -> i32 {
    (number.to_bits() >> (f32::MANTISSA_DIGITS - 1)).cast_signed() - (f32::MAX_EXP - 1)
}

pub fn power_of_two_below(number: f64) -> f64 {
    f64::from_bits(number.to_bits() & f64::INFINITY.to_bits())
}

/// A position in the series of sizes …, 1, 1.25, 1.5, 1.75, 2, 2.5, …, which has four to each doubling.
///
/// The baker picks voxel sizes from this series, so that an edit seldom changes the choice and with it every chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SizeStep(pub u64);

impl SizeStep {
    const DROPPED_BITS: u32 = FRACTION_BITS - 2;

    /// The largest that is no more than `size`.
    pub fn below(size: f64) -> Self {
        Self(size.to_bits() >> Self::DROPPED_BITS)
    }

    pub fn size(self) -> f64 {
        f64::from_bits(self.0 << Self::DROPPED_BITS)
    }
}
