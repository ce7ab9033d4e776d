//! Turns a host's dense grid of distances into a pack, so that it casts like any other volume.

use glam::{DAffine3, DVec3, UVec3};
use shadowbake_format::brick::{self, Brick, SIDE};
use shadowbake_format::{
    Bounds, Chunk, Entry, Grid, Key, Link, MAX_TOP_BRICKS, Pack, PackWriter, Placement, Volume, VolumeKind, cell_index,
    cell_position,
};

use crate::error::Error;

/// Samples added around the grid, so that a surface on its side has room to cast a penumbra.
const BORDER: u32 = 2;
const VOXELS_PER_BRICK: u32 = SIDE as u32 - 1;

/// Distances sampled on a regular grid, such as a terrain's or a metaball's.
#[derive(Clone, Copy, Debug)]
pub struct DistanceGrid<'a> {
    /// The samples, x running fastest. Negative is inside.
    pub distances: &'a [f32],
    /// How many there are along each axis. About 11 million in all at most.
    pub size: UVec3,
    /// The spacing of the samples. The first is at the origin.
    pub voxel: f32,
}

impl DistanceGrid<'_> {
    /// A pack of one asset, to load and place as any other. To change the grid, replace the pack.
    pub fn to_pack(&self) -> Result<Pack, Error> {
        let grid = self.top_grid()?;
        let count = grid.bricks() as u16;
        let bricks = (0..grid.bricks()).map(|cell| self.brick(cell_position(cell, grid.size))).collect();
        let chunk = Chunk { cells: (1..=count).collect(), bricks, ..Chunk::default() };
        let base = chunk.encode(&[], Link { bricks: [count; 3], ..Link::default() });

        // Equal grids share their GPU memory, so this covers all that could tell two apart.
        let shape = (self.size.x << 16) ^ (self.size.y << 8) ^ self.size.z;
        let source =
            (u128::from(base.link.checksum) << 64) | (u128::from(self.voxel.to_bits()) << 32) | u128::from(shape);
        let bounds = Bounds { min: DVec3::ZERO, max: (self.size - 1).as_dvec3() * grid.voxel };
        let totals = base.link.base_totals(grid.bricks());
        let volume = Volume {
            source,
            kind: VolumeKind::Solid,
            grid,
            depth: 0,
            bounds,
            sheet_voxel: grid.voxel,
            totals,
            base: base.link,
        };

        let mut writer = PackWriter::default();
        let volume = writer.add_volume(volume, base.bytes);
        writer.add_entry(Entry {
            key: Key::plain("grid"),
            source,
            triangles: 0,
            bounds,
            placements: vec![Placement { volume, transform: DAffine3::IDENTITY, name: String::new() }],
            skipped: Vec::new(),
            costs: Vec::new(),
            rejected: Vec::new(),
        });
        let parts = writer.finish().map_err(|_| Error::Input("a distance grid's voxel is out of range"))?;
        Ok(Pack::from_bytes(parts.concat())?)
    }

    /// The bricks that cover the samples and their border.
    fn top_grid(&self) -> Result<Grid, Error> {
        let has_every_sample = self.size.as_dvec3().element_product() == self.distances.len() as f64;
        if !has_every_sample || self.distances.is_empty() || !(1e-20..1e20).contains(&self.voxel) {
            return Err(Error::Input(
                "a distance grid's size, samples and voxel disagree; give size.x·size.y·size.z samples",
            ));
        }
        let size = self.size.map(|samples| (samples - 1).saturating_add(2 * BORDER).div_ceil(VOXELS_PER_BRICK));
        if size.as_dvec3().element_product() > MAX_TOP_BRICKS as f64 {
            return Err(Error::Input("a distance grid is over 11 million samples; split it into several"));
        }
        let voxel = f64::from(self.voxel);
        Ok(Grid { origin: DVec3::splat(-f64::from(BORDER) * voxel), voxel, size })
    }

    fn brick(&self, cell: UVec3) -> Brick {
        std::array::from_fn(|index| {
            let in_brick = cell_position(index, UVec3::splat(SIDE as u32));
            let place = (cell * VOXELS_PER_BRICK + in_brick).as_vec3() - BORDER as f32;
            // In the border, the distance goes on from the nearest sample.
            let nearest = place.as_uvec3().min(self.size - 1);
            let sampled = (self.distances[cell_index(nearest, self.size)] / self.voxel).max(0.0);
            let voxels = sampled.hypot(place.distance(nearest.as_vec3()));
            (voxels * brick::STEPS_PER_VOXEL).round() as u8
        })
    }
}
