//! The settings of a record pipeline as a whole.

use crate::{Choice, Form};

#[derive(Debug, Form)]
pub struct PipelineSettings {
    /// The most records to read each second. 0 is no limit.
    #[setting(tab = "Execution", default = 0)]
    pub rate_limit: u64,
    /// The zone of dates and times that name none, such as Europe/Berlin. `system` is that of the engine's host.
    #[setting(default = "UTC", required)]
    pub time_zone: String,
    /// Lets expressions bend data as Data Collector does: whole numbers wrap round, and impossible dates roll over.
    #[setting(advanced)]
    pub lenient_expressions: bool,
    /// What a crash may do to a destination that cannot take a write back. Files can, and get each record exactly once.
    #[setting(default = "at_least_once")]
    pub delivery: Delivery,
    /// The form in which the stages that read the pipeline's error records get them.
    #[setting(tab = "Errors", default = "original")]
    pub error_records: ErrorRecords,
    #[setting(flatten)]
    pub retrying: Retrying,
}

#[derive(Debug, Form)]
pub struct Retrying {
    /// How often to start again after a failure before giving up. -1 is for ever. Bad data is never retried.
    #[setting(default = 0, min = -1)]
    pub retry_attempts: i32,
    /// The wait before the first retry. It doubles each time, up to five minutes.
    #[setting(label = "Retry delay (seconds)", default = 15, max = 300)]
    pub retry_delay_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Delivery {
    #[choice(label = "At least once: a crash may repeat records")]
    AtLeastOnce,
    #[choice(label = "At most once: a crash may lose a batch")]
    AtMostOnce,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum ErrorRecords {
    #[choice(label = "As the origin read them")]
    Original,
    #[choice(label = "As the failing stage left them")]
    Stage,
}
