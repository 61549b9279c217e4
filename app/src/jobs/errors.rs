//! A job's latest error records, fetched straight from the engine that keeps them.

use icondata_lu::{LuChevronRight, LuCircleCheck, LuRefreshCw};
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{Job, Named, RecordView, Run, StoredError};

use crate::api::{self, Remote};
use crate::kit::*;
use crate::page::loaded;

#[component]
pub fn ErrorRecords(job: Memo<Job>, runs: Remote<Vec<Run>>, document: StoredValue<Pipeline>) -> impl IntoView {
    loaded(runs, move |runs| {
        let engine = Memo::new(move |_| runs.read().iter().find_map(|run| run.engine.clone()));
        let content = move || match engine.get() {
            Some(engine) => view! { <EngineErrors engine job document /> }.into_any(),
            None => none(),
        };
        content.into_any()
    })
}

#[component]
fn EngineErrors(engine: Named, job: Memo<Job>, document: StoredValue<Pipeline>) -> impl IntoView {
    // The list follows the job up to its first error. After that it holds still, so that it can be read.
    let has_errors = Memo::new(move |_| job.read().records.error > 0);
    let errors = Remote::new(move || {
        has_errors.track();
        api::engine::job_errors(&engine.id, &job.read_untracked().id)
    });
    let list = move |errors: &Vec<StoredError>| match errors.is_empty() {
        true => none(),
        false => errors.iter().map(|error| error_record(error, &document.read_value())).collect_view().into_any(),
    };
    view! {
        <div class="card-header">
            <p class="muted">"The latest, straight from the engine “" {engine.name} "”."</p>
            <button class="btn small" on:click=move |_| errors.reload()><Icon icon=LuRefreshCw />"Refresh"</button>
        </div>
        {loaded(errors, move |errors| (move || errors.with(list)).into_any())}
    }
}

fn none() -> AnyView {
    let text = "Records that a stage sends to error appear here, each with the reason.";
    view! { <EmptyState icon=LuCircleCheck title="No error records" text /> }.into_any()
}

fn error_record(StoredError { at, stage, error, original }: &StoredError, document: &Pipeline) -> AnyView {
    let stage = document.stage(stage).map_or(stage.as_str(), |stage| stage.title()).to_owned();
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
