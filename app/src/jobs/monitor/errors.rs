//! A job's latest error records, fetched straight from the engine that keeps them.

use futures_util::future::try_join;
use icondata_lu::{LuChevronRight, LuCircleCheck, LuRefreshCw};
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{Job, Named, RecordView, Run, StoredError};

use super::title_of;
use crate::api::{self, Remote};
use crate::jobs::is_busy;
use crate::kit::*;
use crate::page::loaded;

/// Shows `only` those of these stages, unless it names none.
#[component]
pub fn ErrorRecords(
    job: Memo<Job>,
    document: Memo<Pipeline>,
    #[prop(into, optional)] only: Signal<Vec<Named>>,
) -> impl IntoView {
    let engine = Memo::new(move |_| job.read().last_engine.clone());
    let content = move || match engine.get() {
        Some(engine) => view! { <EngineErrors engine job document only /> }.into_any(),
        None => none(),
    };
    content.into_any()
}

#[component]
fn EngineErrors(engine: Named, job: Memo<Job>, document: Memo<Pipeline>, only: Signal<Vec<Named>>) -> impl IntoView {
    // The list follows a run up to its first error, and at its end. In between it holds still, so that it can be read.
    let progress = Memo::new(move |_| job.with(|job| (job.records.error > 0, is_busy(job))));
    let errors = Remote::new(move || {
        progress.track();
        let id = &job.read_untracked().id;
        try_join(api::engine::job_errors(&engine.id, id), api::jobs::runs(id))
    });
    let list = move |(mut errors, runs): (Vec<StoredError>, Vec<Run>)| {
        let (only, document) = (only.read(), document.read());
        let fetched = errors.len();
        errors.retain(|error| only.is_empty() || only.iter().any(|stage| stage.id == error.stage));
        if errors.is_empty() && fetched > 0 {
            let text = format!("The latest {} came from other stages.", format::plural(fetched, "error record"));
            return view! { <EmptyState icon=LuCircleCheck title="No recent error records" text /> }.into_any();
        }
        // The engine keeps them from run to run, and one that has been mended must not pass for a new one.
        let start = runs.first().map_or(0, |run| run.started_at);
        let (latest, earlier) = errors.split_at(errors.partition_point(|error| error.at >= start));
        let records = |errors: &[StoredError]| errors.iter().map(|error| error_record(error, &document)).collect_view();
        let heading = if latest.is_empty() { "None in this run. From earlier runs" } else { "From earlier runs" };
        let heading = (!earlier.is_empty()).then(|| view! { <h3 class="earlier-errors">{heading}</h3> });
        if errors.is_empty() { none() } else { view! { {records(latest)} {heading} {records(earlier)} }.into_any() }
    };
    view! {
        <div class="card-header">
            <p class="muted">"The latest, straight from the engine “" {engine.name} "”."</p>
            <button class="btn small" on:click=move |_| errors.reload()><Icon icon=LuRefreshCw />"Refresh"</button>
        </div>
        {loaded(errors, move |errors| (move || list(errors.get())).into_any())}
    }
}

fn none() -> AnyView {
    let text = "Records that a stage sends to error appear here, each with the reason.";
    view! { <EmptyState icon=LuCircleCheck title="No error records" text /> }.into_any()
}

fn error_record(StoredError { at, stage, error, original }: &StoredError, document: &Pipeline) -> AnyView {
    let stage = title_of(document, stage);
    let code = error.code.clone();
    let form = |caption: Option<&'static str>, record: &RecordView| {
        let caption = caption.map(|caption| view! { <figcaption>{caption}</figcaption> });
        view! { <figure>{caption}<pre>{format!("{:#}", record.value)}</pre></figure> }
    };
    view! {
        <details class="error-record">
            <summary>
                <Icon icon=LuChevronRight />
                <time class="muted" title=format::date_time(*at)>{format::clock_time(*at)}</time>
                <strong class="truncate">{stage}</strong>
                <Badge tone=Tone::Danger>{code}</Badge>
                <span class="error-message">{error.message.clone()}</span>
            </summary>
            <div class="error-forms">
                {original.as_ref().map(|original| form(Some("As the origin read it"), original))}
                {form(original.as_ref().map(|_| "As the stage left it"), &error.record)}
            </div>
        </details>
    }
    .into_any()
}
