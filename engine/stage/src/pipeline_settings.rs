//! The settings of a record pipeline as a whole.

use crate::Form;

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
}
