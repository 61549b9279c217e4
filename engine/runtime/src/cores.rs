//! One thread for each core, shared by all pipelines, for work that only computes.
//!
//! Records are then made and freed by the same few threads, which keeps the allocator's heaps few and warm. On the
//! pool of blocking threads, each of dozens would keep a batch's worth of memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

use tokio::sync::oneshot;

use crate::fault::Fault;

type Job = Box<dyn FnOnce() + Send>;

pub struct Cores {
    pub count: usize,
    /// The threads start with the first job, and end when this is dropped.
    jobs: OnceLock<mpsc::Sender<Job>>,
}

/// The result of a job, which is under way whether or not this is awaited.
pub struct Pending<R>(oneshot::Receiver<Result<R, Fault>>);

impl Cores {
    pub fn new() -> Self {
        Self { count: std::thread::available_parallelism().map_or(1, usize::from), jobs: OnceLock::new() }
    }

    pub fn spawn<R: Send + 'static>(&self, work: impl FnOnce() -> Result<R, Fault> + Send + 'static) -> Pending<R> {
        let (result, pending) = oneshot::channel();
        // A panic drops the sender, which is how the waiting side learns of it.
        let job = move || drop(catch_unwind(AssertUnwindSafe(|| result.send(work()).is_ok())));
        let _ = self.jobs.get_or_init(|| self.start()).send(Box::new(job));
        Pending(pending)
    }

    fn start(&self) -> mpsc::Sender<Job> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let jobs = Arc::new(Mutex::new(jobs));
        for jobs in std::iter::repeat_n(jobs, self.count) {
            let next = move || jobs.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
            std::thread::spawn(move || std::iter::from_fn(next).for_each(|job| job()));
        }
        sender
    }
}

impl<R> Pending<R> {
    pub async fn result(self) -> Result<R, Fault> {
        self.0.await.unwrap_or_else(|_| Err(Fault::crashed()))
    }
}
