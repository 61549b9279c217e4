//! What is kept of a set-based run: its rows, and the queries and log of a chosen stage.

use leptos::prelude::*;
use millrace_protocol::{Job, Named, QUERIES_PER_JOB, Run, RunQuery, RunQueryFilter, Totals};

use crate::api::{self, Remote};
use crate::kit::{CopyBlock, ErrorBanner, format, now_ms};
use crate::logs::run_log;
use crate::page::{chosen, filter_select};

/// The last queries of a run can be stored a moment after its end.
const LATE_MILLIS: i64 = 10_000;

pub fn row_totals(rows: Signal<Totals>) -> AnyView {
    view! {
        <dl class="totals">
            <div><dt>"Input rows"</dt><dd>{move || format::count(rows.read().input)}</dd></div>
            <div><dt>"Output rows"</dt><dd>{move || format::count(rows.read().output)}</dd></div>
        </dl>
    }
    .into_any()
}

/// [`set_run`] for the current run, or else the last, under its totals.
pub fn latest_set_run(job: Memo<Job>, stages: Signal<Vec<Named>>, stage: RwSignal<String>) -> AnyView {
    let moment = Memo::new(move |_| job.with(|job| (job.id.clone(), job.status, job.run_count)));
    let runs = Remote::new(move || api::jobs::runs(&moment.read().0));
    let latest = Memo::new(move |_| runs.with(|runs| runs.first().cloned()).flatten());
    let draw = move |first: Run| {
        set_run(
            job.get_untracked().id,
            Signal::derive(move || latest.get().unwrap_or_else(|| first.clone())),
            stages,
            stage,
        )
    };
    view! {
        <div class="set-totals">{row_totals(Signal::derive(move || job.read().records))}</div>
        <ErrorBanner message=runs.message() on_retry=move || runs.reload() />
        <For each=move || latest.get() key=|run| run.id.clone() children=draw />
    }
    .into_any()
}

/// `stage` is the id of one of the `stages`, or blank for the whole pipeline.
pub fn set_run(job: String, run: Signal<Run>, stages: Signal<Vec<Named>>, stage: RwSignal<String>) -> AnyView {
    let (job, id) = (StoredValue::new(job), StoredValue::new(run.get_untracked().id));
    let queries = Remote::new(move || {
        let filter = RunQueryFilter { run: Some(id.get_value()), stage: chosen(stage) };
        let call = filter.stage.is_some().then(|| api::logs::queries(&job.read_value(), &filter));
        async move { Ok((filter.stage, if let Some(call) = call { call.await? } else { Vec::new() })) }
    });
    queries.poll_while(move || run.read().ended_at.is_none_or(|end| now_ms() < end + LATE_MILLIS));
    // None while the answer is about another stage.
    let shown = Memo::new(move |_| queries.value.get().filter(|(of, _)| *of == chosen(stage)).map(|(_, all)| all));
    let note = move || match shown.read().as_ref().map(Vec::len) {
        _ if stage.read().is_empty() => "Choose a destination or a SQL Query stage to see its queries.".to_owned(),
        None => String::new(),
        Some(0) => format!("No query of this stage is among the job's latest {QUERIES_PER_JOB}."),
        Some(1) => "1 query".to_owned(),
        Some(count) => format!("{count} queries"),
    };
    let query = |RunQuery { at, sql, .. }| view! { <time class="detail">{format::date_time(at)}</time><CopyBlock label="Query" text=sql /> };
    let options = Signal::derive(move || stages.get().into_iter().map(|stage| (stage.id, stage.name)).collect());
    view! {
        <div class="set-run">
            <div class="card-header">{filter_select(stage, "Stage", "Whole pipeline", options)}<p class="muted">{note}</p></div>
            <ErrorBanner message=queries.message() on_retry=move || queries.reload() />
            <div class="statements" role="region" aria-label="Queries" tabindex="0">
                <For each=move || shown.get().unwrap_or_default() key=|it| it.id.clone() children=query />
            </div>
            {run_log(job.get_value(), id.get_value(), stages, stage)}
        </div>
    }
    .into_any()
}
