//! Async clients, for stages that block.

use std::sync::LazyLock;
use std::time::Duration;

use millrace_stage::{Context, Permit, SettingError, StageError};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

static REACTOR: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(2).thread_name("connectors").enable_all().build();
    runtime.expect("a thread can be started")
});

/// Its threads serve sockets and the clients' own tasks. What a stage waits for is polled on the stage's thread.
pub fn reactor() -> &'static Handle {
    REACTOR.handle()
}

/// Work that goes on between a stage's calls, such as listening. It ends when the handle is dropped.
pub fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> AbortOnDropHandle<T> {
    AbortOnDropHandle::new(REACTOR.spawn(work))
}

/// Blocks on futures for as long as the run has use for the result.
#[derive(Debug, Clone)]
pub struct Waiter {
    stop: CancellationToken,
    permit: Permit,
}

/// The wait was cut short, so what became of the request is unknown, and its connection is of no more use.
/// An origin then returns what it has, since a stop is no failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Abandoned;

impl Waiter {
    /// For reading, validation and the test of a connection.
    pub fn until_stop(context: &Context) -> Self {
        Self { stop: context.stop.clone(), permit: context.permit.clone() }
    }

    /// For writing, processing and committing, which a stop lets finish. In a preview, its time limit ends them too.
    pub fn until_halt(context: &Context) -> Self {
        let stop = if context.is_preview { context.stop.clone() } else { CancellationToken::new() };
        Self { stop, permit: context.permit.clone() }
    }

    /// Nothing of `work` is done if the run has been halted already. Timers must be made inside it.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T, Abandoned> {
        let raced = async {
            tokio::select! {
                biased;
                () = self.permit.ended() => Err(Abandoned),
                done = work => Ok(done),
                () = self.stop.cancelled() => Err(Abandoned),
            }
        };
        tokio::task::block_in_place(|| REACTOR.block_on(raced))
    }

    pub fn pause(&self, time: Duration) -> Result<(), Abandoned> {
        self.wait(async { tokio::time::sleep(time).await })
    }

    /// For a client that blocks by itself, to ask between short waits.
    pub fn check(&self) -> Result<(), Abandoned> {
        if self.permit.holds() && !self.stop.is_cancelled() { Ok(()) } else { Err(Abandoned) }
    }
}

impl From<Abandoned> for StageError {
    fn from(Abandoned: Abandoned) -> Self {
        Self::new("halted", "The wait for an answer was cut short.")
    }
}

impl From<Abandoned> for SettingError {
    fn from(abandoned: Abandoned) -> Self {
        let StageError { code, message, .. } = abandoned.into();
        Self::new("", message).with_code(code)
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use super::*;

    #[test]
    fn a_stop_ends_a_readers_wait_and_only_a_halt_a_writers() {
        let context = Context::default();
        let (reader, writer) = (Waiter::until_stop(&context), Waiter::until_halt(&context));
        context.stop.cancel();
        assert_eq!(reader.wait(pending::<()>()), Err(Abandoned));
        assert_eq!(writer.pause(Duration::from_millis(1)), Ok(()));
        context.permit.withdraw();
        assert_eq!(writer.wait(ready(())), Err(Abandoned));
    }
}
