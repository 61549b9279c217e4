//! Jobs and draft runs: creating, starting and watching them.

mod actions;
mod form;
mod list;
mod live;
pub mod monitor;
mod page;
mod picker;
mod status;

pub use actions::{Actions, Task};
pub use form::{
    CreateJobDialog, ParameterFields, PipelineChoice, SettingsForm, parameter_value, settings_facts, version_option,
};
use leptos::prelude::*;
pub use list::{DraftRunsPage, JobsOnEngine, JobsPage, QueuePage};
use millrace_model::EngineType;
use millrace_protocol::{Job, Named, Totals};
pub use page::JobPage;
pub use picker::JobPicker;
pub use status::{ProblemLine, StatusBadge, instance_state};

use crate::kit::format;
use crate::pipelines::pipeline_path;

pub fn job_path(id: &str) -> String {
    format!("/jobs/{id}")
}

/// A draft run is watched in the designer.
pub fn path_of(job: &Job) -> String {
    if job.is_draft_run() { format!("{}?panel=monitor", pipeline_path(&job.pipeline.id)) } else { job_path(&job.id) }
}

/// Whether its numbers may be changing.
pub fn is_busy(job: &Job) -> bool {
    !job.status.is_inactive()
}

/// `east, west`, or `east, west and 5 more`.
pub fn names(items: &[Named]) -> String {
    let names: Vec<&str> = items.iter().map(|item| item.name.as_str()).collect();
    match names.len() {
        ..=3 => names.join(", "),
        all => format!("{} and {} more", names[..2].join(", "), all - 2),
    }
}

/// A set-based job has no error records to count.
pub fn total_cells(Totals { input, output, error }: Totals, engine_type: EngineType) -> impl IntoView {
    view! {
        <td class="number">{format::count(input)}</td>
        <td class="number">{format::count(output)}</td>
        <td class="number" class:has-errors={error > 0}>{if engine_type.is_set_based() { "—".to_owned() } else { format::count(error) }}</td>
    }
}
