//! A job's row, and a draft run's.

use icondata_lu::{LuCircleArrowUp, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Job, JobAction};

use crate::engines::badges;
use crate::jobs::actions::{Actions, Task};
use crate::jobs::status::instances_at_a_glance;
use crate::jobs::{ProblemLine, StatusBadge, names, path_of, total_cells};
use crate::kit::*;
use crate::page::{Columns, Selection};
use crate::pipelines::pipeline_path;

pub const JOB_COLUMNS: Columns = Columns {
    all: &[
        ("Name", "", "name"),
        ("Status", "", "status"),
        ("For", "", "-changed"),
        ("Pipeline", "", ""),
        ("Engines", "", ""),
        ("Input", "number", ""),
        ("Output", "number", ""),
        ("Errors", "number", ""),
        ("Actions", "actions", ""),
    ],
    usual: "-created",
};

pub const DRAFT_COLUMNS: &[(&str, &str)] = &[
    ("Name", ""),
    ("Status", ""),
    ("For", ""),
    ("Engine", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Actions", "actions"),
];

const MOST_TAGS: usize = 3;

pub fn row(job: Memo<Job>, actions: Actions, selection: Option<Selection<Job>>) -> AnyView {
    let name = Memo::new(move |_| job.read().name.clone());
    // The reason for a problem needs their room.
    let tags = Memo::new(move |_| {
        let job = job.read();
        job.settings.tags.iter().filter(|_| job.problem.is_none()).take(MOST_TAGS).cloned().collect::<Vec<_>>()
    });
    let engines = move || {
        let job = job.read();
        let last = job.last_engine().filter(|_| job.is_draft_run()).map_or("—", |engine| &engine.name);
        if job.engines.is_empty() { last.to_owned() } else { names(&job.engines) }
    };
    let delete = move || {
        let role = if job.read_untracked().is_draft_run() { "pipeline_editor" } else { "job_operator" };
        let (label, disabled) =
            (format!("Delete {}", name.read()), Signal::derive(move || !Task::Delete.suits(&job.read())));
        view! { <IconButton attr:data-needs=role icon=LuTrash2 label disabled on_click=move || actions.ask(Task::Delete, job) /> }
    };
    view! {
        <tr>
            {selection.map(|selection| selection.cell(job, |job| &job.name))}
            <td class="name wide">
                <a class="row-link" href=path_of(&job.read())>{name}</a>
                <ProblemLine job />
                {move || tags.with(|tags| (!tags.is_empty()).then(|| badges(tags)))}
            </td>
            <td><StatusBadge job /></td>
            <td class="muted"><Age ms=Signal::derive(move || job.read().status_since) /></td>
            {(!job.read().is_draft_run()).then(|| pipeline_cell(job, actions))}
            <td class="muted"><div class="truncate job-engines">{engines}</div>{instances_at_a_glance(job)}</td>
            {move || job.with(|job| total_cells(job.records, job.engine_type))}
            <td class="actions">{actions.main_button(job, true)}{delete}</td>
        </tr>
    }
    .into_any()
}

fn pipeline_cell(job: Memo<Job>, actions: Actions) -> AnyView {
    let newer = Memo::new(move |_| {
        job.with(|job| {
            Some((job.name.clone(), job.newer_version.clone()?.name)).filter(|_| job.offers(JobAction::Upgrade))
        })
    });
    let upgrade = move |(name, number): (String, String)| {
        view! {
            <button data-needs="job_operator"
                type="button"
                class="btn ghost small icon-only upgrade-mark"
                aria-label=format!("Upgrade {name}")
                title=format!("v{number} is available")
                on:click=move |_| actions.ask(Task::ChangeVersion, job)
            >
                <Icon icon=LuCircleArrowUp />
            </button>
        }
    };
    view! {
        <td>
            <div class="versioned">
                <a class="truncate" href=pipeline_path(&job.read().pipeline.id)>{move || job.read().pipeline.name.clone()}</a>
                <Badge>"v" {move || job.read().version.name.clone()}</Badge>
                {move || newer.get().map(upgrade)}
            </div>
        </td>
    }
    .into_any()
}
