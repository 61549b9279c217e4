//! A deployment's status and the actions on it, alike in the list and on its page.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuEllipsis, LuPencil, LuPlay, LuScaling, LuSquare, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Deployment, DeploymentStatus, MAX_DEPLOYMENT_ENGINES, Subject};

use super::form::DeploymentDialog;
use super::{LIST_PATH, number};
use crate::api::{self, Live, Submission};
use crate::kit::*;
use crate::page::{ConfirmDialog, use_go};
use crate::people::Sharer;

#[derive(Clone)]
pub enum Task {
    Create,
    Edit(Deployment),
    Scale(Deployment),
    Stop(Deployment),
    Force(Deployment),
    Delete(Deployment),
}

pub fn status_pill(deployment: &Deployment) -> AnyView {
    let (tone, live, label) = match deployment.status {
        DeploymentStatus::Stopped => (Tone::Neutral, false, "Stopped"),
        DeploymentStatus::Scaling => (Tone::Accent, true, "Scaling"),
        DeploymentStatus::Upgrading => (Tone::Accent, true, "Upgrading"),
        DeploymentStatus::Running => (Tone::Success, false, "Running"),
        DeploymentStatus::Stopping => (Tone::Neutral, true, "Stopping"),
    };
    let tone = if deployment.first_trouble().is_some() { Tone::Danger } else { tone };
    view! { <StatusPill tone live>{label}</StatusPill> }.into_any()
}

pub fn readiness(deployment: &Deployment) -> String {
    match deployment.status {
        DeploymentStatus::Stopped => format!("{} when started", format::plural(deployment.count as usize, "engine")),
        _ => format!("{} of {} ready", deployment.ready(), deployment.count),
    }
}

/// Start or Stop, Scale, and a menu of the rest.
#[component]
pub fn Controls(
    deployment: Memo<Deployment>,
    task: RwSignal<Option<Task>>,
    #[prop(optional)] small: bool,
) -> impl IntoView {
    let (live, toasts, submission) = (Live::expect(), Toasts::expect(), Submission::default());
    Effect::new(move |_| submission.error.get().map(|error| toasts.error(error)));
    let started = Memo::new(move |_| deployment.read().is_started());
    let open = move |which: fn(Deployment) -> Task| move || task.set(Some(which(deployment.get())));
    let refresh = move |_| live.refresh(Subject::Deployment);
    let press = move |_| match started.get() {
        true => open(Task::Stop)(),
        false => submission.run(api::provisioning::act(&deployment.read().id, "start"), refresh),
    };
    let face = move || {
        let (icon, label) = if started.get() { (LuSquare, "Stop") } else { (LuPlay, "Start") };
        view! { <Icon icon />{label} }
    };
    let class = if small { "btn ghost icon-only" } else { "btn icon-only" };
    let lacks_agent = Signal::derive(move || deployment.read().agent.is_none());
    view! {
        <button type="button" class="btn" class:small=small on:click=move |_| open(Task::Scale)()>
            <Icon icon=LuScaling />"Scale"
        </button>
        <button type="button" class="btn start-stop" class:small=small class:primary=move || !small && !started.get() on:click=press>
            {face}
        </button>
        <Menu label="Deployment actions" class trigger=|| view! { <Icon icon=LuEllipsis /> }>
            <MenuItem icon=LuPencil disabled=lacks_agent on_click=open(Task::Edit)>"Edit or upgrade"</MenuItem>
            {Sharer::menu_item(move || deployment.with(|it| (it.id.clone(), it.name.clone())))}
            <MenuItem icon=LuTrash2 disabled=started danger=true on_click=open(Task::Delete)>"Delete deployment"</MenuItem>
        </Menu>
    }
    .into_any()
}

pub fn dialogs(task: RwSignal<Option<Task>>) -> AnyView {
    let (live, go, on_close) = (Live::expect(), use_go(), Callback::new(move |()| task.set(None)));
    let confirm = move |Deployment { id, name, .. }, action: &'static str, consequence| {
        let verb = action.to_lowercase();
        view! {
            <ConfirmDialog
                title=format!("{action} “{name}”?")
                consequence
                action
                harmless=verb == "stop"
                request=move || api::provisioning::act(&id, &verb).map_ok(drop).boxed_local()
                on_done=move || live.refresh(Subject::Deployment)
                on_close
            />
        }
        .into_any()
    };
    let dialog = move |task| match task {
        Task::Create => view! { <DeploymentDialog edited=None on_close /> }.into_any(),
        Task::Edit(deployment) => view! { <DeploymentDialog edited=Some(deployment) on_close /> }.into_any(),
        Task::Scale(deployment) => scale_dialog(deployment, on_close),
        Task::Stop(deployment) => confirm(
            deployment,
            "Stop",
            "Its engines are drained, and each is removed once its jobs have moved or been stopped. The error records \
             and snapshots on them go too.",
        ),
        Task::Force(deployment) => confirm(
            deployment,
            "Force",
            "The engines that are being drained close their jobs' files and are removed. Jobs with failover then wait \
             for another engine, and the others end as failed.",
        ),
        Task::Delete(Deployment { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Delete “{name}”?")
                consequence="Its settings and its sharing are lost. Its agent stays."
                action="Delete"
                request=move || api::provisioning::delete(&id)
                on_done=move || match location_pathname().as_deref() {
                    Some(LIST_PATH) => live.refresh(Subject::Deployment),
                    _ => go.run(LIST_PATH.to_owned()),
                }
                on_close
            />
        }
        .into_any(),
    };
    (move || task.get().map(|task| untrack(|| dialog(task)))).into_any()
}

fn scale_dialog(Deployment { id, name, count, .. }: Deployment, on_close: Callback<()>) -> AnyView {
    let (live, submission, count) = (Live::expect(), Submission::default(), RwSignal::new(count.to_string()));
    let submit = move || {
        submission.run(api::provisioning::scale(&id, number(count).unwrap_or_default()), move |_| {
            live.refresh(Subject::Deployment);
            on_close.run(());
        });
    };
    view! {
        <Dialog title=format!("Scale “{name}”") on_close on_submit=submit>
            <NumberField
                label="Engines"
                value=count
                range=(0, MAX_DEPLOYMENT_ENGINES.into())
                hint="With fewer, the least busy are drained, and removed once their jobs have moved."
            />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Scale"</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}
