//! What stages do with records.
//!
//! Every method is called on a thread that may block. The runtime applies required fields, preconditions and the
//! on-error policy, and keeps the counts, so a stage holds only its own logic.

use std::any::Any;
use std::time::{Duration, Instant};

use millrace_record::{Record, RecordError};

use crate::{Json, Output, SettingError, StageError};

/// A stage that is ready to run.
pub enum Logic {
    Origin(Box<dyn Origin>),
    Processor(Box<dyn Processor>),
    StatefulProcessor(Box<dyn StatefulProcessor>),
    Destination(Box<dyn Destination>),
}

impl Logic {
    pub fn keeper(&mut self) -> Option<&mut dyn Keeper> {
        if let Self::Destination(destination) = self { destination.keeper() } else { None }
    }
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

    /// Whether `commit` deletes files that records refer to. An error record then keeps its file with it.
    fn deletes_files(&self) -> bool {
        false
    }

    /// How far through the source the reading is, if that can be told.
    fn extent(&self) -> Option<Extent> {
        None
    }

    /// Everything up to this offset is safely stored, so the source may now be acknowledged, archived or deleted.
    /// A crash can come between the checkpoint and this call, so a start commits the restored offset again. In a job
    /// that can fail over, it comes once the hub has the checkpoint, and some offsets are passed over.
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
    /// There is more, after a pause, which the [bell](crate::Bell) cuts short. If that is a second or less, a preview
    /// that has no records yet waits for them.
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

    /// Whether `restore` takes back all that was written after a checkpoint, so that no record is ever there twice.
    fn is_transactional(&self) -> bool {
        false
    }

    /// Whether each batch costs it much, whatever its size. Batches grow only if every ordered stage says so.
    fn prefers_large_batches(&self) -> bool {
        false
    }

    /// If it commits each checkpoint together with what it wrote. A pipeline can have one such destination.
    fn keeper(&mut self) -> Option<&mut dyn Keeper> {
        None
    }

    /// The part of writing that needs no order. Where it can, the runtime then calls this on any core, and
    /// `write_encoded` in place of `write`.
    fn encoder(&self) -> Option<Box<dyn Encoder>> {
        None
    }

    /// Takes what this destination's encoder made.
    fn write_encoded(&mut self, _encoded: Encoded, _output: &mut Output) -> Result<(), StageError> {
        Err(StageError::new("crashed", "This destination has an encoder, but cannot write what that makes."))
    }
}

/// Stores the run's checkpoint in the transaction of its own writes, which makes them exactly once whatever fails.
/// The destination commits nothing in any other way.
pub trait Keeper {
    /// The checkpoint that was last kept under the run's [name](crate::Context::checkpoint_name). It changes nothing,
    /// and comes before `restore`.
    fn recall(&mut self) -> Result<Option<String>, StageError>;

    /// Commits what was written since the last call, and this checkpoint with it. It follows each `prepare`, with no
    /// batch between. If the stored checkpoint is no longer the one last recalled or kept, it commits nothing and fails
    /// with [`StageError::OVERTAKEN`].
    fn keep(&mut self, checkpoint: &str) -> Result<(), StageError>;
}

pub trait Encoder: Send + Sync {
    /// A batch may come in several calls, none of them empty. Each adds to what the one before it made, `so_far`.
    fn encode(&self, records: Vec<Record>, so_far: Option<Encoded>, output: &mut Output) -> Encoded;
}

/// Whatever an encoder and its destination agree on.
pub type Encoded = Box<dyn Any + Send>;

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

    /// Comes just before each `prepare`. A stage gives here what time rather than a record brings about, such as a
    /// finished window, or the event for a file that the last commit named. If `closing`, the run is ending.
    fn tick(&mut self, _closing: bool, _output: &mut Output) -> Result<(), StageError> {
        Ok(())
    }

    /// Describes the state after the batches seen so far. If `closing`, the run is ending; only other stages' last
    /// events can still follow, and then another closing round does too.
    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        Ok(Prepared::default())
    }

    /// The last prepared state is stored, and only a failover will go back behind it.
    fn commit(&mut self) -> Result<(), StageError> {
        Ok(())
    }

    /// When the stage wants a checkpoint even though no batch has come, as to close an idle file. A closing run
    /// goes another round while this time has come.
    fn wake_at(&self) -> Option<Instant> {
        None
    }
}

#[derive(Default)]
pub struct Prepared {
    /// Null if there is nothing to remember. It is sent to the hub, so it must quote nothing from a record, except in
    /// a [courier's](crate::Courier) parcel.
    pub state: Json,
    /// Makes the state durable, as with `fsync`. It runs off the data path, before the checkpoint is stored.
    pub flush: Option<Flush>,
}

pub type Flush = Box<dyn FnOnce() -> Result<(), StageError> + Send>;
