//! Keeps three BVHs current: one of still instances, one of moving instances and one of proxies. Moving one door
//! among ten thousand buildings then costs only the door.

use std::ops::Range;

use glam::DVec3;
use slotmap::SecondaryMap;

use super::bvh::Bvh;
use super::eyes;
use super::instance::{InstanceId, Instances, PlacedVolume};
use super::moved::Moved;
use super::packs::Packs;
use super::shapes::{HostShape, Shape, ShapeKind};
use crate::frame::Proxy;

/// Positions within this distance of the anchor keep a tenth of a millimetre in `f32`.
const ANCHOR_METRES: f64 = 1000.0;
/// An instance that has not moved for this many frames may go back to the still BVH.
const SETTLE_FRAMES: u64 = 60;
/// The still BVH is built again once this many shapes could go back to it.
const SETTLE_SHAPES: usize = 256;

#[derive(Clone, Copy)]
pub struct CasterLimits {
    pub units_per_metre: f64,
    pub max_proxies: usize,
    /// How many shapes the GPU can hold in all.
    pub max_shapes: usize,
}

impl CasterLimits {
    fn proxies(self) -> usize {
        self.max_proxies.min(self.max_shapes / 8)
    }

    /// The still and the moving shapes together. One more is kept for the host's field.
    fn volumes(self) -> usize {
        (self.max_shapes - self.proxies()).saturating_sub(1)
    }

    /// Some room is left for what starts to move.
    fn still_volumes(self) -> usize {
        self.volumes() - self.volumes() / 16
    }
}

/// What an update changed in the BVHs.
#[derive(Default)]
pub struct BvhChanges {
    pub still_rebuilt: bool,
    pub moving_rebuilt: bool,
    pub proxies_rebuilt: bool,
    /// Runs of the still BVH's shapes that are now [`ShapeKind::Removed`].
    pub removed_shapes: Vec<Range<usize>>,
    pub moved: Moved,
}

/// What the BVHs are built from.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub packs: &'a Packs,
    pub instances: &'a Instances,
    pub eyes: &'a [DVec3],
    pub frame: u64,
}

/// Which BVH an instance is in.
enum Home {
    Still { shapes: Range<usize> },
    Moving { settles_at: u64 },
}

/// Stands when there are more still shapes than the GPU can hold: only those within `radius` of `eyes` cast.
struct Cull {
    eyes: Vec<DVec3>,
    radius: f64,
}

pub struct Casters {
    pub still: Bvh,
    pub moving: Bvh,
    pub proxies: Bvh,
    /// Shapes are relative to this point near the eye, so that `f32` is enough for them.
    pub anchor: DVec3,
    limits: CasterLimits,
    homes: SecondaryMap<InstanceId, Home>,
    movers: Vec<InstanceId>,
    /// How many of the still BVH's shapes are removed.
    removed: usize,
    host: Option<HostShape>,
    cull: Option<Cull>,
    /// Some moving shapes were left out for lack of room.
    moving_culled: bool,
    last_proxies: Vec<Proxy>,
    /// Scratch space: each proxy's distance and index.
    proxy_order: Vec<(f64, usize)>,
    /// Scratch space: the shapes that a BVH had before it was built again.
    earlier_shapes: Vec<Shape>,
    /// The rebuilds that the next update owes.
    due: BvhChanges,
}

impl Casters {
    pub fn new(limits: CasterLimits) -> Self {
        Self {
            still: Bvh::default(),
            moving: Bvh::default(),
            proxies: Bvh::default(),
            anchor: DVec3::ZERO,
            limits,
            homes: SecondaryMap::new(),
            movers: Vec::new(),
            removed: 0,
            host: None,
            cull: None,
            moving_culled: false,
            last_proxies: Vec::new(),
            proxy_order: Vec::new(),
            earlier_shapes: Vec::new(),
            due: BvhChanges::default(),
        }
    }

    /// Whether some placed volumes do not cast, because the GPU cannot hold so many.
    pub fn is_over_limit(&self) -> bool {
        self.cull.is_some() || self.moving_culled
    }

    pub fn set_max_shapes(&mut self, max_shapes: usize) {
        self.limits.max_shapes = max_shapes;
        self.rebuild_all();
    }

    pub fn set_host(&mut self, host: Option<HostShape>) {
        self.due.moving_rebuilt |= host != self.host;
        self.host = host;
    }

