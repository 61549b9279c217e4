//! A job's runs, and the summary of one.

use icondata_lu::LuHistory;
use leptos::prelude::*;
use millrace_protocol::{Job, Outcome, Run, RunSummary, Subject};

use super::{StageTable, TotalsPanel};
use crate::api::{self, Live, Remote};
use crate::jobs::parameters::parameter_value;
use crate::jobs::total_cells;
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

#[component]
pub fn RunHistory(job: Memo<Job>) -> impl IntoView {
    // A run begins or ends only with a change of status or of version.
    let moment = Memo::new(move |_| job.with(|job| (job.id.clone(), job.status_since, job.version.clone())));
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
    let (result, length) = (result(run.outcome.as_ref()), run.ended_at.map(|_| format::duration(millis_of(&run))));
    view! {
        <td class="name">"#" {run.number} <div class="detail">"v" {run.version.name}</div></td>
        <td class="prose">{result}</td>
        <td><time>{format::date_time(run.started_at)}</time></td>
        <td><time>{run.ended_at.map_or_else(|| "—".to_owned(), format::date_time)}</time><div class="detail">{length}</div></td>
        {total_cells(records)}
    }
    .into_any()
}

fn result(outcome: Option<&Outcome>) -> AnyView {
    let (tone, result, reason) = match outcome {
        None => (Tone::Accent, "In progress", None),
        Some(Outcome::Finished) => (Tone::Success, "Finished", None),
        Some(Outcome::Stopped) => (Tone::Neutral, "Stopped", None),
        Some(Outcome::Failed(failure)) => (Tone::Danger, "Failed", Some(failure.to_string())),
    };
    view! { <StatusPill tone>{result}</StatusPill><div class="detail">{reason}</div> }.into_any()
}

fn millis_of(run: &Run) -> f64 {
    (run.ended_at.unwrap_or_else(now_ms) - run.started_at) as f64
}

#[component]
fn SummaryDialog(job: Job, run: Run, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (live, title) = (Live::expect(), format!("Summary of run #{}", run.number));
    let summary = Remote::new(move || {
        live.track(Subject::Job);
        api::jobs::run_summary(&job.id, &run.id)
    });
    summary.poll_while(move || summary.with(|summary| summary.run.outcome.is_none()) == Some(true));
    let content = loaded(summary, |summary| {
        view! {
            <div class="run-summary monitor">
                <TotalsPanel records=Signal::derive(move || summary.read().counts.records) />
                {move || facts(summary.get())}
                <StageTable
                    stages=summary.read().stages.clone()
                    counts=Signal::derive(move || summary.read().counts.clone())
                />
            </div>
        }
        .into_any()
    });
    view! { <Dialog title description=job.name wide=true on_close>{content}<DialogDone on_close /></Dialog> }.into_any()
}

fn facts(RunSummary { run, started_by, parameters, .. }: RunSummary) -> AnyView {
    let millis = millis_of(&run);
    let rate = format::compact(1000.0 * run.records.input as f64 / millis.max(1.0));
    let engine = run.engine.map(|engine| format!(", on {}", engine.name));
    let parameter =
        |(name, value): (String, String)| view! { <dt class="mono">{name}</dt><dd>{parameter_value(&value)}</dd> };
    view! {
        <dl class="definitions">
            <dt>"Result"</dt>
            <dd>{result(run.outcome.as_ref())}</dd>
            <dt>"Version"</dt>
            <dd>"v" {run.version.name} {engine}</dd>
            <dt>"Started"</dt>
            <dd>{format::date_time(run.started_at)} ", by " {started_by}</dd>
            <dt>"Duration"</dt>
            <dd>{format!("{}, at {rate} records a second", format::duration(millis))}</dd>
            {parameters.into_iter().map(parameter).collect_view()}
        </dl>
    }
    .into_any()
}
