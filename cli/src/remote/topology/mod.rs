//! `millrace topology`.

mod show;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use millrace_protocol::{
    BulkResult, ChosenJobs, EditMap, Effect, FlowDirection, LineageQuery, MapEdit, NewTopology, PublishTopology,
    Topology, TopologyMap, WhichMap,
};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::names::{Kind, Names, joined};
use super::{Client, Verb};
use crate::output::{self, BadUsage};

#[derive(Subcommand)]
pub enum TopologyVerb {
    /// List the topologies
    List,
    /// List the groups of jobs that feed each other; with --job, show the map that is proposed for those
    Propose {
        /// Can be repeated
        #[arg(long = "job", value_name = "ID")]
        jobs: Vec<String>,
    },
    /// Create a topology, whose draft is the map that is proposed for its jobs
    Create {
        /// What to list it as
        #[arg(long)]
        name: String,
        #[arg(long, default_value = "", hide_default_value = true)]
        description: String,
        /// Can be repeated
        #[arg(long = "job", value_name = "ID")]
        jobs: Vec<String>,
        /// Publish it too, with this message
        #[arg(short, long)]
        message: Option<String>,
    },
    /// Show its map, and where that no longer matches its jobs
    Show(Which),
    /// Show the state and the counts of its jobs
    Status(Which),
    /// Add jobs to its draft, with the systems that they read and write
    AddJobs {
        id: String,
        #[arg(required = true)]
        jobs: Vec<String>,
    },
    /// Take jobs or systems off its draft, by their ids
    Remove {
        id: String,
        #[arg(required = true)]
        nodes: Vec<String>,
    },
    /// Bring its draft in line with what its jobs now read and write
    Match { id: String },
    /// Make any edit of its draft, such as '{"type": "merge", "system": "system-2", "into": "system-1"}'
    Edit { id: String, edit: String },
    /// Publish its draft as the next version
    Publish {
        id: String,
        /// What has changed
        #[arg(short, long)]
        message: String,
    },
    /// Discard its draft
    Discard { id: String },
    /// List its versions
    History { id: String },
    /// Make its draft a copy of a version
    Restore { id: String, version: i64 },
    /// Start its jobs, downstream ones first; fail if one is refused
    Start(Which),
    /// Stop its jobs, upstream ones first; fail if one is refused
    Stop(Which),
    /// List all that a job or a system feeds
    Downstream(Question),
    /// List all that feeds a job or a system
    Upstream(Question),
    /// Delete a topology with its versions and data SLAs; its jobs and stored reports stay
    Delete { id: String },
}

#[derive(Args)]
pub struct Which {
    id: String,
    /// A number, or `draft` [default: the latest version, or else the draft]
    #[arg(long)]
    version: Option<String>,
}

#[derive(Args)]
pub struct Question {
    /// The id or the name of a job or a system
    of: String,
    /// Go by this topology's map, and not by all the jobs that you may read
    #[arg(long = "in", value_name = "TOPOLOGY")]
    topology: Option<String>,
}

