//! Where a stage puts the records of one batch.

use millrace_record::{Record, RecordError};

use crate::Deferred;

#[derive(Default)]
pub struct Output {
    /// For each of the stage's outputs but that for events, in order.
    pub lanes: Vec<Vec<Record>>,
    pub events: Vec<Record>,
    pub rejected: Vec<Rejected>,
    pub deferred: Option<Deferred>,
    pub finish: Option<Finish>,
    /// An origin sets it when a sender waits for the commit. A checkpoint then follows this batch at once.
    pub is_awaited: bool,
    limit: Option<BatchLimit>,
    bytes: usize,
}

#[derive(Debug, Clone)]
pub struct Rejected {
    pub record: Record,
    pub error: RecordError,
}

/// A stage's wish that the run finish after this batch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Finish {
    /// The next run is to read from the beginning.
    pub reset_origin: bool,
}

/// How much an origin may read at a time. A batch ends with the record that reaches either bound.
#[derive(Debug, Clone, Copy)]
pub struct BatchLimit {
    pub records: usize,
    pub bytes: usize,
    /// Whether the origin may [defer](Output::defer) its parsing.
    pub may_defer: bool,
}

/// About how much more room records take than their text does.
const EXPANSION: usize = 8;

impl Output {
    pub fn new(lanes: usize) -> Self {
        Self { lanes: vec![Vec::new(); lanes], ..Self::default() }
    }

    /// An origin's output.
    pub fn limited(limit: BatchLimit) -> Self {
        Self { limit: Some(limit), ..Self::new(1) }
    }

    /// Passes a record to the first output.
    #[inline]
    pub fn emit(&mut self, record: Record) {
        self.emit_to(0, record);
    }

    #[inline(always)]
    pub fn emit_to(&mut self, lane: usize, record: Record) {
        self.weigh(&record);
        self.lanes[lane].push(record);
    }

    /// Passes on a record from [`crate::Context::event`].
    pub fn emit_event(&mut self, event: Record) {
        self.events.push(event);
    }

    /// Hands a record to the stage's on-error policy.
    pub fn reject(&mut self, record: Record, error: RecordError) {
        self.weigh(&record);
        self.rejected.push(Rejected { record, error });
    }

    /// Emits a record that was read, or rejects input that made none.
    #[inline]
    pub fn hand_on(&mut self, item: Result<Record, Box<Rejected>>) {
        match item {
            Ok(record) => self.emit(record),
            Err(rejected) => self.reject(rejected.record, rejected.error),
        }
    }

    /// How many records, and how many bytes of their text, the origin may defer now.
    pub fn room_to_defer(&self) -> Option<(usize, usize)> {
        let limit = self.limit.filter(|limit| limit.may_defer && self.count() == 0 && !self.is_full())?;
        Some((limit.records, limit.bytes / EXPANSION))
    }

    /// Leaves the parsing of this much text to any free core. That fills the batch. `parse` must give the same records
    /// each time that it is called.
    pub fn defer<I>(&mut self, bytes: usize, parse: impl Fn() -> I + Send + Sync + 'static)
    where
        I: Iterator<Item = Result<Record, Box<Rejected>>> + 'static,
    {
        self.bytes += bytes * EXPANSION;
        self.deferred = Some(Deferred::new(parse));
    }

    /// Emitted and rejected records, without events and those that are deferred.
    pub fn count(&self) -> usize {
        self.lanes.iter().map(Vec::len).sum::<usize>() + self.rejected.len()
    }

    /// Roughly the memory that an origin's records take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0 && self.events.is_empty() && self.deferred.is_none()
    }

    pub fn is_full(&self) -> bool {
        let is_reached = |limit: BatchLimit| self.count() >= limit.records || self.bytes >= limit.bytes;
        self.deferred.is_some() || self.limit.is_some_and(is_reached)
    }

    #[inline]
    fn weigh(&mut self, record: &Record) {
        if self.limit.is_some() {
            self.bytes += record.approximate_size();
        }
    }
}
