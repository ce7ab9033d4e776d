//! What tells one baker's work from another's.

/// A hash of what this baker makes of a fixed level. It goes into every source hash, so that nothing is reused from a
/// baker that would give other bytes. A test fails, with the new value, when this is out of date.
pub const BAKER_FINGERPRINT: u64 = 0x9f7c_dd1e_f50a_c1db;
