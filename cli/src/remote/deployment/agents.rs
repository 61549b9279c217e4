//! The verbs of `millrace deployment` that are about agents.

use anyhow::Result;
use clap::Subcommand;
use millrace_protocol::{Agent, AgentToken, NewAgent};
use reqwest::Method;
use serde_json::json;

use crate::output;
use crate::remote::{Client, Verb};

#[derive(Subcommand)]
pub enum AgentVerb {
    /// List the provisioning agents
    Agents,
    /// Add an agent and print its token; the hub cannot show that again
    AddAgent {
        /// What to list it as, such as its cluster's name
        #[arg(long)]
        name: String,
    },
    /// Give an agent a new token and print it; the old one stops working
    ReplaceToken { agent: String },
    /// Remove an agent that has no deployments
    RemoveAgent { agent: String },
}

impl Verb for AgentVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let request = match self {
            Self::Agents => return list(hub.get(&["agents"]).await?, json),
            Self::AddAgent { name } => hub.request(Method::POST, &["agents"]).json(&NewAgent { name }),
            Self::ReplaceToken { agent } => hub.request(Method::POST, &["agents", &agent, "token"]),
            Self::RemoveAgent { agent } => {
                hub.succeed(hub.request(Method::DELETE, &["agents", &agent])).await?;
                return Ok(output::either(json, &json!({"deleted": agent}), format_args!("removed {agent}"))?);
            }
        };
        let issued: AgentToken = hub.send(request).await?;
        Ok(output::either(json, &issued, &issued.token)?)
    }
}

fn list(agents: Vec<Agent>, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&agents)?);
    }
    let row = |Agent { id, name, is_online, last_seen_at, profile }| {
        let status = match last_seen_at {
            None => "never connected".to_owned(),
            Some(at) if !is_online => format!("offline since {}", output::moment(at)),
            Some(_) => profile.trouble.unwrap_or_else(|| "online".to_owned()),
        };
        [id, name, profile.namespace, profile.version, status]
    };
    Ok(output::table(["ID", "NAME", "NAMESPACE", "VERSION", "STATUS"], agents.into_iter().map(row))?)
}
