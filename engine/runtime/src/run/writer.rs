//! The second half of a run: batches through the ordered stages, and checkpoints beside them.

use std::sync::Arc;
use std::time::Duration;

use millrace_model::Feed;
use millrace_protocol::Outcome;
use millrace_record::Record;
use millrace_stage::{Context, Delivery, Extent, Finish};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::blocking::Blocking;
use super::confirmed::Confirmed;
use super::ordered::OrderedStages;
use super::reader::{Arrival, Processed, Source};
use super::{Run, kept};
use crate::batch::{Batch, ORIGIN};
use crate::fault::Fault;
use crate::lifecycle;
use crate::plan::Node;
use crate::store::{Offset, Stored};

/// A durable write takes some milliseconds, so one for each batch would cap the rate.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(250);

pub struct Writer {
    run: Run,
    stages: Blocking<OrderedStages>,
    nodes: Arc<[Node]>,
    source: Option<Blocking<Source>>,
    /// If there is one, the source's commits wait for it.
    confirmed: Option<Confirmed>,
    /// That of the pipeline itself.
    context: Context,
    /// At most once, with a destination that cannot take a write back: the offset is stored before each batch.
    stores_offset_first: bool,
    has_keeper: bool,
    /// Whether a sender waits for the next checkpoint.
    is_awaited: bool,
    /// Whether records were read after the last checkpoint began.
    has_uncommitted: bool,
    finish: Option<Finish>,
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
    pub async fn restore(run: Run, mut stages: OrderedStages, context: Context, stored: Stored) -> Result<Self, Fault> {
        let (nodes, has_keeper, stages) = (stages.nodes.clone(), stages.has_keeper(), Blocking::new(stages));
        let next = stages.call(move |stages| stages.restore(&stored).map(|()| stored)).await?;
        let now = Instant::now();
        Ok(Self {
            confirmed: Confirmed::of(&run.options),
            run,
            stages,
            nodes,
            source: None,
            context,
            stores_offset_first: false,
            has_keeper,
            is_awaited: false,
            has_uncommitted: false,
            finish: None,
            next,
            extent: None,
            // A first checkpoint comes soon, so that restored stages get to commit and to say when to wake them.
            wanted_at: Some(now),
            last_begun: now,
            storing: None,
        })
    }

