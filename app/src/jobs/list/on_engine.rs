//! What one engine holds, for that engine's page.

use futures_util::future::try_join;
use icondata_lu::LuActivity;
use leptos::prelude::*;
use millrace_protocol::{Job, JobQuery, JobSort, ListQuery, Subject};

use super::row::{DRAFT_COLUMNS, row};
use crate::api::{self, Live, Remote};
use crate::jobs::actions::Actions;
use crate::kit::{EmptyState, format};
use crate::page::{loaded, rows, table};

const COLUMNS: &[(&str, &str)] = &[
    ("Job", ""),
    ("Status", ""),
    ("For", ""),
    ("Pipeline", ""),
    ("Engines", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Actions", "actions"),
];

/// Its first jobs, with those that have a problem on top, and its test runs.
#[component]
pub fn JobsOnEngine(engine: String) -> impl IntoView {
    let (live, actions, all) = (Live::expect(), Actions::new(Callback::new(drop)), format!("/jobs?engine={engine}"));
    let held = Remote::new(move || {
        live.track(Subject::Job);
        let engine = engine.clone();
        let jobs = api::jobs::list(&JobQuery {
            engine: Some(engine.clone()),
            sort: Some(JobSort::Status),
            ..JobQuery::default()
        });
        async move {
            // Those that are going come first in that list.
            let (jobs, mut tests) = try_join(jobs, api::jobs::draft_runs(&ListQuery::default())).await?;
            tests.items.retain(|test| test.engines.iter().any(|holder| holder.id == engine));
            Ok((jobs, tests.items))
        }
    });
    let is_stale = live.staleness(&[], 2_000);
    held.poll_while(move || held.with(|(jobs, tests)| jobs.total > 0 || !tests.is_empty()) == Some(true) && is_stale());
    let content = loaded(held, move |held| {
        let (jobs, tests) =
            (Signal::derive(move || held.read().0.items.clone()), Signal::derive(move || held.read().1.clone()));
        let kinds = Memo::new(move |_| held.with(|(jobs, tests)| (jobs.total > 0, !tests.is_empty())));
        let list = move |label, columns, items: Signal<Vec<Job>>| {
            untrack(|| table(label, columns, rows(items, |job| &job.id, move |job| row(job, actions, None))))
        };
        let tables = move || {
            match kinds.get() {
            (false, false) => view! { <EmptyState icon=LuActivity title="Nothing runs here" text="The jobs and test runs that this engine holds are listed here." /> }.into_any(),
            (has_jobs, has_tests) => (has_jobs.then(|| list("Jobs", COLUMNS, jobs)), has_tests.then(|| list("Test runs", DRAFT_COLUMNS, tests))).into_any(),
        }
        };
        let total =
            Memo::new(move |_| held.with(|(jobs, _)| (jobs.total > jobs.items.len() as u64).then_some(jobs.total)));
        let all = all.clone();
        let more = move || {
            total.get().map(|total| view! { <a class="btn small show-older" href=all.clone()>"See all " {format::count(total)}</a> })
        };
        (tables, more).into_any()
    });
    (content, actions.dialog()).into_any()
}
