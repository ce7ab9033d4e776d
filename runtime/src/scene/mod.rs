//! Packs and the instances placed from them. Plain logic, with no GPU types.

mod shapes;
mod tree;
mod trees;

use std::ops::Range;

use glam::{DAffine3, DMat3};
use shadowbake_format::{Chunk, Fit, Pack};
use slotmap::{DenseSlotMap, SlotMap, new_key_type};

pub use self::shapes::HostShape;
pub use self::trees::Trees;
use crate::Error;
use crate::residency::{Residency, VolumeId};

new_key_type! {
    /// A loaded pack.
    pub struct PackId;
    /// A placed asset, or a part detached from one.
    pub struct InstanceId;
}

/// A pack with its coarsest levels read and checked. Make one on any thread, so that loading it does not block.
pub struct ReadyPack {
    pack: Pack,
    bases: Vec<Chunk>,
}

impl ReadyPack {
    /// Reads the base chunk of every volume.
    pub fn read(pack: Pack) -> Result<Self, shadowbake_format::Error> {
        Ok(Self { bases: pack.volumes().iter().map(|volume| pack.read_base(volume)).collect::<Result<_, _>>()?, pack })
    }
}

pub struct Loaded {
    pub pack: Pack,
    volumes: Vec<VolumeId>,
}

/// The `n`th placement with this name.
type PartName = (String, usize);

pub struct Instance {
    pub pack: PackId,
    pub asset: String,
    pub transform: DAffine3,
    pub visible: bool,
    pub casts: bool,
    /// The bake in use, which may be in a rebaked pack. `None` if a reload took the asset away.
    pub bake: Option<(PackId, Fit)>,
    /// The frame since which its rotation and scale have held.
    pub shaped_at: u64,
    /// Set if it is a detached part.
    pub part: Option<PartName>,
    detached: Vec<PartName>,
    placements: usize,
    moved_at: Option<u64>,
    /// Its shapes in the still tree; `None` while it is in the moving one.
    still_shapes: Option<Range<usize>>,
}

#[derive(Default)]
pub struct Scene {
    pub packs: SlotMap<PackId, Loaded>,
    pub instances: DenseSlotMap<InstanceId, Instance>,
    pub trees: Trees,
    pub frame: u64,
    viewpoints_owed: bool,
    placed: bool,
}

impl Scene {
    pub fn load(&mut self, ReadyPack { pack, bases }: ReadyPack, residency: &mut Residency) -> PackId {
        self.packs.insert(Loaded { volumes: residency.add_pack(&pack, bases), pack })
    }

    /// Its instances stay, and take their assets from the new pack.
    pub fn replace(
        &mut self,
        id: PackId,
        ReadyPack { pack, bases }: ReadyPack,
        residency: &mut Residency,
    ) -> Result<(), Error> {
        let loaded = self.packs.get_mut(id).ok_or(Error::Gone)?;
        let earlier = std::mem::replace(loaded, Loaded { volumes: residency.add_pack(&pack, bases), pack });
        earlier.volumes.into_iter().for_each(|volume| residency.release(volume));
        self.refit(|instance| instance.pack == id);
        Ok(())
    }

    pub fn unload(&mut self, id: PackId, residency: &mut Residency) {
        self.packs
            .remove(id)
            .into_iter()
            .flat_map(|loaded| loaded.volumes)
            .for_each(|volume| residency.release(volume));
        self.instances.retain(|_, instance| instance.pack != id);
        self.refit(|instance| instance.bake.is_some_and(|(pack, _)| pack == id));
    }

    fn refit(&mut self, affected: impl Fn(&Instance) -> bool) {
        for instance in self.instances.values_mut().filter(|instance| affected(instance)) {
            instance.fit(&self.packs, self.frame);
        }
        self.trees.outdated = true;
    }

    pub fn place(&mut self, pack: PackId, asset: Option<&str>, transform: DAffine3) -> Result<InstanceId, Error> {
        let source = &self.packs.get(pack).ok_or(Error::Gone)?.pack;
        let asset = source.entries()[source.find(asset, DMat3::IDENTITY)?.entry].key.asset().into();
        Ok(self.insert(pack, asset, transform, None))
    }

