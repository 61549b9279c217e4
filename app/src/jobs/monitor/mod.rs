//! The views of a run, alike on a job's page and in the designer. Counts come from the hub, and whatever holds records
//! straight from the engine. Each `document` is an expanded pipeline, as the engine ran it.

mod alerts;
mod chart;
mod errors;
mod history;
mod snapshot;
mod snapshots;
mod statistics;

pub use alerts::{Alerts, Rules};
pub use chart::ThroughputChart;
pub use errors::ErrorRecords;
pub use history::RunHistory;
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{Job, JobStatus, Named};
pub use snapshot::SnapshotDialog;
pub use snapshots::Snapshots;
pub use statistics::{StageNumbers, StageTable, TotalsPanel};

use super::{is_busy, is_retrying};
use crate::kit::{Banner, Tone};

/// The id and title of each stage.
pub fn titles(document: &Pipeline) -> Vec<Named> {
    document.stages.iter().map(|stage| Named { id: stage.id.clone(), name: stage.title().to_owned() }).collect()
}

fn title_of(document: &Pipeline, stage: &str) -> String {
    document.stage(stage).map_or(stage, |stage| stage.title()).to_owned()
}

/// Whether an engine is at work on the job and in touch with the hub, so that there is a point in asking it for news.
pub fn is_live(job: &Job) -> bool {
    job.status == JobStatus::Active && (job.problem.is_none() || is_retrying(job))
}

#[component]
pub fn ProblemBanner(job: Memo<Job>) -> impl IntoView {
    let problem = Memo::new(move |_| job.with(|job| Some((is_busy(job), job.problem.clone()?))));
    let banner = |(busy, text): (bool, String)| {
        view! { <Banner tone=if busy { Tone::Warning } else { Tone::Danger }><p>{text}</p></Banner> }
    };
    (move || problem.get().map(banner)).into_any()
}
