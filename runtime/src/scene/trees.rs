//! Keeps three trees current, so that moving one door among ten thousand buildings costs only the door.

use std::ops::Range;

use glam::{Affine3A, DAffine3, DVec3};
use slotmap::SecondaryMap;

use super::shapes::{self, HostShape};
use super::tree::Tree;
use super::{InstanceId, Scene};
use crate::layout::REMOVED;
use crate::residency::{Residency, Viewpoint, VolumeId};
use crate::{Frame, Proxy};

/// Positions within this distance of the anchor keep a tenth of a millimetre in `f32`.
const ANCHOR_METRES: f64 = 1000.0;
/// Streaming looks again when the eye has moved this far.
const REPLAN_METRES: f64 = 0.5;
/// An instance that has not moved for this many frames may go back to the still tree.
const SETTLE_FRAMES: u64 = 60;
/// It does so once this many shapes could.
const SETTLE_SHAPES: usize = 256;
/// Streaming serves this many placements of each volume: the nearest.
const VIEWPOINTS: usize = 4;

pub const PROXIES: usize = 0;
const STILL: usize = 1;
const MOVING: usize = 2;

#[derive(Default)]
pub struct Trees {
    pub anchor: DVec3,
    pub trees: [Tree; 3],
    /// Where each tree's shapes start in the buffer. Its nodes start at twice that.
    pub starts: [usize; 3],
    /// What the GPU lacks: whole trees, and runs of the still tree's shapes that were removed.
    pub stale: [bool; 3],
    pub removed: Vec<Range<usize>>,
    pub host: Option<HostShape>,
    pub proxies_kept: usize,
    /// Everything must be made again.
    pub outdated: bool,
    pub(super) moving: Vec<InstanceId>,
    pub(super) moving_changed: bool,
    last_proxies: Vec<Proxy>,
    nearest: Vec<(f64, usize)>,
    nearest_placements: SecondaryMap<VolumeId, [(f64, Viewpoint); VIEWPOINTS]>,
    planned_from: Option<(DVec3, glam::Vec3A)>,
}

impl Trees {
    pub(super) fn remove_still(&mut self, shapes: Range<usize>) {
        self.trees[STILL].shapes[shapes.clone()].iter_mut().for_each(|shape| shape.kind = REMOVED);
        self.removed.push(shapes);
    }

    pub fn set_host(&mut self, host: Option<HostShape>) {
        (self.host, self.moving_changed) = (host, true);
    }

    fn update_proxies(&mut self, frame: &Frame, most: usize, anchor_moved: bool) {
        if !anchor_moved && frame.proxies.len() <= most && self.last_proxies == frame.proxies {
            return;
        }
        self.last_proxies.clear();
        self.last_proxies.extend_from_slice(frame.proxies);
        self.nearest.clear();
        let gap = |proxy: &Proxy| proxy.centre.distance(frame.eye) - f64::from(proxy.core.length() + proxy.radius);
        self.nearest.extend(frame.proxies.iter().map(gap).zip(0..));
        if self.nearest.len() > most {
            self.nearest.select_nth_unstable_by(most, |a, b| a.0.total_cmp(&b.0));
            self.nearest.truncate(most);
        }
        let tree = &mut self.trees[PROXIES];
        tree.clear();
        self.nearest.iter().for_each(|&(_, at)| shapes::add_proxy(tree, &frame.proxies[at], self.anchor));
        tree.build(0);
        (self.proxies_kept, self.stale[PROXIES]) = (tree.shapes.len(), true);
    }
}

