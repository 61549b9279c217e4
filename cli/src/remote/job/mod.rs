//! `millrace job`.

mod actions;
mod batch;
mod errors;
mod filters;
mod logs;
mod offsets;
pub mod show;

use anyhow::Result;
use clap::Subcommand;
use millrace_protocol::{EditJob, Job, JobAction, NewJob, Run, SetVersion};
use reqwest::Method;
use serde_json::json;

use self::actions::act;
use self::offsets::OffsetsVerb;
use super::names::{Kind, Names};
use super::pipeline::version_id;
use super::settings::SettingsArgs;
use super::waiting::Waiting;
use super::{Client, Verb};
use crate::output;

#[derive(Subcommand)]
pub enum JobVerb {
    /// Create an inactive job from a pipeline's version
    Create {
        /// The pipeline's id or name
        #[arg(long)]
        pipeline: String,
        /// What to list it as
        #[arg(long)]
        name: String,
        /// The version's number or tag; the current version unless given
        #[arg(long, value_name = "N")]
        version: Option<String>,
        #[command(flatten)]
        settings: SettingsArgs,
    },
    /// Change what is given and keep the rest; an active job is restarted if it must be
    Edit {
        id: String,
        /// What to list it as
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        settings: SettingsArgs,
    },
    /// Start a job; it waits in the queue if no engine matches
    #[command(mut_arg("wait", |wait| wait.help("Return only once it runs or has ended, and fail if it did")))]
    Start {
        id: String,
        #[command(flatten)]
        waiting: Waiting,
        /// With --wait, return only once the run has ended, and fail unless it finished
        #[arg(long, requires = "wait")]
        until_finished: bool,
    },
    /// Ask a job to stop
    Stop {
        id: String,
        /// Give up the work since the last checkpoint
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Wait until a job's run has ended, and fail if it did
    Wait {
        id: String,
        /// Fail after waiting this long
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u64>,
    },
    /// Make an inactive job read from the beginning the next time
    ResetOrigin { id: String },
    /// Clear the error with which a job's last run ended
    Acknowledge { id: String },
    /// Move a job's instances off engines that no longer match, and start failed ones again
    Synchronize { id: String },
    /// Move a failover job's instances to engines with less to do
    Balance { id: String },
    /// Move a job to another version of its pipeline; an active job is restarted, and its offset stays
    Upgrade {
        id: String,
        /// The version's number or tag, which may be older; the current version unless given
        #[arg(long, value_name = "N")]
        version: Option<String>,
    },
    /// Free a job from its template
    Detach { id: String },
    /// Delete an inactive job with its runs and offsets
    Delete { id: String },
    /// Show a job's status and the counts of its current or last run
    Status { id: String },
    /// List the jobs, newest first
    List(filters::Filters),
    /// List the instances that wait for an engine, in their order
    Queue,
    /// List a job's runs, newest first
    Runs { id: String },
    /// Print a job's log; --follow goes on until the job is inactive
    Logs(logs::Logs),
    /// List a job's error records, newest first; this calls its engines, at their public URLs
    Errors(errors::Errors),
    /// Show or replace where a job's origin has got to
    #[command(subcommand)]
    Offsets(OffsetsVerb),
    /// Take one action on many jobs
    Bulk(batch::Bulk),
    /// Write jobs to a file with their pipeline versions, and without credentials
    Export(batch::Exporting),
    /// Create the jobs of an export, inactive
    Import(batch::Importing),
}

impl Verb for JobVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::Create { pipeline, .. } => Kind::Pipeline.one(pipeline),
            Self::Edit { id, .. }
            | Self::Start { id, .. }
            | Self::Stop { id, .. }
            | Self::Wait { id, .. }
            | Self::ResetOrigin { id }
            | Self::Acknowledge { id }
            | Self::Synchronize { id }
            | Self::Balance { id }
            | Self::Upgrade { id, .. }
            | Self::Detach { id }
            | Self::Delete { id }
            | Self::Status { id }
            | Self::Runs { id }
            | Self::Logs(logs::Logs { id, .. })
            | Self::Errors(errors::Errors { id, .. })
            | Self::Offsets(OffsetsVerb::Get { id, .. } | OffsetsVerb::Upload { id, .. }) => Kind::Job.one(id),
            Self::List(_) | Self::Queue | Self::Bulk(_) | Self::Export(_) | Self::Import(_) => Names::new(),
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let job = match self {
            Self::Create { pipeline, name, version, settings } => {
                let version = version_id(hub, &pipeline, version.as_deref()).await?;
                let mut new = NewJob { name, pipeline, version, ..NewJob::default() };
                settings.apply(&mut new.parameters, &mut new.settings)?;
                hub.send(hub.request(Method::POST, &["jobs"]).json(&new)).await?
            }
            Self::Edit { id, name, settings } => {
                let job: Job = hub.get(&["jobs", &id]).await?;
                let mut edit =
                    EditJob { name: name.unwrap_or(job.name), parameters: job.parameters, settings: job.settings };
                settings.apply(&mut edit.parameters, &mut edit.settings)?;
                hub.send(hub.request(Method::PUT, &["jobs", &id]).json(&edit)).await?
            }
            Self::Start { id, waiting, until_finished } => {
                return actions::start(hub, &id, &waiting, until_finished, json).await;
            }
            Self::Stop { id, force, waiting } => return actions::stop(hub, &id, force, &waiting, json).await,
            Self::Wait { id, timeout } => return actions::await_end(hub, &id, timeout, json).await,
            Self::ResetOrigin { id } => act(hub, &id, JobAction::ResetOrigin).await?,
            Self::Acknowledge { id } => act(hub, &id, JobAction::Acknowledge).await?,
            Self::Synchronize { id } => act(hub, &id, JobAction::Synchronize).await?,
            Self::Balance { id } => act(hub, &id, JobAction::Balance).await?,
            Self::Upgrade { id, version } => {
                let Job { pipeline, parameters, .. } = hub.get(&["jobs", &id]).await?;
                let version = version_id(hub, &pipeline.id, version.as_deref()).await?;
                let request = hub.request(Method::PUT, &["jobs", &id, "version"]).json(&SetVersion { version });
                let job: Job = hub.send(request).await?;
                for name in parameters.keys().filter(|name| !job.parameters.contains_key(*name)) {
                    output::note(format_args!("The job's value of {name} was dropped, since this version lacks it."));
                }
                job
            }
            Self::Detach { id } => hub.send(hub.request(Method::POST, &["jobs", &id, "detach"])).await?,
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["jobs", &id])).await?;
                return Ok(output::either(json, &json!({"id": id}), "Deleted.")?);
            }
            Self::Status { id } => hub.get(&["jobs", &id]).await?,
            Self::List(filters) => {
                return show::jobs(&hub.list_where(&["jobs"], &filters.query(hub).await?).await?, json);
            }
            Self::Queue => return show::queue(&hub.list(&["jobs", "queue"]).await?, json),
            Self::Runs { id } => return show::runs(&hub.get::<Vec<Run>>(&["jobs", &id, "runs"]).await?, json),
            Self::Logs(logs) => return logs.run(hub, json).await,
            Self::Errors(errors) => return errors.run(hub, json).await,
            Self::Offsets(verb) => return verb.run(hub, json).await,
            Self::Bulk(bulk) => return bulk.run(hub, json).await,
            Self::Export(exporting) => return exporting.run(hub, json).await,
            Self::Import(importing) => return importing.run(hub, json).await,
        };
        show::job(&job, json)
    }
}
