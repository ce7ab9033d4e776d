//! Keeps what lies far out from costing the rest its detail.
//!
//! A volume has only so many voxels along a side, and every edge costs bricks by its length. So two things are moved
//! into volumes of their own:
//!
//! - **Spikes:** long, thin triangles, such as those to a stray vertex. Each is cut into shells, each shell eight times
//!   as far from the level as the last, so that its voxels can grow with the distance.
//! - **Islands:** small groups of triangles in a far larger space, such as a town on an ocean. What is left around
//!   them is the outskirts.
//!
//! Every test compares the model with itself, so none depends on its unit.

use std::collections::{BTreeMap, HashMap};

use glam::DVec3;
use rayon::prelude::*;
use shadowbake_format::Bounds;

use super::pieces::{self, Meshes, Piece, PlacedTriangle};
use crate::import::cutout::{CutoutSurface, Paint};
use crate::polygon;
use crate::rounding::power_of_two_below;
use crate::voxel::{Role, Run, Soup};

/// A spike is this many times as long as the level is wide,
const SPIKE_LENGTH: f64 = 8.0;
/// and this many times as long as it is wide itself.
const SPIKE_THINNESS: f64 = 64.0;
/// Each shell reaches this many times as far as the last.
const SHELL_GROWTH: f64 = 8.0;
/// The space around an island is this many times as wide as the island.
const ISLAND_SMALLNESS: f64 = 256.0;
/// More groups than this are just scattered props.
const MAX_ISLANDS: usize = 16;
/// An island of more triangles than this was put there on purpose.
const MAX_STRAY_TRIANGLES: usize = 8;
/// How many times the triangles are divided before what is left stays together.
const MAX_NESTING: usize = 4;

/// A triangle, with what is needed to put it in a soup.
#[derive(Clone, Copy)]
struct Face {
    triangle: PlacedTriangle,
    paint: [Paint; 3],
    /// A position in a list of runs.
    run: usize,
}

/// The faces of one volume.
struct Group {
    faces: Vec<Face>,
    role: Role,
}

/// Makes volumes of the pieces; usually just one. Each comes with the place of its origin.
pub fn separate(meshes: &Meshes, pieces: &[Piece], role: Role) -> Vec<(Soup, DVec3)> {
    if pieces.is_empty() {
        return Vec::new();
    }
    let bounds = pieces.iter().fold(Bounds::EMPTY, |all, piece| all.union(meshes.loose_bounds(piece)));
    let sample = meshes.sample(pieces);
    let core = pieces::core(sample.triangles.iter());
    let may_have_spikes = bounds.size().length() > SPIKE_LENGTH * extent(core);
    if !may_have_spikes && find_islands(sample.triangles.iter(), bounds).is_empty() {
        let anchor = anchor(bounds);
        return vec![(meshes.soup(pieces, anchor, role), anchor)];
    }
    let (faces, runs) = list_faces(meshes, pieces);
    let mut groups = Vec::new();
    divide(Group { faces, role }, MAX_NESTING, &mut groups);
    groups.into_par_iter().map(|group| make_soup(meshes, &group, &runs)).collect()
}

fn extent(bounds: Bounds) -> f64 {
    bounds.size().max_element()
}

fn bounds_of(faces: &[Face]) -> Bounds {
    faces.iter().fold(Bounds::EMPTY, |all, face| all.union(face.triangle.bounds()))
}

/// A round place near the box. A volume is measured from there, so that its `f32` corners keep their precision.
fn anchor(bounds: Bounds) -> DVec3 {
    let step = power_of_two_below(4.0 * extent(bounds));
    // Adding zero turns -0 into 0.
    if step > 0.0 { (bounds.centre() / step).round() * step + 0.0 } else { bounds.centre() }
}

fn divide(Group { faces, role }: Group, nesting: usize, groups: &mut Vec<Group>) {
    if faces.is_empty() {
        return;
    }
    if nesting == 0 {
        return groups.push(Group { faces, role });
    }
    let triangles = || faces.iter().map(|face| &face.triangle);
    let (islands, core) = rayon::join(|| find_islands(triangles(), bounds_of(&faces)), || pieces::core(triangles()));
    let core = islands.first().copied().unwrap_or(core);

    let mut rest = faces;
    let spikes: Vec<_> = rest.extract_if(.., |face| is_spike(&face.triangle, core)).collect();
    if !spikes.is_empty() {
        divide(Group { faces: rest, role }, nesting - 1, groups);
        groups.extend(cut_into_shells(&spikes, core).map(|faces| Group { faces, role: Role::Spike }));
    } else if islands.is_empty() {
        groups.push(Group { faces: rest, role });
    } else {
        // The last list is that of the outskirts.
        let mut lists = vec![Vec::new(); islands.len() + 1];
        for face in rest {
            let home = islands.iter().position(|island| island.union(face.triangle.bounds()) == *island);
            lists[home.unwrap_or(islands.len())].push(face);
        }
        for (number, faces) in lists.into_iter().enumerate() {
            let role = match islands.get(number) {
                None => Role::Outskirts,
                Some(&island) if is_stray(island, faces.len(), core) => Role::Spike,
                Some(_) => role,
            };
            divide(Group { faces, role }, nesting - 1, groups);
        }
    }
}

