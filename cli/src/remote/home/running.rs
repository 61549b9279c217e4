//! Starting, stopping and watching.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Subcommand;
use millrace_protocol::{HomePipeline, Job, JobAction, JobStatus, StartDraftRun};
use reqwest::Method;

use super::{Client, find};
use crate::output;
use crate::parameters::ParameterArgs;

const POLL: Duration = Duration::from_millis(200);

#[derive(Subcommand)]
pub enum Verb {
    /// Start a pipeline from where it left off
    Start {
        pipeline: String,
        #[command(flatten)]
        parameters: ParameterArgs,
        /// Read from the beginning
        #[arg(long)]
        reset_origin: bool,
        /// Return only once it runs or has finished, and fail if it has failed
        #[arg(long)]
        wait: bool,
    },
    /// Stop a pipeline, also one that the hub controls, and return once it has stopped
    Stop {
        pipeline: String,
        /// Give up the work since the last checkpoint
        #[arg(long)]
        force: bool,
    },
    /// Return when a pipeline's run has ended, and fail if it has failed
    Wait { pipeline: String },
    /// Show a pipeline's status and counts
    Status { pipeline: String },
    /// Have a pipeline's next run read from the beginning
    ResetOrigin { pipeline: String },
}

impl Verb {
    pub async fn run(self, engine: &Client, json: bool) -> Result<()> {
        let (Self::Start { pipeline, .. }
        | Self::Stop { pipeline, .. }
        | Self::Wait { pipeline }
        | Self::Status { pipeline }
        | Self::ResetOrigin { pipeline }) = &self;
        let mut found = find(engine, pipeline).await?;
        let act = |action: JobAction| engine.request(Method::POST, &["jobs", &found.id, action.path()]);
        let has_ended: fn(JobStatus) -> bool = JobStatus::is_inactive;
        let (request, awaited) = match &self {
            Self::Start { parameters, reset_origin, wait, .. } => {
                let start = StartDraftRun {
                    reset_origin: *reset_origin,
                    parameters: parameters.values(),
                    ..Default::default()
                };
                let has_begun: fn(JobStatus) -> bool = |status| status != JobStatus::Activating;
                let request = engine.request(Method::POST, &["pipelines", &found.id, "draft-run"]);
                (Some(request.json(&start)), wait.then_some(has_begun))
            }
            Self::Stop { force: true, .. } => (Some(act(JobAction::ForceStop)), Some(has_ended)),
            Self::Stop { force: false, .. } => (Some(act(JobAction::Stop)), Some(has_ended)),
            Self::ResetOrigin { .. } => (Some(act(JobAction::ResetOrigin)), None),
            Self::Wait { .. } => (None, Some(has_ended)),
            Self::Status { .. } => (None, None),
        };
        if let Some(request) = request {
            found.job = engine.send(request).await?;
        }
        if let Some(is_reached) = awaited {
            follow(engine, &mut found, is_reached).await?;
        }
        let counts = found.job.as_ref().map(|job| format!(", {}", output::totals(job.records))).unwrap_or_default();
        let problem = found.job.as_ref().and_then(|job| job.problem.clone()).map(|problem| problem.message);
        match (&self, problem) {
            (Self::Start { .. } | Self::Wait { .. }, Some(problem)) => bail!("“{}”: {problem}", found.name),
            (Self::ResetOrigin { .. }, _) => {
                Ok(output::either(json, &found, "Its next run reads from the beginning.")?)
            }
            (_, problem) => {
                let problem = problem.map(|problem| format!("\n{problem}")).unwrap_or_default();
                Ok(output::either(json, &found, format!("{}: {}{counts}{problem}", found.title(), state(&found)))?)
            }
        }
    }
}

/// One that the hub controls, or whose file has gone, is no longer listed once it has stopped.
async fn follow(engine: &Client, pipeline: &mut HomePipeline, is_reached: fn(JobStatus) -> bool) -> Result<()> {
    while pipeline.job.as_ref().is_some_and(|job| !is_reached(job.status)) {
        tokio::time::sleep(POLL).await;
        let all: Vec<HomePipeline> = engine.list(&["home", "pipelines"]).await?;
        pipeline.job = all.into_iter().find(|listed| listed.id == pipeline.id).and_then(|listed| listed.job);
        pipeline.fault = None;
    }
    Ok(())
}

pub fn state(pipeline: &HomePipeline) -> String {
    let state = |job: &Job| job.instances.first().map(|instance| output::word(&instance.state));
    let at_rest = match pipeline.fault {
        Some(_) => "faulty file",
        None if pipeline.is_controlled() => "stopped",
        None => "never run",
    };
    pipeline.job.as_ref().and_then(state).unwrap_or_else(|| at_rest.to_owned())
}
