//! A job's runs.

use icondata_lu::LuHistory;
use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{Job, Named, Outcome, Run};

use super::summary::SummaryDialog;
use crate::api::{self, Remote};
use crate::jobs::{names, total_cells};
use crate::kit::*;
use crate::page::{loaded, rows, table};

const COLUMNS: &[(&str, &str)] = &[
    ("Run", ""),
    ("Result", ""),
    ("Started", ""),
    ("Ended", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Summary", "actions"),
];
/// Those of [`run_cells`].
pub const RUN_COLUMNS: &[(&str, &str)] = COLUMNS.split_at(COLUMNS.len() - 1).0;

#[component]
pub fn RunHistory(job: Memo<Job>) -> impl IntoView {
    // Apart from its counts, a run changes only along with one of these.
    let moment = Memo::new(move |_| job.with(|job| (job.id.clone(), job.status, job.run_count, job.engines.clone())));
    let runs = Remote::new(move || api::jobs::runs(&moment.read().0));
    let viewed = RwSignal::new(None::<Run>);
    let never =
        || view! { <EmptyState icon=LuHistory title="No runs yet" text="Each start of the job is listed here." /> };
    let row = move |run: Memo<Run>| {
        view! {
            <tr>
                {move || cells(run.get(), job)}
                <td class="actions">
                    <button type="button" class="btn small" on:click=move |_| viewed.set(Some(run.get()))>
                        "View Summary"
                    </button>
                </td>
            </tr>
        }
        .into_any()
    };
    let list = loaded(runs, move |runs| {
        view! {
            <Show when=move || !runs.read().is_empty() fallback=never>
                {table("Runs", COLUMNS, rows(runs, |run| &run.id, row))}
            </Show>
        }
        .into_any()
    });
    let dialog = move |run| view! { <SummaryDialog job=job.get_untracked() run on_close=move || viewed.set(None) /> };
    view! { <div class="run-history">{list}</div> {move || viewed.get().map(dialog)} }.into_any()
}

fn cells(run: Run, job: Memo<Job>) -> AnyView {
    // The job's numbers are fresher than the list of runs.
    let records = if run.outcome.is_none() { job.read().records } else { run.records };
    run_cells(Run { records, ..run }, job.read_untracked().engine_type)
}

pub fn run_cells(run: Run, engine_type: EngineType) -> AnyView {
    let (result, length) = (result(run.outcome.as_ref()), run.ended_at.map(|_| format::duration(millis_of(&run))));
    view! {
        <td class="name">"#" {run.number} <div class="detail">{version_label(&run.version)}</div></td>
        <td class="prose">{result}</td>
        <td><time>{format::date_time(run.started_at)}</time><div class="detail truncate job-engines">{names(&run.engines)}</div></td>
        <td><time>{run.ended_at.map_or_else(|| "—".to_owned(), format::date_time)}</time><div class="detail">{length}</div></td>
        {total_cells(run.records, engine_type)}
    }
    .into_any()
}

/// A local pipeline that has changed since it was published, or never was, is no version.
pub(super) fn version_label(version: &Named) -> String {
    if version.name.is_empty() { "Not published".to_owned() } else { format!("v{}", version.name) }
}

pub fn result(outcome: Option<&Outcome>) -> AnyView {
    let (tone, result, reason) = match outcome {
        None => (Tone::Accent, "In progress", None),
        Some(Outcome::Finished) => (Tone::Success, "Finished", None),
        Some(Outcome::Stopped) => (Tone::Neutral, "Stopped", None),
        Some(Outcome::Failed(failure)) => (Tone::Danger, "Failed", Some(failure.to_string())),
    };
    view! { <StatusPill tone>{result}</StatusPill><div class="detail">{reason}</div> }.into_any()
}

pub(super) fn millis_of(run: &Run) -> f64 {
    (run.ended_at.unwrap_or_else(now_ms) - run.started_at) as f64
}
