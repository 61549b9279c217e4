//! `millrace connection`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use millrace_protocol::{Connection, MatchConnection, NewConnection, PipelineSummary};
use reqwest::Method;
use serde_json::json;

use super::{Client, Verb};
use crate::output;

/// CONNECTION is a connection's id or its name.
#[derive(Subcommand)]
pub enum ConnectionVerb {
    /// List the connections that you may use
    List,
    /// Create a connection, or replace the one of the same name
    Save {
        /// JSON with `name`, `type` and `settings`; /dev/stdin keeps a password off the disk
        file: PathBuf,
    },
    /// Have an imported pipeline use a connection where it names one of another hub
    Match {
        /// The pipeline's id
        pipeline: String,
        /// As the import reported it
        name: String,
        connection: String,
    },
    /// Delete a connection that no pipeline uses
    Delete { connection: String },
}

impl Verb for ConnectionVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let all: Vec<Connection> = hub.list(&["connections"]).await?;
        let id_of = |wanted: &str| {
            let found = all.iter().find(|connection| connection.id == wanted || connection.name == wanted);
            let unknown =
                || format!("no connection has the id or name `{wanted}`; `millrace connection list` shows them");
            found.map(|connection| connection.id.clone()).with_context(unknown)
        };
        Ok(match self {
            Self::List if json => output::json(&all),
            Self::List => {
                output::table(["ID", "NAME", "TYPE"], all.into_iter().map(|it| [it.id, it.name, it.connection_type]))
            }
            Self::Save { file } => {
                let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let new: NewConnection = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                    .with_context(|| format!("{} is not a connection in JSON", file.display()))?;
                let request = match id_of(new.name.trim()) {
                    Ok(id) => hub.request(Method::PUT, &["connections", &id]),
                    Err(_) => hub.request(Method::POST, &["connections"]),
                };
                let saved: Connection = hub.send(request.json(&new)).await?;
                output::either(json, &saved, &saved.id)
            }
            Self::Match { pipeline, name, connection } => {
                let request = hub.request(Method::POST, &["pipelines", &pipeline, "match-connection"]);
                let matched: PipelineSummary =
                    hub.send(request.json(&MatchConnection { name, connection: id_of(&connection)? })).await?;
                output::either(json, &matched, format!("The draft of “{}” now uses it.", matched.name))
            }
            Self::Delete { connection } => {
                let id = id_of(&connection)?;
                hub.succeed(hub.request(Method::DELETE, &["connections", &id])).await?;
                output::either(json, &json!({"id": id}), "Deleted.")
            }
        }?)
    }
}
