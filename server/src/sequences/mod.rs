//! Sequences: steps of jobs that run side by side, each step waiting for the one before.
//!
//! A run's progress is one row. It is written in the transaction that starts or stops its jobs, in the organization's
//! turn and on the condition that it is as it was read. So whichever hub advances a run, each step begins once.

mod commands;
mod entities;
mod failures;
mod progress;
mod routes;
mod runs;
mod step_jobs;
mod views;

use millrace_protocol::{SequenceRun, SequenceStatus, StepState};

pub use commands::refuse_if_used;
pub use failures::{Failure, failures};
pub use routes::routes;
pub use runs::{advance_all, start, stop};
pub use views::{get, list, names, with_job};

use crate::error::{Error, Result};
use crate::store::Tx;
use entities::{run, sequence};

async fn find(tx: &Tx, id: &str) -> Result<sequence::Model> {
    tx.get(sequence::Entity, id).await?.ok_or_else(|| Error::not_found("sequence"))
}

async fn active_run(tx: &Tx, row: &sequence::Model) -> Result<Option<run::Model>> {
    let Some(id) = &row.run_id else { return Ok(None) };
    Ok(tx.get(run::Entity, id).await?.filter(|run| run.ended_at.is_none()))
}

/// Whether someone stopped the run or one of its jobs, rather than its time limit.
pub fn was_interrupted(run: &SequenceRun) -> bool {
    let has_stopped_job = run.steps.iter().flat_map(|step| &step.jobs).any(|job| job.state == StepState::Stopped);
    run.status == SequenceStatus::Stopped || has_stopped_job && run.status != SequenceStatus::TimedOut
}
