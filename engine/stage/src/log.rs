//! What a run tells its operators. The lines go to the hub, so they must quote nothing from a record.

use std::fmt::{self, Debug, Display};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Info,
    Warning,
    Error,
    /// The message is a statement that the run has given to its back end.
    Query,
}

/// Takes a line's level, its stage and its message. It must not block.
type Sink = dyn Fn(Level, Option<&str>, String) + Send + Sync;

/// The log of one run, or of one of its stages. Cheap to clone. The default, as in a preview, keeps nothing.
#[derive(Clone, Default)]
pub struct Log {
    sink: Option<Arc<Sink>>,
    stage: Option<Arc<str>>,
}

impl Log {
    pub fn new(sink: impl Fn(Level, Option<&str>, String) + Send + Sync + 'static) -> Self {
        Self { sink: Some(Arc::new(sink)), stage: None }
    }

    #[must_use]
    pub fn of_stage(&self, stage: Option<&str>) -> Self {
        Self { sink: self.sink.clone(), stage: stage.map(Arc::from) }
    }

    pub fn info(&self, message: impl Display) {
        self.write(Level::Info, message);
    }

    pub fn warn(&self, message: impl Display) {
        self.write(Level::Warning, message);
    }

    pub fn error(&self, message: impl Display) {
        self.write(Level::Error, message);
    }

    pub fn query(&self, statement: impl Display) {
        self.write(Level::Query, statement);
    }

    fn write(&self, level: Level, message: impl Display) {
        if let Some(sink) = &self.sink {
            sink(level, self.stage.as_deref(), message.to_string());
        }
    }
}

impl Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").field("stage", &self.stage).finish_non_exhaustive()
    }
}
