//! The Jobs page.

use icondata_lu::{LuActivity, LuCircleArrowUp, LuPlus, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Job, Subject};

use super::controls::{DeleteJobDialog, JobStatusPill, StartStopButton};
use super::upgrade::UpgradeDialog;
use super::{CreateJobDialog, engine_names, is_busy, job_path, total_cells};
use crate::api;
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};
use crate::pipelines::pipeline_path;

const COLUMNS: &[(&str, &str)] = &[
    ("Name", ""),
    ("Status", ""),
    ("Pipeline", ""),
    ("Engine", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Actions", "actions"),
];

#[component]
pub fn JobsPage() -> impl IntoView {
    let listing = Listing::new(Subject::Job, api::jobs::list);
    let jobs = listing.remote;
    jobs.poll_while(move || jobs.with(|(page, _)| page.items.iter().any(is_busy)) == Some(true));
    let (creating, upgrading, deleting) = (RwSignal::new(false), RwSignal::new(None), RwSignal::new(None));

    let new_button = move || {
        view! { <Button icon=LuPlus label="New job" primary=true on_click=move || creating.set(true) /> }
    };
    let empty = move || {
        let text = "A job runs a published version of a pipeline on an engine, and remembers how far it has read.";
        view! { <EmptyState icon=LuActivity title="No jobs yet" text>{new_button()}</EmptyState> }.into_any()
    };
    let list = listing.view("Search jobs", empty, move |items| {
        table("Jobs", COLUMNS, rows(items, |job| &job.id, move |job| row(job, upgrading, deleting)))
    });
    let confirm = move |job: Job| {
        view! { <DeleteJobDialog job on_done=move || jobs.reload() on_close=move || deleting.set(None) /> }
    };
    view! {
        <div class="page">
            <PageHeader title="Jobs" text="Published pipelines at work on your engines.">{new_button()}</PageHeader>
            {list}
        </div>
        <Show when=move || creating.get()><CreateJobDialog on_close=move || creating.set(false) /></Show>
        {move || upgrading.get().map(|job| view! { <UpgradeDialog job on_close=move || upgrading.set(None) /> })}
        {move || deleting.get().map(confirm)}
    }
    .into_any()
}

fn row(job: Memo<Job>, upgrading: RwSignal<Option<Job>>, deleting: RwSignal<Option<Job>>) -> AnyView {
    let Job { id, name, pipeline, .. } = job.get();
    let problem = move || job.read().problem.clone();
    let newer = Memo::new(move |_| job.read().newer_version.clone());
    let upgrade = move || {
        let (label, number) = (format!("Upgrade {}", job.read_untracked().name), newer.get()?.name);
        Some(view! {
            <button
                type="button"
                class="btn ghost small icon-only upgrade-mark"
                aria-label=label
                title=format!("v{number} is available. Upgrade Job")
                on:click=move |_| upgrading.set(Some(job.get()))
            >
                <Icon icon=LuCircleArrowUp />
            </button>
        })
    };
    view! {
        <tr>
            <td class="name wide">
                <a class="row-link" href=job_path(&id)>{name.clone()}</a>
                <div class="detail truncate">{problem}</div>
            </td>
            <td><JobStatusPill job /></td>
            <td>
                <div class="versioned">
                    <a class="truncate" href=pipeline_path(&pipeline.id)>{pipeline.name}</a>
                    <Badge>"v" {move || job.read().version.name.clone()}</Badge>
                    {upgrade}
                </div>
            </td>
            <td class="muted">{move || engine_names(&job.read()).unwrap_or_else(|| "—".to_owned())}</td>
            {move || total_cells(job.read().records)}
            <td class="actions">
                <StartStopButton job small=true />
                <IconButton
                    icon=LuTrash2
                    label=format!("Delete {name}")
                    disabled=Signal::derive(move || is_busy(&job.read()))
                    on_click=move || deleting.set(Some(job.get()))
                />
            </td>
        </tr>
    }
    .into_any()
}
