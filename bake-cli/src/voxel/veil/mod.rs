//! Veils: volumes for what is thinner than a voxel.
//!
//! A distance field thickens every surface to about a voxel, so wire, gratings and distant leaves would cast like
//! walls. Those go into a second volume, whose bricks hold how much light each voxel takes away.
//!
//! `survey` finds the places that hold only thin things, a block at a time. This file cuts triangles by those places,
//! and `density` fills the veil's bricks.

mod bit_grid;
pub mod density;
mod raster;
mod sliver;
mod survey;

use std::borrow::Cow;
use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use glam::{IVec3, UVec3, Vec3, Vec3A};
use rayon::prelude::*;
use shadowbake_format::brick::VOXELS;
use shadowbake_format::{Bounds, Grid, cell_position};

use self::sliver::Sliver;
use self::survey::{BLOCK_CELLS, MARGIN_CELLS, ThinBlock};
use super::cells::{Nearby, TopCells};
use super::detail::{Depths, VoxelSizes};
use super::facet::Facet;
use super::part::ByPart;
use super::reach::{self, Scale};
use crate::import::cutout::Region;
use crate::rounding;

/// A triangle that is wider than this many voxels is solid, whatever is around it.
const MAX_WIDTH_VOXELS: f32 = 0.75;
/// A brick's side has this many of the survey's cells.
const CELLS_PER_BRICK: u32 = 8;
/// The longest solid part of a sliver that goes with its thin part.
const MAX_STUB_CELLS: f32 = 6.0;
/// A triangle that is shorter than this is as quickly divided as tested.
const MIN_TESTED_CELLS: f32 = 3.0;
/// A box that spans more blocks than this along an axis is not worth a quick test.
const MAX_TESTED_BLOCKS: i32 = 3;
/// Fewer triangles than this are not worth sharing between threads.
const MIN_PARALLEL_TRIANGLES: usize = 2048;

/// The survey's cells and blocks, counted from the corner of a volume's grid.
#[derive(Clone, Copy)]
struct Lattice {
    origin: Vec3,
    cell_side: f32,
    cells_per_unit: f32,
    /// The cells along a block's side. A block is never larger than a top brick.
    block_cells: i32,
    edge_depth: u8,
    /// Narrow triangles are less wide than this.
    max_width: f32,
}

impl Lattice {
    fn new(grid: &Grid, sizes: VoxelSizes) -> Self {
        let cell_side = sizes.edge_voxel as f32 * VOXELS / CELLS_PER_BRICK as f32;
        Self {
            origin: grid.origin.as_vec3(),
            cell_side,
            cells_per_unit: cell_side.recip(),
            block_cells: (CELLS_PER_BRICK << sizes.edge_depth).min(BLOCK_CELLS as u32) as i32,
            edge_depth: sizes.edge_depth,
            max_width: MAX_WIDTH_VOXELS * sizes.edge_voxel as f32,
        }
    }

    /// Whether a triangle could be part of something thin. One that has finer voxels of its own is not.
    fn is_narrow(&self, facet: &Facet) -> bool {
        facet.depths.finest <= self.edge_depth && Sliver::new(facet).height < self.max_width
    }

    #[inline]
    fn cell_at(&self, point: Vec3) -> IVec3 {
        rounding::truncate((Vec3A::from(point - self.origin) * self.cells_per_unit).max(Vec3A::ZERO)).as_ivec3()
    }

    fn first_of_block(&self, cell: IVec3) -> IVec3 {
        cell & !(self.block_cells - 1)
    }

    fn corner(&self, cell: IVec3) -> Vec3 {
        self.origin + cell.as_vec3() * self.cell_side
    }
}

/// The places of a volume where narrow triangles belong to its veil.
pub struct ThinPlaces {
    lattice: Lattice,
    /// By their first cells.
    blocks: foldhash::HashMap<IVec3, ThinBlock>,
    /// For each top brick, whether it or one beside it has any blocks.
    is_near_blocks: Vec<bool>,
    /// For each top brick, how its triangles divide. A bake asks twice.
    divisions: Vec<OnceLock<Vec<Stretch>>>,
    /// The box around all that is thin.
    pub bounds: Bounds,
}

