//! The first stage: the packs that are loaded, and what casts where.
//!
//! Hosts edit the scene at any time. Once a frame, [`Scene::update`] brings its BVHs and viewpoints up to date and
//! returns [`SceneChanges`], which tell the later stages what to look at again. Nothing here knows of streaming or of
//! the GPU.

mod bvh;
mod casters;
mod eyes;
mod instance;
mod moved;
mod packs;
mod rebake;
mod shapes;
#[cfg(test)]
mod tests;
mod viewpoints;

use glam::{DAffine3, DMat3, DVec3, Vec3};

pub use self::bvh::{Bvh, BvhNode};
use self::casters::World;
pub use self::casters::{BvhChanges, CasterLimits, Casters};
use self::eyes::Eyes;
pub use self::instance::InstanceId;
use self::instance::{Extent, Instance, Instances, PartName};
pub use self::moved::Moved;
use self::packs::Packs;
pub use self::packs::{NewVolume, PackId, Source, VolumeChange, VolumeId};
pub use self::rebake::RebakeRequest;
use self::rebake::{RebakeStep, Rebakes};
pub use self::shapes::{Aabb, HostShape, Shape, ShapeKind};
pub use self::viewpoints::Viewpoint;
use self::viewpoints::{Observers, Viewpoints};
use crate::error::{Error, Event};
use crate::frame::Frame;
use crate::ready::ReadyPack;

/// Rebaked packs that no instance uses are unloaded once in this many frames.
const FRAMES_BETWEEN_SWEEPS: u64 = 320;

/// What has changed since the last update.
pub struct SceneChanges<'a> {
    pub volumes: Vec<VolumeChange>,
    pub bvhs: BvhChanges,
    /// All the viewpoints of the volumes that cast, if any has changed.
    pub viewpoints: Option<&'a [(VolumeId, Viewpoint)]>,
    pub event: Option<Event>,
}

pub struct Scene {
    packs: Packs,
    instances: Instances,
    rebakes: Rebakes,
    eyes: Eyes,
    casters: Casters,
    viewpoints: Viewpoints,
    units_per_metre: f64,
    /// Counts updates.
    frame: u64,
    reported_limit: bool,
}

impl Scene {
    pub fn new(limits: CasterLimits) -> Self {
        Self {
            packs: Packs::default(),
            instances: Instances::default(),
            rebakes: Rebakes::default(),
            eyes: Eyes::new(limits.units_per_metre),
            casters: Casters::new(limits),
            viewpoints: Viewpoints::default(),
            units_per_metre: limits.units_per_metre,
            frame: 0,
            reported_limit: false,
        }
    }

    /// The BVHs, as of the last update.
    pub fn casters(&self) -> &Casters {
        &self.casters
    }

    pub fn volume_count(&self) -> usize {
        self.packs.volume_count()
    }

    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    pub fn load(&mut self, pack: ReadyPack) -> PackId {
        self.packs.load(pack)
    }

    /// The pack's instances stay, and take their assets from the new contents.
    pub fn replace(&mut self, id: PackId, pack: ReadyPack) -> Result<(), Error> {
        self.packs.get(id).ok_or(Error::Gone)?;
        self.packs.replace(id, pack);
        self.forget_rebakes(|pack| pack == id);
        self.choose_bakes(|instance| instance.pack == id);
        Ok(())
    }

    pub fn unload(&mut self, id: PackId) {
        self.packs.unload(id);
        self.forget_rebakes(|pack| pack == id);
        let placed: Vec<InstanceId> = self.instances.keys().filter(|&key| self.instances[key].pack == id).collect();
        for instance in placed {
            self.remove(instance);
        }
    }

    pub fn place(&mut self, pack: PackId, asset: Option<&str>, transform: DAffine3) -> Result<InstanceId, Error> {
        let source = &self.packs.get(pack).ok_or(Error::Gone)?.pack;
        let entry = &source.entries()[source.find(asset, DMat3::IDENTITY)?.entry];
        let whole = Extent::Whole { detached: Vec::new() };
        Ok(self.insert(Instance::new(pack, entry.key.asset().into(), whole, transform)))
    }

