//! `millrace job logs`.

use anyhow::{Context, Result};
use clap::Args;
use millrace_protocol::{Job, LogQuery, Run};

use crate::remote::Client;
use crate::remote::log::LogArgs;

#[derive(Args)]
pub struct Logs {
    #[arg(value_name = "JOB")]
    pub(super) id: String,
    #[command(flatten)]
    log: LogArgs,
    /// Only lines of the stage with this id
    #[arg(long, value_name = "ID")]
    stage: Option<String>,
    /// Only lines of this instance
    #[arg(long, value_name = "N")]
    instance: Option<u32>,
    /// Only lines of the run with this number
    #[arg(long, value_name = "N")]
    run: Option<i64>,
}

impl Logs {
    pub async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let Self { id, log, stage, instance, run: number } = self;
        let mut query = LogQuery { stage, instance, ..LogQuery::default() };
        if let Some(number) = number {
            let runs: Vec<Run> = hub.get(&["jobs", &id, "runs"]).await?;
            let run = runs.into_iter().find(|run| run.number == number);
            query.run =
                Some(run.with_context(|| format!("the job has no run {number}; `millrace job runs` shows them"))?.id);
        }
        let has_ended = async || {
            let job: Job = hub.get(&["jobs", &id]).await?;
            Ok(job.status.is_inactive() || number.is_some_and(|number| number < job.run_count))
        };
        log.print(hub, ["jobs", &id], query, has_ended, json).await
    }
}
