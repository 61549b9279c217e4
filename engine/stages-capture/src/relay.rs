//! The queue from a task that reads a socket to the origin. While it is full, the rest stays at the server.

use std::sync::Arc;

use millrace_connect::{Abandoned, Waiter, spawn};
use millrace_stage::{Bell, Context, StageError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::task::AbortOnDropHandle;

const ROOM_BYTES: u32 = 2 << 20;
/// What even an empty item takes.
const OVERHEAD_BYTES: usize = 128;

type Entry<T> = (Result<T, StageError>, Option<OwnedSemaphorePermit>);

pub struct Relay<T> {
    queue: mpsc::UnboundedReceiver<Entry<T>>,
    first: Option<Result<T, StageError>>,
    _task: AbortOnDropHandle<()>,
}

pub struct Sender<T> {
    queue: mpsc::UnboundedSender<Entry<T>>,
    room: Arc<Semaphore>,
    bell: Bell,
}

impl<T: Send + 'static> Relay<T> {
    /// If `work` fails, its error comes after all that it has sent.
    pub fn start<F>(context: &Context, work: impl FnOnce(Sender<T>) -> F) -> Self
    where
        F: Future<Output = Result<(), StageError>> + Send + 'static,
    {
        let ((sender, queue), bell) = (mpsc::unbounded_channel(), context.bell.clone());
        let room = Arc::new(Semaphore::new(ROOM_BYTES as usize));
        let work = work(Sender { queue: sender.clone(), room, bell: bell.clone() });
        let task = spawn(async move {
            if let Err(error) = work.await {
                let _ = sender.send((Err(error), None));
                bell.ring();
            }
        });
        Self { queue, first: None, _task: task }
    }

    /// It does not wait.
    pub fn take(&mut self) -> Result<Option<T>, StageError> {
        match self.first.take().map_or_else(|| self.queue.try_recv().map(|(item, _)| item), Ok) {
            Ok(item) => item.map(Some),
            Err(mpsc::error::TryRecvError::Empty) => Ok(None),
            Err(mpsc::error::TryRecvError::Disconnected) => {
                Err(StageError::new("crashed", "Reading ended without a reason. This is a fault in Millrace."))
            }
        }
    }

    /// Until there is something to take.
    pub fn wait(&mut self, waiter: &Waiter) -> Result<(), Abandoned> {
        if self.first.is_none() {
            self.first = waiter.wait(self.queue.recv())?.map(|(item, _)| item);
        }
        Ok(())
    }

    pub fn put_back(&mut self, item: T) {
        self.first = Some(Ok(item));
    }

    /// The task goes on, and what it sends is thrown away.
    pub fn close(&mut self) {
        self.queue.close();
        while self.queue.try_recv().is_ok() {}
    }
}

impl<T> Sender<T> {
    /// An item that is larger than the queue has it to itself.
    pub async fn send(&self, item: T, bytes: usize) {
        let share = u32::try_from(bytes + OVERHEAD_BYTES).map_or(ROOM_BYTES, |bytes| bytes.min(ROOM_BYTES));
        let permit = self.room.clone().acquire_many_owned(share).await.ok();
        let _ = self.queue.send((Ok(item), permit));
        self.bell.ring();
    }
}
