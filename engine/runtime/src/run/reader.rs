//! The first half of a run: reading batches, and passing each through the unordered stages on any free core.

use std::sync::Arc;
use std::time::Duration;

use millrace_protocol::Outcome;
use millrace_stage::{BatchLimit, Bell, Extent, Origin, Output, StageError, Supply};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::Instant;

use super::Run;
use super::blocking::{Blocking, blocking};
use super::lead::{Lead, Place};
use super::throttle::Throttle;
use super::unordered::{self, Unordered};
use crate::batch::{Batch, ORIGIN};
use crate::cores::Pending;
use crate::fault::Fault;
use crate::plan::Node;
use crate::store::Offset;
use crate::watch::{Capture, Underway};

const BATCH_RECORDS: usize = 1_000;
const LARGE_BATCH_RECORDS: usize = 8_000;
const BATCH_BYTES: u32 = 2 * 1024 * 1024;

/// What the reader queues for the writer, in the order of reading.
pub enum Arrival {
    Batch(Pending<Processed>),
    End(Result<Outcome, Fault>),
}

/// A batch that only the ordered stages have yet to see.
pub struct Processed {
    pub batch: Batch,
    /// The offset just after it.
    pub offset: Offset,
    pub extent: Option<Extent>,
    pub is_awaited: bool,
    /// Whether stages are to read events that the origin gave in it.
    pub has_events: bool,
    /// Its share of the engine's budget, which is given back when it is dropped.
    pub memory: Option<OwnedSemaphorePermit>,
    pub underway: Underway,
    pub place: Place,
}

pub struct Reader {
    pub run: Run,
    pub source: Blocking<Source>,
    pub nodes: Arc<[Node]>,
    pub unordered: Arc<[(usize, Unordered)]>,
    pub rate_limit: u64,
    pub bell: Bell,
    pub reads_large_batches: bool,
    pub lead: Arc<Lead>,
    pub batches: mpsc::Sender<Arrival>,
}

impl Reader {
    pub async fn read(self) {
        let ended = self.read_batches().await;
        // If the writer has gone, it has a fault of its own to report.
        let _ = self.batches.send(Arrival::End(ended)).await;
    }

    async fn read_batches(&self) -> Result<Outcome, Fault> {
        let Run { runtime, stop, options, watch, .. } = &self.run;
        let mut throttle = Throttle::new(self.rate_limit, Instant::now());
        // The throttle has to know how many records were read, and text that is still unparsed does not tell.
        let may_defer = self.rate_limit == 0;
        let records =
            throttle.batch_records(if self.reads_large_batches { LARGE_BATCH_RECORDS } else { BATCH_RECORDS });
        let limit = BatchLimit { records, bytes: BATCH_BYTES as usize, may_defer };
        loop {
            // The queue comes first, so that a pipeline with a slow destination holds no memory that it is not using.
            let room = async {
                let (place, sender) = (self.lead.place().await, self.batches.reserve().await.ok()?);
                Some((place, sender, runtime.bytes.clone().acquire_many_owned(BATCH_BYTES).await.ok()?))
            };
            let Some((place, sender, mut memory)) = stop.run_until_cancelled(room).await.flatten() else {
                return Ok(Outcome::Stopped);
            };
            let capture = if watch.snapshots.is_wanted() { self.claim_snapshot().await? } else { None };
            let limit = capture.as_ref().map_or(limit, |capture| self.limit_for(capture));
            let reading = self.source.call(move |source| source.read(limit)).await?;
            let (supply, records) = (reading.supply, reading.output.count());
            let used = memory.split(reading.output.bytes().min(memory.num_permits()));
            drop(memory);
            let capture = capture.filter(|_| records > 0);
            if !reading.output.is_empty() || reading.has_moved {
                sender.send(Arrival::Batch(self.process(reading, place.filled(), used, capture)));
            } else {
                drop((place, sender));
            }
            let pause = match supply {
                Supply::Finished => return Ok(Outcome::Finished),
                Supply::Idle(_) if options.until_idle && !stop.is_cancelled() => return Ok(Outcome::Finished),
                Supply::More => Duration::ZERO,
                Supply::MoreAfter(pause) | Supply::Idle(pause) => pause,
            };
            let now = Instant::now();
            let allowed_at = throttle.next_read(records, now);
            if !pause.is_zero() {
                stop.run_until_cancelled(tokio::time::timeout(pause, self.bell.rung())).await;
            }
            if allowed_at > now {
                stop.run_until_cancelled(tokio::time::sleep_until(allowed_at)).await;
            }
        }
    }

