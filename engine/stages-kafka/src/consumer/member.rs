//! One member of a consumer group: its client, the partitions that it holds, and its commits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use millrace_connect::{Waiter, reactor};
use millrace_stage::{Context, Log, StageError};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, ClientContext, Offset as Mark, TopicPartitionList};
use tokio::task::JoinHandle;

use super::offset::{Partition, Positions};
use super::starts::{Facts, list_of};
use crate::cluster::{Owned, Troubles};

/// A checkpoint holds the same offsets, so a commit that takes longer need not hold the run up.
const COMMIT_PATIENCE: Duration = Duration::from_secs(5);
const COMMIT_RETRY: Duration = Duration::from_secs(1);

pub type Client = BaseConsumer<Listener>;

/// The group waits until this is answered, with [`Member::take`] or [`Member::release`].
#[derive(Debug, Clone)]
pub enum Change {
    Given(Vec<Partition>),
    Recalled(Vec<Partition>, Instant),
}

#[derive(Default)]
pub struct Listener {
    pub troubles: Troubles,
    change: Mutex<Option<Change>>,
    is_leaving: AtomicBool,
}

pub struct Member {
    pub client: Owned<Client>,
    /// Each partition that it holds, and the offset that the group has for it.
    held: BTreeMap<Partition, Option<i64>>,
    /// Those in which the group's offset may be moved back.
    rewound: BTreeSet<Partition>,
    /// What a stored checkpoint covers.
    safe: Positions,
    commit: Option<Commit>,
    failed_at: Option<Instant>,
    log: Log,
}

struct Commit {
    offsets: Vec<(Partition, i64)>,
    answer: JoinHandle<KafkaResult<()>>,
}

impl ClientContext for Listener {
    fn error(&self, error: KafkaError, reason: &str) {
        self.troubles.note(&error, reason);
    }
}

impl ConsumerContext for Listener {
    /// The answer needs the network or a checkpoint, so it is left to the origin.
    fn rebalance(&self, client: &Client, event: RDKafkaRespErr, list: &mut TopicPartitionList) {
        let partitions = list.to_topic_map().into_keys().collect();
        let change = match event {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => Change::Given(partitions),
            _ => Change::Recalled(partitions, Instant::now()),
        };
        if self.is_leaving.load(Ordering::SeqCst) {
            decline(client, &change);
        } else {
            *self.change.lock().unwrap_or_else(PoisonError::into_inner) = Some(change);
        }
    }
}

impl Member {
    pub fn new(config: &ClientConfig, context: &Context) -> Result<Self, StageError> {
        let unusable = |error| StageError::new("KAFKA_10", format!("Kafka's client cannot be set up: {error}."));
        let mut client: Client = config.create_with_context(Listener::default()).map_err(unusable)?;
        let bell = context.bell.clone();
        client.set_nonempty_callback(move || bell.ring());
        Ok(Self {
            client: Owned::new(client, Waiter::until_halt(context)),
            held: BTreeMap::new(),
            rewound: BTreeSet::new(),
            safe: Positions::default(),
            commit: None,
            failed_at: None,
            log: context.log.clone(),
        })
    }

