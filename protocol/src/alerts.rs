//! Alerts: all that the hub wants an operator to look at, in one list.

use millrace_model::RuleKind;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Named, Subject};

/// How long an alert is kept after it last changed, unless its cause still holds.
pub const ALERT_DAYS_KEPT: i64 = 90;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Metric,
    Data,
    Drift,
    Sla,
    SilentEngine,
    EngineMemory,
    StalledJob,
    MissedSchedule,
}

impl AlertKind {
    pub const ALL: [Self; 8] = [
        Self::Metric,
        Self::Data,
        Self::Drift,
        Self::Sla,
        Self::SilentEngine,
        Self::EngineMemory,
        Self::StalledJob,
        Self::MissedSchedule,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Metric => "Metric rule",
            Self::Data => "Data rule",
            Self::Drift => "Drift rule",
            Self::Sla => "Data SLA",
            Self::SilentEngine => "Silent engine",
            Self::EngineMemory => "Engine memory",
            Self::StalledJob => "Stalled job",
            Self::MissedSchedule => "Missed schedule",
        }
    }

    /// What an alert of this kind is about. Its sharing is the alert's.
    pub fn subject(self) -> Subject {
        match self {
            Self::Metric | Self::Data | Self::Drift | Self::StalledJob => Subject::Job,
            Self::Sla => Subject::Topology,
            Self::SilentEngine | Self::EngineMemory => Subject::Engine,
            Self::MissedSchedule => Subject::Schedule,
        }
    }

    /// Whether it tells of a state, and resolves when that ends. The others tell of something that happened.
    pub fn resolves(self) -> bool {
        matches!(self, Self::Sla | Self::SilentEngine | Self::EngineMemory | Self::StalledJob)
    }
}

impl From<RuleKind> for AlertKind {
    fn from(kind: RuleKind) -> Self {
        match kind {
            RuleKind::Metric => Self::Metric,
            RuleKind::Data => Self::Data,
            RuleKind::Drift => Self::Drift,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertState {
    Open,
    Acknowledged,
    /// Its cause has ended, whether or not it was acknowledged.
    Resolved,
}

impl AlertState {
    pub const ALL: [Self; 3] = [Self::Open, Self::Acknowledged, Self::Resolved];

    pub fn label(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::Acknowledged => "Acknowledged",
            Self::Resolved => "Resolved",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AlertEntry {
    pub id: String,
    pub kind: AlertKind,
    pub state: AlertState,
    pub title: String,
    /// It quotes no record.
    pub text: String,
    /// With the name that it had at the time.
    pub about: Named,
    /// The id of the engine that told of it. That one keeps a rule's records.
    pub engine: Option<String>,
    /// The id of the rule or of the data SLA.
    pub rule: Option<String>,
    /// How often it was raised. A cause that comes back adds to its alert rather than making another.
    pub times: u32,
    /// The latest of those times.
    pub raised_at: i64,
    pub resolved_at: Option<i64>,
    pub acknowledged_at: Option<i64>,
    /// A user's name.
    pub acknowledged_by: Option<String>,
    pub can_acknowledge: bool,
}

/// Keeps the alerts that meet every condition given. The latest come first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct AlertQuery {
    /// Its title, its text or the name of what it is about holds this text, in any case.
    pub search: Option<String>,
    #[param(inline)]
    pub state: Option<AlertState>,
    #[param(inline)]
    pub kind: Option<AlertKind>,
    /// The id of a job, a topology, an engine or a schedule. A job's alerts include those of its SLAs.
    pub about: Option<String>,
    pub engine: Option<String>,
    pub rule: Option<String>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

/// Which open alerts to acknowledge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AcknowledgeAlerts {
    Ids(Vec<String>),
    /// On every page.
    Matching(AlertQuery),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AcknowledgedAlerts {
    pub acknowledged: u64,
    /// Those that stay open, because the caller lacks execute permission on what they are about.
    pub not_permitted: u64,
}

/// When the built-in alerts are raised. A limit that is null turns its alert off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AlertSettings {
    pub silent_engine_seconds: Option<u32>,
    pub engine_memory_percent: Option<u32>,
    pub stalled_job_seconds: Option<u32>,
    pub missed_schedule: bool,
}

impl AlertSettings {
    pub const SECONDS: (u32, u32) = (5, 7 * 24 * 3600);
}

impl Default for AlertSettings {
    fn default() -> Self {
        Self {
            silent_engine_seconds: Some(60),
            engine_memory_percent: Some(90),
            stalled_job_seconds: Some(300),
            missed_schedule: true,
        }
    }
}

/// `45 s`, `5 min`, `2 h 30 min`: a length of time in an alert or a data SLA.
pub fn span_in_words(seconds: u64) -> String {
    let parts = [(seconds / 86_400, "d"), (seconds / 3600 % 24, "h"), (seconds / 60 % 60, "min"), (seconds % 60, "s")];
    let from_largest = parts.into_iter().skip_while(|(count, _)| *count == 0).take(2);
    let words: Vec<_> =
        from_largest.filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count} {unit}")).collect();
    if words.is_empty() { "0 s".to_owned() } else { words.join(" ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_has_its_two_largest_units() {
        let spans = [0, 45, 300, 3_605, 9_030, 93_600].map(span_in_words);
        assert_eq!(spans, ["0 s", "45 s", "5 min", "1 h", "2 h 30 min", "1 d 2 h"]);
    }
}