impl Scene {
    pub fn update(&mut self, frame: &Frame, max_proxies: usize, units_per_metre: f64, residency: &mut Residency) {
        self.frame += 1;
        let wandered = frame.eye.distance(self.trees.anchor) > ANCHOR_METRES * units_per_metre;
        if wandered || self.frame == 1 {
            (self.trees.anchor, self.trees.outdated) =
                (if frame.eye.is_finite() { frame.eye } else { DVec3::ZERO }, true);
        }
        let anchor_moved = std::mem::take(&mut self.trees.outdated);
        self.trees.update_proxies(frame, max_proxies, anchor_moved);

        let Self { instances, trees, frame: now, .. } = self;
        let is_settled = |id: &InstanceId| {
            instances.get(*id).is_none_or(|one| one.moved_at.is_none_or(|at| at + SETTLE_FRAMES < *now))
        };
        let settled = trees
            .moving
            .iter()
            .filter(|id| is_settled(id))
            .filter_map(|&id| instances.get(id))
            .map(|one| one.placements);
        let rebuild = anchor_moved || settled.sum::<usize>() > SETTLE_SHAPES;
        if rebuild {
            trees.moving.retain(|id| !is_settled(id));
            self.rebuild_still(max_proxies, residency);
        }
        let moved = std::mem::take(&mut self.trees.moving_changed) || rebuild;
        if moved {
            self.rebuild_moving(residency);
        }

        let toward_sun = frame.suns.first().map_or(glam::Vec3A::ZERO, |sun| sun.toward.normalize_or_zero().into());
        let is_current = |(eye, sun): (DVec3, glam::Vec3A)| {
            eye.distance(frame.eye) < REPLAN_METRES * units_per_metre && sun.distance(toward_sun) < 0.05
        };
        // What moves every frame is looked at a few times a second.
        self.viewpoints_owed |= moved;
        if rebuild
            || !self.trees.planned_from.is_some_and(is_current)
            || (self.viewpoints_owed && (self.frame.is_multiple_of(16) || self.placed))
        {
            self.trees.planned_from = Some((frame.eye, toward_sun));
            (self.viewpoints_owed, self.placed) = (false, false);
            self.find_viewpoints(frame.eye, toward_sun, residency);
        }
    }

    fn add_instance(&self, id: InstanceId, tree: &mut Tree, residency: &Residency) {
        let to_anchor = DAffine3::from_translation(-self.trees.anchor);
        let Some(instance) = self.instances.get(id).filter(|instance| instance.visible && instance.casts) else {
            return;
        };
        for (volume, transform) in self.placements(instance) {
            let resident = &residency.volumes[volume];
            resident.top.inspect(|&top| shapes::add_volume(tree, &resident.volume, top, to_anchor * transform));
        }
    }

    fn rebuild_still(&mut self, start: usize, residency: &Residency) {
        let mut tree = std::mem::take(&mut self.trees.trees[STILL]);
        tree.clear();
        self.instances.values_mut().for_each(|instance| instance.still_shapes = Some(0..0));
        self.trees.moving.iter().for_each(|&id| self.instances[id].still_shapes = None);
        for at in 0..self.instances.len() {
            let (id, first) = (self.instances.keys_as_slice()[at], tree.shapes.len());
            if self.instances[id].still_shapes.is_some() {
                self.add_instance(id, &mut tree, residency);
                self.instances[id].still_shapes = Some(first..tree.shapes.len());
            }
        }
        tree.build(start);
        let trees = &mut self.trees;
        trees.removed.clear();
        (trees.starts, trees.stale[STILL]) = ([0, start, start + tree.shapes.len()], true);
        trees.trees[STILL] = tree;
    }

    fn rebuild_moving(&mut self, residency: &Residency) {
        let mut tree = std::mem::take(&mut self.trees.trees[MOVING]);
        tree.clear();
        self.trees.moving.retain(|&id| self.instances.contains_key(id));
        self.trees.moving.iter().for_each(|&id| self.add_instance(id, &mut tree, residency));
        self.trees.host.inspect(|host| shapes::add_host(&mut tree, host, self.trees.anchor));
        tree.build(self.trees.starts[MOVING]);
        (self.trees.trees[MOVING], self.trees.stale[MOVING]) = (tree, true);
    }

    fn find_viewpoints(&mut self, eye: DVec3, toward_sun: glam::Vec3A, residency: &mut Residency) {
        let mut nearest = std::mem::take(&mut self.trees.nearest_placements);
        nearest.clear();
        for (id, transform) in self.instances.values().flat_map(|instance| self.placements(instance)) {
            let volume = &residency.volumes[id].volume;
            let distance = transform.transform_point3(volume.bounds.centre()).distance_squared(eye);
            let Some(entry) = nearest.entry(id) else { continue };
            let kept = entry.or_insert([(f64::INFINITY, Viewpoint::default()); VIEWPOINTS]);
            if distance < kept[VIEWPOINTS - 1].0 {
                let to_local: Affine3A =
                    (DAffine3::from_translation(-eye) * transform * volume.grid.to_volume()).inverse().as_affine3a();
                kept[VIEWPOINTS - 1] =
                    (if to_local.is_finite() { distance } else { f64::INFINITY }, Viewpoint::new(to_local, toward_sun));
                kept.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        for (id, resident) in &mut residency.volumes {
            resident.viewpoints.clear();
            resident
                .viewpoints
                .extend(nearest.get(id).into_iter().flatten().filter(|kept| kept.0.is_finite()).map(|kept| kept.1));
        }
        self.trees.nearest_placements = nearest;
        residency.viewpoints_changed();
    }
}
