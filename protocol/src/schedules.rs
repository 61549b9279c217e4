//! Schedules: one thing to do to a job, a sequence or a report, and when.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{ApiError, Named, Subject};

/// How many missed triggers are dealt with one by one. Any before those share one line of the history.
pub const MAX_MISSED_TRIGGERS: usize = 20;
/// How many triggers of each schedule are kept.
pub const TRIGGERS_KEPT: u32 = 500;

/// Creates a schedule, or replaces all that can be edited of one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    pub name: String,
    pub action: ScheduleAction,
    /// The id of the job, the sequence or the report's definition.
    pub target: String,
    pub timing: Timing,
    #[serde(default)]
    pub missed: MissedPolicy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleAction {
    StartJob,
    StopJob,
    UpgradeJob,
    StartSequence,
    StopSequence,
    /// Also mails it to the definition's recipients.
    GenerateReport,
}

impl ScheduleAction {
    /// The kind of thing that it is done to.
    pub fn subject(self) -> Subject {
        match self {
            Self::StartJob | Self::StopJob | Self::UpgradeJob => Subject::Job,
            Self::StartSequence | Self::StopSequence => Subject::Sequence,
            Self::GenerateReport => Subject::Report,
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::StartJob | Self::StartSequence => "Start",
            Self::StopJob | Self::StopSequence => "Stop",
            Self::UpgradeJob => "Upgrade",
            Self::GenerateReport => "Generate",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    pub cron: String,
    /// It has no default, as the same text means different days in each.
    pub dialect: CronDialect,
    /// Such as `Europe/Berlin` or `UTC`.
    pub time_zone: String,
    /// It does not fire before this time on that zone's clocks, such as `2030-01-31T18:00`.
    pub from: Option<String>,
    /// It does not fire after this time on that zone's clocks.
    pub until: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CronDialect {
    /// Five fields, and 1 is Monday.
    Standard,
    /// Quartz without its seconds: 1 is Sunday, `? L W #` are understood, and a year may follow.
    ControlHub,
}

/// What becomes of triggers that fell while the schedule was paused, or no hub was running.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissedPolicy {
    #[default]
    Ignore,
    /// The latest fires.
    RunOnce,
    /// Each fires, and a start waits for the run before it to end.
    RunAll,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Schedule {
    pub id: String,
    pub name: String,
    pub action: ScheduleAction,
    pub target: Named,
    pub timing: Timing,
    /// The cron expression in plain words.
    pub reading: String,
    pub missed: MissedPolicy,
    pub status: ScheduleStatus,
    /// None unless it is running.
    pub next: Option<Firing>,
    pub last: Option<ScheduleTrigger>,
    /// The name of the user who made or last edited it, and whose rights it has.
    pub runs_as: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleStatus {
    Running,
    Paused,
    /// It has no firing left.
    Ended,
}

/// A time at which a schedule is to fire.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Firing {
    pub at: i64,
    /// On the clocks of the schedule's zone, such as `Sun 2026-03-29 03:00 CEST`.
    pub local: String,
    /// What a change of the clocks did to it.
    pub note: Option<String>,
}

/// What a [`Timing`] would do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Forecast {
    pub reading: String,
    /// The next five, or as many as are left.
    pub firings: Vec<Firing>,
    /// Why a schedule with this timing would be refused.
    pub problem: Option<ApiError>,
}

/// A time that came, and what came of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ScheduleTrigger {
    pub schedule: Named,
    pub due_at: i64,
    /// When a hub last dealt with it.
    pub at: i64,
    pub outcome: TriggerOutcome,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TriggerOutcome {
    Done,
    /// There was nothing to do.
    Skipped,
    Missed,
    /// The job, the sequence or the report refused.
    Failed,
    /// It was missed, and fires once the run before it has ended.
    Waiting,
}

/// Keeps the schedules that meet every condition given. They come by their next firing, and those without one last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ScheduleQuery {
    /// Its name holds this text, in any case.
    pub search: Option<String>,
    #[param(inline)]
    pub status: Option<ScheduleStatus>,
    /// The id of its job, sequence or report.
    pub target: Option<String>,
    /// The id of a job that it starts, alone or in a sequence.
    pub starts: Option<String>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

/// Keeps the triggers that meet every condition given. The newest comes first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct TriggerQuery {
    /// A schedule's id.
    pub schedule: Option<String>,
    /// Whether it failed, or was missed for another reason than a pause.
    pub attention: Option<bool>,
    /// A hub dealt with it at this time or later.
    pub since: Option<i64>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}
