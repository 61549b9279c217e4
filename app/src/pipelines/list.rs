//! The Pipelines page.

use icondata_lu::{LuPlus, LuSparkles, LuTrash2, LuUpload, LuWorkflow};
use leptos::prelude::*;
use millrace_protocol::{NewPipeline, PipelineSummary, Sample, Subject};

use super::import::ImportDialog;
use super::new::{NewPipelineDialog, Opening, default_engine};
use super::pipeline_path;
use crate::api::{self, Remote};
use crate::engines::{admit_new_engines, use_engines};
use crate::kit::*;
use crate::page::{ConfirmDialog, Listing, PageHeader, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Version", ""), ("Type", ""), ("Stages", "number"), ("Last edited", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    Create,
    Import,
    Delete(Box<PipelineSummary>),
}

#[component]
pub fn PipelinesPage() -> impl IntoView {
    let listing = Listing::new(Subject::Pipeline, api::pipelines::list);
    let (pipelines, engines, samples) = (listing.remote, use_engines(), Remote::new(api::pipelines::samples));
    let task = RwSignal::new(None);
    admit_new_engines(engines, move || task.read().is_none());

    // Held here, because the new pipeline can replace the welcome before its creation is answered.
    let opening = Opening::new();
    let sample = Signal::derive(move || {
        let Sample { id, name, description } = samples.with(|samples| samples.first().cloned())??;
        Some(NewPipeline { name, description, sample: Some(id), authoring_engine: default_engine(engines) })
    });

    let on_close = move || task.set(None);
    let dialog = move |task| match task {
        Task::Create => view! { <NewPipelineDialog engines samples on_close /> }.into_any(),
        Task::Import => view! { <ImportDialog on_close /> }.into_any(),
        Task::Delete(pipeline) => view! {
            <ConfirmDialog
                title=format!("Delete “{}”?", pipeline.name)
                consequence="Its draft and all of its published versions are deleted. This cannot be undone."
                action="Delete"
                request=move || api::pipelines::delete(&pipeline.id)
                on_done=move || pipelines.reload()
                on_close
            />
        }
        .into_any(),
    };
    let list = listing.view(
        "Search pipelines",
        move || welcome(sample, opening, task),
        move |items| table("Pipelines", COLUMNS, rows(items, |item| &item.id, move |item| row(item, task))),
    );
    view! {
        <div class="page">
            <PageHeader title="Pipelines" text="Draw, preview and publish the flows that your jobs run.">
                <Button icon=LuUpload label="Import" on_click=move || task.set(Some(Task::Import)) />
                <Button icon=LuPlus label="New pipeline" primary=true on_click=move || task.set(Some(Task::Create)) />
            </PageHeader>
            <ErrorBanner message=opening.submission.message() />
            {list}
        </div>
        {move || task.get().map(dialog)}
    }
    .into_any()
}

fn row(pipeline: Memo<PipelineSummary>, task: RwSignal<Option<Task>>) -> AnyView {
    let cells = move || {
        let PipelineSummary { id, name, description, published, has_draft, updated_at, .. } = pipeline.get();
        let label = format!("Delete {name}");
        let delete = move || task.set(Some(Task::Delete(Box::new(pipeline.get()))));
        view! {
            <td class="name wide">
                <a class="row-link" href=pipeline_path(&id)>{name}</a>
                <div class="detail truncate">{description}</div>
            </td>
            <td>
                <div class="badges">
                    {published.map(|version| view! { <Badge tone=Tone::Accent>"v" {version.number}</Badge> })}
                    {has_draft.then(|| view! { <Badge>"Draft"</Badge> })}
                </div>
            </td>
            <td class="muted">{pipeline.read().engine_type.label()}</td>
            <td class="number">{pipeline.read().stage_count}</td>
            <td><RelativeTime ms=updated_at /><div class="detail">{pipeline.get().updated_by}</div></td>
            <td class="actions"><IconButton icon=LuTrash2 label on_click=delete /></td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}

/// What a new hub shows: the three ways to a first pipeline.
fn welcome(sample: Signal<Option<NewPipeline>>, opening: Opening, task: RwSignal<Option<Task>>) -> AnyView {
    let text = "The sample comes with its own data: open it, check it in and start a job. Or bring what you have \
                from StreamSets.";
    view! {
        <EmptyState icon=LuWorkflow title="Create your first pipeline" text>
            <button
                class="btn primary"
                disabled=move || opening.submission.busy.get() || sample.read().is_none()
                on:click=move |_| sample.get().iter().for_each(|sample| opening.create(sample))
            >
                <Icon icon=LuSparkles />
                "Open the sample"
            </button>
            <button class="btn" on:click=move |_| task.set(Some(Task::Create))>"Start from scratch"</button>
            <button class="btn" on:click=move |_| task.set(Some(Task::Import))>"Import a file"</button>
        </EmptyState>
    }
    .into_any()
}
