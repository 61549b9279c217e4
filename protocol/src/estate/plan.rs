//! Asking a hub to match an estate, and what that takes.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Estate, EstateKey};

/// An error's code.
pub const PLAN_OUTDATED: &str = "plan_outdated";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EstateWish {
    pub estate: Estate,
    /// Deletes what the estate neither holds nor uses.
    #[serde(default)]
    pub prune: bool,
    /// Moves drafts that are in the way to the trash.
    #[serde(default)]
    pub replace_drafts: bool,
    /// Gives each box the current version of its fragment.
    #[serde(default)]
    pub update_fragments: bool,
    /// For the versions that are published, and the audit trail.
    #[serde(default)]
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyEstate {
    pub wish: EstateWish,
    /// That of the plan. If the same wish would now give another, the answer is 409 and [`PLAN_OUTDATED`].
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EstatePlan {
    pub steps: Vec<EstateStep>,
    /// Stands for the wish, the steps, and the state of the things that they are about.
    pub fingerprint: String,
}

impl EstatePlan {
    pub fn count(&self, action: EstateAction) -> usize {
        self.steps.iter().filter(|step| step.action == action).count()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EstateStep {
    #[serde(flatten)]
    pub key: EstateKey,
    pub action: EstateAction,
    pub differences: Vec<EstateDifference>,
    /// What else comes of it, such as a restart.
    pub notes: Vec<String>,
    /// Why it is refused.
    pub problems: Vec<EstateProblem>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EstateAction {
    Create,
    Change,
    Delete,
    #[default]
    Unchanged,
    /// One of these keeps the whole plan from being applied.
    Refused,
}

/// One setting. It holds no secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EstateDifference {
    pub setting: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EstateProblem {
    /// In the document or the spec, such as `stages[2].settings.directory`.
    pub place: Option<String>,
    pub message: String,
}
