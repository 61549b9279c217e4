//! The views of a run, alike on a job's page and in the designer. Counts come from the hub, and whatever holds records
//! straight from the engine. Each `document` is an expanded pipeline, as the engine ran it.

mod alerts;
mod errors;
mod history;
mod keeper;
mod offset;
mod sets;
mod snapshot;
mod snapshots;
mod statistics;
mod summary;

pub use alerts::{Alerts, Rules};
pub use errors::ErrorRecords;
pub use history::{RUN_COLUMNS, RunHistory, result as run_result, run_cells};
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{Instance, InstanceState, Job, Named, Problem, ProblemKind};
pub use offset::OffsetView;
pub use sets::latest_set_run;
pub use snapshot::SnapshotDialog;
pub use snapshots::Snapshots;
pub use statistics::{StageNumbers, StageTable, TotalsPanel};

use crate::kit::{Age, Banner, Tone};

/// The id and title of each stage.
pub fn titles(document: &Pipeline) -> Vec<Named> {
    document.stages.iter().map(|stage| Named { id: stage.id.clone(), name: stage.title().to_owned() }).collect()
}

fn title_of(document: &Pipeline, stage: &str) -> String {
    document.stage(stage).map_or(stage, |stage| stage.title()).to_owned()
}

/// Whether an engine is at work on the job and in touch with the hub, so that there is a point in asking it for news.
pub fn is_live(job: &Job) -> bool {
    job.instances.iter().any(is_at_work)
}

fn is_at_work(instance: &Instance) -> bool {
    matches!(instance.state, InstanceState::Running | InstanceState::Retrying)
        && instance.problem.as_ref().is_none_or(|problem| problem.kind != ProblemKind::EngineAway)
}

/// Why the job is red, and since when. The children are what can be done about it.
#[component]
pub fn ProblemBanner(job: Memo<Job>, #[prop(optional)] children: Option<ChildrenFn>) -> impl IntoView {
    let problem = Memo::new(move |_| job.read().problem.clone());
    let banner = move |Problem { kind, message, since }, remedy: Option<AnyView>| {
        view! {
            <Banner tone=Tone::Danger>
                // An age that is read out each second would drown everything else.
                <p>{message} " " <span class="problem-age" aria-live="off">"For " <Age ms=since /> "."</span></p>
                {(kind == ProblemKind::Waiting).then(|| view! { <a class="btn small" href="/queue">"See the queue"</a> })}
                {remedy}
            </Banner>
        }
    };
    (move || problem.get().map(|problem| banner(problem, children.as_ref().map(|children| children())))).into_any()
}