impl Verb for TopologyVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::List => Names::new(),
            Self::Propose { jobs } | Self::Create { jobs, .. } => Kind::Job.each(jobs),
            Self::AddJobs { id, jobs } => joined([Kind::Topology.one(id), Kind::Job.each(jobs)]),
            Self::Downstream(question) | Self::Upstream(question) => Kind::Topology.each(&mut question.topology),
            Self::Show(which) | Self::Status(which) | Self::Start(which) | Self::Stop(which) => {
                Kind::Topology.one(&mut which.id)
            }
            Self::Remove { id, .. }
            | Self::Match { id }
            | Self::Edit { id, .. }
            | Self::Publish { id, .. }
            | Self::Discard { id }
            | Self::History { id }
            | Self::Restore { id, .. }
            | Self::Delete { id } => Kind::Topology.one(id),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let topology = match self {
            Self::List => return show::list(&hub.list(&["topologies"]).await?, json),
            Self::Propose { jobs } => return propose(hub, jobs, json).await,
            Self::Create { name, description, jobs, message } => {
                let new = NewTopology { name, description, jobs };
                let draft: Topology = hub.send(hub.request(Method::POST, &["topologies"]).json(&new)).await?;
                match message {
                    Some(message) => publish(hub, &draft.summary.id, message).await?,
                    None => draft,
                }
            }
            Self::Show(which) => hub.send(which.request(hub, Method::GET, None)).await?,
            Self::Status(which) => {
                return show::health(hub.send(which.request(hub, Method::GET, Some("health"))).await?, json);
            }
            Self::AddJobs { id, jobs } => edit(hub, &id, MapEdit::AddJobs { jobs }).await?,
            Self::Remove { id, nodes } => edit(hub, &id, MapEdit::Remove { nodes }).await?,
            Self::Match { id } => edit(hub, &id, MapEdit::Match).await?,
            Self::Edit { id, edit: text } => {
                let unreadable = |error| BadUsage(format!("this is not an edit: {error}"));
                edit(hub, &id, serde_json::from_str(&text).map_err(unreadable)?).await?
            }
            Self::Publish { id, message } => publish(hub, &id, message).await?,
            Self::Discard { id } => hub.send(hub.request(Method::DELETE, &["topologies", &id, "draft"])).await?,
            Self::History { id } => {
                return show::history(&hub.list(&["topologies", &id, "versions"]).await?, json);
            }
            Self::Restore { id, version } => edit(hub, &id, MapEdit::Restore { version }).await?,
            Self::Start(which) => return act(hub, which, "start", json).await,
            Self::Stop(which) => return act(hub, which, "stop", json).await,
            Self::Downstream(question) => {
                return question.ask(hub, FlowDirection::Downstream, json).await;
            }
            Self::Upstream(question) => {
                return question.ask(hub, FlowDirection::Upstream, json).await;
            }
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["topologies", &id])).await?;
                return Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?);
            }
        };
        show::topology(&topology, json)
    }
}

impl Which {
    fn request(self, hub: &Client, method: Method, last: Option<&str>) -> RequestBuilder {
        let path: Vec<_> = ["topologies", &self.id].into_iter().chain(last).collect();
        hub.request(method, &path).query(&WhichMap { version: self.version })
    }
}

impl Question {
    async fn ask(self, hub: &Client, direction: FlowDirection, json: bool) -> Result<()> {
        let path: Vec<_> = self.topology.iter().flat_map(|id| ["topologies", id]).chain(["lineage"]).collect();
        let query = LineageQuery { of: self.of, direction: Some(direction) };
        show::lineage(&hub.send(hub.request(Method::GET, &path).query(&query)).await?, json)
    }
}

async fn propose(hub: &Client, jobs: Vec<String>, json: bool) -> Result<()> {
    if jobs.is_empty() {
        return show::proposals(&hub.list(&["topology-proposals"]).await?, json);
    }
    let map: TopologyMap =
        hub.send(hub.request(Method::POST, &["topology-proposals"]).json(&ChosenJobs { jobs })).await?;
    if json { Ok(output::json(&map)?) } else { show::map(&map) }
}

async fn edit(hub: &Client, id: &str, edit: MapEdit) -> Result<Topology> {
    hub.send(hub.request(Method::POST, &["topologies", id, "draft"]).json(&EditMap { edit, revision: None })).await
}

async fn publish(hub: &Client, id: &str, message: String) -> Result<Topology> {
    let request = PublishTopology { message, revision: None };
    hub.send(hub.request(Method::POST, &["topologies", id, "versions"]).json(&request)).await
}

async fn act(hub: &Client, which: Which, verb: &str, json: bool) -> Result<()> {
    let results: Vec<BulkResult> = hub.send(which.request(hub, Method::POST, Some(verb))).await?;
    show::results(&results, json)?;
    match results.iter().filter(|result| result.effect == Effect::Refused).count() {
        0 => Ok(()),
        refused => bail!("{refused} of {} jobs could not be told to {verb}", results.len()),
    }
}
