//! Jobs: creating, starting and watching them.

mod chart;
mod controls;
mod create;
mod detail;
mod errors;
mod list;
mod tables;

pub use create::CreateJobDialog;
pub use detail::JobPage;
use leptos::prelude::*;
pub use list::JobsPage;
use millrace_protocol::{Job, JobStatus, Totals};

use crate::kit::format;

fn job_path(id: &str) -> String {
    format!("/jobs/{id}")
}

/// Whether its numbers may be changing.
fn is_busy(job: &Job) -> bool {
    job.status != JobStatus::Inactive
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
