//! Runs the host's baking function.

use shadowbake_format::{Error, Key, Pack};

use super::worker::{Done, Worker};
use crate::error::Event;
use crate::ready::ReadyPack;
use crate::scene::RebakeRequest;

const MAX_BAKES_IN_FLIGHT: usize = 4;

pub struct Rebaked {
    pub request: RebakeRequest,
    /// `None` if the host declined.
    pub pack: Result<Option<ReadyPack>, Event>,
}

pub struct Rebaker {
    worker: Worker<RebakeRequest, Option<Result<ReadyPack, Error>>>,
}

impl Rebaker {
    pub fn new(threads: bool, mut bake: impl FnMut(&Key) -> Option<Pack> + Send + 'static) -> Self {
        let work = move |request: &RebakeRequest| bake(&request.key).map(ReadyPack::read);
        Self { worker: Worker::new("shadowbake-rebake", MAX_BAKES_IN_FLIGHT, threads, work) }
    }

    pub fn has_room(&self) -> bool {
        self.worker.has_room()
    }

    pub fn start(&mut self, request: RebakeRequest) {
        self.worker.send(request);
    }

    pub fn next_result(&mut self) -> Option<Rebaked> {
        let Done { job: request, result } = self.worker.receive()?;
        let pack = match result {
            Ok(baked) => baked.transpose().map_err(Event::Unreadable),
            Err(message) => Err(Event::RebakePanicked { asset: request.key.asset().into(), message }),
        };
        Some(Rebaked { request, pack })
    }

    pub fn pump(&mut self, most: usize) -> usize {
        self.worker.pump(most)
    }
}