    async fn claim_snapshot(&self) -> Result<Option<Capture>, Fault> {
        let snapshots = self.run.watch.snapshots.clone();
        blocking(move || Ok(snapshots.claim())).await
    }

    /// Under a rate limit, a snapshot gets one second's records at most.
    fn limit_for(&self, capture: &Capture) -> BatchLimit {
        let allowed = usize::try_from(self.rate_limit).ok().filter(|&rate| rate > 0).unwrap_or(usize::MAX);
        BatchLimit { records: capture.records.min(allowed), bytes: BATCH_BYTES as usize, may_defer: false }
    }

    fn process(
        &self,
        reading: Reading,
        place: Place,
        memory: Option<OwnedSemaphorePermit>,
        capture: Option<Capture>,
    ) -> Pending<Processed> {
        let underway = self.run.watch.batches.begin();
        let (nodes, work) = (self.nodes.clone(), self.unordered.clone());
        self.run.runtime.cores.spawn(move || {
            let is_awaited = reading.output.is_awaited;
            let has_events = nodes[ORIGIN].gives_events && !reading.output.events.is_empty();
            let batch = unordered::pass(&nodes, &work, reading.output, reading.busy, capture)?;
            Ok(Processed {
                batch,
                offset: reading.offset,
                extent: reading.extent,
                is_awaited,
                has_events,
                memory,
                underway,
                place,
            })
        })
    }
}

/// The origin, which the reader reads and the writer commits.
pub struct Source {
    id: String,
    origin: Box<dyn Origin>,
    offset: Offset,
}

struct Reading {
    output: Output,
    supply: Supply,
    offset: Offset,
    has_moved: bool,
    extent: Option<Extent>,
    busy: Duration,
}

impl Source {
    pub fn new(node: &Node, origin: Box<dyn Origin>) -> Self {
        Self {
            id: node.id.clone(),
            offset: Offset { origin_type: node.stage_type.clone(), value: origin.offset() },
            origin,
        }
    }

    pub fn restore(&mut self, stored: Option<&Offset>) -> Result<(), Fault> {
        if let Some(other) = stored.filter(|stored| stored.origin_type != self.offset.origin_type) {
            let (theirs, remedy) = (&other.origin_type, "Reset the origin, or use another state folder.");
            let message = format!("The saved offset is that of a `{theirs}` origin. {remedy}");
            return Err(self.fault(StageError::new("foreign_offset", message)));
        }
        self.origin.restore(stored.map(|stored| &stored.value)).map_err(|error| self.fault(error))?;
        self.offset.value = self.origin.offset();
        Ok(())
    }

    pub fn commit(&mut self, offset: &Offset) -> Result<(), Fault> {
        self.origin.commit(&offset.value).map_err(|error| self.fault(error))
    }

    fn read(&mut self, limit: BatchLimit) -> Result<Reading, Fault> {
        let (started, mut output) = (Instant::now(), Output::limited(limit));
        let supply = self.origin.read(&mut output).map_err(|error| self.fault(error))?;
        let before = std::mem::replace(&mut self.offset.value, self.origin.offset());
        let (offset, has_moved) = (self.offset.clone(), before != self.offset.value);
        Ok(Reading { output, supply, offset, has_moved, extent: self.origin.extent(), busy: started.elapsed() })
    }

    fn fault(&self, error: StageError) -> Fault {
        Fault::of_stage(&self.id, error)
    }
}
