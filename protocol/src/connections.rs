//! Connections, as the hub keeps them and as an engine tries them.

use millrace_model::connection::ConnectionValues;
use millrace_model::{PipelineKind, Settings};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Named;

/// The most tables, topics or folders that an engine lists.
pub const MAX_CONTENTS: usize = 5000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Connection {
    pub id: String,
    pub name: String,
    pub description: String,
    #[serde(rename = "type")]
    pub connection_type: String,
    /// Only for those who may write it, and with references in place of secrets.
    #[schema(value_type = Option<Object>)]
    pub settings: Option<Settings>,
    /// Rises with each edit.
    pub revision: i64,
    pub updated_at: i64,
    pub updated_by: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConnection {
    /// No other connection of the organization has it.
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// It cannot be changed.
    #[serde(rename = "type")]
    pub connection_type: String,
    /// A secret's reference keeps that secret, as long as the address stays the same.
    #[schema(value_type = Object)]
    pub settings: Settings,
    /// With this, an edit is refused if another has come first.
    #[serde(default)]
    pub revision: Option<i64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ConnectionQuery {
    #[serde(rename = "type")]
    pub connection_type: Option<String>,
    /// Keeps those whose name holds this text, in any case.
    pub search: Option<String>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConnectionUses {
    pub documents: Vec<ConnectionUse>,
    /// How many more drafts and versions use it, which the caller may not read.
    pub hidden: u32,
}

/// A draft or a version that uses a connection.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConnectionUse {
    pub pipeline: Named,
    pub kind: PipelineKind,
    /// Its number; none for the draft.
    pub version: Option<String>,
    /// The jobs on that version that the caller may read.
    pub jobs: Vec<Named>,
}

/// A connection that an imported pipeline names, and that has no match yet.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct WantedConnection {
    /// Its name or, where the export does not tell, Control Hub's id.
    pub name: String,
    #[serde(rename = "type")]
    pub connection_type: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchConnection {
    /// That of a [`WantedConnection`].
    pub name: String,
    /// The id of one of this hub's.
    pub connection: String,
}

/// The connection that an engine is to try.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tried {
    /// By id.
    Saved(String),
    /// As a form has it. This takes the role Connection Editor.
    Unsaved(ConnectionValues),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reached {
    /// What answered, as in `PostgreSQL 15.4`.
    pub system: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Contents {
    /// Each is a path, such as a schema and a table. There are [`MAX_CONTENTS`] at most.
    pub items: Vec<Vec<String>>,
    pub has_more: bool,
}

/// Previews one of a connection's [`Contents`], through a pipeline that is made for that and not kept.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PreviewContent {
    pub connection: Tried,
    pub item: Vec<String>,
}
