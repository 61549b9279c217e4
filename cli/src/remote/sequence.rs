//! `millrace sequence`.

use anyhow::{Result, bail};
use clap::Subcommand;
use millrace_protocol::{NewSequence, NewStep, Sequence, SequenceRun};
use reqwest::Method;
use serde_json::json;

use super::names::{Kind, Names, id_of};
use super::waiting::{Waiting, until};
use super::{Client, Verb};
use crate::output::{self, BadUsage};

#[derive(Subcommand)]
pub enum SequenceVerb {
    /// List the sequences
    List,
    /// Create a sequence
    Create {
        /// What to list it as
        #[arg(long)]
        name: String,
        /// The ids or names of jobs that run side by side; repeat it for each step, in order
        #[arg(long = "step", value_name = "ID,…", required = true)]
        steps: Vec<String>,
        /// Go on after the step with this number even if a job in it fails or is stopped; can be repeated
        #[arg(long, value_name = "STEP")]
        ignore_error: Vec<usize>,
        /// Stop a run that takes longer than this
        #[arg(long, value_name = "MINUTES")]
        limit: Option<u32>,
    },
    /// Start a run; with --wait, fail unless it finishes
    Start {
        id: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Stop the jobs that its run has started, and start no more
    Stop {
        id: String,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Show the progress of its current or last run
    Status { id: String },
    /// Delete a sequence with its runs and its schedules; its jobs stay
    Delete { id: String },
}

impl Verb for SequenceVerb {
    fn names(&mut self) -> Names<'_> {
        match self {
            Self::List | Self::Create { .. } => Names::new(),
            Self::Start { id, .. } | Self::Stop { id, .. } | Self::Status { id } | Self::Delete { id } => {
                Kind::Sequence.one(id)
            }
        }
    }

    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        match self {
            Self::List => list(&hub.list(&["sequences"]).await?, json),
            Self::Create { name, steps, ignore_error, limit } => {
                let mut new = NewSequence { name, steps: new_steps(&steps, &ignore_error)?, limit_minutes: limit };
                for job in new.steps.iter_mut().flat_map(|step| &mut step.jobs) {
                    *job = id_of(hub, Kind::Job, job).await?;
                }
                show(&hub.send(hub.request(Method::POST, &["sequences"]).json(&new)).await?, json)
            }
            Self::Start { id, waiting } => {
                let sequence = act(hub, &id, "start", &waiting).await?;
                show(&sequence, json)?;
                match sequence.run.and_then(|run| run.reason) {
                    Some(reason) => bail!(reason),
                    None => Ok(()),
                }
            }
            Self::Stop { id, waiting } => show(&act(hub, &id, "stop", &waiting).await?, json),
            Self::Status { id } => show(&hub.get(&["sequences", &id]).await?, json),
            Self::Delete { id } => {
                hub.succeed(hub.request(Method::DELETE, &["sequences", &id])).await?;
                Ok(output::either(json, &json!({"deleted": id}), format_args!("deleted {id}"))?)
            }
        }
    }
}

fn new_steps(steps: &[String], ignoring: &[usize]) -> Result<Vec<NewStep>> {
    if let Some(number) = ignoring.iter().find(|number| !(1..=steps.len()).contains(number)) {
        bail!(BadUsage(format!("--ignore-error names step {number}, but the steps are 1 to {}", steps.len())));
    }
    let step = |(ids, number): (&String, usize)| NewStep {
        jobs: ids.split(',').map(|id| id.trim().to_owned()).collect(),
        ignore_error: ignoring.contains(&number),
    };
    Ok(steps.iter().zip(1..).map(step).collect())
}

async fn act(hub: &Client, id: &str, verb: &str, waiting: &Waiting) -> Result<Sequence> {
    let sequence = hub.send(hub.request(Method::POST, &["sequences", id, verb])).await?;
    if !waiting.wait {
        return Ok(sequence);
    }
    let awaited = |sequence: &Sequence| sequence.is_active().then(|| standing(sequence.run.as_ref()));
    until(hub, &["sequences", id], waiting.timeout, awaited).await
}

fn list(sequences: &[Sequence], json: bool) -> Result<()> {
    if json {
        return Ok(output::json(&sequences)?);
    }
    let row =
        |one: &Sequence| [one.id.clone(), one.name.clone(), one.steps.len().to_string(), standing(one.run.as_ref())];
    Ok(output::table(["ID", "NAME", "STEPS", "LATEST"], sequences.iter().map(row))?)
}

fn show(sequence: &Sequence, json: bool) -> Result<()> {
    let Sequence { id, name, steps, run, .. } = sequence;
    let mut text = format!("{id}  {name}\n  {}", standing(run.as_ref()));
    for (step, number) in run.as_ref().map_or(steps, |run| &run.steps).iter().zip(1..) {
        for part in &step.jobs {
            let note = part.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            text += &format!("\n  step {number}  {}  {}{note}", part.job.name, output::word(&part.state));
        }
    }
    Ok(output::either(json, sequence, text)?)
}

fn standing(run: Option<&SequenceRun>) -> String {
    run.map_or_else(|| "never run".to_owned(), |run| format!("run {}: {}", run.number, output::word(&run.status)))
}