    /// Notes that an instance is new or has changed. It leaves the still BVH, which need not be built again for that.
    pub fn note_change(&mut self, id: InstanceId) {
        if !matches!(self.homes.get(id), Some(Home::Moving { .. })) {
            self.note_removal(id);
            self.homes.insert(id, Home::Moving { settles_at: 0 });
            self.movers.push(id);
        }
        self.due.moving_rebuilt = true;
    }

    /// Notes that an instance has moved, and so is likely to move again.
    pub fn note_move(&mut self, id: InstanceId, frame: u64) {
        self.note_change(id);
        self.homes[id] = Home::Moving { settles_at: frame + SETTLE_FRAMES };
    }

    pub fn note_removal(&mut self, id: InstanceId) {
        match self.homes.remove(id) {
            Some(Home::Still { shapes }) if !shapes.is_empty() => {
                self.due.moved.add(&self.still.shapes[shapes.clone()]);
                for shape in &mut self.still.shapes[shapes.clone()] {
                    shape.kind = ShapeKind::Removed;
                }
                self.removed += shapes.len();
                self.due.removed_shapes.push(shapes);
            }
            Some(Home::Moving { .. }) => self.due.moving_rebuilt = true,
            _ => {}
        }
    }

    pub fn update(&mut self, world: World, proxies: &[Proxy]) -> BvhChanges {
        let eye = world.eyes[0];
        let has_left_anchor = eye.distance(self.anchor) > ANCHOR_METRES * self.limits.units_per_metre;
        if eye.is_finite() && (has_left_anchor || world.frame == 1) {
            self.anchor = eye;
            self.rebuild_all();
        }
        if self.due.moving_rebuilt {
            self.movers.retain(|&id| self.homes.contains_key(id));
        }
        let mut changes = std::mem::take(&mut self.due);

        changes.still_rebuilt |= self.still_is_outdated(world);
        if changes.still_rebuilt {
            self.rebuild_still(world);
            changes.removed_shapes.clear();
            changes.moving_rebuilt = true;
        }
        if changes.moving_rebuilt {
            self.earlier_shapes.clone_from(&self.moving.shapes);
            self.rebuild_moving(world);
            changes.moved.add_differences(&self.earlier_shapes, &self.moving.shapes);
        }
        // Past the cap, which proxies are nearest changes as the eyes move.
        changes.proxies_rebuilt |= proxies != self.last_proxies || proxies.len() > self.limits.proxies();
        if changes.proxies_rebuilt {
            self.earlier_shapes.clone_from(&self.proxies.shapes);
            self.rebuild_proxies(proxies, world.eyes);
            changes.moved.add_differences(&self.earlier_shapes, &self.proxies.shapes);
        }
        // The host may change its field's textures and buffers at any time.
        if changes.still_rebuilt || self.host.is_some() {
            changes.moved = Moved::EVERYWHERE;
        }
        changes
    }

    fn rebuild_all(&mut self) {
        self.due.still_rebuilt = true;
        self.due.moving_rebuilt = true;
        self.due.proxies_rebuilt = true;
    }

    fn has_settled(&self, id: InstanceId, frame: u64) -> bool {
        !matches!(self.homes[id], Home::Moving { settles_at } if frame <= settles_at)
    }

    fn still_is_outdated(&self, world: World) -> bool {
        let settled = self.movers.iter().filter(|&&id| self.has_settled(id, world.frame));
        let settled_shapes: usize = settled.map(|&id| world.instances[id].volume_count(world.packs)).sum();
        let has_left_cull = self.cull.as_ref().is_some_and(|cull| {
            let slack = (cull.radius / 4.0).max(self.limits.units_per_metre);
            !eyes::are_near(&cull.eyes, world.eyes, slack)
        });
        // Removed shapes still take room, and rays still visit their boxes.
        let is_mostly_removed = self.removed > self.still.shapes.len() / 2;
        settled_shapes > SETTLE_SHAPES || has_left_cull || is_mostly_removed
    }

    fn rebuild_still(&mut self, world: World) {
        let mut movers = std::mem::take(&mut self.movers);
        movers.retain(|&id| !self.has_settled(id, world.frame));
        self.movers = movers;

        let room = self.limits.still_volumes();
        let settled = world.instances.keys().filter(|&id| self.has_settled(id, world.frame));
        let radius = cull_radius(world, settled, room);
        self.cull = radius.map(|radius| Cull { eyes: world.eyes.to_vec(), radius });
        self.removed = 0;

        self.still.shapes.clear();
        for id in world.instances.keys() {
            if self.has_settled(id, world.frame) {
                let first = self.still.shapes.len();
                add_shapes(&mut self.still.shapes, world, id, self.anchor, radius, room);
                self.homes[id] = Home::Still { shapes: first..self.still.shapes.len() };
            }
        }
        self.still.build();
    }