    pub fn detach(&mut self, id: InstanceId, name: &str) -> Result<InstanceId, Error> {
        let no_such_part = || Error::NoPart(name.into());
        let whole = self.instances.get_mut(id).ok_or(Error::Gone)?;
        let Extent::Whole { detached } = &mut whole.extent else { return Err(no_such_part()) };

        let earlier_namesakes = detached.iter().filter(|part| part.name == name).count();
        let part = PartName { name: name.into(), earlier_namesakes };
        let pack = &self.packs[whole.pack].pack;
        let fit = pack.find(Some(&whole.asset), DMat3::IDENTITY)?;
        let placements = &pack.entries()[fit.entry].placements;
        let index = part.find_in(placements).filter(|_| !name.is_empty()).ok_or_else(no_such_part)?;
        let transform = whole.transform * DAffine3::from_mat3(fit.correction) * placements[index].transform;

        detached.push(part.clone());
        whole.bake = whole.bake.as_ref().and_then(|bake| whole.best_bake(&self.packs, bake.pack));
        let part = Instance::new(whole.pack, whole.asset.clone(), Extent::Part(part), transform);
        self.casters.note_change(id);
        Ok(self.insert(part))
    }

    pub fn transform(&self, id: InstanceId) -> Option<DAffine3> {
        self.instances.get(id).map(|instance| instance.transform)
    }

    pub fn set_transform(&mut self, id: InstanceId, transform: DAffine3) -> Result<(), Error> {
        let instance = self.instances.get_mut(id).ok_or(Error::Gone)?;
        if instance.transform == transform {
            return Ok(());
        }
        let is_reshaped = instance.transform.matrix3 != transform.matrix3 && !instance.is_part();
        instance.transform = transform;
        self.casters.note_move(id, self.frame);
        if is_reshaped {
            self.choose_bake(id);
        }
        Ok(())
    }

    pub fn set_visible(&mut self, id: InstanceId, visible: bool) -> Result<(), Error> {
        self.switch(id, |instance| instance.visible = visible)
    }

    pub fn set_casts(&mut self, id: InstanceId, casts: bool) -> Result<(), Error> {
        self.switch(id, |instance| instance.casts = casts)
    }

    pub fn remove(&mut self, id: InstanceId) {
        self.instances.remove(id);
        self.casters.note_removal(id);
        self.rebakes.remove_candidate(id);
    }

    pub fn set_host_shape(&mut self, shape: Option<HostShape>) {
        self.casters.set_host(shape);
    }

    pub fn set_max_shapes(&mut self, max_shapes: usize) {
        self.casters.set_max_shapes(max_shapes);
    }

    pub fn set_prefetched(&mut self, places: &[DVec3]) {
        self.eyes.set_prefetched(places);
    }

    /// Notes the camera of a view that was recorded since the last update.
    pub fn note_view(&mut self, eye: DVec3) {
        self.eyes.note_view(eye, self.frame);
    }

    /// The next bake to ask the host for. On the way, it gives instances the rebaked packs that are loaded already.
    pub fn next_rebake(&mut self) -> Option<RebakeRequest> {
        loop {
            match self.rebakes.next_step(&self.instances, self.frame)? {
                RebakeStep::Ask(request) => return Some(request),
                RebakeStep::Use(id, pack) => self.use_rebaked(id, pack),
            }
        }
    }

    /// Takes in what the host baked, unless the pack or the baking function has changed since it was asked.
    pub fn finish_rebake(&mut self, request: RebakeRequest, baked: Option<ReadyPack>) {
        self.rebakes.answer(request, &self.instances, || baked.map(|pack| self.packs.load(pack)));
    }

    /// Drops every rebaked pack, so that all are asked for again.
    pub fn restart_rebakes(&mut self) {
        self.forget_rebakes(|_| true);
        self.choose_bakes(|instance| instance.wants_rebake() || instance.is_rebaked());
    }

