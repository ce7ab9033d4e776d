//! How many tiles, cell corners and sites of the sky a view has.

use shadowbake_shaders::{CELL, TILE};

use crate::view::Viewport;

pub fn tile_count([width, height]: [u32; 2]) -> [u32; 2] {
    [width.div_ceil(TILE[0]), height.div_ceil(TILE[1])]
}

pub fn corner_count(size: [u32; 2]) -> [u32; 2] {
    size.map(|pixels| pixels.div_ceil(CELL) + 1)
}

pub fn sky_site_count(viewport: Viewport) -> [u32; 2] {
    viewport.size().map(|pixels| pixels.div_ceil(viewport.sky_spacing()))
}
