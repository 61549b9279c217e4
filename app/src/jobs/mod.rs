//! Jobs and draft runs: creating, starting and watching them.

mod controls;
mod create;
mod detail;
mod draft_runs;
mod header;
mod list;
pub mod monitor;
mod parameters;
mod upgrade;

pub use controls::JobStatusPill;
pub use create::CreateJobDialog;
pub use detail::JobPage;
pub use draft_runs::DraftRunsPage;
use leptos::prelude::*;
pub use list::JobsPage;
use millrace_protocol::{Job, JobStatus, Totals};
pub use parameters::ParameterFields;

use crate::kit::format;
use crate::pipelines::pipeline_path;

fn job_path(id: &str) -> String {
    format!("/jobs/{id}")
}

/// A draft run is watched in the designer.
fn draft_run_path(job: &Job) -> String {
    format!("{}?panel=monitor", pipeline_path(&job.pipeline.id))
}

/// Whether its numbers may be changing.
pub fn is_busy(job: &Job) -> bool {
    job.status != JobStatus::Inactive
}

fn is_retrying(job: &Job) -> bool {
    job.problem.as_ref().is_some_and(|problem| problem.starts_with(Job::RETRYING))
}

fn engine_names(job: &Job) -> Option<String> {
    let names: Vec<&str> = job.engines.iter().map(|engine| engine.name.as_str()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn total_cells(Totals { input, output, error }: Totals) -> impl IntoView {
    view! {
        <td class="number">{format::count(input)}</td>
        <td class="number">{format::count(output)}</td>
        <td class="number" class:has-errors={error > 0}>{format::count(error)}</td>
    }
}
