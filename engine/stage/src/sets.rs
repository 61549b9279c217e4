//! Engines whose pipelines are compiled as a whole and run by another system, with no record passing through.

use std::time::Duration;

use indexmap::IndexMap;
use millrace_model::connection::ConnectionValues;
use millrace_model::{Description, EngineType, Field, Issue, Parameters, Pipeline};
use millrace_record::Record;

use crate::streamsets::Translation;
use crate::{ConnectionEntry, Context, Json, StageError};

/// Each method takes a pipeline that has no boxes, and no stage with a fault that implicit validation finds. A stage
/// whose input is missing is passed over.
pub trait SetEngine: Send + Sync {
    fn engine_type(&self) -> EngineType;

    fn pipeline_settings(&self) -> Vec<Field>;

    /// The types that its pipelines can choose.
    fn connections(&self) -> Vec<ConnectionEntry>;

    /// A pipeline of one origin, which reads one of the contents of such a connection.
    fn reader(&self, connection: &ConnectionValues, item: &[String]) -> Pipeline;

    /// Maps an export's pipeline settings, and may add parameters for what exports lack.
    fn translate(&self, from: &mut Translation, parameters: &mut Parameters);

    /// Touches neither disk nor network.
    fn check(&self, pipeline: &Pipeline, context: &Context) -> Vec<Issue>;

    /// Asks the back end about each stage, and changes nothing. It blocks until `context.stop` at most.
    fn inspect(&self, pipeline: &Pipeline, context: &Context, depth: Depth) -> Inspection;

    /// Runs the pipeline once, on what came after `offsets`, which a round gave or are null. A stop cancels it.
    fn round(&self, pipeline: &Pipeline, context: &Context, offsets: &Json) -> Result<Round, RoundError>;
}

/// How much of the data an inspection may bring to the engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// No value at all, not even as the name of a pivot's column.
    Blind,
    Columns,
    /// This many rows of each output.
    Rows(usize),
}

#[derive(Default)]
pub struct Inspection {
    pub description: Description,
    /// By stage, and then by output.
    pub samples: IndexMap<String, Vec<Vec<Record>>>,
}

#[derive(Debug, Default)]
pub struct Round {
    /// Where the next round is to start. Null if no origin keeps an offset.
    pub offsets: Json,
    /// Rows by origin.
    pub read: Vec<(String, u64)>,
    /// Rows by destination.
    pub written: Vec<(String, u64)>,
    /// Whether an offset has moved, so that another round may find more.
    pub has_moved: bool,
    /// When streaming, the time from the start of one round to that of the next.
    pub interval: Option<Duration>,
}

#[derive(Debug)]
pub struct RoundError {
    pub stage: Option<String>,
    pub error: StageError,
    /// Whether the same round may succeed later, as when the back end was away.
    pub may_pass: bool,
}
