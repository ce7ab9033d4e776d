//! Roundings that are exact, so that every platform bakes the same bytes.

/// Rounds a scale up by under 1%, so that the float noise from moving or turning a copy leaves it the same.
pub fn round_scale(scale: f64) -> f64 {
    const DROPPED_BITS: u32 = 52 - 7;
    f64::from_bits((((scale * (1.0 - 1e-4)).to_bits() >> DROPPED_BITS) + 1) << DROPPED_BITS)
}

pub fn power_of_two_below(number: f64) -> f64 {
    f64::from_bits(number.to_bits() & f64::INFINITY.to_bits())
}
