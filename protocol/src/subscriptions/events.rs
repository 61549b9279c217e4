//! What can be subscribed to, and the values that each event has.

use millrace_model::notifications::STATES;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Role;

/// The condition that keeps, of a job's changes of status, those with which it fails.
pub const JOB_FAILED: &str = "${TO_COLOR == 'RED' && str:startsWith(TO_STATUS, 'INACTIVE')}";

const JOB_STATUSES: [&str; 5] = ["INACTIVE", "ACTIVE", "ACTIVATING", "DEACTIVATING", "INACTIVE_ERROR"];
const COLOURS: [&str; 3] = ["RED", "GREEN", "GRAY"];
const OF_EVERY_EVENT: &str =
    "EVENT SUMMARY LINK ORGANIZATION SUBSCRIPTION_ID SUBSCRIPTION_NAME TRIGGERED_COUNT TRIGGERED_ON TRIGGERED_AT";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    #[default]
    JobStatusChanged,
    PipelineStatusChanged,
    PipelineCommitted,
    SlaTriggered,
    SlaResolved,
    AlertRaised,
    EngineNotResponding,
    FailoverExhausted,
    ReportGenerated,
}

impl EventKind {
    pub const ALL: [Self; 9] = [
        Self::JobStatusChanged,
        Self::PipelineStatusChanged,
        Self::PipelineCommitted,
        Self::SlaTriggered,
        Self::SlaResolved,
        Self::AlertRaised,
        Self::EngineNotResponding,
        Self::FailoverExhausted,
        Self::ReportGenerated,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::JobStatusChanged => "Job status changed",
            Self::PipelineStatusChanged => "Pipeline status changed",
            Self::PipelineCommitted => "Pipeline committed",
            Self::SlaTriggered => "Data SLA triggered",
            Self::SlaResolved => "Data SLA resolved",
            Self::AlertRaised => "Alert raised",
            Self::EngineNotResponding => "Engine not responding",
            Self::FailoverExhausted => "Failover retries exhausted",
            Self::ReportGenerated => "Report generated",
        }
    }

    /// Without it, a subscriber may read nothing that such an event is about.
    pub fn role(self) -> Role {
        match self {
            Self::JobStatusChanged | Self::PipelineStatusChanged | Self::FailoverExhausted => Role::JobViewer,
            Self::PipelineCommitted => Role::PipelineUser,
            Self::SlaTriggered | Self::SlaResolved => Role::TopologyUser,
            Self::AlertRaised | Self::EngineNotResponding => Role::EngineUser,
            Self::ReportGenerated => Role::ReportingOperator,
        }
    }

    /// The names that its conditions and templates can use: its own, and then those of every event.
    pub fn names(self) -> Vec<&'static str> {
        let own = match self {
            Self::JobStatusChanged => {
                "TO_STATUS FROM_STATUS TO_COLOR FROM_COLOR JOB_ID JOB_NAME PIPELINE_ID PIPELINE_NAME ERROR_MESSAGE"
            }
            Self::PipelineStatusChanged => {
                "TO_STATUS FROM_STATUS JOB_ID JOB_NAME PIPELINE_ID PIPELINE_NAME INSTANCE ENGINE_NAME MESSAGE"
            }
            Self::PipelineCommitted => "PIPELINE_NAME PIPELINE_ID PIPELINE_VERSION COMMIT_MESSAGE COMMITTER",
            Self::SlaTriggered | Self::SlaResolved => {
                "SLA_LABEL SLA_ID TOPOLOGY_ID TOPOLOGY_NAME JOB_ID JOB_NAME ALERT_TEXT ALERT_VALUE"
            }
            Self::AlertRaised => "ALERT_KIND ALERT_ID ALERT_TITLE ALERT_TEXT ABOUT_ID ABOUT_NAME",
            Self::EngineNotResponding => "ENGINE_NAME ENGINE_ID ENGINE_LABELS",
            Self::FailoverExhausted => "JOB_NAME JOB_ID PIPELINE_ID PIPELINE_NAME ERROR_MESSAGE",
            Self::ReportGenerated => {
                "REPORT_NAME REPORT_ID REPORT_URL_PATH PERIOD_START PERIOD_END INPUT_RECORDS OUTPUT_RECORDS ERROR_RECORDS"
            }
        };
        own.split(' ').chain(OF_EVERY_EVENT.split(' ')).collect()
    }

    /// All that one of its values can be, or nothing if that is any text.
    pub fn choices(self, name: &str) -> &'static [&'static str] {
        match (self, name) {
            (Self::JobStatusChanged, "TO_STATUS" | "FROM_STATUS") => &JOB_STATUSES,
            (Self::JobStatusChanged, "TO_COLOR" | "FROM_COLOR") => &COLOURS,
            (Self::PipelineStatusChanged, "TO_STATUS" | "FROM_STATUS") => &STATES,
            _ => &[],
        }
    }
}