    fn insert(&mut self, pack: PackId, asset: String, transform: DAffine3, part: Option<PartName>) -> InstanceId {
        let (bake, shaped_at, detached, placements, moved_at, still_shapes) = Default::default();
        let mut instance = Instance {
            pack,
            asset,
            transform,
            visible: true,
            casts: true,
            bake,
            shaped_at,
            part,
            detached,
            placements,
            moved_at,
            still_shapes,
        };
        instance.fit(&self.packs, self.frame);
        let id = self.instances.insert(instance);
        self.trees.moving.push(id);
        (self.trees.moving_changed, self.placed) = (true, true);
        id
    }

    /// An instance to change. It leaves the still tree, which need not be built again for that.
    pub fn edit(&mut self, id: InstanceId) -> Result<&mut Instance, Error> {
        let instance = self.instances.get_mut(id).ok_or(Error::Gone)?;
        if let Some(shapes) = instance.still_shapes.take() {
            self.trees.remove_still(shapes);
            self.trees.moving.push(id);
        }
        self.trees.moving_changed = true;
        Ok(instance)
    }

    pub fn set_transform(&mut self, id: InstanceId, transform: DAffine3) -> Result<(), Error> {
        let earlier = self.instances.get(id).ok_or(Error::Gone)?.transform;
        if earlier != transform {
            let frame = self.frame;
            let instance = self.edit(id)?;
            (instance.transform, instance.moved_at) = (transform, Some(frame));
            if earlier.matrix3 != transform.matrix3 {
                self.instances[id].fit(&self.packs, frame);
            }
        }
        Ok(())
    }

    pub fn use_bake(&mut self, id: InstanceId, bake: (PackId, Fit)) {
        self.edit(id).into_iter().for_each(|instance| instance.bake = Some(bake));
        self.placed = true;
    }

    pub fn detach(&mut self, id: InstanceId, name: &str) -> Result<InstanceId, Error> {
        let whole = self.instances.get(id).ok_or(Error::Gone)?;
        let part = (name.to_owned(), whole.detached.iter().filter(|(other, _)| other == name).count());
        let pack = &self.packs[whole.pack].pack;
        let fit = pack.find(Some(&whole.asset), DMat3::IDENTITY)?;
        let mut named =
            pack.entries()[fit.entry].placements.iter().filter(|placement| !name.is_empty() && placement.name == name);
        let rest =
            named.nth(part.1).filter(|_| whole.part.is_none()).ok_or_else(|| Error::NoPart(name.into()))?.transform;
        let (pack, asset, transform) =
            (whole.pack, whole.asset.clone(), whole.transform * DAffine3::from_mat3(fit.correction) * rest);
        self.edit(id)?.detached.push(part.clone());
        Ok(self.insert(pack, asset, transform, Some(part)))
    }

    /// Each volume of an instance, and its transform to the world.
    fn placements<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = (VolumeId, DAffine3)> + 'a {
        instance.bake.into_iter().flat_map(move |(pack, fit)| {
            let Loaded { pack, volumes } = &self.packs[pack];
            let all = &pack.entries()[fit.entry].placements;
            let to_world = DAffine3::from_mat3_translation(fit.correction, instance.transform.translation);
            all.iter().enumerate().filter_map(move |(at, placement)| {
                let is = |(name, nth): &PartName| {
                    *name == placement.name && all[..at].iter().filter(|other| other.name == *name).count() == *nth
                };
                let transform = match &instance.part {
                    Some(part) => is(part).then_some(instance.transform),
                    None => (!instance.detached.iter().any(is)).then(|| to_world * placement.transform),
                };
                Some((volumes[placement.volume as usize], transform?))
            })
        })
    }
}

impl Instance {
    fn fit(&mut self, packs: &SlotMap<PackId, Loaded>, frame: u64) {
        let (pack, shape) =
            (&packs[self.pack].pack, if self.part.is_some() { DMat3::IDENTITY } else { self.transform.matrix3 });
        self.bake = pack.find(Some(&self.asset), shape).ok().map(|fit| (self.pack, fit));
        self.placements =
            self.bake.filter(|_| self.part.is_none()).map_or(1, |(_, fit)| pack.entries()[fit.entry].placements.len());
        self.shaped_at = frame;
    }
}
