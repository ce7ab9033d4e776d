//! Decides which shapes the host should bake anew: those that have no exact bake and have held still.

use std::collections::{BTreeSet, HashMap};

use glam::{DMat3, DQuat};
use shadowbake_format::Key;
use slotmap::SecondaryMap;

use super::instance::{InstanceId, Instances};
use super::packs::PackId;

/// A shape that is being dragged or animated is not worth baking, so it must hold for this many frames.
const HOLD_FRAMES: u64 = 20;

/// A bake to ask the host for.
pub struct RebakeRequest {
    pub key: Key,
    /// The pack that it stands in for.
    pub(super) pack: PackId,
    /// Tells this request from an earlier one for the same key, whose answer may be out of date.
    ticket: u64,
}

pub enum RebakeStep {
    Ask(RebakeRequest),
    /// The bake that the instance needs is loaded already.
    Use(InstanceId, PackId),
}

enum State {
    Asked {
        ticket: u64,
        /// The instances to look at again when the answer comes.
        waiting: Vec<InstanceId>,
    },
    /// The host gave nothing, and is not asked again.
    Declined,
    Loaded(PackId),
}

#[derive(Default)]
pub struct Rebakes {
    bakes: HashMap<(PackId, Key), State>,
    /// Instances that may want a rebake, and have not been looked at since they changed.
    candidates: BTreeSet<InstanceId>,
    next_ticket: u64,
    /// Scratch space: the packs that instances cast through.
    in_use: SecondaryMap<PackId, ()>,
}

impl Rebakes {
    pub fn add_candidate(&mut self, id: InstanceId) {
        self.candidates.insert(id);
    }

    pub fn remove_candidate(&mut self, id: InstanceId) {
        self.candidates.remove(&id);
    }

    /// The next thing to do for an instance whose shape has held.
    pub fn next_step(&mut self, instances: &Instances, frame: u64) -> Option<RebakeStep> {
        let has_held = |id: &InstanceId| frame >= instances[*id].shaped_at + HOLD_FRAMES;
        for id in self.candidates.extract_if(.., has_held) {
            let instance = &instances[id];
            let key = nearest_key(&instance.asset, instance.transform.matrix3);
            let Some(key) = key.filter(|_| instance.wants_rebake()) else { continue };
            match self.bakes.get_mut(&(instance.pack, key.clone())) {
                Some(State::Loaded(pack)) => return Some(RebakeStep::Use(id, *pack)),
                Some(State::Declined) => {}
                Some(State::Asked { waiting, .. }) => waiting.push(id),
                None => {
                    self.next_ticket += 1;
                    let ticket = self.next_ticket;
                    self.bakes.insert((instance.pack, key.clone()), State::Asked { ticket, waiting: vec![id] });
                    return Some(RebakeStep::Ask(RebakeRequest { key, pack: instance.pack, ticket }));
                }
            }
        }
        None
    }

    /// Takes in the answer to a request. `load` is called only if the request still stands, and gives the new pack
    /// if the host baked one.
    pub fn answer(&mut self, request: RebakeRequest, instances: &Instances, load: impl FnOnce() -> Option<PackId>) {
        let Some(state) = self.bakes.get_mut(&(request.pack, request.key)) else { return };
        if let State::Asked { ticket, waiting } = state
            && *ticket == request.ticket
        {
            self.candidates.extend(waiting.iter().filter(|&&id| instances.contains_key(id)));
            *state = load().map_or(State::Declined, State::Loaded);
        }
    }

    /// Forgets the bakes that stand in for some packs, and returns the rebaked packs to unload.
    pub fn forget(&mut self, is_affected: impl Fn(PackId) -> bool) -> Vec<PackId> {
        let forgotten = self.bakes.extract_if(|&(pack, _), _| is_affected(pack));
        forgotten.filter_map(|(_, state)| state.loaded_pack()).collect()
    }

    /// Forgets the rebaked packs that no instance casts through, and returns them to unload.
    pub fn forget_unused(&mut self, instances: &Instances) -> Vec<PackId> {
        if self.bakes.is_empty() {
            return Vec::new();
        }
        self.in_use.clear();
        for bake in instances.values().filter_map(|instance| instance.bake.as_ref()) {
            self.in_use.insert(bake.pack, ());
        }
        let is_unused = |state: &State| state.loaded_pack().is_some_and(|pack| !self.in_use.contains_key(pack));
        let forgotten = self.bakes.extract_if(|_, state| is_unused(state));
        forgotten.filter_map(|(_, state)| state.loaded_pack()).collect()
    }

    /// Panics unless every candidate exists, and every rebaked pack stands in for one that is loaded.
    #[cfg(test)]
    pub fn validate(&self, instances: &Instances, packs: &super::packs::Packs) {
        assert!(self.candidates.iter().all(|&id| instances.contains_key(id)));
        for ((source, _), state) in &self.bakes {
            assert!(packs.get(*source).is_some());
            assert!(state.loaded_pack().is_none_or(|pack| packs.get(pack).is_some()));
        }
    }
}

impl State {
    fn loaded_pack(&self) -> Option<PackId> {
        match *self {
            Self::Loaded(pack) => Some(pack),
            _ => None,
        }
    }
}

/// The rotation and scale nearest to a shape, which may also be sheared.
fn nearest_key(asset: &str, shape: DMat3) -> Option<Key> {
    let x = shape.x_axis.try_normalize()?;
    let y = shape.y_axis.reject_from_normalized(x).try_normalize()?;
    let rotation = DMat3::from_cols(x, y, x.cross(y));
    let scale = (rotation.transpose() * shape).diagonal();
    let key = Key::new(asset, DQuat::from_mat3(&rotation), scale);
    key.is_valid().then_some(key)
}
