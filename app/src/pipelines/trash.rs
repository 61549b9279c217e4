//! The Trash page.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuTrash2, LuUndo2};
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{ListQuery, Named, Restored, Subject, TRASH_DAYS, TrashEntry, TrashQuery, TrashSort};

use super::{options, subject};
use crate::api::{self, Live, Submission};
use crate::kit::*;
use crate::page::{Address, BulkDialog, Columns, FilterSelect, Listing, PageHeader, Selection, rows, sortable_table};

const WHAT: &str = "what";
const CHOICES: &[(&str, &str)] = &[("pipelines", "Pipelines"), ("fragments", "Fragments"), ("drafts", "Drafts")];
const REPLACED: &str = "The draft that it replaced is in the trash now.";
const DAY_MILLIS: u64 = 24 * 3600 * 1000;
static COLUMNS: Columns = Columns {
    all: &[
        ("Name", "", "name"),
        ("What", "", ""),
        ("Deleted", "", "-deleted"),
        ("Kept for", "", ""),
        ("Actions", "actions", ""),
    ],
    usual: "-deleted",
};

#[derive(Clone)]
enum Task {
    Restore(Vec<TrashEntry>),
    Purge(Vec<TrashEntry>),
}

#[component]
pub fn TrashPage() -> impl IntoView {
    let (address, live, task) = (Address::new(), Live::expect(), RwSignal::new(None));
    let selection = Selection::new(|entry: &TrashEntry| &entry.id);
    let on_done = Callback::new(move |ids: Vec<String>| {
        selection.release(&ids);
        live.refresh(Subject::Pipeline);
    });
    // Held here, because the row can be gone before the answer has come.
    let (restoring, toasts) = (Submission::default(), Toasts::expect());
    let restore = Callback::new(move |entry: TrashEntry| {
        restoring.run(api::pipelines::restore(&entry.id), move |restored| {
            toasts.success(format!("Restored: “{}”. {}", entry.name, remark(&restored).unwrap_or_default()));
            on_done.run(vec![entry.id]);
        });
    });

    let listing = Listing::filtered(Subject::Pipeline, address, &[WHAT], move |page| {
        api::pipelines::trash(&query(address, page))
    });
    let filters = move || {
        view! { <FilterSelect address name=WHAT label="Filter by what was deleted" any="Everything" options=options(CHOICES) /> }
            .into_any()
    };
    let empty = || {
        let text = format!("A pipeline, fragment or draft that you delete stays here for {TRASH_DAYS} days.");
        view! { <EmptyState icon=LuTrash2 title="The trash is empty" text /> }.into_any()
    };
    let list = listing.view_with("Search the trash", filters, empty, move |items| {
        let rows = rows(items, |entry| &entry.id, move |entry| row(entry, selection, restore, task));
        sortable_table("Trash", &COLUMNS, address, Some(selection.heading(items)), rows)
    });
    let bulk_actions = move || {
        view! {
            <Button icon=LuUndo2 label="Restore" on_click=move || task.set(Some(Task::Restore(selection.items()))) />
            <Button icon=LuTrash2 label="Delete for good" on_click=move || task.set(Some(Task::Purge(selection.items()))) />
        }
        .into_any()
    };
    view! {
        <div class="page">
            <PageHeader title="Trash" text="Deleted pipelines, fragments and drafts, with their secrets, until their time is up." />
            <ErrorBanner message=restoring.message() />
            {selection.bar(bulk_actions)}
            {list}
        </div>
        {move || task.get().map(|now| dialog(now, on_done, Callback::new(move |()| task.set(None))))}
    }
    .into_any()
}

