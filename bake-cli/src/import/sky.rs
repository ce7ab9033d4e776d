//! Finds a sky dome or sky box, which would shut the sun out of the whole level.
//!
//! A sky holds the rest of the model and covers it overhead. So does a room, so a sky must also show two of four signs:
//! it is named as one, it glows, it is round, or the rest floats in its middle.

use std::collections::BTreeMap;

use glam::{DVec3, dvec3};
use rayon::prelude::*;
use shadowbake_format::Bounds;

use super::model::{Look, Model, bounds_of};

/// Why a sky is left out.
pub const REASON: &str = "a sky around the level; set shadow_cast on it if it should cast";
/// A level may have this many skies, one within another. So many of the largest surfaces are suspected each time.
const MAX_SKIES: usize = 4;
/// The share of the other surfaces that a sky must hold.
const HELD_SHARE: f64 = 0.75;
/// What floats is this share of the sky's height away from its top and bottom.
const CLEARANCE: f64 = 0.1;

/// One span of one instance.
#[derive(Clone, Copy)]
struct Patch {
    instance: usize,
    span: usize,
    bounds: Bounds,
}

/// Takes any skies out of a model, and returns the names of their meshes.
pub fn remove(model: &mut Model) -> Vec<String> {
    let mut names = Vec::new();
    for _ in 0..MAX_SKIES {
        let Some(sky) = Survey::new(model).find_sky() else { break };
        let mut spans_by_instance = BTreeMap::<_, Vec<_>>::new();
        for patch in sky {
            spans_by_instance.entry(patch.instance).or_default().push(patch.span);
        }
        for (instance, spans) in spans_by_instance {
            // Other instances may share the mesh.
            let rest = model.meshes[model.instances[instance].mesh].without_spans(&spans);
            names.push(rest.name.clone());
            model.instances[instance].mesh = model.meshes.len();
            model.meshes.push(rest);
        }
    }
    names
}

struct Survey<'a> {
    model: &'a Model,
    /// For each span of each mesh.
    boxes: Vec<Vec<Bounds>>,
}

impl<'a> Survey<'a> {
    fn new(model: &'a Model) -> Self {
        let boxes = model
            .meshes
            .par_iter()
            .map(|mesh| mesh.spans.iter().map(|span| bounds_of(&mesh.triangles[span.triangles.clone()])).collect());
        Self { model, boxes: boxes.collect() }
    }

    fn patches_of(&self, instance: usize) -> impl Iterator<Item = Patch> {
        let placed = self.model.instances[instance];
        let boxes = self.boxes[placed.mesh].iter().enumerate();
        boxes.map(move |(span, bounds)| Patch { instance, span, bounds: bounds.transformed(placed.transform) })
    }

    fn patches(&self) -> impl Iterator<Item = Patch> {
        (0..self.model.instances.len()).flat_map(|instance| self.patches_of(instance))
    }

    fn look(&self, patch: &Patch) -> Look {
        self.model.meshes[self.model.instances[patch.instance].mesh].spans[patch.span].look
    }

    fn triangles(&self, patches: &[Patch]) -> impl Iterator<Item = [DVec3; 3]> {
        patches.iter().flat_map(|patch| {
            let placed = self.model.instances[patch.instance];
            let mesh = &self.model.meshes[placed.mesh];
            let triangles = mesh.triangles[mesh.spans[patch.span].triangles.clone()].iter();
            triangles.map(move |triangle| triangle.map(|corner| placed.transform.transform_point3(corner.as_dvec3())))
        })
    }

    fn find_sky(&self) -> Option<Vec<Patch>> {
        let mut largest: Vec<Patch> = Vec::new();
        for patch in self.patches() {
            let room = |patch: &Patch| patch.bounds.size().element_product();
            largest.insert(largest.partition_point(|other| room(other) >= room(&patch)), patch);
            largest.truncate(MAX_SKIES);
        }
        // A sky may be one material of a joined mesh, a whole mesh, or a mesh for each side of a box.
        let alone = largest.iter().map(|&patch| vec![patch]);
        let whole_meshes = largest.iter().map(|patch| self.patches_of(patch.instance).collect());
        alone.chain(whole_meshes).chain([self.sides_of_a_box()]).find(|suspect| self.is_sky(suspect))
    }

