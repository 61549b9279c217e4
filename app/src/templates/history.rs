//! The jobs that are, or were, attached to a template, and their runs.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuHistory, LuUnlink};
use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{Attachment, Run, Subject, TemplateInstance, Totals};

use crate::api::{self, Live, Remote};
use crate::jobs::monitor::{RUN_COLUMNS, run_cells, run_result};
use crate::jobs::{ProblemLine, StatusBadge, is_busy, job_path, parameter_value, total_cells};
use crate::kit::*;
use crate::page::{Address, ConfirmDialog, Listing, loaded, rows, table};

const COLUMNS: &[(&str, &str)] = &[
    ("Instance", ""),
    ("Status", ""),
    ("Own values", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Actions", "actions"),
];

#[derive(Clone, Copy)]
enum Task {
    Runs,
    Detach,
}

type Chosen = RwSignal<Option<(Task, TemplateInstance)>>;

pub fn instances(
    template: StoredValue<String>,
    engine_type: EngineType,
    empty: fn() -> AnyView,
    is_leaving: StoredValue<bool>,
) -> AnyView {
    let (live, chosen) = (Live::expect(), Chosen::new(None));
    let listing = Listing::filtered(Subject::Template, Address::new(), &[], move |query| {
        live.track(Subject::Job);
        match is_leaving.get_value() {
            true => std::future::pending().boxed_local(),
            false => api::templates::instances(&template.read_value(), &query),
        }
    });
    let remote = listing.remote;
    let is_going = |TemplateInstance { job, last_run, .. }: &TemplateInstance| {
        job.as_ref().is_some_and(is_busy) || last_run.as_ref().is_some_and(|run| run.outcome.is_none())
    };
    remote.poll_while(move || remote.with(|(page, _)| page.items.iter().any(is_going)) == Some(true));
    let list = listing.view("Search instances", empty, move |items| {
        table(
            "Instances",
            COLUMNS,
            rows(items, |instance| &instance.id, move |instance| row(instance, engine_type, chosen)),
        )
    });
    let on_close = move || chosen.set(None);
    let dialog = move |(task, TemplateInstance { id, name, .. })| {
        match task {
        Task::Runs => {
            let runs = Remote::new(move || {
                live.track(Subject::Job);
                api::templates::runs(&template.read_value(), &id)
            });
            view! {
                <Dialog title=format!("Runs of “{name}”") on_close>
                    <div class="instance-runs">{loaded(runs, move |runs| (move || run_table(runs.get(), engine_type)).into_any())}</div>
                    <DialogDone on_close=Callback::new(move |()| on_close()) />
                </Dialog>
            }
            .into_any()
        }
        Task::Detach => view! {
            <ConfirmDialog
                title=format!("Detach “{name}”?")
                consequence="It becomes a job that you edit by itself, and runs on if it is running. It cannot be attached again."
                action="Detach"
                request=move || api::templates::detach(&id).map_ok(drop).boxed_local()
                on_done=move || live.refresh(Subject::Template)
                on_close
            />
        }
        .into_any(),
    }
    };
    view! { <div class="job-list">{list}</div> {move || chosen.get().map(dialog)} }.into_any()
}

fn row(instance: Memo<TemplateInstance>, engine_type: EngineType, chosen: Chosen) -> AnyView {
    // What changes with each poll is kept apart, so that the links and buttons keep the focus.
    let steady = Memo::new(move |_| {
        let now = instance.get();
        let last_run = now.last_run.map(|run| Run { records: Totals::default(), ..run });
        TemplateInstance { job: None, last_run, ..now }
    });
    let records = move || {
        let TemplateInstance { job, last_run, .. } = instance.get();
        job.map(|job| job.records).or(last_run.map(|run| run.records)).unwrap_or_default()
    };
    let open = move |task| move || chosen.set(Some((task, instance.get())));
    let cells = move || {
        let TemplateInstance { id, name, parameters, delete_when_done, standing, last_run, note, .. } = steady.get();
        let first = instance.get_untracked().job;
        let job = first.map(|first| Signal::derive(move || instance.get().job.unwrap_or_else(|| first.clone())));
        let status = match (job, &last_run) {
            (Some(job), _) => view! { <StatusBadge job /> }.into_any(),
            (None, Some(run)) => run_result(run.outcome.as_ref()),
            (None, None) => view! { <span class="muted">"Never ran"</span> }.into_any(),
        };
        let remark = match standing {
            Attachment::Attached => delete_when_done.then_some("Delete when done"),
            Attachment::Detached => Some("Detached"),
            Attachment::Deleted => Some("Deleted"),
        };
        let value = |(name, value): (&String, &String)| view! { <div class="truncate">{name.clone()} " " {parameter_value(value)}</div> };
        let title = match standing {
            Attachment::Deleted => name.clone().into_any(),
            _ => view! { <a class="row-link" href=job_path(&id)>{name.clone()}</a> }.into_any(),
        };
        let detach = (standing == Attachment::Attached).then(|| format!("Detach {name}"));
        view! {
            <td class="name wide">
                {title} " " {remark.map(|remark| view! { <Badge>{remark}</Badge> })}
                <div class="detail">{note}</div>
                {job.map(|job| view! { <ProblemLine job /> })}
            </td>
            <td class="prose">{status}</td>
            <td class="detail own-values">{parameters.iter().map(value).collect_view()}</td>
            {move || total_cells(records(), engine_type)}
            <td class="actions">
                {detach.map(|label| view! { <IconButton attr:data-needs="job_operator" icon=LuUnlink label on_click=open(Task::Detach) /> })}
                <IconButton icon=LuHistory label=format!("Runs of {name}") on_click=open(Task::Runs) />
            </td>
        }
        .into_any()
    };
    view! { <tr>{cells}</tr> }.into_any()
}

fn run_table(runs: Vec<Run>, engine_type: EngineType) -> AnyView {
    if runs.is_empty() {
        return view! { <p class="muted">"It has not run as an instance of this template."</p> }.into_any();
    }
    let rows = runs.into_iter().map(|run| view! { <tr>{run_cells(run, engine_type)}</tr> }).collect_view().into_any();
    table("Runs", RUN_COLUMNS, rows)
}
