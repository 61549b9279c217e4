//! What validation finds.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Stage;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    /// What the author can mend.
    pub issues: Vec<Issue>,
    /// What Millrace cannot do. Each message is worded alike in every pipeline.
    pub unsupported: Vec<Issue>,
    /// Worth knowing, but no obstacle to a run.
    pub warnings: Vec<Issue>,
}

impl Verdict {
    pub fn is_valid(&self) -> bool {
        self.issues.is_empty() && self.unsupported.is_empty()
    }

    /// Everything that prevents a run.
    pub fn blockers(&self) -> impl Iterator<Item = &Issue> {
        self.issues.iter().chain(&self.unsupported)
    }

    /// The unsupported things, each named once.
    pub fn unsupported_features(&self) -> Vec<String> {
        let features: indexmap::IndexSet<_> = self.unsupported.iter().map(|issue| issue.message.clone()).collect();
        features.into_iter().collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Issue {
    /// The stage's id; none for the pipeline as a whole.
    pub stage: Option<String>,
    /// A setting such as `directory`, `fields[2]` or `routes[0].condition`; or one of the document's own keys, such as
    /// `inputs`, `preconditions[0]` or `parameters.HOST`. Within a box it is like `fragment.<inner stage>.directory`.
    pub field: Option<String>,
    pub code: String,
    pub message: String,
}

impl Issue {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { stage: None, field: None, code: code.to_owned(), message: message.into() }
    }

    #[must_use]
    pub fn in_stage(self, id: &str) -> Self {
        Self { stage: Some(id.to_owned()), ..self }
    }

    #[must_use]
    pub fn at_field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// Files a finding about a fragment under the box that holds it, naming the stage inside.
    #[must_use]
    pub fn in_box(self, outer: &Stage) -> Self {
        let place: Vec<_> =
            [Some("fragment"), self.stage.as_deref(), self.field.as_deref()].into_iter().flatten().collect();
        let inner = self.stage.as_ref().and_then(|id| outer.fragment.as_ref()?.document.stage(id));
        // Reports count unsupported things by their wording.
        let message = match inner.filter(|_| self.code != codes::UNSUPPORTED) {
            Some(inner) => format!("In “{}”: {}", inner.title(), self.message),
            None => self.message,
        };
        Self { stage: Some(outer.id.clone()), field: Some(place.join(".")), code: self.code, message }
    }
}

impl std::fmt::Display for Issue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.stage, &self.field) {
            (Some(stage), Some(field)) => write!(f, "{stage}, {field}: {}", self.message),
            (Some(place), None) | (None, Some(place)) => write!(f, "{place}: {}", self.message),
            (None, None) => f.write_str(&self.message),
        }
    }
}

/// The codes of implicit validation.
pub mod codes {
    pub const BAD_EXPRESSION: &str = "bad_expression";
    pub const BAD_FRAGMENT: &str = "bad_fragment";
    pub const BAD_ID: &str = "bad_id";
    pub const BAD_LINK: &str = "bad_link";
    pub const BAD_TEST: &str = "bad_test";
    pub const BAD_VALUE: &str = "bad_value";
    pub const CYCLE: &str = "cycle";
    pub const NO_INPUT: &str = "no_input";
    pub const OPEN_OUTPUT: &str = "open_output";
    pub const ORIGIN_COUNT: &str = "origin_count";
    pub const REQUIRED: &str = "required";
    pub const UNKNOWN_SETTING: &str = "unknown_setting";
    pub const UNMATCHED_CONNECTION: &str = "unmatched_connection";
    pub const UNSUPPORTED: &str = "unsupported";
}
