//! `millrace job`.

use anyhow::{Context, Result};
use clap::Subcommand;
use millrace_protocol::{Job, JobStatus, NewJob, SetVersion, Version};
use reqwest::Method;
use serde_json::{Value, json};

use super::{Client, Verb};
use crate::output;
use crate::parameters::ParameterArgs;

#[derive(Subcommand)]
pub enum JobVerb {
    /// Create a job from a pipeline's newest version
    Create {
        /// The pipeline's id
        #[arg(long, value_name = "ID")]
        pipeline: String,
        /// What to list it as
        #[arg(long)]
        name: String,
        /// Run only on an engine with this label; can be repeated
        #[arg(long = "label", value_name = "LABEL")]
        labels: Vec<String>,
        #[command(flatten)]
        parameters: ParameterArgs,
    },
    /// Start a job; it waits if no engine matches
    Start { id: String },
    /// Ask a job to stop
    Stop { id: String },
    /// Make an inactive job read from the beginning the next time
    ResetOrigin { id: String },
    /// Move a job to another version of its pipeline; an active job is restarted, and its offset stays
    Upgrade {
        id: String,
        /// The version's number, such as 3 or 2.1; the current version unless given
        #[arg(long, value_name = "N")]
        version: Option<String>,
    },
    /// Show a job's status and the counts of its current or last run
    Status { id: String },
    /// List the jobs
    List,
}

impl Verb for JobVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let act = |id: &str, action: &str| hub.request(Method::POST, &["jobs", id, action]);
        let request = match self {
            Self::Create { pipeline, name, labels, parameters } => {
                let job = NewJob { name, pipeline, version: None, labels, parameters: parameters.values() };
                hub.request(Method::POST, &["jobs"]).json(&job)
            }
            Self::Start { id } => act(&id, "start"),
            Self::Stop { id } => act(&id, "stop"),
            Self::ResetOrigin { id } => act(&id, "reset-origin"),
            Self::Upgrade { id, version } => {
                let version = match version {
                    Some(number) => Some(version_id(hub, &id, &number).await?),
                    None => None,
                };
                hub.request(Method::PUT, &["jobs", &id, "version"]).json(&SetVersion { version })
            }
            Self::Status { id } => hub.request(Method::GET, &["jobs", &id]),
            Self::List => return list(&hub.list("jobs").await?, json),
        };
        let job: Job = hub.send(request).await?;
        Ok(if json { output::json(&as_json(&job)) } else { output::line(describe(&job)) }?)
    }
}

/// The id of the version with this number, of the job's pipeline.
async fn version_id(hub: &Client, job: &str, number: &str) -> Result<String> {
    let Job { pipeline, .. } = hub.get(&["jobs", job]).await?;
    let versions: Vec<Version> = hub.get(&["pipelines", &pipeline.id, "versions"]).await?;
    let number = number.trim_start_matches('v');
    let found = versions.iter().find(|version| version.number == number).map(|version| version.id.clone());
    found.with_context(|| {
        let numbers: Vec<_> = versions.iter().map(|version| version.number.as_str()).collect();
        format!("“{}” has no version {number}; it has {}", pipeline.name, numbers.join(", "))
    })
}

fn list(jobs: &[Job], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&jobs.iter().map(as_json).collect::<Vec<_>>())?);
    }
    let row = |job: &Job| {
        let problem = job.problem.clone().unwrap_or_default();
        [job.id.clone(), status(job).to_owned(), job.name.clone(), output::totals(job.records), problem]
    };
    Ok(output::table(["ID", "STATUS", "NAME", "RECORDS", "PROBLEM"], jobs.iter().map(row))?)
}

/// The API's job, with its engines by name alone.
fn as_json(job: &Job) -> Value {
    let mut value = json!(job);
    value["engines"] = job.engines.iter().map(|engine| engine.name.as_str()).collect();
    value
}

fn describe(job: &Job) -> String {
    let engines: String = job.engines.iter().map(|engine| format!(" on {}", engine.name)).collect();
    let problem = job.problem.as_ref().map(|problem| format!("\n  {problem}")).unwrap_or_default();
    let (version, totals) = (&job.version.name, output::totals(job.records));
    format!("{}  {}  v{version}\n  {}{engines}: {totals}{problem}", job.id, job.name, status(job))
}

fn status(job: &Job) -> &'static str {
    match job.status {
        JobStatus::Inactive => "INACTIVE",
        JobStatus::Activating => "ACTIVATING",
        JobStatus::Active => "ACTIVE",
        JobStatus::Deactivating => "DEACTIVATING",
    }
}
