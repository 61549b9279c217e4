//! The top of a job's page: what the job is, how it stands, and what can be done with it.

use icondata_lu::{
    LuChevronRight, LuCircleArrowUp, LuCopy, LuEllipsis, LuGitBranch, LuLayoutTemplate, LuPencil, LuUnlink,
};
use leptos::prelude::*;
use millrace_protocol::{BulkAction, Job, JobAction, Role};

use crate::jobs::actions::{Actions, Task, wording};
use crate::jobs::monitor::ProblemBanner;
use crate::jobs::status::status_code;
use crate::jobs::{StatusBadge, names};
use crate::kit::*;
use crate::page::use_go;
use crate::people::{Me, Sharer, only_for};
use crate::pipelines::pipeline_path;
use crate::templates::template_path;

const IN_MENU: [JobAction; 5] =
    [JobAction::ForceStop, JobAction::Acknowledge, JobAction::Synchronize, JobAction::Balance, JobAction::ResetOrigin];

#[component]
pub fn JobHeader(job: Memo<Job>, actions: Actions) -> impl IntoView {
    let name = Memo::new(move |_| job.read().name.clone());
    Effect::new(move || set_title(&name.read()));
    let newer = Memo::new(move |_| job.read().newer_version.clone());
    let template = Memo::new(move |_| job.read().template.clone());
    let warnings = Memo::new(move |_| job.read().warnings.clone());
    let version_path =
        move || job.with(|job| format!("{}?version={}", pipeline_path(&job.pipeline.id), job.version.id));
    let engines =
        move || job.with(|job| (!job.engines.is_empty()).then(|| view! { <span>"On " {names(&job.engines)}</span> }));
    let me = Me::expect();
    let operates = move || me.has(Role::JobOperator);
    let warning = |text: String| view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> };
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/jobs">"Jobs"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{name}</h1>
                    <span role="status" aria-label="Job status"><StatusBadge job /></span>
                </div>
                <p class="facts">
                    <span>
                        <code>{move || status_code(job.read().status)}</code>
                        " for " <Age ms=Signal::derive(move || job.read().status_since) />
                    </span>
                    <span>
                        <a href=version_path>{move || job.read().pipeline.name.clone()}</a>
                        " v" {move || job.read().version.name.clone()} " "
                        {move || newer.get().map(|newer| view! { <Badge tone=Tone::Accent>"v" {newer.name} " is available"</Badge> })}
                    </span>
                    {engines}
                    {move || template.get().map(|id| view! { <span>"Follows " <a href=template_path(&id)>"its template"</a></span> })}
                </p>
            </div>
            <div class="row">
                <Show when=move || operates() && job.read().offers(JobAction::Upgrade)>
                    <Button icon=LuCircleArrowUp label="Upgrade" on_click=move || actions.ask(Task::ChangeVersion, job) />
                </Show>
                {actions.main_button(job, false)}
                {only_for(Role::JobOperator, move || menu(job, actions))}
            </div>
        </header>
        <ProblemBanner job>
            <Show when=move || operates() && job.with(|job| job.offers(JobAction::Start) && job.offers(JobAction::Acknowledge))>
                <button type="button" class="btn small" on:click=move |_| actions.ask(Task::Act(JobAction::Acknowledge), job)>
                    "Acknowledge"
                </button>
            </Show>
        </ProblemBanner>
        {move || warnings.get().into_iter().map(warning).collect_view()}
    }
    .into_any()
}

fn menu(job: Memo<Job>, actions: Actions) -> AnyView {
    let item = move |task: Task, icon, label: &'static str| {
        let (disabled, on_click) = (Signal::derive(move || !task.suits(&job.read())), move || actions.ask(task, job));
        view! { <MenuItem icon disabled danger={task == Task::Delete} on_click>{label}</MenuItem> }.into_any()
    };
    let worded = move |task, action| item(task, wording(action).icon, wording(action).label);
    let (go, engine_type) = (use_go(), job.read_untracked().engine_type);
    let applicable = IN_MENU.into_iter().filter(move |action| action.applies_to(engine_type));
    let to_template = move || go.run(format!("/templates?from_job={}", job.read().id));
    view! {
        <Menu label="More actions" class="btn icon-only" trigger=|| view! { <Icon icon=LuEllipsis /> }>
            {applicable.map(|action| worded(Task::Act(action), action.into())).collect_view()}
            <hr />
            {Sharer::menu_item(move || job.with(|job| (job.id.clone(), job.name.clone())))}
            {item(Task::Edit, LuPencil, "Edit")}
            {item(Task::ChangeVersion, LuGitBranch, "Change version")}
            {item(Task::Duplicate, LuCopy, "Duplicate")}
            <Show
                when=move || job.read().template.is_none()
                fallback=move || item(Task::Detach, LuUnlink, "Detach from template")
            >
                <MenuItem icon=LuLayoutTemplate on_click=to_template>"Create template"</MenuItem>
            </Show>
            <hr />
            {worded(Task::Delete, BulkAction::Delete)}
        </Menu>
    }
    .into_any()
}
