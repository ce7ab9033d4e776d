//! An asset that was placed, or a part that was detached from one.

use glam::{DAffine3, DMat3};
use shadowbake_format::{Fit, Placement, Volume};
use slotmap::{DenseSlotMap, new_key_type};

use super::packs::{PackId, Packs, VolumeId};

new_key_type! {
    /// A placed asset, or a part detached from one.
    pub struct InstanceId;
}

pub type Instances = DenseSlotMap<InstanceId, Instance>;

/// Names a placement in a way that holds from one bake of its asset to the next.
#[derive(Clone)]
pub struct PartName {
    pub name: String,
    /// How many placements before it have the same name.
    pub earlier_namesakes: usize,
}

impl PartName {
    pub fn find_in(&self, placements: &[Placement]) -> Option<usize> {
        let mut namesakes = (0..placements.len()).filter(|&index| placements[index].name == self.name);
        namesakes.nth(self.earlier_namesakes)
    }
}

/// How much of its asset an instance is.
pub enum Extent {
    Whole { detached: Vec<PartName> },
    Part(PartName),
}

/// The entry that an instance casts through.
pub struct Bake {
    /// The instance's own pack, or a rebaked one.
    pub pack: PackId,
    pub fit: Fit,
    /// The placements that the instance's [`Extent`] names.
    named: Vec<usize>,
}

pub struct Instance {
    pub pack: PackId,
    pub asset: String,
    pub extent: Extent,
    pub transform: DAffine3,
    pub visible: bool,
    pub casts: bool,
    /// `None` if the pack was replaced by one that lacks the asset.
    pub bake: Option<Bake>,
    /// The frame since which its rotation and scale have held.
    pub shaped_at: u64,
}

/// One of an instance's volumes, where it stands.
pub struct PlacedVolume<'a> {
    pub id: VolumeId,
    pub volume: &'a Volume,
    pub to_world: DAffine3,
}

impl Instance {
    /// It has no bake until [`Instance::choose_bake`] gives it one.
    pub fn new(pack: PackId, asset: String, extent: Extent, transform: DAffine3) -> Self {
        Self { pack, asset, extent, transform, visible: true, casts: true, bake: None, shaped_at: 0 }
    }

    pub fn is_part(&self) -> bool {
        matches!(self.extent, Extent::Part(_))
    }

    pub fn is_casting(&self) -> bool {
        self.visible && self.casts
    }

    /// Whether a bake at its own rotation and scale would serve it better.
    pub fn wants_rebake(&self) -> bool {
        !self.is_part() && self.bake.as_ref().is_some_and(|bake| !bake.fit.exact)
    }

    pub fn is_rebaked(&self) -> bool {
        self.bake.as_ref().is_some_and(|bake| bake.pack != self.pack)
    }

    /// The pack and the entry that it casts through.
    pub fn entry(&self) -> Option<(PackId, usize)> {
        self.bake.as_ref().map(|bake| (bake.pack, bake.fit.entry))
    }

    /// The bake in a pack that fits it best.
    pub fn best_bake(&self, packs: &Packs, id: PackId) -> Option<Bake> {
        let pack = &packs[id].pack;
        let (shape, names) = match &self.extent {
            Extent::Whole { detached } => (self.transform.matrix3, detached.as_slice()),
            Extent::Part(name) => (DMat3::IDENTITY, std::slice::from_ref(name)),
        };
        let fit = pack.find(Some(&self.asset), shape).ok()?;
        let placements = &pack.entries()[fit.entry].placements;
        let named = names.iter().filter_map(|name| name.find_in(placements)).collect();
        Some(Bake { pack: id, fit, named })
    }

    /// Goes back to the best bake in its own pack.
    pub fn choose_bake(&mut self, packs: &Packs, frame: u64) {
        self.bake = self.best_bake(packs, self.pack);
        self.shaped_at = frame;
    }

    /// How many volumes it casts with.
    pub fn volume_count(&self, packs: &Packs) -> usize {
        let Some(bake) = self.bake.as_ref().filter(|_| self.is_casting()) else { return 0 };
        let loaded = &packs[bake.pack];
        let placements = &loaded.pack.entries()[bake.fit.entry].placements;
        let named = bake.named.iter().map(|&index| loaded.pack.volume_numbers(&placements[index]).len()).sum();
        if self.is_part() { named } else { loaded.placed_volumes[bake.fit.entry] - named }
    }

    /// Calls `visit` for each volume that it casts with.
    pub fn for_each_volume(&self, packs: &Packs, mut visit: impl FnMut(PlacedVolume)) {
        let Some(bake) = self.bake.as_ref().filter(|_| self.is_casting()) else { return };
        let loaded = &packs[bake.pack];
        let placements = &loaded.pack.entries()[bake.fit.entry].placements;
        let mut visit_placement = |placement: &Placement, to_world| {
            for number in loaded.pack.volume_numbers(placement) {
                visit(PlacedVolume { id: loaded.volumes[number], volume: &loaded.pack.volumes()[number], to_world });
            }
        };
        if self.is_part() {
            for &index in &bake.named {
                visit_placement(&placements[index], self.transform);
            }
            return;
        }
        let entry_to_world = DAffine3::from_mat3_translation(bake.fit.correction, self.transform.translation);
        for (index, placement) in placements.iter().enumerate() {
            if placement.name.is_empty() || !bake.named.contains(&index) {
                visit_placement(placement, entry_to_world * placement.transform);
            }
        }
    }
}
