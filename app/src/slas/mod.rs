//! A topology's data SLAs, and how each of their jobs stands.

mod form;

use icondata_lu::{LuEllipsis, LuPause, LuPencil, LuPlay, LuPlus, LuTarget, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Named, NewSla, Role, Sla, SlaJob, SlaMeasure, SlaState, Subject};

use crate::api::{self, Live, Remote, Submission};
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, rows, table};
use crate::people::only_for;

const COLUMNS: &[(&str, &str)] = &[("SLA", ""), ("Jobs", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    Create,
    Edit(Sla),
    Delete(Sla),
}

/// `jobs` are those on the topology's map.
#[component]
pub fn SlaPanel(topology: String, jobs: Signal<Vec<Named>>) -> impl IntoView {
    let (topology, task, live) = (StoredValue::new(topology), RwSignal::new(None), Live::expect());
    let slas = Remote::new(move || {
        live.track(Subject::Sla);
        api::slas::list(&topology.read_value())
    });
    // No event says that a value has moved.
    slas.poll_while(move || slas.with(|all| all.iter().any(|sla| !sla.disabled)) == Some(true));
    let new_button = move || {
        let create = move || task.set(Some(Task::Create));
        only_for(Role::TopologyEditor, move || view! { <Button icon=LuPlus label="New SLA" on_click=create /> })
    };
    let list = loaded(slas, move |slas| {
        let is_empty = Memo::new(move |_| slas.read().is_empty());
        let content = move || match is_empty.get() {
            true => {
                let text =
                    "An SLA raises an alert when a job's throughput, error rate or freshness is not as it should be.";
                view! { <EmptyState icon=LuTarget title="No data SLAs" text>{new_button()}</EmptyState> }.into_any()
            }
            false => untrack(|| {
                let alerts = format!("/alerts?about={}", topology.read_value());
                view! {
                    <div class="card-header"><a href=alerts>"Alerts of this topology"</a>{new_button()}</div>
                    {table("Data SLAs", COLUMNS, rows(slas, |sla| &sla.id, move |sla| row(sla, task)))}
                }
                .into_any()
            }),
        };
        content.into_any()
    });
    let on_close = Callback::new(move |()| task.set(None));
    let dialog = move |task| match task {
        Task::Create => form::dialog(topology.get_value(), None, jobs.get(), on_close),
        Task::Edit(sla) => form::dialog(topology.get_value(), Some(sla), jobs.get(), on_close),
        Task::Delete(Sla { id, label, .. }) => view! {
            <ConfirmDialog
                title=format!("Delete “{label}”?")
                consequence="Its jobs are no longer measured, and its alerts are resolved."
                action="Delete"
                request=move || api::slas::delete(&id)
                on_done=move || live.refresh(Subject::Sla)
                on_close
            />
        }
        .into_any(),
    };
    (list, move || task.get().map(|task| untrack(|| dialog(task)))).into_any()
}

fn row(sla: Memo<Sla>, task: RwSignal<Option<Task>>) -> AnyView {
    let (submission, live, toasts) = (Submission::default(), Live::expect(), Toasts::expect());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let is_disabled = Memo::new(move |_| sla.read().disabled);
    let toggle = move || {
        let toggled = NewSla { disabled: !is_disabled.get(), ..sla.get().unchanged() };
        submission.run(api::slas::edit(&sla.read().id, &toggled), move |_| live.refresh(Subject::Sla));
    };
    let open = move |kind: fn(Sla) -> Task| move || task.set(Some(kind(sla.get())));
    let expectation = move || {
        let objective = sla.read().objective;
        format!("Expects {objective}{}", if objective.only_while_active { ", while active" } else { "" })
    };
    let jobs = Signal::derive(move || sla.get().jobs);
    let orphaned = move || {
        sla.with(|sla| sla.jobs.is_empty() && sla.hidden_jobs == 0)
            .then_some("Its jobs were deleted, so it watches nothing.")
    };
    let hidden = move || {
        Some(sla.read().hidden_jobs)
            .filter(|count| *count > 0)
            .map(|count| format!("{count} more, not shared with you"))
    };
    view! {
        <tr>
            <td class="name">
                {move || sla.get().label} " "
                {move || is_disabled.get().then(|| view! { <Badge>"Disabled"</Badge> })}
                <div class="detail">{expectation}</div>
            </td>
            <td class="wide">
                <ul class="sla-jobs">{rows(jobs, |watched| &watched.job.id, move |watched| job(watched, sla))}</ul>
                <div class="detail">{hidden}{orphaned}</div>
            </td>
            <td class="actions">
                {only_for(Role::TopologyEditor, move || view! {
                    <Menu label="More actions" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                        <MenuItem icon=LuPencil on_click=open(Task::Edit)>"Edit"</MenuItem>
                        {move || {
                            let (icon, label) = if is_disabled.get() { (LuPlay, "Enable") } else { (LuPause, "Disable") };
                            view! { <MenuItem icon on_click=toggle>{label}</MenuItem> }
                        }}
                        <MenuItem icon=LuTrash2 danger=true on_click=open(Task::Delete)>"Delete"</MenuItem>
                    </Menu>
                })}
            </td>
        </tr>
    }
    .into_any()
}

fn job(watched: Memo<SlaJob>, sla: Memo<Sla>) -> AnyView {
    let state = Memo::new(move |_| watched.read().state);
    let pill = move || {
        let state = state.get();
        let tone = match state {
            SlaState::Unwatched | SlaState::Measuring => Tone::Neutral,
            SlaState::Met => Tone::Success,
            SlaState::Breached => Tone::Danger,
            SlaState::Recovering => Tone::Warning,
        };
        view! { <StatusPill tone>{state.label()}</StatusPill> }
    };
    let value = move || watched.read().value.map(|value| SlaMeasure::in_words(sla.read().objective.measure, value));
    view! {
        <li>
            <span>{pill}</span>
            <a class="truncate" href=job_path(&watched.read().job.id)>{move || watched.get().job.name}</a>
            <span class="muted">{value}</span>
        </li>
    }
    .into_any()
}
