//! What stages do with records.
//!
//! Every method is called on a thread that may block. The runtime applies required fields, preconditions and the
//! on-error policy, and keeps the counts, so a stage holds only its own logic.

use std::time::{Duration, Instant};

use millrace_record::{Record, RecordError};

use crate::{Json, SettingError, StageError};

/// A stage that is ready to run.
pub enum Logic {
    Origin(Box<dyn Origin>),
    Processor(Box<dyn Processor>),
    StatefulProcessor(Box<dyn StatefulProcessor>),
    Destination(Box<dyn Destination>),
}

pub trait Origin: Send {
    /// Looks at the source and changes nothing. Explicit validation calls this, and so does every start.
    fn check(&self) -> Result<(), SettingError> {
        Ok(())
    }

    /// Called once, before the first read, with the offset of the last checkpoint. Preview passes none, and never commits.
    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError>;

    /// Reads until the source runs dry or `output` [is full](Output::is_full). It never waits for more to arrive.
    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError>;

    /// Where to resume so that exactly the records read so far are skipped. It is sent to the hub.
    fn offset(&self) -> Json;

    /// How far through the source the reading is, if that can be told.
    fn extent(&self) -> Option<Extent> {
        None
    }

    /// Everything up to this offset is safely stored, so the source may now be acknowledged, archived or deleted.
    /// A crash can come between the checkpoint and this call, so a start commits the restored offset again.
    fn commit(&mut self, _offset: &Json) -> Result<(), StageError> {
        Ok(())
    }
}

/// Work done out of the work in sight, in any one unit, such as bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    pub done: u64,
    pub total: u64,
}

/// What an origin expects after the records that it has just given, which may be none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Supply {
    /// Read again at once.
    More,
    /// There is more, after a pause.
    MoreAfter(Duration),
    /// Nothing more for now; look again after this long. `--until-idle` finishes here.
    Idle(Duration),
    /// Nothing more, ever.
    Finished,
}

/// Remembers nothing between records, so batches run through it on all cores at once.
pub trait Processor: Send + Sync {
    fn process(&self, record: Record, output: &mut Output);
}

/// The commonest processor: one that changes a record in place, or refuses it.
pub trait Transform: Send + Sync {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError>;
}

impl<T: Transform> Processor for T {
    fn process(&self, mut record: Record, output: &mut Output) {
        match self.apply(&mut record) {
            Ok(()) => output.emit(record),
            Err(error) => output.reject(record, error),
        }
    }
}

/// Sees batches one at a time, in order.
pub trait StatefulProcessor: Checkpointed {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError>;
}

/// Sees batches one at a time, in order.
pub trait Destination: Checkpointed {
    /// Each record is written, or rejected through `output`.
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError>;
}

/// A stage whose state is part of each checkpoint.
///
/// The calls come as `restore`, then rounds of `prepare`, the flush, the store's write, and `commit`. Batches keep
/// arriving between a `prepare` and its `commit`, but the next `prepare` waits for it.
pub trait Checkpointed: Send {
    /// Looks at what the stage will need and changes nothing. Explicit validation calls this, and so does every start.
    fn check(&self) -> Result<(), SettingError> {
        Ok(())
    }

    /// Goes back to exactly this state: finishes its commit if a crash cut that short, and undoes anything later.
    fn restore(&mut self, _state: Option<&Json>) -> Result<(), StageError> {
        Ok(())
    }

    /// Describes the state after the batches seen so far. If `closing`, no batch follows.
    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        Ok(Prepared::default())
    }

    /// The last prepared state is stored, and no restore will go back behind it.
    fn commit(&mut self) -> Result<(), StageError> {
        Ok(())
    }

    /// When the stage wants a checkpoint even though no batch has come, as to close an idle file.
    fn wake_at(&self) -> Option<Instant> {
        None
    }
}

#[derive(Default)]
pub struct Prepared {
    /// Null if there is nothing to remember. It is sent to the hub, so it must quote nothing from a record.
    pub state: Json,
    /// Makes the state durable, as with `fsync`. It runs off the data path, before the checkpoint is stored.
    pub flush: Option<Flush>,
}

pub type Flush = Box<dyn FnOnce() -> Result<(), StageError> + Send>;

/// Where a stage puts the records of one batch.
#[derive(Debug)]
pub struct Output {
    /// For each of the stage's outputs, in order.
    pub lanes: Vec<Vec<Record>>,
    pub rejected: Vec<Rejected>,
    limit: BatchLimit,
    bytes: usize,
}

#[derive(Debug, Clone)]
pub struct Rejected {
    pub record: Record,
    pub error: RecordError,
}

/// How much an origin may read at a time. A batch ends with the record that reaches either bound.
#[derive(Debug, Clone, Copy)]
pub struct BatchLimit {
    pub records: usize,
    pub bytes: usize,
}

impl Output {
    pub fn new(lanes: usize) -> Self {
        let limit = BatchLimit { records: usize::MAX, bytes: usize::MAX };
        Self { lanes: vec![Vec::new(); lanes], rejected: Vec::new(), limit, bytes: 0 }
    }

    /// An origin's output.
    pub fn limited(limit: BatchLimit) -> Self {
        Self { limit, ..Self::new(1) }
    }

    /// Passes a record to the first output.
    pub fn emit(&mut self, record: Record) {
        self.emit_to(0, record);
    }

    pub fn emit_to(&mut self, lane: usize, record: Record) {
        self.weigh(&record);
        self.lanes[lane].push(record);
    }

    /// Hands a record to the stage's on-error policy.
    pub fn reject(&mut self, record: Record, error: RecordError) {
        self.weigh(&record);
        self.rejected.push(Rejected { record, error });
    }

    /// Emitted and rejected records.
    pub fn count(&self) -> usize {
        self.lanes.iter().map(Vec::len).sum::<usize>() + self.rejected.len()
    }

    /// Roughly the memory that an origin's records take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_full(&self) -> bool {
        self.count() >= self.limit.records || self.bytes >= self.limit.bytes
    }

    fn weigh(&mut self, record: &Record) {
        if self.limit.bytes != usize::MAX {
            self.bytes += record.approximate_size();
        }
    }
}
