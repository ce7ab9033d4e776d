//! The numbers that the runtime writes and the march reads. They are stated here, and written into the WGSL.

use shadowbake_format::sheet::{HEIGHT_STEPS_PER_VOXEL, HEIGHT_ZERO, LAYERS_PER_PAGE, SHEET_REACH_VOXELS};
use shadowbake_format::{MAX_DEPTH, PAGE_WORDS, brick, veil};

/// A table entry's kind is in the bits from here up. A plain brick's is 0.
const KIND_SHIFT: u32 = 30;
/// An entry for a brick whose finer detail is not resident.
pub const COARSE: u32 = 1 << KIND_SHIFT;
/// An entry for a page of more entries.
pub const NODE: u32 = 2 << KIND_SHIFT;
/// An entry for a sheet.
pub const SHEET: u32 = 3 << KIND_SHIFT;
/// Where an entry has its brick's depth.
pub const DEPTH_SHIFT: u32 = 24;
/// Where a sheet's entry has its axis.
pub const AXIS_SHIFT: u32 = 28;

/// A layer's record has the entry of the brick above it, a word of flags, and its heights.
pub const RECORD_WORDS: usize = PAGE_WORDS / LAYERS_PER_PAGE;
/// A flag of a layer whose sheet is made of planes.
pub const IS_FLAT: u32 = 1 << 24;
/// A flag of a sheet's first layer, if it has two.
pub const HAS_SECOND_LAYER: u32 = 1 << 25;

/// A volume's kind of shape says where its top grid starts. A veil's has this added.
pub const VEIL: u32 = 1 << KIND_SHIFT;
/// The kind of a proxy's shape.
pub const PROXY: u32 = u32::MAX - 2;
/// The kind of the host field's shape.
pub const HOST: u32 = u32::MAX - 1;
/// The kind of a shape that no longer casts.
pub const REMOVED: u32 = u32::MAX;
/// The shape of a BVH node that is not a leaf.
pub const NO_SHAPE: u32 = u32::MAX;

/// A light whose penumbra comes from a soft cone.
pub const FAST_QUALITY: u32 = 0;
/// A light whose penumbra is a mean of rays.
pub const HIGH_QUALITY: u32 = 1;

/// Declares them all, and those of the pack format, with the prefix `SB_`.
pub(crate) fn wgsl() -> String {
    let integers = [
        ("KIND_SHIFT", KIND_SHIFT),
        ("COARSE", COARSE),
        ("NODE", NODE),
        ("SHEET", SHEET),
        ("DEPTH_SHIFT", DEPTH_SHIFT),
        ("AXIS_SHIFT", AXIS_SHIFT),
        ("MAX_DEPTH", MAX_DEPTH.into()),
        ("PAGE_WORDS", PAGE_WORDS as u32),
        ("RECORD_WORDS", RECORD_WORDS as u32),
        ("IS_FLAT", IS_FLAT),
        ("HAS_SECOND_LAYER", HAS_SECOND_LAYER),
        ("VEIL", VEIL),
        ("PROXY", PROXY),
        ("HOST", HOST),
        ("REMOVED", REMOVED),
        ("NO_SHAPE", NO_SHAPE),
        ("FAST_QUALITY", FAST_QUALITY),
        ("HIGH_QUALITY", HIGH_QUALITY),
    ];
    let floats = [
        ("BRICK_STEPS_PER_VOXEL", brick::STEPS_PER_VOXEL),
        ("HEIGHT_ZERO", HEIGHT_ZERO),
        ("HEIGHT_STEPS_PER_VOXEL", HEIGHT_STEPS_PER_VOXEL),
        ("SHEET_REACH", SHEET_REACH_VOXELS),
        ("VEIL_CLEAR", veil::CLEAR.into()),
        ("VEIL_STEPS_PER_VOXEL", veil::STEPS_PER_VOXEL),
        ("VEIL_STEPS_PER_OPTICAL_DEPTH", veil::STEPS_PER_OPTICAL_DEPTH),
    ];
    let integers = integers.map(|(name, value)| format!("const SB_{name} = {value}u;\n"));
    let floats = floats.map(|(name, value)| format!("const SB_{name} = {value:?};\n"));
    integers.concat() + &floats.concat()
}