    /// Sends the start event, before anything is read.
    pub async fn start(&mut self, source: Blocking<Source>, delivery: Delivery) -> Result<(), Fault> {
        self.source = Some(source);
        if self.confirmed.is_none() {
            self.commit_source(self.next.snapshot.offset.clone()).await?;
        }
        let are_transactional = self.stages.call(|stages| Ok(stages.are_transactional())).await?;
        self.stores_offset_first = delivery == Delivery::AtMostOnce && !are_transactional;
        self.announce(lifecycle::start(&self.context)).await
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
            if self.finish.is_some() {
                break Ok(Outcome::Finished);
            }
            let interval = if self.is_awaited { Duration::ZERO } else { CHECKPOINT_INTERVAL };
            let due = self.wanted_at.filter(|_| self.storing.is_none()).map(|at| at.max(self.last_begun + interval));
            tokio::select! {
                biased;
                Some(stored) = async { Some(self.storing.as_mut()?.await) } => {
                    self.storing = None;
                    self.commit(stored??).await?;
                }
                Some(offset) = async { self.confirmed.as_mut()?.next_offset().await } => self.commit_source(Some(offset)).await?,
                () = tokio::time::sleep_until(due.unwrap_or(self.last_begun)), if due.is_some() => self.begin_checkpoint(false).await?,
                arrival = arrivals.recv() => match arrival {
                    Some(Arrival::Batch(processing)) => match processing.result().await {
                        Ok(processed) => self.take(processed).await?,
                        Err(fault) => break Err(fault),
                    },
                    Some(Arrival::End(ended)) => break ended,
                    None => break Err(Fault::new("crashed", "Reading ended without a reason. This is a fault in Millrace.")),
                },
            }
        };
        // Even after a fault of the first half, every batch that got this far is whole, and is kept.
        if let Ok(outcome) = &ended {
            self.announce(lifecycle::stop(&self.context, outcome)).await?;
            self.next.snapshot.outcome = Some(outcome.clone()).filter(|outcome| *outcome == Outcome::Finished);
        }
        self.close().await?;
        self.commit_last_offset().await?;
        if self.finish.is_some_and(|finish| finish.reset_origin) {
            // Only now, since the origin had to commit its last offset first.
            self.next.snapshot.offset = None;
            self.close().await?;
        }
        ended
    }

    /// Marks the run as failed, keeps the record that caused it, and sends the stop event if there was a start event.
    pub async fn note(&mut self, fault: &Fault) -> Result<(), Fault> {
        let outcome = Outcome::Failed(fault.failure().clone());
        if let (Some(stage), Some(culprit)) = (fault.failure().stage.clone(), fault.culprit().cloned()) {
            let counts = &mut self.next.snapshot.counts;
            counts.records.error += 1;
            counts.stages.entry(stage.clone()).or_default().error += 1;
            self.stages.call(move |stages| stages.log_error(&stage, &culprit)).await?;
        }
        self.next.snapshot.outcome = Some(outcome.clone());
        // Stored first, since whatever failed may fail the stop event too.
        self.close().await?;
        if self.run.progress.borrow().started {
            self.announce(lifecycle::stop(&self.context, &outcome)).await
        } else {
            Ok(())
        }
    }

    /// Takes the last checkpoints. Closing one stage can bring an event for another, which must then close again.
    pub async fn close(&mut self) -> Result<(), Fault> {
        for _ in 0..=self.nodes.len() {
            self.checkpoint(true).await?;
            if self.wanted_at.is_none_or(|at| at > Instant::now()) {
                break;
            }
        }
        Ok(())
    }

    async fn take(&mut self, processed: Processed) -> Result<(), Fault> {
        let Processed { batch, offset, extent, is_awaited, has_events, memory, underway, place } = processed;
        // What acts on an event, such as a query after a file, counts on the earlier batches being in their destinations.
        match (has_events, self.has_uncommitted) {
            (true, true) => self.checkpoint(false).await?,
            (true, false) => self.finish_checkpoint().await?,
            (false, _) => {}
        }
        if self.stores_offset_first {
            self.finish_checkpoint().await?;
            self.next.snapshot.offset = Some(offset.clone());
            self.checkpoint(false).await?;
        }
        self.has_uncommitted |= batch.counts[ORIGIN].input > 0;
        self.apply(batch, None).await?;
        drop((memory, underway, place));
        self.is_awaited |= is_awaited;
        (self.next.snapshot.offset, self.extent, self.wanted_at) = (Some(offset), extent, Some(self.last_begun));
        Ok(())
    }

    async fn announce(&mut self, event: (Feed, Record)) -> Result<(), Fault> {
        let mut batch = Batch::new(&self.nodes);
        batch.lifecycle = Some(event);
        self.apply(batch, None).await
    }

    async fn apply(&mut self, mut batch: Batch, tick: Option<bool>) -> Result<(), Fault> {
        let mut counts = std::mem::take(&mut self.next.snapshot.counts);
        let mut tallies = std::mem::take(&mut self.next.tallies);
        let (watch, meters) = (self.run.watch.clone(), self.run.meters.clone());
        let apply = move |stages: &mut OrderedStages| {
            let applied = stages.apply(&mut batch, tick);
            batch.finish_capture(&stages.nodes, applied.as_ref().err());
            applied?;
            batch.add_to(&stages.nodes, &mut counts);
            batch.sightings.drain(..).for_each(|sighting| tallies.add(sighting, &watch.rules));
            meters.iter().for_each(|meters| meters.note(&stages.nodes, &batch));
            Ok((counts, tallies, batch.finish))
        };
        let (counts, tallies, finish) = self.stages.call(apply).await?;
        (self.next.snapshot.counts, self.next.tallies, self.finish) = (counts, tallies, self.finish.or(finish));
        Ok(())
    }

    async fn checkpoint(&mut self, closing: bool) -> Result<(), Fault> {
        self.finish_checkpoint().await?;
        self.begin_checkpoint(closing).await?;
        self.finish_checkpoint().await
    }

    async fn begin_checkpoint(&mut self, closing: bool) -> Result<(), Fault> {
        self.apply(Batch::new(&self.nodes), Some(closing)).await?;
        let mut prepared = self.stages.call(move |stages| stages.prepare(closing)).await?;
        (self.wanted_at, self.is_awaited, self.last_begun) = (None, false, Instant::now());
        self.has_uncommitted = false;
        self.next.position.sequence += 1;
        self.next.error_log = prepared.error_log.take();
        self.next.snapshot.states = std::mem::take(&mut prepared.states);
        self.next.snapshot.closed = closing;
        self.next.snapshot.has_read |= self.next.snapshot.offset.is_some();
        let (store, stored) = (self.run.store.clone(), self.next.clone());
        if self.has_keeper {
            // No batch may get into the transaction meanwhile, and what the checkpoint describes must be durable first.
            let (others, text) = (std::mem::take(&mut prepared), kept::text(&stored));
            self.stages.call(move |stages| others.flush().and_then(|()| stages.keep(&text))).await?;
        }
        self.storing = Some(tokio::task::spawn_blocking(move || {
            prepared.flush()?;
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
        self.commit_source(stored.snapshot.offset.filter(|_| self.confirmed.is_none())).await
    }

    async fn commit_last_offset(&mut self) -> Result<(), Fault> {
        let (Some(confirmed), Some(offset)) = (&mut self.confirmed, &self.next.snapshot.offset) else { return Ok(()) };
        self.run.progress.send_modify(|progress| progress.awaits_hub = true);
        let is_confirmed = confirmed.reaches(self.next.position).await;
        self.commit_source(is_confirmed.then(|| offset.clone())).await
    }

    async fn commit_source(&mut self, offset: Option<Offset>) -> Result<(), Fault> {
        let (Some(source), Some(offset)) = (&self.source, offset) else { return Ok(()) };
        let permit = self.context.permit.clone();
        source.call(move |source| permit.check().map_err(Fault::from).and_then(|()| source.commit(&offset))).await
    }
}