/// The boxes of the islands, fullest first. There are none unless they hold at least half of the triangles.
fn find_islands<'a>(triangles: impl ExactSizeIterator<Item = &'a PlacedTriangle>, space: Bounds) -> Vec<Bounds> {
    struct Cell {
        triangles: usize,
        bounds: Bounds,
    }
    let side = extent(space) / ISLAND_SMALLNESS;
    let total = triangles.len();
    let mut cells = HashMap::<_, _, foldhash::fast::FixedState>::default();
    for bounds in triangles.map(PlacedTriangle::bounds).filter(|&bounds| extent(bounds) < side) {
        let place = ((bounds.centre() - space.min) / side).as_i64vec3().to_array();
        let cell = cells.entry(place).or_insert(Cell { triangles: 0, bounds });
        cell.triangles += 1;
        cell.bounds = cell.bounds.union(bounds);
    }

    let mut fullest: Vec<_> = cells.iter().map(|(&place, cell)| (std::cmp::Reverse(cell.triangles), place)).collect();
    fullest.sort_unstable();
    let mut islands = Vec::new();
    let mut on_islands = 0;
    // An island is no wider than a cell, so it lies in at most eight.
    for (_, [x, y, z]) in fullest.into_iter().take(8 * MAX_ISLANDS) {
        let places = (0..27).map(|at| [x + at % 3 - 1, y + at / 3 % 3 - 1, z + at / 9 - 1]);
        let around: Vec<&Cell> = places.filter_map(|place| cells.get(&place)).collect();
        let bounds = around.iter().fold(Bounds::EMPTY, |all, cell| all.union(cell.bounds));
        if extent(bounds) <= side && islands.len() < MAX_ISLANDS && !islands.contains(&bounds) {
            islands.push(bounds);
            on_islands += around.iter().map(|cell| cell.triangles).sum::<usize>();
        }
    }
    if 2 * on_islands >= total { islands } else { Vec::new() }
}

/// A few large triangles far out are a mistake in the model, and get no more detail than a spike.
fn is_stray(island: Bounds, triangles: usize, core: Bounds) -> bool {
    triangles <= MAX_STRAY_TRIANGLES && extent(island) > SPIKE_LENGTH * extent(core)
}

fn is_spike(triangle: &PlacedTriangle, core: Bounds) -> bool {
    let length = triangle.length();
    extent(core) > 0.0 && length > SPIKE_LENGTH * extent(core) && length > SPIKE_THINNESS * triangle.width()
}

/// Cuts spikes across their length, and returns the faces of each shell, from the nearest to `core` outward.
fn cut_into_shells(spikes: &[Face], core: Bounds) -> impl Iterator<Item = Vec<Face>> {
    type Vertex = (DVec3, Paint);
    let lerp = |from: Vertex, to: Vertex, share: f64| (from.0.lerp(to.0, share), from.1.lerp(to.1, share as f32));
    let mut shells = BTreeMap::<usize, Vec<Face>>::new();
    for spike in spikes {
        let corners = spike.triangle.0;
        let longest = polygon::longest_edge(corners, DVec3::distance_squared);
        let direction = (corners[(longest + 1) % 3] - corners[longest]).normalize();
        let whole: [Vertex; 3] = std::array::from_fn(|at| (corners[at], spike.paint[at]));
        for outward in [direction, -direction] {
            let distance = |vertex: &Vertex| (vertex.0 - core.centre()).dot(outward);
            let mut beyond = polygon::clip(&whole, distance, lerp);
            let mut reach = extent(core);
            for shell in 0.. {
                if beyond.len() < 3 {
                    break;
                }
                let within = polygon::clip(&beyond, |vertex| reach - distance(vertex), lerp);
                for vertices in polygon::fan(&within) {
                    let triangle = PlacedTriangle(vertices.map(|(position, _)| position));
                    let face = Face { triangle, paint: vertices.map(|(_, paint)| paint), run: spike.run };
                    shells.entry(shell).or_default().push(face);
                }
                beyond = polygon::clip(&beyond, |vertex| distance(vertex) - reach, lerp);
                reach *= SHELL_GROWTH;
            }
        }
    }
    shells.into_values()
}

/// Every triangle of the pieces, and an empty run for each of their spans.
fn list_faces(meshes: &Meshes, pieces: &[Piece]) -> (Vec<Face>, Vec<Run>) {
    let mut faces = Vec::with_capacity(meshes.count_triangles(pieces));
    let mut runs = Vec::new();
    for piece in pieces {
        let mesh = &meshes.list[piece.mesh];
        for span in &mesh.spans {
            for (at, triangle) in mesh.triangles[span.triangles.clone()].iter().enumerate() {
                let paint = span.cutout.as_ref().map(|surface| surface.paint[at]).unwrap_or_default();
                faces.push(Face { triangle: piece.place(triangle), paint, run: runs.len() });
            }
            runs.push(meshes.run(piece.mesh, span));
        }
    }
    (faces, runs)
}

fn make_soup(meshes: &Meshes, group: &Group, empty_runs: &[Run]) -> (Soup, DVec3) {
    let anchor = anchor(bounds_of(&group.faces));
    let triangles = group.faces.iter().map(|face| face.triangle.relative_to(anchor)).collect();
    let mut runs: Vec<Run> = Vec::new();
    for faces in group.faces.chunk_by(|a, b| a.run == b.run) {
        let empty = &empty_runs[faces[0].run];
        let start = runs.last().map_or(0, |run| run.triangles.end);
        let cutout = empty.cutout.as_ref().map(|surface| CutoutSurface {
            cutout: surface.cutout.clone(),
            paint: faces.iter().map(|face| face.paint).collect(),
        });
        runs.push(Run { triangles: start..start + faces.len(), cutout, ..*empty });
    }
    (meshes.finish_soup(triangles, runs, group.role), anchor)
}
