//! Turns a host's dense grid of distances into a pack, so that it casts like any other volume.

use glam::{DAffine3, DVec3, UVec3};
use shadowbake_format::brick::{self, SIDE};
use shadowbake_format::{
    Bounds, Chunk, Entry, Grid, Key, Link, MAX_TOP_BRICKS, Pack, PackWriter, Placement, Volume, cell_index,
    cell_position,
};

use crate::Error;

/// Samples added around the grid, so that a surface on its side has room to cast a penumbra.
const BORDER: u32 = 2;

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
        let cells = self.size.saturating_add(UVec3::splat(2 * BORDER + 5)) / 7;
        if self.size.as_dvec3().element_product() != self.distances.len() as f64
            || self.distances.is_empty()
            || !(1e-20..1e20).contains(&self.voxel)
        {
            return Err(Error::Input(
                "a distance grid's size, samples and voxel disagree; give size.x·size.y·size.z samples",
            ));
        }
        if cells.as_dvec3().element_product() > MAX_TOP_BRICKS as f64 {
            return Err(Error::Input("a distance grid is over 11 million samples; split it into several"));
        }
        let voxel = f64::from(self.voxel);
        let grid = Grid { origin: DVec3::splat(-f64::from(BORDER) * voxel), voxel, size: cells };
        let brick = |cell: usize| {
            std::array::from_fn(|at| {
                let place = (cell_position(cell, cells) * 7 + cell_position(at, UVec3::splat(SIDE as u32))).as_vec3()
                    - BORDER as f32;
                let within = place.as_uvec3().min(self.size - 1);
                let voxels = (self.distances[cell_index(within, self.size)] / self.voxel).max(0.0);
                (voxels.hypot(place.distance(within.as_vec3())) * brick::STEPS_PER_VOXEL).round() as u8
            })
        };
        let count = grid.bricks() as u16;
        let chunk =
            Chunk { cells: (1..=count).collect(), bricks: (0..grid.bricks()).map(brick).collect(), ..Chunk::default() };
        let base = chunk.encode(&[], Link { bricks: [count; 3], ..Link::default() });

        let bounds = Bounds { min: DVec3::ZERO, max: (self.size - 1).as_dvec3() * voxel };
        let source = u128::from(base.link.checksum) << 64
            | u128::from(self.voxel.to_bits()) << 32
            | u128::from(self.size.x << 16 ^ self.size.y << 8 ^ self.size.z);
        let (totals, mut writer) = (base.link.base_totals(grid.bricks()), PackWriter::default());
        let volume = writer.add_volume(
            Volume { source, grid, depth: 0, bounds, sheet_voxel: voxel, totals, base: base.link },
            base.bytes,
        );
        let placements = vec![Placement { volume, transform: DAffine3::IDENTITY, name: String::new() }];
        writer.add_entry(Entry {
            key: Key::plain("grid"),
            source,
            triangles: 0,
            bounds,
            placements,
            skipped: Vec::new(),
            costs: Vec::new(),
            rejected: Vec::new(),
        });
        let parts = writer.finish().map_err(|_| Error::Input("a distance grid's voxel is out of range"))?;
        Ok(Pack::from_bytes(parts.concat())?)
    }
}
