//! `millrace connection`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use millrace_protocol::{Connection, MatchConnection, PipelineSummary};
use reqwest::Method;
use serde_json::json;

use super::names::{Kind, Names};
use super::{Client, Verb};
use crate::connections_file::{self, Described};
use crate::output;

/// CONNECTION is a connection's id or its name.
#[derive(Subcommand)]
pub enum ConnectionVerb {
    /// List the connections that you may use
    List,
    /// Create connections, or replace those of the same names
    Save {
        /// YAML or JSON with `name`, `type` and `settings`, or a list of those; /dev/stdin keeps a password off the disk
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
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::Match { pipeline, .. } => Kind::Pipeline.one(pipeline),
            _ => Names::new(),
        }
    }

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
            Self::List => list(all),
            Self::Save { file } => return save_all(hub, &all, &file, json).await,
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

/// One that is refused does not stop the others.
async fn save_all(hub: &Client, known: &[Connection], file: &Path, json: bool) -> Result<()> {
    let (all, mut saved, mut refusals) = (connections_file::read(file)?, Vec::new(), Vec::new());
    for described in all {
        let name = described.name.clone();
        match save(hub, known, described).await {
            Ok(connection) => saved.push(connection),
            Err(error) => refusals.push(format!("“{name}” was not saved: {error:#}")),
        }
    }
    match saved.as_slice() {
        [] => {}
        [only] if refusals.is_empty() => output::either(json, only, &only.id)?,
        _ if json => output::json(&saved)?,
        _ => list(saved)?,
    }
    ensure!(refusals.is_empty(), "{}", refusals.join("\n"));
    Ok(())
}

async fn save(hub: &Client, known: &[Connection], described: Described) -> Result<Connection> {
    let (new, unset) = described.supplied()?;
    let (namesake, unset) = (known.iter().find(|known| known.name == new.name.trim()), unset.join(" and "));
    let request = match namesake {
        // Its secret may have been entered since, and would be lost.
        Some(kept) if !unset.is_empty() => {
            output::note(format_args!(
                "warning: “{}” stays as it is on the hub; to replace it, set {unset}",
                kept.name
            ));
            return Ok(kept.clone());
        }
        Some(replaced) => hub.request(Method::PUT, &["connections", &replaced.id]),
        None => hub.request(Method::POST, &["connections"]),
    };
    let saved: Connection = hub.send(request.json(&new)).await?;
    if !unset.is_empty() {
        output::note(format_args!("warning: “{}” lacks a secret; set {unset}, and save it again", saved.name));
    }
    Ok(saved)
}

fn list(all: Vec<Connection>) -> std::io::Result<()> {
    output::table(["ID", "NAME", "TYPE"], all.into_iter().map(|it| [it.id, it.name, it.connection_type]))
}
