//! The second half of a run: batches through the ordered stages, and checkpoints beside them.

use std::time::Duration;

use millrace_protocol::Outcome;
use millrace_stage::Extent;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::Run;
use super::blocking::Blocking;
use super::ordered::OrderedStages;
use super::reader::{Arrival, Processed, Source};
use crate::fault::Fault;
use crate::store::Stored;

/// A durable write takes some milliseconds, so one for each batch would cap the rate.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(250);

pub struct Writer {
    run: Run,
    stages: Blocking<OrderedStages>,
    source: Option<Blocking<Source>>,
    /// The next checkpoint, as of the last batch that was finished.
    next: Stored,
    extent: Option<Extent>,
    /// When a checkpoint is wanted, for a batch or by a stage.
    wanted_at: Option<Instant>,
    last_begun: Instant,
    /// The checkpoint that is being flushed and stored while batches go on.
    storing: Option<JoinHandle<Result<Stored, Fault>>>,
}

impl Writer {
    pub async fn restore(
        run: Run,
        stages: OrderedStages,
        source: Option<Blocking<Source>>,
        stored: Stored,
    ) -> Result<Self, Fault> {
        let stages = Blocking::new(stages);
        let next = stages.call(move |stages| stages.restore(&stored).map(|()| stored)).await?;
        // A first checkpoint comes soon, so that restored stages get to commit and to say when to wake them.
        let now = Instant::now();
        Ok(Self { run, stages, source, next, extent: None, wanted_at: Some(now), last_begun: now, storing: None })
    }

    pub async fn write(mut self, mut arrivals: mpsc::Receiver<Arrival>) -> Result<Outcome, Fault> {
        let ended = self.write_batches(&mut arrivals).await;
        if let Some(storing) = self.storing.take() {
            // Whatever went wrong, that write must not land after a later one.
            let _ = storing.await;
        }
        ended
    }

    async fn write_batches(&mut self, arrivals: &mut mpsc::Receiver<Arrival>) -> Result<Outcome, Fault> {
        let ended = loop {
            let due = self
                .wanted_at
                .filter(|_| self.storing.is_none())
                .map(|at| at.max(self.last_begun + CHECKPOINT_INTERVAL));
            tokio::select! {
                biased;
                Some(stored) = async { Some(self.storing.as_mut()?.await) } => {
                    self.storing = None;
                    self.commit(stored??).await?;
                }
                () = tokio::time::sleep_until(due.unwrap_or(self.last_begun)), if due.is_some() => self.begin_checkpoint(false).await?,
                arrival = arrivals.recv() => match arrival {
                    Some(Arrival::Batch(processing)) => match processing.await.map_err(Fault::from).flatten() {
                        Ok(processed) => self.apply(processed).await?,
                        Err(fault) => break Err(fault),
                    },
                    Some(Arrival::End(ended)) => break ended,
                    None => break Err(Fault::new("crashed", "Reading ended without a reason. This is a fault in Millrace.")),
                },
            }
        };
        // Even after a fault of the first half, every batch that got this far is whole, and is kept.
        if matches!(ended, Ok(Outcome::Finished)) {
            self.next.snapshot.outcome = Some(Outcome::Finished);
        }
        self.close().await?;
        ended
    }

    /// Marks the run as failed, and keeps the record that caused it.
    pub async fn note(&mut self, fault: &Fault) -> Result<(), Fault> {
        self.next.snapshot.outcome = Some(Outcome::Failed(fault.failure().clone()));
        let (Some(stage), Some(culprit)) = (fault.failure().stage.clone(), fault.culprit().cloned()) else {
            return Ok(());
        };
        let counts = &mut self.next.snapshot.counts;
        counts.records.error += 1;
        counts.stages.entry(stage.clone()).or_default().error += 1;
        self.stages.call(move |stages| stages.log_error(&stage, &culprit)).await
    }

    /// Takes the last checkpoint.
    pub async fn close(&mut self) -> Result<(), Fault> {
        self.finish_checkpoint().await?;
        self.begin_checkpoint(true).await?;
        self.finish_checkpoint().await
    }

    async fn apply(&mut self, mut processed: Processed) -> Result<(), Fault> {
        let mut counts = std::mem::take(&mut self.next.snapshot.counts);
        let apply = move |stages: &mut OrderedStages| {
            stages.apply(&mut processed.batch)?;
            processed.batch.add_to(&stages.nodes, &mut counts);
            drop(processed.memory);
            Ok((counts, processed.offset, processed.extent))
        };
        let (counts, offset, extent) = self.stages.call(apply).await?;
        (self.next.snapshot.counts, self.next.snapshot.offset, self.extent) = (counts, Some(offset), extent);
        self.wanted_at = Some(self.last_begun);
        Ok(())
    }

    async fn begin_checkpoint(&mut self, closing: bool) -> Result<(), Fault> {
        let prepared = self.stages.call(move |stages| stages.prepare(closing)).await?;
        (self.wanted_at, self.last_begun) = (None, Instant::now());
        self.next.position.sequence += 1;
        self.next.error_log = prepared.error_log;
        self.next.snapshot.states = prepared.states;
        self.next.snapshot.closed = closing;
        let (store, stored) = (self.run.store.clone(), self.next.clone());
        self.storing = Some(tokio::task::spawn_blocking(move || {
            for (stage, flush) in prepared.flushes {
                flush().map_err(|error| match stage {
                    Some(stage) => Fault::of_stage(&stage, error),
                    None => error.into(),
                })?;
            }
            store.save(&stored)?;
            Ok(stored)
        }));
        Ok(())
    }

    async fn finish_checkpoint(&mut self) -> Result<(), Fault> {
        match self.storing.take() {
            Some(storing) => self.commit(storing.await??).await,
            None => Ok(()),
        }
    }

    async fn commit(&mut self, stored: Stored) -> Result<(), Fault> {
        let wake_at = self.stages.call(|stages| stages.commit().map(|()| stages.wake_at())).await?;
        self.wanted_at = self.wanted_at.or(wake_at.map(Instant::from_std));
        self.run.publish(&stored, self.extent);
        match (&self.source, stored.snapshot.offset) {
            (Some(source), Some(offset)) => source.call(move |source| source.commit(&offset)).await,
            _ => Ok(()),
        }
    }
}
