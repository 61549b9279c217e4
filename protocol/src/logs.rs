//! What runs and engines log. The hub keeps it, so it quotes no record and no secret.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub const LOG_LINES_PER_JOB: u64 = 30_000;
/// Of the lines that concern no job.
pub const LOG_LINES_PER_ENGINE: u64 = 5_000;
/// A longer message is cut off.
pub const MAX_LOG_MESSAGE_CHARS: usize = 2_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    /// A version 7 UUID in 32 digits, from the engine. Ids sort by age, and a line that is sent twice is kept once.
    pub id: String,
    /// By the engine's clock.
    pub at: i64,
    pub level: LogLevel,
    /// None in a line about the engine itself.
    pub job: Option<String>,
    /// The run's id. A replay's lines have neither a run nor an instance.
    pub run: Option<String>,
    pub instance: Option<u32>,
    /// The stage's id in the expanded pipeline. None in a line about the pipeline as a whole.
    pub stage: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogLevel {
    #[default]
    Info,
    Warning,
    Error,
}

impl LogLevel {
    pub const ALL: [Self; 3] = [Self::Info, Self::Warning, Self::Error];

    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// Keeps the lines of this level and the graver ones.
    #[param(inline)]
    pub level: Option<LogLevel>,
    pub stage: Option<String>,
    pub instance: Option<u32>,
    /// A run's id.
    pub run: Option<String>,
    /// Keeps the lines whose message holds this text, in any case.
    pub search: Option<String>,
    /// Keeps the lines that are older than the one with this id.
    pub before: Option<String>,
    /// 200 unless given, and 1,000 at most. A download has no limit.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LogPage {
    /// The newest that match, oldest first.
    pub lines: Vec<LogLine>,
    pub has_older: bool,
}
