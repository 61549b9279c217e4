//! What the origins share: batches, when the offset is shown, and how a failure ends the reading.

use std::time::{Duration, Instant};

use millrace_stage::{Context, Json, Logic, Origin, Output, SettingError, StageError, Supply, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// How often the offset follows a log that makes no records. A checkpoint may itself be written to that log, so to
/// follow it at once would never end.
const QUIET_INTERVAL: Duration = Duration::from_secs(5);
/// A commit waits for the read that is under way, which may be passing over a great deal.
const LONGEST_READ: Duration = Duration::from_millis(250);

/// One database's log, as an origin's settings describe it.
pub trait Log: Send + 'static {
    type Offset: Serialize + DeserializeOwned;
    type Reader: Reader<Offset = Self::Offset>;

    fn check(&self, context: &Context) -> Result<(), SettingError>;

    /// Every change that is committed after this returns will be read.
    fn open(&self, offset: Option<Self::Offset>, context: &Context) -> Result<Self::Reader, StageError>;
}

pub trait Reader: Send {
    type Offset;

    /// Does a small piece of work. Also after an error, the offset is that after the records in `output`.
    fn advance(&mut self, output: &mut Output) -> Result<Advance, StageError>;

    fn offset(&self) -> &Self::Offset;

    /// The server may forget what is before it.
    fn acknowledge(&mut self, _offset: Self::Offset) {}
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advance {
    Made,
    /// What comes next needs an empty batch.
    Deferred,
    /// The server has more, which has not arrived yet.
    Behind,
    /// All that the log held when it was opened has been read, and nothing else has arrived.
    CaughtUp,
    Finished,
}

struct CaptureOrigin<L: Log> {
    log: L,
    batch_size: usize,
    context: Context,
    reader: Option<L::Reader>,
    shown: Json,
    shown_at: Option<Instant>,
    has_caught_up: bool,
    /// It waits for the records before it to be handed on.
    failure: Option<StageError>,
}

pub fn logic<L: Log>(log: L, batch_size: usize, context: &Context) -> Logic {
    Logic::Origin(Box::new(CaptureOrigin {
        log,
        batch_size,
        context: context.clone(),
        reader: None,
        shown: Json::Null,
        shown_at: None,
        has_caught_up: false,
        failure: None,
    }))
}

impl<L: Log> Origin for CaptureOrigin<L> {
    fn check(&self) -> Result<(), SettingError> {
        self.log.check(&self.context)
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        // A new start is shown only by the first read, so that the run sees it as a move and stores it.
        self.shown = offset.cloned().unwrap_or_default();
        match self.log.open(parse(&self.shown)?, &self.context) {
            Ok(reader) => self.reader = Some(reader),
            Err(_) if self.context.stop.is_cancelled() => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let Some(reader) = self.reader.as_mut().filter(|_| !self.context.stop.is_cancelled()) else {
            return Ok(Supply::MoreAfter(Duration::from_secs(1)));
        };
        self.failure.take().map_or(Ok(()), Err)?;
        let (started, mut advance) = (Instant::now(), Advance::Made);
        let is_overdue = || !self.context.is_preview && started.elapsed() > LONGEST_READ;
        while advance == Advance::Made && !is_complete(output, self.batch_size) && !is_overdue() {
            advance = reader.advance(output).unwrap_or_else(|error| {
                self.failure = Some(error);
                Advance::Deferred
            });
        }
        let first_catches_up = advance == Advance::CaughtUp && !std::mem::replace(&mut self.has_caught_up, true);
        if !output.is_empty() || first_catches_up || self.shown_at.is_none_or(|at| at.elapsed() >= QUIET_INTERVAL) {
            (self.shown, self.shown_at) = (json!(reader.offset()), Some(Instant::now()));
        }
        Ok(match advance {
            Advance::Made | Advance::Deferred => Supply::More,
            Advance::Behind => Supply::MoreAfter(Duration::from_millis(200)),
            Advance::CaughtUp => Supply::Idle(Duration::from_secs(1)),
            Advance::Finished => Supply::Finished,
        })
    }

    fn offset(&self) -> Json {
        self.shown.clone()
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        if let (Some(reader), Some(offset)) = (&mut self.reader, parse(offset)?) {
            reader.acknowledge(offset);
        }
        Ok(())
    }
}

fn is_complete(output: &Output, batch_size: usize) -> bool {
    output.is_full() || output.count() >= batch_size || !output.events.is_empty()
}

fn parse<O: DeserializeOwned>(offset: &Json) -> Result<Option<O>, StageError> {
    let unreadable = |_| StageError::new("bad_offset", "The saved offset cannot be understood. Reset the origin.");
    Option::deserialize(offset).map_err(unreadable)
}