    fn rebuild_moving(&mut self, world: World) {
        let room = self.limits.volumes() - self.still.shapes.len();
        let radius = cull_radius(world, self.movers.iter().copied(), room);
        self.moving_culled = radius.is_some();

        self.moving.shapes.clear();
        for &id in &self.movers {
            add_shapes(&mut self.moving.shapes, world, id, self.anchor, radius, room);
        }
        if let Some(host) = &self.host {
            self.moving.shapes.extend(Shape::of_host_field(host, self.anchor));
        }
        self.moving.build();
    }

    fn rebuild_proxies(&mut self, proxies: &[Proxy], eyes: &[DVec3]) {
        self.last_proxies.clear();
        self.last_proxies.extend_from_slice(proxies);

        self.proxy_order.clear();
        for (index, proxy) in proxies.iter().enumerate() {
            let to_centre = eyes::least_distance(eyes, |eye| proxy.centre.distance(eye));
            self.proxy_order.push((to_centre - f64::from(proxy.core.length() + proxy.radius), index));
        }
        let room = self.limits.proxies();
        if proxies.len() > room {
            self.proxy_order.select_nth_unstable_by(room, |a, b| a.0.total_cmp(&b.0));
            self.proxy_order.truncate(room);
        }

        self.proxies.shapes.clear();
        for &(_, index) in &self.proxy_order {
            self.proxies.shapes.extend(Shape::of_proxy(&proxies[index], self.anchor));
        }
        self.proxies.build();
    }

    /// Panics unless the BVHs are sound and fit the GPU, and each instance has one home. Call it after an update.
    #[cfg(test)]
    pub fn validate(&self, instances: &Instances) {
        let bvhs = [&self.still, &self.moving, &self.proxies];
        for bvh in bvhs {
            bvh.validate();
        }
        assert!(bvhs.iter().map(|bvh| bvh.shapes.len()).sum::<usize>() <= self.limits.max_shapes);

        assert_eq!(self.homes.len(), instances.len());
        let mut owners = vec![0; self.still.shapes.len()];
        let mut moving = 0;
        for id in instances.keys() {
            match &self.homes[id] {
                Home::Still { shapes } => {
                    for shape in shapes.clone() {
                        owners[shape] += 1;
                    }
                }
                Home::Moving { .. } => {
                    assert!(self.movers.contains(&id));
                    moving += 1;
                }
            }
        }
        assert_eq!(moving, self.movers.len());
        assert_eq!(self.removed, owners.iter().filter(|&&owners| owners == 0).count());
        for (shape, owners) in self.still.shapes.iter().zip(owners) {
            assert_eq!(owners, u32::from(shape.kind != ShapeKind::Removed));
        }
    }
}

fn distance_from_eyes(placed: &PlacedVolume, eyes: &[DVec3]) -> f64 {
    let bounds = placed.volume.bounds.transformed(placed.to_world);
    eyes::least_distance(eyes, |eye| bounds.distance(eye))
}

/// The distance from the eyes within which these instances have `room` volumes, or `None` if all of them fit.
fn cull_radius(world: World, ids: impl Iterator<Item = InstanceId> + Clone, room: usize) -> Option<f64> {
    let count: usize = ids.clone().map(|id| world.instances[id].volume_count(world.packs)).sum();
    if count <= room {
        return None;
    }
    let mut distances = Vec::with_capacity(count);
    for id in ids {
        let note_distance = |placed: PlacedVolume| distances.push(distance_from_eyes(&placed, world.eyes));
        world.instances[id].for_each_volume(world.packs, note_distance);
    }
    Some(*distances.select_nth_unstable_by(room.saturating_sub(1), f64::total_cmp).1)
}

/// Adds those of an instance's volumes that are within any `radius` of the eyes, until there are `room` shapes.
fn add_shapes(shapes: &mut Vec<Shape>, world: World, id: InstanceId, anchor: DVec3, radius: Option<f64>, room: usize) {
    world.instances[id].for_each_volume(world.packs, |placed| {
        if shapes.len() < room && radius.is_none_or(|radius| distance_from_eyes(&placed, world.eyes) <= radius) {
            shapes.extend(Shape::of_volume(placed, anchor));
        }
    });
}
