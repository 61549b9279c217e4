//! Group commit for all that the links write. A durable commit takes milliseconds and an organization's writes take
//! turns, so a transaction for each message would hold a hub to a few dozen engines.

use std::time::Duration;

use tokio::sync::{Mutex, Notify, mpsc, oneshot};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::arrivals::Arrival;
use super::presence::Departure;
use super::renewals::Renewal;
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::Actor;

/// After a batch, entries that can wait gather for this many times as long as it took, which leaves the turn to others.
const REST_FACTOR: u32 = 8;
const LONGEST_REST: Duration = Duration::from_millis(60);

/// Something to store, of which many can share a transaction.
#[async_trait::async_trait]
pub trait Entry: Send + Sync + Sized {
    type Receipt: Send;
    /// Bounds how long one transaction keeps the turn.
    const MAX_BATCH: usize = 16;

    fn organization(&self) -> &str;

    fn is_urgent(&self) -> bool {
        true
    }

    /// Stores entries of one organization in one transaction, and gives a receipt for each.
    async fn commit(hub: &Hub, actor: &Actor, batch: &[Self]) -> Result<Vec<Self::Receipt>>;
}

/// A queue for each kind, so that a crowd of arrivals cannot cost the engines that are here their leases.
#[derive(Default)]
pub struct Intake {
    pub(super) arrivals: Queue<Arrival>,
    pub(super) renewals: Queue<Renewal>,
    pub(super) departures: Queue<Departure>,
}

impl Intake {
    pub async fn run(&self, hub: &Hub, shutdown: &CancellationToken) {
        tokio::join!(
            self.arrivals.run(hub, shutdown),
            self.renewals.run(hub, shutdown),
            self.departures.run(hub, shutdown)
        );
    }
}

type Waiting<E> = (E, oneshot::Sender<Result<<E as Entry>::Receipt>>);

/// Each link waits for its receipt, so a queue is never longer than the fleet.
pub(super) struct Queue<E: Entry> {
    sender: mpsc::UnboundedSender<Waiting<E>>,
    receiver: Mutex<mpsc::UnboundedReceiver<Waiting<E>>>,
    urgency: Notify,
}

impl<E: Entry> Default for Queue<E> {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(receiver), urgency: Notify::new() }
    }
}

impl<E: Entry> Queue<E> {
    /// Resolves once the entry is committed. It gives nothing if the hub stops first.
    pub async fn submit(&self, entry: E) -> Option<Result<E::Receipt>> {
        let ((reply, receipt), is_urgent) = (oneshot::channel(), entry.is_urgent());
        self.sender.send((entry, reply)).ok()?;
        if is_urgent {
            self.urgency.notify_one();
        }
        receipt.await.ok()
    }

    async fn run(&self, hub: &Hub, shutdown: &CancellationToken) {
        let (mut receiver, mut waiting) = (self.receiver.lock().await, Vec::new());
        while shutdown.run_until_cancelled(receiver.recv_many(&mut waiting, E::MAX_BATCH)).await.is_some() {
            let began = Instant::now();
            waiting.sort_by(|(one, _), (other, _)| one.organization().cmp(other.organization()));
            let (entries, replies): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
            for (reply, receipt) in replies.into_iter().zip(commit_all(hub, &entries).await) {
                reply.send(receipt).ok();
            }
            if entries.len() < E::MAX_BATCH {
                timeout(LONGEST_REST.min(began.elapsed() * REST_FACTOR), self.urgency.notified()).await.ok();
            }
        }
        receiver.close();
        while receiver.try_recv().is_ok() {}
    }
}

/// Commits entries that are in order of organization. A batch that fails is halved until the entry at fault is alone,
/// so that no other shares its fate.
pub async fn commit_all<E: Entry>(hub: &Hub, entries: &[E]) -> Vec<Result<E::Receipt>> {
    let mut batches: Vec<_> = entries.chunk_by(|one, other| one.organization() == other.organization()).rev().collect();
    let mut receipts = Vec::with_capacity(entries.len());
    while let Some(batch) = batches.pop() {
        match E::commit(hub, &Actor::system(batch[0].organization()), batch).await {
            Ok(given) => receipts.extend(given.into_iter().map(Ok)),
            Err(error) if batch.len() == 1 => receipts.push(Err(error)),
            Err(_) if hub.store.now().await.is_ok() => {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            }
            // The database is away, so none of them is at fault and none would fare better.
            Err(error) => {
                receipts.resize_with(entries.len(), || Err(Error::internal(&error)));
                break;
            }
        }
    }
    receipts
}