    /// The largest of the surfaces that glow or are named as sky.
    fn sides_of_a_box(&self) -> Vec<Patch> {
        let extent = |patch: &Patch| patch.bounds.size().max_element();
        let hinted = || self.patches().filter(|patch| self.look(patch).glows || self.look(patch).has_sky_name);
        let largest = hinted().map(|patch| extent(&patch)).fold(0.0, f64::max);
        // A box has six sides. Many more than that are lamps or signs.
        hinted().filter(|patch| extent(patch) > largest / 2.0).take(12).collect()
    }

    /// `suspect` must be sorted by instance and span.
    fn is_sky(&self, suspect: &[Patch]) -> bool {
        let must_cast =
            |patch: &Patch| self.look(patch).must_cast || self.model.instances[patch.instance].part.is_some();
        if suspect.is_empty() || suspect.iter().any(must_cast) {
            return false;
        }
        let shell = suspect.iter().fold(Bounds::EMPTY, |all, patch| all.union(patch.bounds));
        let size = shell.size();
        let place = |patch: &Patch| (patch.instance, patch.span);
        let others = self.patches().filter(|patch| suspect.binary_search_by_key(&place(patch), place).is_err());
        let mut count = 0.0;
        let mut held = 0.0;
        let mut contents = Bounds::EMPTY;
        for other in others {
            count += 1.0;
            // The ground may lie a little under a dome's rim.
            if shell.distance(other.bounds.centre()) <= CLEARANCE * size.y {
                held += 1.0;
                contents = contents.union(other.bounds);
            }
        }
        if held == 0.0 || held < HELD_SHARE * count {
            return false;
        }

        let is_named = suspect.iter().all(|patch| self.look(patch).has_sky_name);
        let glows = suspect.iter().all(|patch| self.look(patch).glows);
        let gap = (contents.min.y - shell.min.y).min(shell.max.y - contents.max.y);
        let contents_float = size.y > 0.8 * size.max_element() && gap > CLEARANCE * size.y;
        let signs = [is_named, glows, contents_float].into_iter().filter(|&sign| sign).count();
        let has_two_signs = signs >= 2 || (signs == 1 && self.is_round(suspect, shell));
        // A plain ball with something inside it is no sky, unless it is made to be seen from within.
        has_two_signs && (is_named || glows || self.faces_inward(suspect, shell)) && self.covers(suspect, shell)
    }

    /// Whether nearly all corners lie on an ellipsoid: a whole one, its upper half, or a sphere that is cut off below.
    fn is_round(&self, suspect: &[Patch], shell: Bounds) -> bool {
        let half = shell.size() / 2.0;
        [half.y, 2.0 * half.y, half.x].into_iter().any(|height| {
            let centre = shell.centre().with_y(shell.max.y - height);
            let is_on_it = |corner: DVec3| (0.8..1.1).contains(&((corner - centre) / half.with_y(height)).length());
            let votes: i64 =
                self.triangles(suspect).flatten().map(|corner| if is_on_it(corner) { 1 } else { -4 }).sum();
            votes > 0
        })
    }

    fn faces_inward(&self, suspect: &[Patch], shell: Bounds) -> bool {
        let signed_volume = |triangle: [DVec3; 3]| {
            let [a, b, c] = triangle.map(|corner| corner - shell.centre());
            a.dot(b.cross(c))
        };
        // glTF reverses the winding of a mirrored mesh.
        let handedness = self.model.instances[suspect[0].instance].transform.matrix3.determinant();
        self.triangles(suspect).map(signed_volume).sum::<f64>() * handedness < 0.0
    }

    /// Whether rays from the middle meet it, overhead and to each side.
    fn covers(&self, suspect: &[Patch], shell: Bounds) -> bool {
        // These avoid the seams and poles that lie along axes.
        let directions = [dvec3(0.1, 1.0, 0.07), dvec3(1.0, 0.5, 0.3), dvec3(-0.8, 0.5, 0.7), dvec3(-0.3, 0.5, -1.0)];
        directions.into_iter().all(|direction| {
            self.triangles(suspect).any(|triangle| {
                let [a, b, c] = triangle.map(|corner| corner - shell.centre());
                let winding = a.dot(b.cross(c));
                [a.cross(b), b.cross(c), c.cross(a)].iter().all(|side| side.dot(direction) * winding > 0.0)
            })
        })
    }
}