impl ThinPlaces {
    /// `None` if nothing is thin.
    pub fn find(simd: Level, cells: &TopCells, grid: &Grid, sizes: VoxelSizes) -> Option<Self> {
        let lattice = Lattice::new(grid, sizes);
        let top_cells = (CELLS_PER_BRICK << sizes.edge_depth) as i32;
        let search_cell = |cell: usize| {
            let nearby = cells.within(cell, (MARGIN_CELLS + 1) as f32 * lattice.cell_side);
            let first = cell_position(cell, grid.size).as_ivec3() * top_cells;
            let facets: Vec<_> = nearby.near.iter().map(|near| &nearby.facets[near.facet()]).collect();
            search(simd, &lattice, first, top_cells, &facets)
        };
        let occupied: Vec<usize> = cells.occupied().collect();
        let found: Vec<_> = occupied.into_par_iter().with_max_len(2).flat_map_iter(search_cell).collect();
        let bounds = found.iter().map(|(_, block)| block.bounds).reduce(Bounds::union)?;
        let bounds = bounds.grown((MAX_STUB_CELLS * lattice.cell_side).into());

        let mut is_near_blocks = vec![false; grid.bricks()];
        for (first, _) in &found {
            for side in 0..27 {
                let beside = first / top_cells + cell_position(side, UVec3::splat(3)).as_ivec3() - 1;
                let beside = beside.max(IVec3::ZERO).as_uvec3().min(grid.size - 1);
                is_near_blocks[shadowbake_format::cell_index(beside, grid.size)] = true;
            }
        }
        let divisions = vec![OnceLock::new(); grid.bricks()];
        Some(Self { lattice, blocks: found.into_iter().collect(), is_near_blocks, divisions, bounds })
    }

    /// Whether any of what casts near a top brick could be thin.
    pub fn is_near(&self, cell: usize) -> bool {
        self.is_near_blocks[cell]
    }

    /// Divides what casts near a top brick. Long triangles are divided only within `region`.
    pub fn divide<'a>(&self, cell: usize, all: Nearby<'a>, region: Region) -> ByPart<Nearby<'a>> {
        let find = || self.find_division(&all, region);
        // Facets that are made a cell at a time are too many to keep anything of.
        let division = match all.facets {
            Cow::Borrowed(_) => Cow::Borrowed(self.divisions[cell].get_or_init(find)),
            Cow::Owned(_) => Cow::Owned(find()),
        };
        if division.is_empty() {
            return ByPart { solid: all, veil: Nearby::of(Vec::new(), Vec::new()) };
        }

        // The solid part lists some of these, and the pieces that are added after them.
        let solid_stretches = division.iter().filter(|stretch| stretch.opacity.is_none()).count();
        let mut facets = all.into_facets(2 * solid_stretches);
        let whole_count = facets.len();
        let mut solid = Vec::with_capacity(whole_count);
        let mut thin = Vec::with_capacity(division.len() + solid_stretches);
        let mut opacities = Vec::with_capacity(division.len());
        let mut next_place = 0;
        for stretches in division.chunk_by(|a, b| a.place == b.place) {
            let place = stretches[0].place;
            solid.extend(next_place..place);
            next_place = place + 1;
            let whole = facets[place];
            for stretch in stretches {
                let Some(opacity) = stretch.opacity else {
                    let first = facets.len();
                    facets.extend(cut(&whole, stretch));
                    solid.extend(first..facets.len());
                    continue;
                };
                if stretches.len() == 1 {
                    thin.push(whole);
                } else {
                    thin.extend(cut(&whole, stretch));
                }
                opacities.resize(thin.len(), opacity);
            }
        }
        solid.extend(next_place..whole_count);
        for (facet, opacity) in thin.iter_mut().zip(&opacities) {
            facet.depths = Depths::given(self.lattice.edge_depth);
            facet.hash ^= u64::from(opacity.to_bits());
        }
        ByPart { solid: Nearby::some_of(facets, solid), veil: Nearby::of(thin, opacities) }
    }

    /// The stretches, in order, of those triangles that are not wholly solid.
    fn find_division(&self, all: &Nearby, region: Region) -> Vec<Stretch> {
        let mut division = Vec::new();
        let mut stretches = Vec::new();
        for (place, near) in all.near.iter().enumerate() {
            self.find_stretches(&all.facets[near.facet()], place, region, &mut stretches);
            if stretches.iter().any(|stretch| stretch.opacity.is_some()) {
                division.extend(&stretches);
            }
        }
        division
    }

    /// Divides a triangle along its length into what is solid and what is thin. A plainly solid one gets none.
    fn find_stretches(&self, facet: &Facet, place: usize, [low, high]: Region, stretches: &mut Vec<Stretch>) {
        stretches.clear();
        let is_short = facet.lengths[0] < MIN_TESTED_CELLS * self.lattice.cell_side;
        let may_be_thin = || is_short || self.may_be_thin(facet.min.max(low), facet.max.min(high));
        if !self.lattice.is_narrow(facet) || !may_be_thin() {
            return;
        }
        // The margin lets neighbouring regions agree on which stretches are stubs.
        let cell_side = self.lattice.cell_side;
        let margin = 3.0 * MAX_STUB_CELLS * cell_side;
        let mut last_block = (IVec3::MIN, None);
        for piece in Sliver::new(facet).pieces(cell_side, low - margin, high + margin) {
            let cell = self.lattice.cell_at(piece.centre);
            let first = self.lattice.first_of_block(cell);
            if first != last_block.0 {
                last_block = (first, self.blocks.get(&first));
            }
            let opacity = last_block.1.filter(|block| block.is_thin(cell - first)).map(|block| block.opacity);
            match stretches.last_mut() {
                Some(last) if last.opacity == opacity => last.end = piece.end,
                _ => stretches.push(Stretch { place, start: piece.start, end: piece.end, opacity }),
            }
        }
        absorb_stubs(stretches, MAX_STUB_CELLS * cell_side);
    }

    /// A quick test, which is false only if nothing in a box is thin.
    fn may_be_thin(&self, low: Vec3, high: Vec3) -> bool {
        let margin = MAX_STUB_CELLS * self.lattice.cell_side;
        let bounds = Bounds { min: (low - margin).as_dvec3(), max: (high + margin).as_dvec3() };
        let first = self.lattice.first_of_block(self.lattice.cell_at(low - margin));
        let size = ((self.lattice.cell_at(high + margin) - first) >> self.lattice.block_cells.ilog2()) + 1;
        if size.min_element() < 1 || size.max_element() > MAX_TESTED_BLOCKS {
            return true;
        }
        let is_met = |offset: IVec3| {
            let Some(block) = self.blocks.get(&(first + offset * self.lattice.block_cells)) else { return false };
            block.bounds.min.cmple(bounds.max).all() && block.bounds.max.cmpge(bounds.min).all()
        };
        (0..size.z).any(|z| (0..size.y).any(|y| (0..size.x).any(|x| is_met(IVec3::new(x, y, z)))))
    }
}

