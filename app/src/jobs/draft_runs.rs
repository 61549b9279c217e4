//! The Draft Runs page.

use icondata_lu::{LuFlaskConical, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Job, Subject};

use super::controls::{DeleteJobDialog, JobStatusPill, StartStopButton};
use super::{draft_run_path, is_busy, total_cells};
use crate::api;
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};

const COLUMNS: &[(&str, &str)] = &[
    ("Name", ""),
    ("Status", ""),
    ("Since", ""),
    ("Engine", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Actions", "actions"),
];

#[component]
pub fn DraftRunsPage() -> impl IntoView {
    let listing = Listing::new(Subject::Job, api::jobs::draft_runs);
    let runs = listing.remote;
    runs.poll_while(move || runs.with(|(page, _)| page.items.iter().any(is_busy)) == Some(true));
    let deleting = RwSignal::new(None);

    let empty = || {
        let text = "Open a complete draft and choose Test Run. It is listed here until you delete it or its pipeline.";
        view! { <EmptyState icon=LuFlaskConical title="No draft runs" text /> }.into_any()
    };
    let list = listing.view("Search draft runs", empty, move |items| {
        table("Draft runs", COLUMNS, rows(items, |job| &job.id, move |job| row(job, deleting)))
    });
    let confirm = move |job: Job| {
        view! { <DeleteJobDialog job on_done=move || runs.reload() on_close=move || deleting.set(None) /> }
    };
    view! {
        <div class="page">
            <PageHeader title="Draft Runs" text="Test runs of drafts. Each goes on until it finishes or is stopped." />
            {list}
        </div>
        {move || deleting.get().map(confirm)}
    }
    .into_any()
}

fn row(job: Memo<Job>, deleting: RwSignal<Option<Job>>) -> AnyView {
    let (busy, since) = (Memo::new(move |_| is_busy(&job.read())), Memo::new(move |_| job.read().status_since));
    let name = Memo::new(move |_| job.read().name.clone());
    let delete = move || {
        let (label, on_click) = (format!("Delete {}", name.read()), move || deleting.set(Some(job.get())));
        view! { <IconButton icon=LuTrash2 label disabled=busy on_click /> }
    };
    view! {
        <tr>
            <td class="name wide">
                <a class="row-link" href=draft_run_path(&job.read())>{name}</a>
                <div class="detail truncate">{move || job.read().problem.clone()}</div>
            </td>
            <td><JobStatusPill job /></td>
            <td class="muted">{move || view! { <RelativeTime ms=since.get() /> }}</td>
            <td class="muted">{move || job.read().last_engine.clone().map(|engine| engine.name)}</td>
            {move || total_cells(job.read().records)}
            <td class="actions">
                <Show when=move || busy.get()><StartStopButton job small=true /></Show>
                {delete}
            </td>
        </tr>
    }
    .into_any()
}
