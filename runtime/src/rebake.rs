//! Asks the host to bake shapes that have no exact bake, once they have held still.

use std::collections::HashMap;

use glam::DMat3;
use shadowbake_format::{Key, Pack};

use crate::residency::Residency;
use crate::scene::Scene;
use crate::worker::Worker;
use crate::{Event, PackId, ReadyPack};

/// A shape that is being dragged or animated is not worth baking.
const HOLD_FRAMES: u64 = 20;
const BAKES_IN_FLIGHT: usize = 4;

type Wanted = (PackId, Key);

enum State {
    Asked,
    /// The host gave nothing, and is not asked again.
    Declined,
    Loaded(PackId),
}

pub struct Rebaker {
    worker: Worker<Wanted, (Wanted, Option<Result<ReadyPack, shadowbake_format::Error>>)>,
    bakes: HashMap<Wanted, State>,
    /// The `shaped_at` of each instance when it was last dealt with.
    handled: slotmap::SecondaryMap<crate::InstanceId, u64>,
}

impl Rebaker {
    pub fn new(threads: bool, mut bake: impl FnMut(&Key) -> Option<Pack> + Send + 'static) -> Self {
        let work = move |wanted: Wanted| {
            let ready = bake(&wanted.1).map(ReadyPack::read);
            (wanted, ready)
        };
        Self {
            worker: Worker::new("shadowbake-rebake", BAKES_IN_FLIGHT, threads, work),
            bakes: HashMap::new(),
            handled: Default::default(),
        }
    }

    pub fn pump(&mut self, most: usize) -> usize {
        self.worker.pump(most)
    }

    /// Drops the bakes made from a pack that has changed or gone.
    pub fn forget(&mut self, pack: PackId, scene: &mut Scene, residency: &mut Residency) {
        for (_, state) in self.bakes.extract_if(|(source, _), _| *source == pack) {
            if let State::Loaded(id) = state {
                scene.unload(id, residency);
            }
        }
        self.handled.clear();
    }

    pub fn update(&mut self, scene: &mut Scene, residency: &mut Residency, events: &mut Vec<Event>) {
        while let Some((wanted, ready)) = self.worker.receive() {
            let ready = ready.and_then(|ready| ready.map_err(|error| events.push(Event::Unreadable(error))).ok());
            if let Some(state @ State::Asked) = self.bakes.get_mut(&wanted) {
                *state = ready.map_or(State::Declined, |ready| State::Loaded(scene.load(ready, residency)));
            }
        }
        for at in 0..scene.instances.len() {
            let id = scene.instances.keys_as_slice()[at];
            let instance = &scene.instances[id];
            let inexact = instance.part.is_none() && instance.bake.is_some_and(|(_, fit)| !fit.exact);
            if !inexact
                || scene.frame < instance.shaped_at + HOLD_FRAMES
                || self.handled.get(id) == Some(&instance.shaped_at)
            {
                continue;
            }
            let (shape, shaped_at) = (instance.transform.matrix3, instance.shaped_at);
            if let Some(key) = key_for(&instance.asset, shape) {
                let wanted = (instance.pack, key);
                match self.bakes.get(&wanted) {
                    Some(&State::Loaded(pack)) => {
                        scene.packs[pack]
                            .pack
                            .find(Some(wanted.1.asset()), shape)
                            .into_iter()
                            .for_each(|fit| scene.use_bake(id, (pack, fit)));
                    }
                    Some(State::Declined) => {}
                    Some(State::Asked) => continue,
                    None => {
                        self.bakes.extend(self.worker.send(wanted.clone()).then_some((wanted, State::Asked)));
                        continue;
                    }
                }
            }
            self.handled.insert(id, shaped_at);
        }
        if scene.frame.is_multiple_of(HOLD_FRAMES * 16) {
            self.unload_unused(scene, residency);
        }
    }

    fn unload_unused(&mut self, scene: &mut Scene, residency: &mut Residency) {
        self.bakes.retain(|_, state| {
            let State::Loaded(id) = *state else { return true };
            let used = scene.instances.values().any(|instance| instance.bake.is_some_and(|(pack, _)| pack == id));
            if !used {
                scene.unload(id, residency);
            }
            used
        });
    }
}

/// The rotation and scale nearest to a shape, which may also be sheared.
fn key_for(asset: &str, shape: DMat3) -> Option<Key> {
    let (x, y) = (shape.x_axis.try_normalize()?, shape.y_axis);
    let y = y.reject_from_normalized(x).try_normalize()?;
    let rotation = DMat3::from_cols(x, y, x.cross(y));
    let key = Key::new(asset, glam::DQuat::from_mat3(&rotation), (rotation.transpose() * shape).diagonal());
    key.is_valid().then_some(key)
}
