//! Runs jobs on a background thread, or when pumped by hand.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};

type Work<J, R> = Box<dyn FnMut(J) -> R + Send>;
type Idle<J, R> = (Receiver<J>, Work<J, R>, SyncSender<R>);

/// Queues of a fixed size, so that neither side allocates for them or waits on the other. The mutexes are never
/// contended; they only let hosts keep a `Shadows` where `Sync` is needed.
pub struct Worker<J, R> {
    jobs: SyncSender<J>,
    results: Mutex<Receiver<R>>,
    /// The far ends of the queues, when no thread holds them.
    by_hand: Option<Mutex<Idle<J, R>>>,
    room: usize,
    capacity: usize,
}

impl<J: Send + 'static, R: Send + 'static> Worker<J, R> {
    pub fn new(name: &str, capacity: usize, threaded: bool, work: impl FnMut(J) -> R + Send + 'static) -> Self {
        let ((jobs, to_do), (done, results)) = (sync_channel(capacity), sync_channel(capacity));
        let mut by_hand: Option<Idle<J, R>> = Some((to_do, Box::new(work), done));
        if let Some((to_do, mut work, done)) = by_hand.take_if(|_| threaded) {
            let run = move || to_do.iter().try_for_each(|job| done.send(work(job))).is_ok();
            std::thread::Builder::new()
                .name(name.into())
                .spawn(run)
                .expect("a thread; without any, set Options::threads to false");
        }
        Self { jobs, results: results.into(), by_hand: by_hand.map(Mutex::new), room: capacity, capacity }
    }

    /// How many more jobs it takes.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn pending(&self) -> usize {
        self.capacity - self.room
    }

    /// Returns false if the queue is full.
    pub fn send(&mut self, job: J) -> bool {
        let sent = self.room > 0 && self.jobs.try_send(job).is_ok();
        self.room -= usize::from(sent);
        sent
    }

    pub fn receive(&mut self) -> Option<R> {
        let result = self.results.get_mut().unwrap_or_else(PoisonError::into_inner).try_recv().ok()?;
        self.room += 1;
        Some(result)
    }

    /// Runs up to `most` jobs here if there is no thread, and returns how many.
    pub fn pump(&mut self, most: usize) -> usize {
        let Some(by_hand) = &mut self.by_hand else { return 0 };
        let (to_do, work, done) = by_hand.get_mut().unwrap_or_else(PoisonError::into_inner);
        to_do.try_iter().take(most).filter_map(|job| done.send(work(job)).ok()).count()
    }
}
