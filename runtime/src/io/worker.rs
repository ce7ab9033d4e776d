//! Runs jobs on a background thread, or when pumped by hand.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};

/// A job that has been done, and its result or the message of its panic.
pub struct Done<Job, Output> {
    pub job: Job,
    pub result: Result<Output, String>,
}

/// The far ends of a worker's queues, and what it does with each job.
struct Runner<Job, Output> {
    jobs: Receiver<Job>,
    work: Box<dyn FnMut(&Job) -> Output + Send>,
    done: SyncSender<Done<Job, Output>>,
}

impl<Job, Output> Runner<Job, Output> {
    /// Returns false once the worker is gone.
    fn run(&mut self, job: Job) -> bool {
        let result = without_panics(|| (self.work)(&job));
        self.done.send(Done { job, result }).is_ok()
    }
}

/// Its queues have a fixed size, so that neither side allocates for them or waits on the other.
///
/// The mutexes are never locked. They only let hosts keep a `Shadows` where `Sync` is needed.
pub struct Worker<Job, Output> {
    jobs: SyncSender<Job>,
    done: Mutex<Receiver<Done<Job, Output>>>,
    /// `None` if a thread has it.
    runner: Option<Mutex<Runner<Job, Output>>>,
    in_flight: usize,
    capacity: usize,
}

impl<Job: Send + 'static, Output: Send + 'static> Worker<Job, Output> {
    pub fn new(name: &str, capacity: usize, threaded: bool, work: impl FnMut(&Job) -> Output + Send + 'static) -> Self {
        let (job_sender, job_receiver) = sync_channel(capacity);
        let (done_sender, done_receiver) = sync_channel(capacity);
        let mut runner = Runner { jobs: job_receiver, work: Box::new(work), done: done_sender };
        let mut worker = Self { jobs: job_sender, done: done_receiver.into(), runner: None, in_flight: 0, capacity };
        if threaded {
            let run_all = move || while runner.jobs.recv().is_ok_and(|job| runner.run(job)) {};
            let thread = std::thread::Builder::new().name(name.into()).spawn(run_all);
            thread.expect("a thread; where there are none, set Options::threads to false");
        } else {
            worker.runner = Some(runner.into());
        }
        worker
    }

    pub fn has_room(&self) -> bool {
        self.in_flight < self.capacity
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight == 0
    }

    /// The caller has checked that there is room.
    pub fn send(&mut self, job: Job) {
        self.in_flight += 1;
        assert!(self.jobs.try_send(job).is_ok(), "a worker has room");
    }

    pub fn receive(&mut self) -> Option<Done<Job, Output>> {
        let done = self.done.get_mut().unwrap_or_else(PoisonError::into_inner).try_recv().ok()?;
        self.in_flight -= 1;
        Some(done)
    }

    /// Runs up to `most` jobs here if there is no thread, and returns how many.
    pub fn pump(&mut self, most: usize) -> usize {
        let Some(runner) = &mut self.runner else { return 0 };
        let runner = runner.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut count = 0;
        while count < most && runner.jobs.try_recv().is_ok_and(|job| runner.run(job)) {
            count += 1;
        }
        count
    }
}

/// Runs code of the host's, and gives the message of its panic if it has one.
pub fn without_panics<Output>(work: impl FnOnce() -> Output) -> Result<Output, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().map_or("it gave no message", |message| message).into(),
    })
}
