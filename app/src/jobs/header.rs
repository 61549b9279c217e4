//! The top of a job's page: what the job is, and what can be done with it.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuChevronRight, LuCircleArrowUp, LuEllipsis, LuGitBranch, LuRotateCcw, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::Job;

use super::controls::{DeleteJobDialog, JobStatusPill, StartStopButton};
use super::monitor::ProblemBanner;
use super::upgrade::UpgradeDialog;
use super::{engine_names, is_busy};
use crate::api;
use crate::engines::{admit_new_engines, use_engines};
use crate::kit::*;
use crate::page::{ConfirmDialog, use_go};
use crate::pipelines::pipeline_path;

#[derive(Clone, Copy)]
enum Task {
    ChangeVersion,
    ResetOrigin,
    Delete,
}

#[component]
pub fn JobHeader(job: Memo<Job>) -> impl IntoView {
    let Job { name, pipeline, .. } = job.get_untracked();
    set_title(&name);
    let (go, toasts, task) = (use_go(), Toasts::expect(), RwSignal::new(None));
    // The job may move to an engine that is newer than this page, and its error records are fetched from there.
    admit_new_engines(use_engines(), move || task.read().is_none());
    let (open, on_close) = (move |which| move || task.set(Some(which)), move || task.set(None));
    let dialog = move |task| match task {
        Task::ChangeVersion => view! { <UpgradeDialog job=job.get_untracked() on_close /> }.into_any(),
        Task::ResetOrigin => view! {
            <ConfirmDialog
                title="Reset the origin?".to_owned()
                consequence="The job forgets how far it has read. Its next run starts from the beginning, so \
                             destinations may get records a second time."
                action="Reset origin"
                request=move || api::jobs::reset_origin(&job.read().id).map_ok(drop).boxed_local()
                on_done=move || toasts.success("The next run starts from the beginning.")
                on_close
            />
        }
        .into_any(),
        Task::Delete => {
            view! { <DeleteJobDialog job=job.get_untracked() on_done=move || go.run("/jobs".to_owned()) on_close /> }
                .into_any()
        }
    };
    let disabled = Signal::derive(move || is_busy(&job.read()));
    let since = Memo::new(move |_| job.read().status_since);
    let newer = Memo::new(move |_| job.read().newer_version.clone());
    let path = pipeline_path(&pipeline.id);
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/jobs">"Jobs"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{name}</h1>
                    <span role="status" aria-label="Job status"><JobStatusPill job /></span>
                </div>
                <p class="facts">
                    <span>
                        <a href=move || format!("{path}?version={}", job.read().version.id)>{pipeline.name}</a>
                        " v" {move || job.read().version.name.clone()} " "
                        {move || newer.get().map(|newer| view! { <Badge tone=Tone::Accent>"v" {newer.name} " is available"</Badge> })}
                    </span>
                    {move || engine_names(&job.read()).map(|names| view! { <span>"On " {names}</span> })}
                    <span>"Status changed " {move || view! { <RelativeTime ms=since.get() /> }}</span>
                </p>
            </div>
            <div class="row">
                <Show when=move || newer.read().is_some()>
                    <Button icon=LuCircleArrowUp label="Upgrade Job" on_click=open(Task::ChangeVersion) />
                </Show>
                <StartStopButton job />
                <Menu label="More actions" class="btn icon-only" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                    <MenuItem icon=LuGitBranch on_click=open(Task::ChangeVersion)>"Change version"</MenuItem>
                    <MenuItem icon=LuRotateCcw disabled on_click=open(Task::ResetOrigin)>"Reset origin"</MenuItem>
                    <MenuItem icon=LuTrash2 disabled danger=true on_click=open(Task::Delete)>"Delete job"</MenuItem>
                </Menu>
            </div>
        </header>
        <ProblemBanner job />
        {move || task.get().map(dialog)}
    }
    .into_any()
}
