//! A pipeline on the Home page.

use icondata_lu::{LuCloudUpload, LuCopy, LuDownload, LuEllipsis, LuPlay, LuSquare, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{HomeKind, HomePipeline, JobAction, JobStatus, Named, StartDraftRun, Subject};

use super::home::Task;
use super::{ThisEngine, kind_badges, named};
use crate::api::{self, Live, Submission};
use crate::jobs::{ProblemLine, StatusBadge, total_cells};
use crate::kit::*;
use crate::page::{Columns, Selection};
use crate::pipelines::pipeline_path;

pub static COLUMNS: Columns = Columns {
    all: &[
        ("Name", "", ""),
        ("Type", "", ""),
        ("Status", "", ""),
        ("Input", "number", ""),
        ("Output", "number", ""),
        ("Errors", "number", ""),
        ("Last changed", "", ""),
        ("Actions", "actions", ""),
    ],
    usual: "name",
};

pub fn row(pipeline: Memo<HomePipeline>, selection: Selection<HomePipeline>, task: RwSignal<Option<Task>>) -> AnyView {
    let is_controlled = pipeline.read().is_controlled();
    // Apart from the counts, so that a running pipeline's link keeps the focus.
    let at_rest = Memo::new(move |_| HomePipeline { job: None, ..pipeline.get() });
    let identity = move || {
        let item = at_rest.get();
        let detail = match (&item.fault, &item.kind) {
            (Some(fault), _) => {
                view! { <div class="problem-line" title=fault.clone()>{fault.clone()}</div> }.into_any()
            }
            (None, HomeKind::Controlled { job, .. }) => {
                view! { <div class="detail truncate">{format!("Job “{job}”")}</div> }.into_any()
            }
            (None, _) => view! { <div class="detail truncate">{item.description.clone()}</div> }.into_any(),
        };
        let hint = (item.title() != item.name).then_some("It has changed since it was published");
        view! {
            <td class="name wide"><a class="row-link" href=pipeline_path(&item.id) title=hint>{item.title()}</a>{detail}</td>
            <td>{kind_badges(item.kind)}</td>
        }
    };
    let run = move || match pipeline.get().job {
        Some(job) => {
            let totals = total_cells(job.records, job.engine_type);
            view! { <td><StatusBadge job=job.clone() /><ProblemLine job /></td>{totals} }.into_any()
        }
        None if pipeline.read().fault.is_some() => {
            view! { <td><StatusPill tone=Tone::Danger>"Faulty file"</StatusPill></td><td colspan="3"></td> }.into_any()
        }
        None => view! { <td class="muted">"Never run"</td><td colspan="3"></td> }.into_any(),
    };
    let pick = if is_controlled { view! { <td></td> }.into_any() } else { selection.cell(pipeline, |item| &item.name) };
    let own = Memo::new(move |_| named(&pipeline.read()));
    view! {
        <tr>
            {pick}{identity}{run}
            <td>{move || view! { <RelativeTime ms=at_rest.read().updated_at /> }}</td>
            <td class="actions">
                <div class="row home-actions">
                    {start_or_stop(pipeline, own, task)}
                    {move || (!is_controlled).then(|| menu(own.get(), task))}
                </div>
            </td>
        </tr>
    }
    .into_any()
}

fn start_or_stop(pipeline: Memo<HomePipeline>, own: Memo<Named>, task: RwSignal<Option<Task>>) -> AnyView {
    let (live, toasts, request) = (Live::expect(), Toasts::expect(), Submission::default());
    Effect::new(move |_| request.error.get().map(|error| toasts.error(error)));
    let status = Memo::new(move |_| pipeline.read().job.as_ref().map_or(JobStatus::Inactive, |job| job.status));
    let is_controlled = pipeline.read().is_controlled();
    let action = Memo::new(move |_| match status.get() {
        JobStatus::Inactive | JobStatus::InactiveError => (JobAction::Start, "Start"),
        JobStatus::Deactivating if !is_controlled => (JobAction::ForceStop, "Force Stop"),
        JobStatus::Activating | JobStatus::Active | JobStatus::Deactivating => (JobAction::Stop, "Stop"),
    });
    let press = move |_| {
        let call = match action.get().0 {
            _ if is_controlled => return task.set(Some(Task::StopControlled(own.get()))),
            JobAction::Start => api::jobs::start_draft_run(&own.read().id, &StartDraftRun::default()),
            action => api::jobs::act(&own.read().id, action),
        };
        request.run(call, move |_| live.refresh(Subject::Job));
    };
    let label = move || format!("{} {}", action.get().1, own.read().name);
    view! {
        <button type="button" class="btn small" aria-label=label on:click=press>
            {move || view! { <Icon icon=if action.get().0 == JobAction::Start { LuPlay } else { LuSquare } /> }}
            {move || action.get().1}
        </button>
    }
    .into_any()
}

fn menu(pipeline: Named, task: RwSignal<Option<Task>>) -> AnyView {
    let (engine, label, own) =
        (ThisEngine::expect(), format!("Actions for {}", pipeline.name), StoredValue::new(pipeline));
    let begin = move |wanted: fn(Vec<Named>) -> Task| move || task.set(Some(wanted(vec![own.get_value()])));
    view! {
        <Menu label trigger=|| view! { <Icon icon=LuEllipsis /> }>
            <Show when=move || engine.is_registered()>
                <MenuItem icon=LuCloudUpload on_click=begin(Task::Publish)>"Publish Pipeline"</MenuItem>
            </Show>
            <MenuItem icon=LuDownload on_click=begin(Task::Export)>"Export for Control Hub"</MenuItem>
            <MenuItem icon=LuCopy on_click=move || task.set(Some(Task::Duplicate(own.get_value())))>"Duplicate"</MenuItem>
            <hr />
            <MenuItem icon=LuTrash2 danger=true on_click=begin(Task::Delete)>"Delete"</MenuItem>
        </Menu>
    }
    .into_any()
}
