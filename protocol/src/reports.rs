//! Data delivery reports: how many records a job or a topology moved in a period.

use std::fmt;
use std::iter::Sum;
use std::ops::{AddAssign, Sub};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{History, Named, Subject};

/// Periods begin and end on the quarter hour, where the days of every time zone do.
pub const REPORT_RESOLUTION_MILLIS: i64 = 15 * 60 * 1000;
pub const MAX_REPORT_DAYS: u32 = 366;
pub const MAX_REPORT_HOURS: u32 = 168;
/// For stored reports, and for the counts from which they are made.
pub const REPORT_DAYS_KEPT: u32 = 400;
/// Of each definition.
pub const REPORTS_KEPT: u32 = 500;

/// Creates a definition, or replaces all that can be edited of one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReportDefinition {
    pub name: String,
    pub scope: ReportScope,
    /// The id of the job or the topology.
    pub target: String,
    pub period: ReportPeriod,
    /// Whose clocks the period goes by, such as `Europe/Berlin` or `UTC`.
    pub time_zone: String,
    /// The addresses to which each scheduled report is mailed.
    #[serde(default)]
    pub recipients: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportScope {
    Job,
    Topology,
}

impl ReportScope {
    pub fn subject(self) -> Subject {
        match self {
            Self::Job => Subject::Job,
            Self::Topology => Subject::Topology,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum ReportPeriod {
    LastHours {
        count: u32,
    },
    /// Whole days, of which the last is yesterday.
    LastDays {
        count: u32,
    },
    Today,
    Yesterday,
    /// From Monday to Sunday.
    LastWeek,
    LastMonth,
    /// Times on the zone's clocks, such as `2030-01-31T18:00`. The end is not part of it.
    Fixed {
        from: String,
        to: String,
    },
}

impl fmt::Display for ReportPeriod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LastHours { count: 1 } => f.write_str("The last hour"),
            Self::LastHours { count } => write!(f, "The last {count} hours"),
            Self::Yesterday | Self::LastDays { count: 1 } => f.write_str("Yesterday"),
            Self::LastDays { count } => write!(f, "The last {count} whole days"),
            Self::Today => f.write_str("Today"),
            Self::LastWeek => f.write_str("Last week"),
            Self::LastMonth => f.write_str("Last month"),
            Self::Fixed { from, to } => write!(f, "{} to {}", from.replace('T', " "), to.replace('T', " ")),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportDefinition {
    pub id: String,
    pub name: String,
    pub scope: ReportScope,
    /// None if it has been deleted, or the caller may not read it.
    pub target: Option<Named>,
    pub period: ReportPeriod,
    pub time_zone: String,
    pub recipients: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GenerateReport {
    /// Also mails it to the definition's recipients.
    pub mail: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MailReport {
    pub to: Vec<String>,
}

/// A stored report, which never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DeliveryReport {
    pub heading: ReportHeading,
    /// Those with the most output come first.
    pub jobs: Vec<ReportedJob>,
    pub destinations: Vec<ReportedDestination>,
    /// The counts of each step of `history`.
    pub steps: Vec<RecordCounts>,
    pub history: History,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportHeading {
    /// With the name that it had then, as have the target and the jobs.
    pub definition: Named,
    /// Counts a definition's reports from 1.
    pub number: i64,
    pub scope: ReportScope,
    pub target: Named,
    pub from: i64,
    /// The first moment that is not part of it.
    pub to: i64,
    pub time_zone: String,
    /// The period on that zone's clocks, such as `2030-01-30 00:00 to 2030-01-31 00:00`.
    pub period: String,
    /// The period had not ended, so the counts are those until `generated_at`.
    pub is_partial: bool,
    pub generated_at: i64,
    /// The user whose rights it was made with.
    pub generated_for: Named,
    /// The name of the schedule that asked for it.
    pub schedule: Option<String>,
    pub records: RecordCounts,
    /// How many of the topology's jobs it lacks, because that user could not read them.
    pub jobs_left_out: u32,
    /// How many more it lacks, because they were deleted, and their counts with them.
    pub jobs_deleted: u32,
    /// Why it was not mailed to the definition's recipients, if it was meant to be.
    pub mail_problem: Option<String>,
}

impl ReportHeading {
    /// Where the application shows it.
    pub fn path(&self) -> String {
        format!("/reports/{}?number={}", self.definition.id, self.number)
    }

    /// What a reader must know before relying on the totals.
    pub fn caveats(&self) -> Vec<String> {
        let partial = "The period had not ended when this report was generated, so it has the counts until then.";
        let left_out = (self.jobs_left_out > 0).then(|| {
            let (count, name) = (self.jobs_left_out, &self.generated_for.name);
            format!("It leaves out {count} of the topology’s jobs, which {name} may not read.")
        });
        let deleted = (self.jobs_deleted > 0).then(|| {
            format!("It lacks {} of the jobs on the topology’s map, deleted with their counts.", self.jobs_deleted)
        });
        self.is_partial.then(|| partial.to_owned()).into_iter().chain(left_out).chain(deleted).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportedJob {
    pub job: Named,
    pub records: RecordCounts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReportedDestination {
    /// The topic, table, bucket or folder, or else the stage's title.
    pub name: String,
    /// Such as `PostgreSQL · db:5432 · sales`, or else the type of stage.
    pub location: String,
    /// The names of the jobs that write to it.
    pub jobs: Vec<String>,
    /// What it was given, what it accepted and what it sent to error.
    pub records: RecordCounts,
}

/// How much a run's counts changed. That can be below zero, when a run redoes work with another result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RecordCounts {
    pub input: i64,
    pub output: i64,
    pub error: i64,
}

impl RecordCounts {
    pub fn to_array(self) -> [i64; 3] {
        [self.input, self.output, self.error]
    }
}

impl From<[i64; 3]> for RecordCounts {
    fn from([input, output, error]: [i64; 3]) -> Self {
        Self { input, output, error }
    }
}

impl AddAssign for RecordCounts {
    fn add_assign(&mut self, other: Self) {
        *self = std::array::from_fn(|at| self.to_array()[at].saturating_add(other.to_array()[at])).into();
    }
}

impl Sub for RecordCounts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        std::array::from_fn(|at| self.to_array()[at].saturating_sub(other.to_array()[at])).into()
    }
}

impl Sum for RecordCounts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}
