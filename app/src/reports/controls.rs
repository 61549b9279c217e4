//! The actions on a definition, alike in the list and on its page.

use icondata_lu::{LuEllipsis, LuPencil, LuPlay, LuSend, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{ReportDefinition, ReportScope, Subject};

use super::form::DefinitionDialog;
use crate::api::{self, Live, Submission};
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{ConfirmDialog, use_go};
use crate::people::Sharer;

#[derive(Clone)]
pub enum Task {
    Create,
    Edit(ReportDefinition),
    Delete(ReportDefinition),
}

/// The job or the topology, as a link.
pub fn target_link(ReportDefinition { scope, target, .. }: ReportDefinition) -> AnyView {
    let Some(target) = target else {
        return format!("A {} that is deleted, or not shared with you", scope.subject().noun()).into_any();
    };
    let (noun, path) = match scope {
        ReportScope::Job => ("Job ", job_path(&target.id)),
        ReportScope::Topology => ("Topology ", format!("/topologies/{}", target.id)),
    };
    view! { {noun} <a href=path>{target.name}</a> }.into_any()
}

/// Generate, and a menu of the rest.
#[component]
pub fn Controls(
    definition: Memo<ReportDefinition>,
    task: RwSignal<Option<Task>>,
    #[prop(optional)] small: bool,
) -> impl IntoView {
    let (live, toasts, go, submission) = (Live::expect(), Toasts::expect(), use_go(), Submission::default());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let generate = move |mail| {
        submission.run(api::reports::generate(&definition.read().id, mail), move |report| {
            live.refresh(Subject::Report);
            go.run(report.heading.path());
        });
    };
    let open = move |which: fn(ReportDefinition) -> Task| move || task.set(Some(which(definition.get())));
    let has_no_target = move || definition.read().target.is_none();
    let cannot_mail = Signal::derive(move || has_no_target() || definition.read().recipients.is_empty());
    let class = if small { "btn ghost icon-only" } else { "btn icon-only" };
    view! {
        <button
            type="button"
            class=if small { "btn small generate" } else { "btn primary" }
            disabled=move || has_no_target() || submission.busy.get()
            on:click=move |_| generate(false)
        >
            <Icon icon=LuPlay />
            "Generate"
        </button>
        <Menu label="Report actions" class trigger=|| view! { <Icon icon=LuEllipsis /> }>
            <MenuItem icon=LuSend disabled=cannot_mail on_click=move || generate(true)>"Generate and mail"</MenuItem>
            <MenuItem icon=LuPencil on_click=open(Task::Edit)>"Edit definition"</MenuItem>
            {Sharer::menu_item(move || definition.with(|it| (it.id.clone(), it.name.clone())))}
            <MenuItem icon=LuTrash2 danger=true on_click=open(Task::Delete)>"Delete"</MenuItem>
        </Menu>
    }
    .into_any()
}

pub fn dialogs(task: RwSignal<Option<Task>>) -> AnyView {
    let (live, go, on_close) = (Live::expect(), use_go(), Callback::new(move |()| task.set(None)));
    let dialog = move |task| match task {
        Task::Create => view! { <DefinitionDialog edited=None on_close /> }.into_any(),
        Task::Edit(definition) => view! { <DefinitionDialog edited=Some(definition) on_close /> }.into_any(),
        Task::Delete(ReportDefinition { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Delete “{name}”?")
                consequence="Its stored reports and its schedules are deleted with it."
                action="Delete"
                request=move || api::reports::delete(&id)
                on_done=move || match location_pathname().as_deref() {
                    Some("/reports") => live.refresh(Subject::Report),
                    _ => go.run("/reports".to_owned()),
                }
                on_close
            />
        }
        .into_any(),
    };
    (move || task.get().map(dialog)).into_any()
}
