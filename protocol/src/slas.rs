//! Data SLAs: what a topology's jobs are expected to deliver.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Named, span_in_words};

pub const MAX_SLAS: u64 = 100;
pub const MAX_SLA_JOBS: usize = 100;
pub const SLA_WINDOW_SECONDS: (u32, u32) = (5, 31 * 24 * 3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlaMeasure {
    /// In records written a second.
    LeastThroughput,
    MostThroughput,
    /// In error records for each hundred that are read.
    LeastErrorRate,
    MostErrorRate,
    /// Some record is written in each window.
    Freshness,
}

impl SlaMeasure {
    pub const ALL: [Self; 5] =
        [Self::LeastThroughput, Self::MostThroughput, Self::LeastErrorRate, Self::MostErrorRate, Self::Freshness];

    pub fn label(self) -> &'static str {
        match self {
            Self::LeastThroughput => "Least throughput",
            Self::MostThroughput => "Most throughput",
            Self::LeastErrorRate => "Least error rate",
            Self::MostErrorRate => "Most error rate",
            Self::Freshness => "Freshness",
        }
    }

    pub fn is_error_rate(self) -> bool {
        matches!(self, Self::LeastErrorRate | Self::MostErrorRate)
    }

    /// A limit or a measured value, with its unit.
    pub fn in_words(self, value: f64) -> String {
        // Three digits tell a value from its limit, however small both are.
        let scale = if value > 0.0 { 10_f64.powi((2 - value.log10().floor() as i32).clamp(0, 9)) } else { 1.0 };
        let rounded = (value * scale).round() / scale;
        match self {
            Self::Freshness => format!("{} without a record", span_in_words(value as u64)),
            _ if self.is_error_rate() => format!("{rounded}% errors"),
            _ => format!("{rounded} records/s"),
        }
    }
}

/// What is expected of each of an SLA's jobs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Objective {
    pub measure: SlaMeasure,
    /// Freshness has none.
    pub limit: Option<f64>,
    pub window_seconds: u32,
    /// Otherwise a job that is stopped counts as delivering nothing.
    #[serde(default)]
    pub only_while_active: bool,
}

impl std::fmt::Display for Objective {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (limit, window) =
            (self.measure.in_words(self.limit.unwrap_or(0.0)), span_in_words(self.window_seconds.into()));
        match self.measure {
            SlaMeasure::LeastThroughput | SlaMeasure::LeastErrorRate => write!(f, "at least {limit} over {window}"),
            SlaMeasure::MostThroughput | SlaMeasure::MostErrorRate => write!(f, "at most {limit} over {window}"),
            SlaMeasure::Freshness => write!(f, "a record at least every {window}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewSla {
    pub label: String,
    /// The ids of jobs on the topology's map. Each is judged by itself.
    pub jobs: Vec<String>,
    #[serde(flatten)]
    pub objective: Objective,
    /// Said in its alerts, ahead of what was measured.
    #[serde(default)]
    pub alert_text: String,
    #[serde(default)]
    pub disabled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sla {
    pub id: String,
    pub topology: String,
    pub label: String,
    #[serde(flatten)]
    pub objective: Objective,
    pub alert_text: String,
    pub disabled: bool,
    /// Those that the caller may read.
    pub jobs: Vec<SlaJob>,
    /// How many more it has. An edit leaves those in place.
    pub hidden_jobs: u32,
}

impl Sla {
    /// What to send to keep it as it is.
    pub fn unchanged(self) -> NewSla {
        let (jobs, Self { label, objective, alert_text, disabled, .. }) =
            (self.jobs.iter().map(|watched| watched.job.id.clone()).collect(), self);
        NewSla { label, jobs, objective, alert_text, disabled }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SlaJob {
    pub job: Named,
    pub state: SlaState,
    /// Over the latest window, or as much of it as has passed. For freshness, the seconds since the last record.
    pub value: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlaState {
    /// The SLA is disabled, the job has left the map, or it is stopped and is watched only while active.
    Unwatched,
    /// The first window has not passed.
    Measuring,
    Met,
    Breached,
    /// It is within the limit again, but not yet for long enough to resolve its alert.
    Recovering,
}

impl SlaState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unwatched => "Not watched",
            Self::Measuring => "Measuring",
            Self::Met => "Met",
            Self::Breached => "Breached",
            Self::Recovering => "Recovering",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_three_digits() {
        let words = [0.0, 0.000_123_4, 9.876, 12_345.6].map(|value| SlaMeasure::MostThroughput.in_words(value));
        assert_eq!(words, ["0 records/s", "0.000123 records/s", "9.88 records/s", "12346 records/s"]);
    }
}
