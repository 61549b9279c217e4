//! Living with librdkafka, whose calls block and cannot be cancelled, and which tells of faults by callback.

use std::ops::Deref;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use millrace_connect::{Abandoned, Waiter, reactor};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

/// How long a client is given to take its leave before the run ends without it.
const FAREWELL: Duration = Duration::from_secs(5);

/// Makes a blocking call on another thread, which is left to finish by itself if the wait is cut short.
pub async fn apart<C, T>(client: &Owned<C>, call: impl FnOnce(&C) -> T + Send + 'static) -> T
where
    C: Send + Sync + 'static,
    T: Send + 'static,
{
    let client = client.share();
    let called = reactor().spawn_blocking(move || call(&client)).await;
    called.unwrap_or_else(|crash| std::panic::resume_unwind(crash.into_panic()))
}

/// A client that is closed on a thread of its own, since closing waits for the brokers.
pub struct Owned<C: Send + Sync + 'static> {
    client: Option<Arc<C>>,
    waiter: Waiter,
}

impl<C: Send + Sync + 'static> Owned<C> {
    pub fn new(client: C, waiter: Waiter) -> Self {
        Self { client: Some(Arc::new(client)), waiter }
    }

    pub fn share(&self) -> Arc<C> {
        self.client.clone().expect("it is taken only when dropped")
    }
}

impl<C: Send + Sync + 'static> Deref for Owned<C> {
    type Target = C;

    fn deref(&self) -> &C {
        self.client.as_ref().expect("it is taken only when dropped")
    }
}

impl<C: Send + Sync + 'static> Drop for Owned<C> {
    fn drop(&mut self) {
        let (client, (closing, closed)) = (self.client.take(), mpsc::channel::<()>());
        reactor().spawn_blocking(move || drop((client, closing)));
        let deadline = Instant::now() + FAREWELL;
        while self.waiter.check() != Err(Abandoned)
            && Instant::now() < deadline
            && closed.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout)
        {}
    }
}

/// A fault of the client as a whole. Its reason names brokers, and never a message or a secret.
#[derive(Debug, Clone)]
pub struct Trouble {
    pub code: RDKafkaErrorCode,
    pub reason: String,
}

/// The latest trouble that has a cause to tell.
#[derive(Default)]
pub struct Troubles(Mutex<Option<Trouble>>);

impl Troubles {
    pub fn note(&self, error: &KafkaError, reason: &str) {
        use RDKafkaErrorCode::{AllBrokersDown, PartitionEOF};
        if let Some(code) = error.rdkafka_error_code().filter(|code| !matches!(code, AllBrokersDown | PartitionEOF)) {
            let trouble = Trouble { code, reason: reason.trim_end_matches('.').to_owned() };
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(trouble);
        }
    }

    pub fn latest(&self) -> Option<Trouble> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// `error` is often a mere timeout, which the latest trouble explains.
    pub fn explain(&self, error: &KafkaError) -> String {
        let told = error.rdkafka_error_code().map_or_else(|| error.to_string(), |code| code.to_string());
        self.latest().map_or_else(|| told.clone(), |trouble| format!("{told}. The last fault was {}", trouble.reason))
    }
}
