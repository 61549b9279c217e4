//! The lists: jobs, draft runs and the queue.

mod bulk;
mod dry_run;
mod effects;
mod filters;
mod import;
mod on_engine;
mod queue;
mod row;

use bulk::Bulk;
use icondata_lu::{LuActivity, LuFlaskConical, LuPlus, LuUpload};
use import::ImportDialog;
use leptos::prelude::*;
use millrace_protocol::{Job, Role, Subject};
pub use on_engine::JobsOnEngine;
pub use queue::QueuePage;
use row::{DRAFT_COLUMNS, JOB_COLUMNS, row};

use super::actions::Actions;
use super::{CreateJobDialog, is_busy};
use crate::api::{self, Live};
use crate::kit::*;
use crate::page::{Address, Listing, PageHeader, Selection, rows, sortable_table, table};
use crate::people::only_for;

#[component]
pub fn JobsPage() -> impl IntoView {
    let (address, selection) = (Address::new(), Selection::new(|job: &Job| &job.id));
    let live = Live::expect();
    let listing = Listing::filtered(Subject::Job, address, filters::ALL, move |page| {
        // A job's pipeline may have a newer version.
        live.track(Subject::Pipeline);
        api::jobs::list(&filters::query(address, page))
    });
    let (actions, bulk) = (keep_current(listing, Some(selection)), Bulk::new(selection));
    let (creating, importing) = (RwSignal::new(false), RwSignal::new(false));
    let total = Memo::new(move |_| listing.remote.with(|(page, _)| page.total).unwrap_or(0));

    let buttons = move || {
        only_for(Role::JobOperator, move || {
            view! {
                <Button icon=LuUpload label="Import" on_click=move || importing.set(true) />
                <Button icon=LuPlus label="New job" primary=true on_click=move || creating.set(true) />
            }
        })
    };
    let empty = move || {
        let text = "A job runs a published version of a pipeline on an engine, and remembers how far it has read.";
        view! { <EmptyState icon=LuActivity title="No jobs yet" text>{buttons()}</EmptyState> }.into_any()
    };
    let list = listing.view_with(
        "Search jobs",
        move || filters::selects(address, total),
        empty,
        move |items| {
            let rows = rows(items, |job| &job.id, move |job| row(job, actions, Some(selection)));
            sortable_table("Jobs", &JOB_COLUMNS, address, Some(selection.heading(items)), rows)
        },
    );
    view! {
        <div class="page job-list">
            <PageHeader title="Jobs" text="Published pipelines at work on your engines.">{buttons()}</PageHeader>
            <div class="spread">{filters::statuses(address)}{bulk.on_all_matching(address, total)}</div>
            {selection.bar(move || bulk.on_selected())}
            {list}
        </div>
        <Show when=move || creating.get()><CreateJobDialog on_close=move || creating.set(false) /></Show>
        <Show when=move || importing.get()><ImportDialog on_close=move || importing.set(false) /></Show>
        {actions.dialog()}
        {bulk.dialog()}
    }
    .into_any()
}

#[component]
pub fn DraftRunsPage() -> impl IntoView {
    let listing = Listing::new(Subject::Job, api::jobs::draft_runs);
    let actions = keep_current(listing, None);
    let empty = || {
        let text = "Open a complete draft and choose Test Run. It is listed here until you delete it or its pipeline.";
        view! { <EmptyState icon=LuFlaskConical title="No draft runs" text /> }.into_any()
    };
    let list = listing.view("Search draft runs", empty, move |items| {
        table("Draft runs", DRAFT_COLUMNS, rows(items, |job| &job.id, move |job| row(job, actions, None)))
    });
    view! {
        <div class="page job-list">
            <PageHeader title="Draft Runs" text="Test runs of drafts. Each goes on until it finishes or is stopped." />
            {list}
        </div>
        {actions.dialog()}
    }
    .into_any()
}

/// Follows the counts, of which the hub sends no word, and gives the actions for the rows.
fn keep_current(listing: Listing<Job>, selection: Option<Selection<Job>>) -> Actions {
    let (jobs, live) = (listing.remote, Live::expect());
    jobs.poll_while(move || jobs.with(|(page, _)| page.items.iter().any(is_busy)) == Some(true));
    Actions::new(Callback::new(move |id| {
        if let Some(selection) = selection {
            selection.release(&[id]);
        }
        live.refresh(Subject::Job);
    }))
}