/// A length of a triangle, measured along its longest edge.
#[derive(Clone, Copy)]
struct Stretch {
    /// Where its triangle is in a top brick's list.
    place: usize,
    start: f32,
    end: f32,
    /// The optical depth of each unit of its area. `None` where it is solid.
    opacity: Option<f32>,
}

/// The facets of a stretch of a triangle.
fn cut(whole: &Facet, stretch: &Stretch) -> impl Iterator<Item = Facet> {
    let depths = Depths { edges: [whole.depths.finest; 3], ..whole.depths };
    Sliver::new(whole).cut(stretch.start, stretch.end).into_iter().map(move |corners| Facet::new(&corners, depths))
}

/// The survey keeps what is beside a solid cell solid. Where a long wire meets the ground or a rail, that would leave a
/// stub which casts a dark line, so the stub takes the opacity of the wire.
fn absorb_stubs(stretches: &mut [Stretch], max_length: f32) {
    for index in 0..stretches.len() {
        let length = stretches[index].end - stretches[index].start;
        if stretches[index].opacity.is_some() || length > max_length {
            continue;
        }
        let thin_length = |side: &mut dyn Iterator<Item = &Stretch>| -> f32 {
            side.take(8).take_while(|other| other.opacity.is_some()).map(|other| other.end - other.start).sum()
        };
        if thin_length(&mut stretches[..index].iter().rev()) > 2.0 * length {
            stretches[index].opacity = stretches[index - 1].opacity;
        } else if thin_length(&mut stretches[index + 1..].iter()) > 2.0 * length {
            stretches[index].opacity = stretches[index + 1].opacity;
        }
    }
}

/// Halves a cube of cells down to blocks, and surveys those that have narrow triangles.
fn search(simd: Level, lattice: &Lattice, first: IVec3, side: i32, facets: &[&Facet]) -> Vec<(IVec3, ThinBlock)> {
    if !facets.iter().any(|facet| lattice.is_narrow(facet)) {
        return Vec::new();
    }
    if side == lattice.block_cells {
        return survey::survey(simd, lattice, first, facets).map(|block| (first, block)).into_iter().collect();
    }
    let corner = lattice.corner(first);
    let voxel = (side / 2) as f32 * lattice.cell_side / VOXELS;
    let scale = Scale::of_reach(voxel, MARGIN_CELLS as f32 * lattice.cell_side);
    let reached: Vec<u8> = dispatch!(simd, simd => {
        let mut reached = Vec::with_capacity(facets.len());
        for facet in facets {
            reached.push(reach::children(simd, facet, corner, scale).reached);
        }
        reached
    });
    let any_reached = reached.iter().fold(0, |any, reached| any | reached);
    let search_child = |child: usize| {
        if any_reached >> child & 1 == 0 {
            return Vec::new();
        }
        // Always written and only sometimes kept, since a branch here could not be predicted.
        let mut own = facets.to_vec();
        let mut count = 0;
        for (&facet, reached) in facets.iter().zip(&reached) {
            own[count] = facet;
            count += usize::from(reached >> child & 1);
        }
        own.truncate(count);
        search(simd, lattice, first + cell_position(child, UVec3::splat(2)).as_ivec3() * (side / 2), side / 2, &own)
    };
    if facets.len() < MIN_PARALLEL_TRIANGLES {
        return (0..8).flat_map(search_child).collect();
    }
    (0..8).into_par_iter().flat_map_iter(search_child).collect()
}
