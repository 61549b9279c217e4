//! The Pipelines and Pipeline Fragments pages.

use icondata_lu::{LuDownload, LuPlus, LuPuzzle, LuSparkles, LuTag, LuTrash2, LuUpload, LuWorkflow};
use leptos::prelude::*;
use millrace_model::PipelineKind;
use millrace_protocol::{Engine, ListQuery, NewPipeline, PipelineQuery, PipelineSort, PipelineSummary, Role, Subject};

use super::new::Opening;
use super::row::{COLUMNS, row};
use super::tasks::{Repository, Task};
use super::{engine_type_named, engine_type_options, options};
use crate::api::{self, Live, Remote};
use crate::engines::{admit_new_engines, use_engines};
use crate::kit::*;
use crate::page::{Address, FilterSelect, Listing, PageHeader, Selection, rows, sortable_table};
use crate::people::only_for;

const STATUS: &str = "status";
pub const LABEL: &str = "label";
const ENGINE: &str = "engine";
const STATUSES: &[(&str, &str)] =
    &[("draft", "With a draft"), ("published", "Published"), ("unpublished", "Never published")];

#[component]
pub fn PipelinesPage() -> impl IntoView {
    page(PipelineKind::Pipeline)
}

#[component]
pub fn FragmentsPage() -> impl IntoView {
    page(PipelineKind::Fragment)
}

fn page(kind: PipelineKind) -> AnyView {
    let (title, text, new, search) = match kind {
        PipelineKind::Pipeline => {
            ("Pipelines", "Draw, preview and publish the flows that your jobs run.", "New pipeline", "Search pipelines")
        }
        PipelineKind::Fragment => (
            "Pipeline Fragments",
            "Groups of stages that you publish once and use in many pipelines.",
            "New pipeline fragment",
            "Search fragments",
        ),
    };
    let (address, live, engines) = (Address::new(), Live::expect(), use_engines());
    let labels = Remote::new(move || {
        live.track(Subject::Pipeline);
        api::pipelines::labels(kind)
    });
    let selection = Selection::new(|item: &PipelineSummary| &item.id);
    let repository = Repository { kind, address, selection, labels, task: RwSignal::new(None) };
    admit_new_engines(engines, move || repository.task.read().is_none() && selection.items().is_empty());
    // Held here, because the new pipeline can replace the welcome before its creation is answered.
    let opening = Opening::new();

    let listing = Listing::filtered(Subject::Pipeline, address, &[STATUS, LABEL, ENGINE], move |page| {
        api::pipelines::list(&query(kind, address, page))
    });
    let empty = move || match kind {
        PipelineKind::Pipeline => welcome(repository, opening, engines),
        PipelineKind::Fragment => no_fragments(repository),
    };
    let list = listing.view_with(
        search,
        move || filters(repository),
        empty,
        move |items| {
            let rows = rows(items, |item| &item.id, move |item| row(item, repository));
            sortable_table(title, &COLUMNS, address, Some(selection.heading(items)), rows)
        },
    );
    let bulk_actions = move || {
        view! {
            {only_for(Role::PipelineEditor, move || view! { <Button icon=LuTag label="Label" on_click=move || repository.start(Task::Label(selection.items())) /> })}
            <Button icon=LuDownload label="Export" on_click=move || repository.start(Task::Export(selection.items())) />
            {only_for(Role::PipelineEditor, move || view! { <Button icon=LuTrash2 label="Delete" on_click=move || repository.start(Task::Delete(selection.items())) /> })}
        }
        .into_any()
    };
    view! {
        <div class="page">
            <PageHeader title text>
                {only_for(Role::PipelineEditor, move || view! {
                    <Button icon=LuUpload label="Import" on_click=move || repository.start(Task::Import) />
                    <Button icon=LuPlus label=new primary=true on_click=move || repository.start(Task::Create) />
                })}
            </PageHeader>
            <ErrorBanner message=opening.submission.message() />
            {selection.bar(bulk_actions)}
            {list}
        </div>
        {move || repository.task.get().map(|task| untrack(|| repository.dialog(task)))}
    }
    .into_any()
}

fn query(kind: PipelineKind, address: Address, ListQuery { search, offset, limit }: ListQuery) -> PipelineQuery {
    let (published, has_draft) = match address.get(STATUS).as_deref() {
        Some("draft") => (None, Some(true)),
        Some("published") => (Some(true), None),
        Some("unpublished") => (Some(false), None),
        _ => (None, None),
    };
    let order = address.order();
    let sort = order.as_ref().map(|order| match order.key.as_str() {
        "name" => PipelineSort::Name,
        "stages" => PipelineSort::Stages,
        _ => PipelineSort::Updated,
    });
    PipelineQuery {
        search,
        kind: Some(kind),
        engine_type: engine_type_named(address.get(ENGINE)),
        label: address.get(LABEL),
        published,
        has_draft,
        sort,
        descending: order.map(|order| order.descending),
        offset,
        limit,
    }
}

fn filters(Repository { address, labels, .. }: Repository) -> AnyView {
    let labels = Signal::derive(move || {
        labels.value.get().into_iter().flatten().map(|label| (label.clone(), label)).collect::<Vec<_>>()
    });
    view! {
        <FilterSelect address name=STATUS label="Filter by status" any="Any status" options=options(STATUSES) />
        <FilterSelect address name=LABEL label="Filter by label" any="Any label" options=labels />
        <FilterSelect address name=ENGINE label="Filter by engine type" any="Any engine type" options=engine_type_options() />
    }
    .into_any()
}

/// What a new hub shows: the three ways to a first pipeline.
fn welcome(repository: Repository, opening: Opening, engines: Remote<Vec<Engine>>) -> AnyView {
    let samples = Remote::new(api::pipelines::samples);
    let sample = Signal::derive(move || {
        let sample = samples.with(|samples| samples.first().cloned())??;
        let fitting =
            engines.value.get()?.into_iter().filter(|engine| engine.profile.engine_type == sample.engine_type);
        let authoring_engine = fitting.min_by_key(|engine| !engine.is_online()).map(|engine| engine.id);
        Some(NewPipeline { name: sample.name, sample: Some(sample.id), authoring_engine, ..Default::default() })
    });
    let text = "The sample comes with its own data: open it, check it in and start a job. Or bring what you have \
                from StreamSets.";
    view! {
        <EmptyState icon=LuWorkflow title="Create your first pipeline" text>
            <button data-needs="pipeline_editor"
                class="btn primary"
                disabled=move || opening.submission.busy.get() || sample.read().is_none()
                on:click=move |_| sample.get().iter().for_each(|sample| opening.open(api::pipelines::create(sample)))
            >
                <Icon icon=LuSparkles />
                "Open the sample"
            </button>
            <button data-needs="pipeline_editor" class="btn" on:click=move |_| repository.start(Task::Create)>"Start from scratch"</button>
            <button data-needs="pipeline_editor" class="btn" on:click=move |_| repository.start(Task::Import)>"Import a file"</button>
        </EmptyState>
    }
    .into_any()
}

fn no_fragments(repository: Repository) -> AnyView {
    let text = "Start with a blank canvas, or select stages in a pipeline and choose Create Pipeline Fragment.";
    view! {
        <EmptyState icon=LuPuzzle title="No fragments yet" text>
            <button data-needs="pipeline_editor" class="btn" on:click=move |_| repository.start(Task::Create)>"Start from scratch"</button>
            <button data-needs="pipeline_editor" class="btn" on:click=move |_| repository.start(Task::Import)>"Import a file"</button>
        </EmptyState>
    }
    .into_any()
}
