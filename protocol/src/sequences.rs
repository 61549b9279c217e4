//! Sequences: steps of jobs that run side by side, each step waiting for the one before.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Named, Totals};

pub const MAX_SEQUENCE_STEPS: usize = 50;
/// Over all steps.
pub const MAX_SEQUENCE_JOBS: usize = 200;
pub const MAX_SEQUENCE_MINUTES: u32 = 30 * 24 * 60;

/// Creates a sequence, or replaces all that can be edited of one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSequence {
    pub name: String,
    pub steps: Vec<NewStep>,
    /// A run that has not ended this many minutes after its start is stopped.
    pub limit_minutes: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewStep {
    /// Their ids.
    pub jobs: Vec<String>,
    /// The next step follows even if one of these fails or is stopped.
    #[serde(default)]
    pub ignore_error: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sequence {
    pub id: String,
    pub name: String,
    /// As its next run will begin, with every job pending.
    pub steps: Vec<SequenceStep>,
    pub limit_minutes: Option<u32>,
    /// The current run, or else the last.
    pub run: Option<SequenceRun>,
}

impl Sequence {
    pub fn is_active(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.ended_at.is_none())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SequenceRun {
    /// Counts a sequence's runs from 1.
    pub number: i64,
    pub status: SequenceStatus,
    /// Why it did not finish, or will not.
    pub reason: Option<String>,
    /// The name of the user as whom it acts.
    pub started_by: String,
    /// The name of the schedule that started it.
    pub schedule: Option<String>,
    pub started_at: i64,
    pub finish_by: Option<i64>,
    pub ended_at: Option<i64>,
    pub steps: Vec<SequenceStep>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SequenceStatus {
    Running,
    /// It waits for the jobs that it has asked to stop.
    Stopping,
    /// Every step ran. One that ignores errors may have had some.
    Finished,
    Failed,
    Stopped,
    TimedOut,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SequenceStep {
    pub jobs: Vec<StepJob>,
    pub ignore_error: bool,
}

/// A job's part in one run of a sequence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepJob {
    pub job: Named,
    pub state: StepState,
    /// The number of the job's run that the step started, or waits for.
    pub run: Option<i64>,
    pub started_at: Option<i64>,
    pub ended_at: Option<i64>,
    pub records: Totals,
    /// What holds it up, or why it did not finish.
    pub note: Option<String>,
}

impl StepJob {
    pub fn pending(job: Named) -> Self {
        let (state, records) = (StepState::Pending, Totals::default());
        Self { job, state, run: None, started_at: None, ended_at: None, records, note: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    /// Its step has not begun.
    Pending,
    /// It was active when its step began, and is started once that run has ended.
    Waiting,
    Running,
    Finished,
    Failed,
    Stopped,
    /// The sequence ended before starting it.
    Skipped,
}

impl StepState {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Waiting | Self::Running)
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Failed | Self::Stopped)
    }
}

/// Keeps the sequences that meet every condition given. They come by name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct SequenceQuery {
    /// Its name holds this text, in any case.
    pub search: Option<String>,
    /// The id of a job in one of its steps.
    pub job: Option<String>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}