    pub fn update(&mut self, frame: &Frame) -> SceneChanges<'_> {
        self.frame += 1;
        if self.frame.is_multiple_of(FRAMES_BETWEEN_SWEEPS) {
            for pack in self.rebakes.forget_unused(&self.instances) {
                self.packs.unload(pack);
            }
        }
        self.eyes.update(frame.eye, self.frame);
        let eyes = self.eyes.all();

        let world = World { packs: &self.packs, instances: &self.instances, eyes, frame: self.frame };
        let bvhs = self.casters.update(world, frame.proxies);
        let is_newly_over_limit = self.casters.is_over_limit() && !self.reported_limit;
        self.reported_limit |= is_newly_over_limit;

        let toward_sun = frame.suns.first().map_or(Vec3::ZERO, |sun| sun.toward.normalize_or_zero());
        let observers = Observers { eyes, toward_sun, units_per_metre: self.units_per_metre, frame: self.frame };
        let viewpoints_changed = self.viewpoints.update(&self.casters, &bvhs, observers);
        SceneChanges {
            volumes: self.packs.take_changes(),
            bvhs,
            viewpoints: viewpoints_changed.then(|| self.viewpoints.all()),
            event: is_newly_over_limit.then_some(Event::TooManyCasters { kept: self.casters.still.shapes.len() }),
        }
    }

    fn insert(&mut self, instance: Instance) -> InstanceId {
        let id = self.instances.insert(instance);
        self.choose_bake(id);
        id
    }

    /// Changes whether an instance is visible or casts. That is no work unless it starts or stops casting.
    fn switch(&mut self, id: InstanceId, change: impl FnOnce(&mut Instance)) -> Result<(), Error> {
        let instance = self.instances.get_mut(id).ok_or(Error::Gone)?;
        let was_casting = instance.is_casting();
        change(instance);
        if instance.is_casting() != was_casting {
            self.casters.note_change(id);
        }
        if instance.is_casting() && !was_casting {
            self.viewpoints.note_new_caster();
        }
        Ok(())
    }

    fn choose_bake(&mut self, id: InstanceId) {
        let instance = &mut self.instances[id];
        let earlier = instance.entry();
        instance.choose_bake(&self.packs, self.frame);
        self.casters.note_change(id);
        if instance.entry() != earlier {
            self.viewpoints.note_new_caster();
        }
        if instance.wants_rebake() {
            self.rebakes.add_candidate(id);
        }
    }

    fn choose_bakes(&mut self, is_affected: impl Fn(&Instance) -> bool) {
        let affected: Vec<InstanceId> = self.instances.keys().filter(|&id| is_affected(&self.instances[id])).collect();
        for id in affected {
            self.choose_bake(id);
            self.viewpoints.note_new_caster();
        }
    }

    fn use_rebaked(&mut self, id: InstanceId, pack: PackId) {
        let instance = &mut self.instances[id];
        if let Some(bake) = instance.best_bake(&self.packs, pack) {
            instance.bake = Some(bake);
            self.casters.note_change(id);
            self.viewpoints.note_new_caster();
        }
    }

    /// The caller must choose new bakes for the instances that cast through what is forgotten, or remove them.
    fn forget_rebakes(&mut self, is_affected: impl Fn(PackId) -> bool) {
        for rebaked in self.rebakes.forget(is_affected) {
            self.packs.unload(rebaked);
        }
    }

    /// Panics unless the parts agree with each other. Call it after an update.
    #[cfg(test)]
    pub fn validate(&self) {
        self.packs.validate();
        self.rebakes.validate(&self.instances, &self.packs);
        self.casters.validate(&self.instances);
        for instance in self.instances.values() {
            assert!(self.packs.get(instance.pack).is_some());
            assert!(instance.bake.as_ref().is_none_or(|bake| self.packs.get(bake.pack).is_some()));
        }
    }
}