    pub fn change(&self) -> Option<Change> {
        self.client.context().change.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn held(&self) -> impl Iterator<Item = &Partition> {
        self.held.keys()
    }

    pub fn is_rewinding(&self) -> bool {
        !self.rewound.is_empty()
    }

    /// Starts to read each partition at the offset beside it.
    pub fn take(&mut self, starts: &[(Facts, i64)]) -> KafkaResult<()> {
        let list = list_of(starts.iter().map(|(facts, start)| (&facts.partition, Mark::Offset(*start))))?;
        self.answered();
        if is_cooperative(&self.client) { self.client.incremental_assign(&list) } else { self.client.assign(&list) }?;
        for (Facts { partition, committed, .. }, start) in starts {
            self.held.insert(partition.clone(), *committed);
            if committed.is_some_and(|committed| *start < committed) {
                self.safe.set(&partition.0, partition.1, *start);
                self.rewound.insert(partition.clone());
            }
        }
        Ok(())
    }

    pub fn release(&mut self) {
        let Some(change) = self.answered() else { return };
        decline(&self.client, &change);
        if let Change::Recalled(partitions, _) = change {
            for partition in partitions {
                self.held.remove(&partition);
                self.rewound.remove(&partition);
            }
        }
    }

    /// Whether all that was read from these is in a checkpoint, and no commit is under way.
    pub fn has_settled(&self, partitions: &[Partition], read: &Positions) -> bool {
        let is_safe = |(topic, number): &Partition| self.safe.get(topic, *number) >= read.get(topic, *number);
        self.commit.is_none() && partitions.iter().all(is_safe)
    }

    pub fn commit(&mut self, safe: Positions, waiter: &Waiter) {
        self.safe = safe;
        if self.commit.is_none() {
            self.send_commit();
            self.await_commit(waiter);
        }
    }

    /// Sees to the offsets that [`Self::commit`] was given and could not commit then. It does not wait.
    pub fn catch_up(&mut self, waiter: &Waiter) {
        match &self.commit {
            Some(commit) if commit.answer.is_finished() => self.await_commit(waiter),
            None if self.failed_at.is_none_or(|at| at.elapsed() > COMMIT_RETRY) => self.send_commit(),
            _ => {}
        }
    }

    fn send_commit(&mut self) {
        let due = |(partition, committed): (&Partition, &Option<i64>)| {
            let safe = self.safe.get(&partition.0, partition.1)?;
            (Some(safe) > *committed || self.rewound.contains(partition)).then(|| (partition.clone(), safe))
        };
        let offsets: Vec<_> = self.held.iter().filter_map(due).collect();
        if !offsets.is_empty() {
            let list = list_of(offsets.iter().map(|(partition, next)| (partition, Mark::Offset(*next))));
            let client = self.client.share();
            let answer = reactor().spawn_blocking(move || client.commit(&list?, CommitMode::Sync));
            self.commit = Some(Commit { offsets, answer });
        }
    }

    fn await_commit(&mut self, waiter: &Waiter) {
        let Some(mut commit) = self.commit.take() else { return };
        match waiter.wait(async { tokio::time::timeout(COMMIT_PATIENCE, &mut commit.answer).await }) {
            Ok(Ok(Ok(Ok(())))) => {
                self.failed_at = None;
                for (partition, next) in commit.offsets {
                    self.rewound.remove(&partition);
                    self.held.entry(partition).and_modify(|committed| *committed = Some(next));
                }
            }
            Ok(Ok(failed)) => {
                if let (Ok(Err(error)), None) = (failed, self.failed_at.replace(Instant::now())) {
                    self.log.warn(format!("The group's offsets were not committed, and will be tried again. {error}."));
                }
            }
            Ok(Err(_)) | Err(_) => self.commit = Some(commit),
        }
    }

    fn answered(&self) -> Option<Change> {
        self.client.context().change.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Drop for Member {
    /// A client cannot close while the group waits for its answer.
    fn drop(&mut self) {
        self.client.context().is_leaving.store(true, Ordering::SeqCst);
        self.release();
    }
}

fn is_cooperative(client: &Client) -> bool {
    matches!(client.rebalance_protocol(), RebalanceProtocol::Cooperative)
}

/// Gives up what is recalled, and takes nothing that is given. It fails only in a client that has failed already.
fn decline(client: &Client, change: &Change) {
    let _ = match change {
        _ if !is_cooperative(client) => client.unassign(),
        Change::Given(_) => client.incremental_assign(&TopicPartitionList::new()),
        Change::Recalled(partitions, _) => list_of(partitions.iter().map(|partition| (partition, Mark::Invalid)))
            .and_then(|list| client.incremental_unassign(&list)),
    };
}
