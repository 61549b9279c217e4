//! The Home page: an engine's local, published and hub-controlled pipelines.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuChevronDown, LuCloudDownload, LuCloudUpload, LuDownload, LuPlus, LuTrash2, LuUpload, LuWorkflow};
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{HomePipeline, Named, Subject};

use super::download::download_dialog;
use super::hub_user::{HubStatus, as_hub_user};
use super::row::{COLUMNS, row};
use super::{DELETION, ThisEngine, named, publish_dialog, stop_controlled_dialog};
use crate::api::{self, Live};
use crate::jobs::is_busy;
use crate::kit::*;
use crate::page::{Address, BulkDialog, Listing, PageHeader, Selection, rows, sortable_table};
use crate::pipelines::{DuplicateDialog, ExportDialog, ImportDialog, NewDialog, subject};

#[derive(Clone)]
pub enum Task {
    Create,
    Import,
    Download,
    Duplicate(Named),
    StopControlled(Named),
    Publish(Vec<Named>),
    Export(Vec<Named>),
    Delete(Vec<Named>),
}

#[component]
pub fn HomePage() -> impl IntoView {
    let (engine, live, address) = (ThisEngine::expect(), Live::expect(), Address::new());
    let (selection, task) = (Selection::new(|item: &HomePipeline| &item.id), RwSignal::new(None));
    let listing = Listing::filtered(Subject::Pipeline, address, &[], move |page| {
        live.track(Subject::Job);
        api::home::list(&page)
    });
    let is_running = |item: &HomePipeline| item.job.as_ref().is_some_and(is_busy);
    listing.remote.poll_while(move || listing.remote.with(|(page, _)| page.items.iter().any(is_running)) == Some(true));

    let begin = move |wanted: Task| move || task.set(Some(wanted.clone()));
    let empty = move || {
        let text = "Draw one here, put its file in the folder, or bring what you have from StreamSets.";
        view! {
            <EmptyState icon=LuWorkflow title="Create your first pipeline" text>
                <Button icon=LuPlus label="New Pipeline" primary=true on_click=begin(Task::Create) />
                <Button icon=LuUpload label="Import a file" on_click=begin(Task::Import) />
            </EmptyState>
        }
        .into_any()
    };
    let list = listing.view("Search pipelines", empty, move |items| {
        let own = Signal::derive(move || items.get().into_iter().filter(|item| !item.is_controlled()).collect());
        let rows = rows(items, |item| &item.id, move |item| row(item, selection, task));
        sortable_table("Pipelines", &COLUMNS, address, Some(selection.heading(own)), rows)
    });
    let on_all = move |wanted: fn(Vec<Named>) -> Task| {
        move || task.set(Some(wanted(selection.items().iter().map(named).collect())))
    };
    let bulk_actions = move || {
        view! {
            <Show when=move || engine.is_registered()>
                <Button icon=LuCloudUpload label="Publish Pipeline" on_click=on_all(Task::Publish) />
            </Show>
            <Button icon=LuDownload label="Export for Control Hub" on_click=on_all(Task::Export) />
            <Button icon=LuTrash2 label="Delete" on_click=on_all(Task::Delete) />
        }
        .into_any()
    };
    let trigger = || view! { <Icon icon=LuPlus />"Create New Pipeline"<Icon icon=LuChevronDown /> };
    view! {
        <div class="page home-list">
            <PageHeader title="Home" text="Design, run and watch the pipelines of this engine.">
                <Menu label="Create New Pipeline" class="btn primary" trigger>
                    <MenuItem icon=LuPlus on_click=begin(Task::Create)>"New Pipeline"</MenuItem>
                    <MenuItem icon=LuUpload on_click=begin(Task::Import)>"Import"</MenuItem>
                    <Show when=move || engine.is_registered()>
                        <MenuItem icon=LuCloudDownload on_click=begin(Task::Download)>"Download Published Pipeline"</MenuItem>
                    </Show>
                </Menu>
            </PageHeader>
            <HubStatus />
            {selection.bar(bulk_actions)}
            {list}
        </div>
        {move || task.get().map(|now| untrack(|| dialog(now, selection, Callback::new(move |()| task.set(None)))))}
    }
    .into_any()
}

fn dialog(task: Task, selection: Selection<HomePipeline>, on_close: Callback<()>) -> AnyView {
    let live = Live::expect();
    let on_done = Callback::new(move |ids: Vec<String>| {
        selection.release(&ids);
        live.refresh(Subject::Pipeline);
    });
    match task {
        Task::Create => view! { <NewDialog kind=PipelineKind::Pipeline on_close /> }.into_any(),
        Task::Import => view! { <ImportDialog on_close /> }.into_any(),
        Task::Download => as_hub_user(on_close, move || download_dialog(on_close)),
        Task::Duplicate(pipeline) => view! { <DuplicateDialog pipeline on_close /> }.into_any(),
        Task::StopControlled(pipeline) => stop_controlled_dialog(pipeline, on_close),
        Task::Publish(items) => publish_dialog(items, on_done, on_close),
        Task::Export(pipelines) => view! { <ExportDialog pipelines on_close /> }.into_any(),
        Task::Delete(items) => {
            let title = format!("Delete {}?", subject(&items, "pipeline"));
            let request = Callback::new(|id: String| api::pipelines::delete(&id).map_ok(|()| None).boxed_local());
            view! {
                <BulkDialog title items action="Delete" done="Deleted" danger=true request on_done on_close>
                    <p class="muted">{DELETION}</p>
                </BulkDialog>
            }
            .into_any()
        }
    }
}
