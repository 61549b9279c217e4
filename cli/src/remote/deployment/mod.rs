//! `millrace deployment`.

mod agents;
mod spec;

use anyhow::Result;
use clap::Subcommand;
use millrace_protocol::{Deployment, DeploymentPod, DeploymentScale, DeploymentStatus, EngineSpec, NewDeployment};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use self::agents::AgentVerb;
use self::spec::SpecArgs;
use super::names::{Kind, Names};
use super::waiting::{Waiting, until};
use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum DeploymentVerb {
    /// List the deployments
    List,
    /// Create a deployment, which is stopped at first
    #[command(mut_arg("image", |image| image.required(true)))]
    Create {
        /// What to list it as
        #[arg(long)]
        name: String,
        /// The id of the agent that runs it
        #[arg(long, value_name = "ID")]
        agent: String,
        /// How many engines it has
        #[arg(long, default_value_t = 1)]
        count: u32,
        #[command(flatten)]
        spec: SpecArgs,
    },
    /// Show its Pods, and why any does not start
    Status { id: String },
    /// Start its engines
    Start {
        id: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Set how many engines it has; those that are too many are drained first
    Scale {
        id: String,
        count: u32,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Replace its engines with new ones; what is not given stays as it is
    Upgrade {
        id: String,
        #[command(flatten)]
        spec: SpecArgs,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Drain its engines, and remove each once its jobs have left
    Stop {
        id: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Remove the engines that are being drained, without waiting for their jobs to move
    Force {
        id: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Delete a deployment that has stopped
    Delete { id: String },
    #[command(flatten)]
    Agent(AgentVerb),
}

impl Verb for DeploymentVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::Status { id }
            | Self::Start { id, .. }
            | Self::Scale { id, .. }
            | Self::Upgrade { id, .. }
            | Self::Stop { id, .. }
            | Self::Force { id, .. }
            | Self::Delete { id } => Kind::Deployment.one(id),
            Self::List | Self::Create { .. } | Self::Agent(_) => Names::new(),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let action = |id: &str, verb| hub.request(Method::POST, &["deployments", id, verb]);
        let deployment = match self {
            Self::List => return list(&hub.list(&["deployments"]).await?, json),
            Self::Create { name, agent, count, spec } => {
                let new = NewDeployment { name, agent, count, spec: spec.over(EngineSpec::default())? };
                hub.send(hub.request(Method::POST, &["deployments"]).json(&new)).await?
            }
            Self::Status { id } => hub.get(&["deployments", &id]).await?,
            Self::Start { id, waiting } => settle(hub, action(&id, "start"), &waiting).await?,
            Self::Scale { id, count, waiting } => {
                settle(hub, action(&id, "scale").json(&DeploymentScale { count }), &waiting).await?
            }
            Self::Upgrade { id, spec, waiting } => {
                let Deployment { name, agent, count, spec: before, .. } = hub.get(&["deployments", &id]).await?;
                let agent = agent.map(|agent| agent.id).unwrap_or_default();
                let new = NewDeployment { name, agent, count, spec: spec.over(before)? };
                settle(hub, hub.request(Method::PUT, &["deployments", &id]).json(&new), &waiting).await?
            }
            Self::Stop { id, waiting } => settle(hub, action(&id, "stop"), &waiting).await?,
            Self::Force { id, waiting } => settle(hub, action(&id, "force"), &waiting).await?,
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["deployments", &id])).await?;
                return Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?);
            }
            Self::Agent(verb) => return verb.run(hub, json).await,
        };
        show(&deployment, json)
    }
}

async fn settle(hub: &Client, request: RequestBuilder, waiting: &Waiting) -> Result<Deployment> {
    let deployment: Deployment = hub.send(request).await?;
    if !waiting.wait {
        return Ok(deployment);
    }
    let awaited = |it: &Deployment| {
        let is_settled = matches!(it.status, DeploymentStatus::Running | DeploymentStatus::Stopped);
        (!is_settled).then(|| format!("{}. {}", standing(it), hindrance(it)))
    };
    until(hub, &["deployments", &deployment.id], waiting.timeout, awaited).await
}

fn list(deployments: &[Deployment], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&deployments)?);
    }
    let row = |it: &Deployment| [it.id.clone(), it.name.clone(), standing(it), it.spec.image.clone(), hindrance(it)];
    Ok(output::table(["ID", "NAME", "STATUS", "IMAGE", "HELD UP BY"], deployments.iter().map(row))?)
}

fn show(deployment: &Deployment, json: bool) -> Result<()> {
    let Deployment { id, name, spec, revision, trouble, pods, .. } = deployment;
    let mut text = format!("{id}  {name}\n  {}\n  revision {revision}: {}", standing(deployment), spec.image);
    text.extend(trouble.iter().map(|trouble| format!("\n  {trouble}")));
    let awaited = Some(deployment.awaited_jobs()).filter(|jobs| *jobs > 0);
    text.extend(awaited.map(|jobs| format!("\n  Jobs that have yet to move: {jobs}. `force` does not wait for them.")));
    for DeploymentPod { name, state, trouble, engine, .. } in pods {
        let jobs = engine.as_ref().map(|engine| format!("jobs: {}", engine.active_jobs));
        text +=
            format!("\n  {name}  {}  {}", output::word(state), trouble.clone().or(jobs).unwrap_or_default()).trim_end();
    }
    Ok(output::either(json, deployment, text)?)
}

fn standing(deployment: &Deployment) -> String {
    format!("{}, {} of {} ready", output::word(&deployment.status), deployment.ready(), deployment.count)
}

fn hindrance(deployment: &Deployment) -> String {
    match (deployment.first_trouble(), deployment.awaited_jobs()) {
        (Some(trouble), _) => trouble.clone(),
        (None, 0) => String::new(),
        (None, jobs) => format!("Jobs that have yet to move: {jobs}"),
    }
}
