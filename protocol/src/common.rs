//! Errors, lists and live updates.

use millrace_model::Verdict;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The body of every failed request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ApiError {
    /// Stable, for programs: `unauthorized`, `not_found`, `conflict`, `invalid_pipeline` and so on.
    pub code: String,
    /// For people: the cause, and the remedy where there is one.
    pub message: String,
    /// The member of the request that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// With `invalid_pipeline`: everything that is wrong with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Box<Verdict>>,
}

impl ApiError {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), field: None, verdict: None }
    }

    pub fn invalid_pipeline(message: impl Into<String>, verdict: Verdict) -> Self {
        Self { verdict: Some(Box::new(verdict)), ..Self::new("invalid_pipeline", message) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Keeps the entries whose name holds this text, in any case.
    pub search: Option<String>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// How many entries match, on all pages.
    pub total: u64,
}

/// Says that something changed. The reader fetches it again if it is on screen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub subject: Subject,
    pub id: String,
    /// What happened, such as `created`, `published` or `stopped`.
    pub action: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Pipeline,
    Connection,
    Job,
    Template,
    Schedule,
    Sequence,
    Topology,
    Sla,
    Alert,
    Subscription,
    Report,
    Agent,
    Deployment,
    Engine,
    Token,
    User,
    Group,
    Organization,
}

impl Subject {
    pub const ALL: [Self; 18] = [
        Self::Pipeline,
        Self::Connection,
        Self::Job,
        Self::Template,
        Self::Schedule,
        Self::Sequence,
        Self::Topology,
        Self::Sla,
        Self::Alert,
        Self::Subscription,
        Self::Report,
        Self::Agent,
        Self::Deployment,
        Self::Engine,
        Self::Token,
        Self::User,
        Self::Group,
        Self::Organization,
    ];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Pipeline => "pipeline",
            Self::Connection => "connection",
            Self::Job => "job",
            Self::Template => "template",
            Self::Schedule => "schedule",
            Self::Sequence => "sequence",
            Self::Topology => "topology",
            Self::Sla => "data SLA",
            Self::Alert => "alert",
            Self::Subscription => "subscription",
            Self::Report => "report",
            Self::Agent => "provisioning agent",
            Self::Deployment => "deployment",
            Self::Engine => "engine",
            Self::Token => "token",
            Self::User => "user",
            Self::Group => "group",
            Self::Organization => "organization",
        }
    }
}