fn query(address: Address, ListQuery { search, offset, limit }: ListQuery) -> TrashQuery {
    let (kind, is_draft) = match address.get(WHAT).as_deref() {
        Some("pipelines") => (Some(PipelineKind::Pipeline), Some(false)),
        Some("fragments") => (Some(PipelineKind::Fragment), Some(false)),
        Some("drafts") => (None, Some(true)),
        _ => (None, None),
    };
    let order = address.order();
    let sort = order.as_ref().map(|order| if order.key == "name" { TrashSort::Name } else { TrashSort::Deleted });
    TrashQuery { search, kind, is_draft, sort, descending: order.map(|order| order.descending), offset, limit }
}

/// An entry never changes.
fn row(
    entry: Memo<TrashEntry>,
    selection: Selection<TrashEntry>,
    restore: Callback<TrashEntry>,
    task: RwSignal<Option<Task>>,
) -> AnyView {
    let TrashEntry { name, kind, is_draft, version, deleted_at, deleted_by, expires_at, .. } = entry.get();
    let (what, detail) = match (is_draft, kind, version) {
        (true, _, Some(number)) => ("Draft", format!("Of a {}, based on v{number}", kind.noun())),
        (true, _, None) => ("Draft", format!("Of a {}", kind.noun())),
        (false, _, version) => (
            if kind == PipelineKind::Pipeline { "Pipeline" } else { "Fragment" },
            version.map_or("Never published".to_owned(), |number| format!("With its history, at v{number}")),
        ),
    };
    let days_left = u64::try_from(expires_at - now_ms()).unwrap_or(0).div_ceil(DAY_MILLIS).min(TRASH_DAYS as u64);
    view! {
        <tr>
            {selection.cell(entry, |entry| &entry.name)}
            <td class="name wide">{name.clone()}<div class="detail truncate">{detail}</div></td>
            <td><Badge>{what}</Badge></td>
            <td><RelativeTime ms=deleted_at /><div class="detail">{deleted_by}</div></td>
            <td class="muted">{format::plural(days_left as usize, "more day")}</td>
            <td class="actions">
                <button type="button" class="btn small" aria-label=format!("Restore {name}") on:click=move |_| restore.run(entry.get())>
                    <Icon icon=LuUndo2 />
                    "Restore"
                </button>
                <IconButton
                    icon=LuTrash2
                    label=format!("Delete {name} for good")
                    on_click=move || task.set(Some(Task::Purge(vec![entry.get()])))
                />
            </td>
        </tr>
    }
    .into_any()
}

fn dialog(task: Task, on_done: Callback<Vec<String>>, on_close: Callback<()>) -> AnyView {
    match task {
        Task::Restore(entries) => {
            // A draft needs its pipeline back first.
            let items = drafts_last(entries);
            let title = format!("Restore {}?", subject(&items, "item"));
            let request = Callback::new(|id: String| {
                api::pipelines::restore(&id).map_ok(|restored| remark(&restored)).boxed_local()
            });
            view! {
                <BulkDialog title items action="Restore" done="Restored" request on_done on_close>
                    <p class="muted">"A restored draft changes places with any that its pipeline has now, so neither is lost."</p>
                </BulkDialog>
            }
            .into_any()
        }
        Task::Purge(entries) => {
            // A pipeline takes its drafts with it.
            let items: Vec<_> = drafts_last(entries).into_iter().rev().collect();
            let title = format!("Delete {} for good?", subject(&items, "item"));
            let request = Callback::new(|id: String| api::pipelines::purge(&id).map_ok(|()| None).boxed_local());
            view! {
                <BulkDialog title items action="Delete for good" done="Deleted for good" danger=true request on_done on_close>
                    <p class="muted">"This cannot be undone. A pipeline or fragment takes its versions and its deleted drafts with it."</p>
                </BulkDialog>
            }
            .into_any()
        }
    }
}

fn drafts_last(entries: Vec<TrashEntry>) -> Vec<Named> {
    let (drafts, wholes): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.is_draft);
    wholes.into_iter().chain(drafts).map(|entry| Named { id: entry.id, name: entry.name }).collect()
}

fn remark(restored: &Restored) -> Option<&'static str> {
    restored.replaced_draft.then_some(REPLACED)
}
