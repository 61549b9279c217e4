//! A sequence's status and the actions on it, alike in the list and on its page.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuEllipsis, LuPencil, LuPlay, LuSquare, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Role, Sequence, SequenceRun, SequenceStatus, Subject};

use super::form::SequenceDialog;
use crate::api::{self, Live, Submission};
use crate::kit::*;
use crate::page::{ConfirmDialog, use_go};
use crate::people::{Sharer, only_for};

#[derive(Clone)]
pub enum Task {
    Create,
    Edit(Sequence),
    Stop(Sequence),
    Delete(Sequence),
}

pub fn status_pill(run: Option<&SequenceRun>) -> AnyView {
    let has_errors = |run: &SequenceRun| run.steps.iter().flat_map(|step| &step.jobs).any(|job| job.state.is_error());
    let (tone, live, label) = match run.map(|run| run.status) {
        None => (Tone::Neutral, false, "Never run"),
        Some(SequenceStatus::Running) => (Tone::Accent, true, "Running"),
        Some(SequenceStatus::Stopping) => (Tone::Neutral, true, "Stopping"),
        Some(SequenceStatus::Finished) if run.is_some_and(has_errors) => (Tone::Warning, false, "Finished with errors"),
        Some(SequenceStatus::Finished) => (Tone::Success, false, "Finished"),
        Some(SequenceStatus::Failed) => (Tone::Danger, false, "Failed"),
        Some(SequenceStatus::Stopped) => (Tone::Neutral, false, "Stopped"),
        Some(SequenceStatus::TimedOut) => (Tone::Danger, false, "Out of time"),
    };
    view! { <StatusPill tone live>{label}</StatusPill> }.into_any()
}

/// Start or Stop, and a menu of the rest.
#[component]
pub fn Controls(
    sequence: Memo<Sequence>,
    task: RwSignal<Option<Task>>,
    #[prop(optional)] small: bool,
) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let active = Memo::new(move |_| sequence.read().is_active());
    let open = move |which: fn(Sequence) -> Task| move || task.set(Some(which(sequence.get())));
    let press = move |_| match active.get() {
        true => open(Task::Stop)(),
        false => submission.run(api::sequences::start(&sequence.read().id), move |_| live.refresh(Subject::Sequence)),
    };
    let face = move || {
        let (icon, label) = if active.get() { (LuSquare, "Stop") } else { (LuPlay, "Start") };
        view! { <Icon icon />{label} }
    };
    let class = if small { "btn ghost icon-only" } else { "btn icon-only" };
    let controls = move || {
        view! {
            <button
                type="button"
                class="btn start-stop"
                class:small=small
                class:primary=move || !small && !active.get()
                disabled=move || sequence.read().run.as_ref().is_some_and(|run| run.status == SequenceStatus::Stopping)
                on:click=press
            >
                {face}
            </button>
            <Menu label="Sequence actions" class trigger=|| view! { <Icon icon=LuEllipsis /> }>
                <MenuItem icon=LuPencil disabled=active on_click=open(Task::Edit)>"Edit sequence"</MenuItem>
                {Sharer::menu_item(move || sequence.with(|it| (it.id.clone(), it.name.clone())))}
                <MenuItem icon=LuTrash2 disabled=active danger=true on_click=open(Task::Delete)>"Delete sequence"</MenuItem>
            </Menu>
        }
    };
    only_for(Role::JobOperator, controls)
}

pub fn dialogs(task: RwSignal<Option<Task>>) -> AnyView {
    let (live, go, on_close) = (Live::expect(), use_go(), Callback::new(move |()| task.set(None)));
    let dialog = move |task| match task {
        Task::Create => view! { <SequenceDialog edited=None on_close /> }.into_any(),
        Task::Edit(sequence) => view! { <SequenceDialog edited=Some(sequence) on_close /> }.into_any(),
        Task::Stop(Sequence { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Stop “{name}”?")
                consequence="The jobs that it has started are stopped, and the steps after them do not run. Its \
                             schedules stay as they are, and may start it again."
                action="Stop"
                harmless=true
                request=move || api::sequences::stop(&id).map_ok(drop).boxed_local()
                on_done=move || live.refresh(Subject::Sequence)
                on_close
            />
        }
        .into_any(),
        Task::Delete(Sequence { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Delete “{name}”?")
                consequence="Its runs and its schedules are deleted with it. Its jobs stay."
                action="Delete"
                request=move || api::sequences::delete(&id)
                on_done=move || match location_pathname().as_deref() {
                    Some("/sequences") => live.refresh(Subject::Sequence),
                    _ => go.run("/sequences".to_owned()),
                }
                on_close
            />
        }
        .into_any(),
    };
    (move || task.get().map(dialog)).into_any()
}
