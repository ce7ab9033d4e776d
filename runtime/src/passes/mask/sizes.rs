//! How many tiles, cell corners and sites of the sky a view has.

use shadowbake_shaders::{CELL, TILE};

pub fn tile_count([width, height]: [u32; 2]) -> [u32; 2] {
    [width.div_ceil(TILE[0]), height.div_ceil(TILE[1])]
}

pub fn corner_count(size: [u32; 2]) -> [u32; 2] {
    size.map(|pixels| pixels.div_ceil(CELL) + 1)
}

/// The pixels from one of the sky's sites to the next, if each traces one of `rays`.
pub fn sky_spacing([width, height]: [u32; 2], rays: u32) -> u32 {
    (f64::from(width) * f64::from(height) / f64::from(rays.max(1))).sqrt().ceil() as u32
}

/// One each way if there are no rays, since a texture cannot be empty.
pub fn sky_site_count(size: [u32; 2], rays: u32) -> [u32; 2] {
    if rays == 0 { [1; 2] } else { size.map(|pixels| pixels.div_ceil(sky_spacing(size, rays))) }
}
