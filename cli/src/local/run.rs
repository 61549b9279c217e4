//! `millrace run`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::Args;
use indicatif::HumanCount;
use millrace_protocol::{Counts, Outcome, RuleStatus};
use millrace_runtime::{ERRORS_FOLDER, Progress, RunOptions};
use serde_json::json;
use tokio::sync::watch;

use super::{PipelineFile, progress};
use crate::{Exit, output, signals};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    file: PipelineFile,
    /// Keep the offset and the error records here, and resume from them [default: start from the beginning]
    #[arg(long, value_name = "FOLDER")]
    state_dir: Option<PathBuf>,
    /// Finish as soon as the origin has no more data
    #[arg(long)]
    until_idle: bool,
    /// Print the outcome, each stage's counts and timings, and what rules found, as JSON
    #[arg(long)]
    json: bool,
}

impl Run {
    pub async fn run(self) -> Result<Exit> {
        let runtime = self.file.runtime()?;
        let launch = self.file.open_one(&runtime)?;
        let verdict = runtime.validate_run(&launch);
        if !verdict.is_valid() {
            return Err(self.file.refusal(format!("“{}” cannot run", launch.pipeline.name), &verdict));
        }
        verdict.warnings.iter().for_each(|warning| output::note(format_args!("warning: {}", warning.message)));

        let (state_dir, scratch) = match self.state_dir {
            Some(state_dir) => (state_dir, None),
            None => {
                let scratch =
                    tempfile::TempDir::with_prefix("millrace-run-").context("cannot make a temporary folder")?;
                (scratch.path().to_owned(), Some(scratch))
            }
        };
        if millrace_runtime::has_checkpoint(&state_dir) {
            output::note(format_args!("Resuming from {}. Delete it to read from the beginning.", state_dir.display()));
        }
        let watch = runtime.watch(&state_dir);
        let errors_dir = state_dir.join(ERRORS_FOLDER);
        let run = uuid::Uuid::new_v4().to_string();
        let options = RunOptions { run, state_dir, until_idle: self.until_idle, ..RunOptions::default() };
        let (sender, progress) = watch::channel(Progress::default());
        let started = Instant::now();
        let running = runtime.run(launch, options, signals::stop_token()?, sender);
        let (ending, ()) = tokio::join!(running, progress::show(progress.clone()));

        let counts = progress.borrow().counts.clone();
        let rules = watch.rules.statuses().unwrap_or_default();
        if self.json {
            let Counts { records, stages } = &counts;
            output::json(&json!({ "outcome": ending.outcome, "records": records, "stages": stages, "rules": rules }))?;
        }
        for RuleStatus { label, failed, failure, .. } in &rules {
            if let Some(failure) = failure {
                let times = if *failed == 1 { "once".to_owned() } else { format!("{} times", HumanCount(*failed)) };
                output::note(format_args!("warning: the condition of the rule “{label}” failed {times}: {failure}"));
            }
        }
        output::note(format_args!(
            "{} in {:.1} s.",
            summary(&ending.outcome, &counts),
            started.elapsed().as_secs_f64()
        ));
        if counts.records.error > 0 {
            output::note(format_args!("The error records are in {}.", errors_dir.display()));
            drop(scratch.map(tempfile::TempDir::keep));
        }
        match (ending.outcome, ending.detail) {
            (Outcome::Failed(failure), Some(detail)) => bail!("{failure}\n  {detail}"),
            (Outcome::Failed(failure), None) => bail!("{failure}"),
            (Outcome::Finished | Outcome::Stopped, _) => Ok(Exit::Done),
        }
    }
}

fn summary(outcome: &Outcome, counts: &Counts) -> String {
    let verb = match outcome {
        Outcome::Finished => "Finished",
        Outcome::Stopped => "Stopped",
        Outcome::Failed(_) => "Failed",
    };
    let discarded = match counts.stages.values().map(|stage| stage.discarded).sum() {
        0 => String::new(),
        discarded => format!(", {} discarded", HumanCount(discarded)),
    };
    format!("{verb}: {}{discarded}", output::totals(counts.records))
}
