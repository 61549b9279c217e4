//! An engine's Home: the pipelines that it keeps itself, and what it does with them on a hub.
//!
//! The designer's routes are the hub's, and answer the same types. On an engine a pipeline's id is also that of its job,
//! publishing goes to the hub, opening a draft gets an older version, and deleting the draft reverts the changes.
//!
//! | Further route, for the engine's administrator | Takes | Gives |
//! |---|---|---|
//! | `GET /home` | | [`Home`] |
//! | `GET /home/pipelines`, `GET /home/pipelines/{id}` | [`ListQuery`](crate::ListQuery) | [`Page`](crate::Page) of [`HomePipeline`], one |
//! | `PUT /home/hub-user`, `DELETE` the same | [`HubSignIn`] | [`Home`] |
//! | `GET /home/published` | [`ListQuery`](crate::ListQuery) | [`Page`](crate::Page) of the hub's [`PipelineSummary`](crate::PipelineSummary) |
//! | `POST /home/published/{id}/download` | | [`HomePipeline`] |
//! | `POST /home/pipelines/{id}/history` (asks the hub for new versions) | | [`Version`]s, newest first |

use millrace_model::{EngineType, Pipeline};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Job, Version};

/// The code with which an engine refuses what needs a user of its hub.
pub const HUB_SIGN_IN: &str = "hub_sign_in";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Home {
    pub name: String,
    pub engine_type: EngineType,
    /// Where the pipelines' files are.
    pub folder: String,
    /// The address of the hub that it is registered with.
    pub hub: Option<String>,
    /// The email address of the hub's user in whose name it publishes and downloads.
    pub hub_user: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HomePipeline {
    pub id: String,
    pub name: String,
    pub description: String,
    pub kind: HomeKind,
    /// Its latest run, if it has had one.
    pub job: Option<Job>,
    pub updated_at: i64,
    /// Why its file cannot be read.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum HomeKind {
    Local,
    Published {
        /// The number of the version that it was last published as, or got from.
        version: String,
        is_changed: bool,
    },
    /// A job of the hub runs it here.
    Controlled {
        job: String,
        version: String,
    },
}

impl HomePipeline {
    /// With an asterisk if it has changed since it was published.
    pub fn title(&self) -> String {
        let is_changed = matches!(self.kind, HomeKind::Published { is_changed: true, .. });
        format!("{}{}", self.name, if is_changed { " *" } else { "" })
    }

    pub fn is_controlled(&self) -> bool {
        matches!(self.kind, HomeKind::Controlled { .. })
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum HubSignIn {
    Token {
        token: String,
    },
    /// The engine makes an API token with these, and forgets them.
    Password {
        email: String,
        password: String,
    },
}

/// Publishes a document that was written away from the hub. A draft on the hub stays as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    /// The pipeline's id. Without it, a new pipeline is made.
    pub pipeline: Option<String>,
    /// The id of the version that was edited. Without it, or if that is deleted, the current one.
    pub based_on: Option<String>,
    pub document: Pipeline,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Committed {
    pub pipeline: String,
    pub version: Version,
}
