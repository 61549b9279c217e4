//! The tables on a job's page.

use icondata_lu::LuHistory;
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{Counts, Job, Outcome, Run, Totals};

use super::total_cells;
use crate::api::Remote;
use crate::engines::badges;
use crate::kit::*;
use crate::page::{loaded, rows, table};

const STAGE_COLUMNS: &[(&str, &str)] = &[
    ("Stage", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Discarded", "number"),
    ("Busy time", "number"),
    ("Share of time", ""),
];

const RUN_COLUMNS: &[(&str, &str)] = &[
    ("Run", ""),
    ("Result", ""),
    ("Engine", ""),
    ("Started", ""),
    ("Duration", "number"),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
];

pub fn stages(document: StoredValue<Pipeline>, counts: Signal<Counts>) -> AnyView {
    let all_nanos = Memo::new(move |_| counts.read().stages.values().map(|stage| stage.busy_nanos).sum::<u64>().max(1));
    let row = move |id: String, title: String| {
        let cells = move || {
            let stage = counts.read().stages.get(&id).cloned().unwrap_or_default();
            let share = 100.0 * stage.busy_nanos as f64 / all_nanos.get() as f64;
            view! {
                {total_cells(Totals { input: stage.input, output: stage.output, error: stage.error })}
                <td class="number">{format::count(stage.discarded)}</td>
                <td class="number">{format::duration(stage.busy_nanos as f64 / 1e6)}</td>
                <td><div class="share" style=format!("--share: {share:.1}%")>{format!("{share:.0}%")}</div></td>
            }
        };
        view! { <tr><td class="name">{title}</td>{cells}</tr> }
    };
    let stages = &document.read_value().stages;
    let rows = stages.iter().map(|stage| row(stage.id.clone(), stage.title().to_owned())).collect_view();
    table("Stages", STAGE_COLUMNS, rows.into_any())
}

pub fn runs(job: Memo<Job>, runs: Remote<Vec<Run>>) -> AnyView {
    let never =
        || view! { <EmptyState icon=LuHistory title="No runs yet" text="Each start of the job is listed here." /> };
    loaded(runs, move |runs| {
        let row = move |run: Memo<Run>| view! { <tr>{move || run_cells(run.get(), job)}</tr> }.into_any();
        view! {
            <Show when=move || !runs.read().is_empty() fallback=never>
                {table("Runs", RUN_COLUMNS, rows(runs, |run| &run.id, row))}
            </Show>
        }
        .into_any()
    })
}

fn run_cells(run: Run, job: Memo<Job>) -> impl IntoView {
    // The job's numbers are fresher than the list of runs.
    let records = if run.outcome.is_none() { job.read().records } else { run.records };
    let (tone, result, reason) = match run.outcome {
        None => (Tone::Accent, "In progress", None),
        Some(Outcome::Finished) => (Tone::Success, "Finished", None),
        Some(Outcome::Stopped) => (Tone::Neutral, "Stopped", None),
        Some(Outcome::Failed(failure)) => (Tone::Danger, "Failed", Some(failure.to_string())),
    };
    view! {
        <td class="name">"#" {run.number}</td>
        <td class="prose"><StatusPill tone>{result}</StatusPill><div class="detail">{reason}</div></td>
        <td class="muted">{run.engine.map_or_else(|| "—".to_owned(), |engine| engine.name)}</td>
        <td><time>{format::date_time(run.started_at)}</time></td>
        <td class="number">{format::duration((run.ended_at.unwrap_or_else(now_ms) - run.started_at) as f64)}</td>
        {total_cells(records)}
    }
}

pub fn settings(job: &Job, document: &Pipeline) -> AnyView {
    let parameter = |(name, default): (&String, &String)| {
        let own = job.parameters.get(name);
        view! {
            <dt class="mono">{name.clone()}</dt>
            <dd class="row">
                <code>{own.unwrap_or(default).clone()}</code>
                {own.is_none().then(|| view! { <Badge>"Default"</Badge> })}
            </dd>
        }
    };
    let labels = if job.labels.is_empty() { "Any engine".into_any() } else { badges(&job.labels) };
    view! {
        <dl class="definitions">
            <dt>"Job id"</dt>
            <dd class="mono">{job.id.clone()}</dd>
            <dt>"Created"</dt>
            <dd>{format::date_time(job.created_at)}</dd>
            <dt>"Engine labels"</dt>
            <dd>{labels}</dd>
            {document.parameters.iter().map(parameter).collect_view()}
        </dl>
    }
    .into_any()
}
