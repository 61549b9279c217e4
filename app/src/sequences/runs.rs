//! A sequence's runs, newest first. Choosing one shows its steps.

use leptos::prelude::*;
use millrace_protocol::{SequenceRun, Subject};

use super::controls::status_pill;
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::{Window, table};

const COLUMNS: &[(&str, &str)] =
    &[("Run", ""), ("Status", ""), ("Details", ""), ("Started", ""), ("By", ""), ("Took", "")];

#[component]
pub fn Runs(id: String, shown: Memo<Option<SequenceRun>>, chosen: RwSignal<Option<SequenceRun>>) -> impl IntoView {
    let (live, window) = (Live::expect(), Window::default());
    let runs = Remote::new(move || {
        live.track(Subject::Sequence);
        api::sequences::runs(&id, window.size())
    });
    let row = move |run: SequenceRun| {
        let (number, ended) = (run.number, Some(run.clone()).filter(|run| run.ended_at.is_some()));
        // One that is going is shown live, from the sequence itself.
        let show = move |_| {
            chosen.set(ended.clone());
            document().query_selector(".page-header").ok().flatten().inspect(|top| top.scroll_into_view());
        };
        let is_shown = move || shown.read().as_ref().is_some_and(|shown| shown.number == number).then_some("true");
        view! {
            <tr aria-current=is_shown>
                <td><button type="button" class="row-link" on:click=show>{format!("Run {number}")}</button></td>
                <td>{status_pill(Some(&run))}</td>
                <td class="prose muted">{summary(&run)}</td>
                <td><time>{format::date_time(run.started_at)}</time></td>
                <td class="prose">{starter(&run)}</td>
                <td>{elapsed(run.started_at, run.ended_at)}</td>
            </tr>
        }
        .into_any()
    };
    let items = Memo::new(move |_| runs.with(|page| page.items.clone()));
    let content = move || match items.get() {
        None => runs.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
        Some(items) if items.is_empty() => view! { <p class="none-yet muted">"It has not run yet."</p> }.into_any(),
        Some(items) => table("Runs", COLUMNS, items.into_iter().map(row).collect_view().into_any()),
    };
    view! {
        <section class="card sequence-runs">
            <div class="card-header"><h2>"Runs"</h2></div>
            <ErrorBanner message=runs.message() on_retry=move || runs.reload() />
            {content}
            {window.more(Signal::derive(move || runs.with(|page| page.total).unwrap_or(0)))}
        </section>
    }
    .into_any()
}

/// Where it is, or why it ended.
pub fn summary(run: &SequenceRun) -> String {
    let current = run.steps.iter().position(|step| step.jobs.iter().any(|job| job.state.is_under_way()));
    run.reason.clone().unwrap_or_else(|| match current {
        Some(index) => format!("At step {} of {}.", index + 1, run.steps.len()),
        None => format!("Ran {}.", format::plural(run.steps.len(), "step")),
    })
}

pub fn starter(run: &SequenceRun) -> String {
    run.schedule.as_ref().map_or_else(|| run.started_by.clone(), |name| format!("the schedule “{name}”"))
}

/// How long something took, or has taken so far.
pub fn elapsed(start: i64, end: Option<i64>) -> AnyView {
    match end {
        Some(end) => format::duration((end - start) as f64).into_any(),
        None => view! { <Age ms=start /> }.into_any(),
    }
}
