//! One template's page.

use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{
    LuArchive, LuArchiveRestore, LuChevronRight, LuCompass, LuEllipsis, LuLayoutTemplate, LuPencil, LuPlus, LuTrash2,
};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_model::Parameters;
use millrace_protocol::{NewTemplate, Role, Subject, Template};

use super::TEMPLATES;
use super::form::TemplateDialog;
use super::history::instances;
use super::launch::LaunchDialog;
use crate::api::{self, Live, Remote, Submission};
use crate::jobs::{parameter_value, settings_facts};
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, use_go};
use crate::people::{Sharer, only_for};
use crate::pipelines::pipeline_path;

#[derive(Clone, Copy)]
enum Task {
    Launch,
    Edit,
    /// An edit that starts on the pipeline's current version.
    Upgrade,
    Delete,
}

#[component]
pub fn TemplatePage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| loader(id)))
}

fn loader(id: String) -> AnyView {
    let live = Live::expect();
    // Set while this page deletes the template, so that it does not ask for what is gone.
    let is_leaving = StoredValue::new(false);
    let state = Remote::new(move || {
        live.track(Subject::Template);
        live.track(Subject::Pipeline);
        let template =
            if is_leaving.get_value() { std::future::pending().boxed_local() } else { api::templates::get(&id) };
        async move {
            let template = template.await?;
            // Every parameter with the value that an instance starts from.
            let mut values = api::templates::version(&template.id).await?.document.parameters;
            values.extend(template.parameters.clone());
            Ok((template, values))
        }
    });
    let missing = Memo::new(move |_| state.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Template not found" text="It may have been deleted.">
                <a class="btn primary" href=TEMPLATES>"Go to templates"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(state, move |state| {
            body(Memo::new(move |_| state.read().0.clone()), Memo::new(move |_| state.read().1.clone()), is_leaving)
        }),
    };
    view! { <div class="page">{content}</div> }.into_any()
}

fn body(template: Memo<Template>, values: Memo<Parameters>, is_leaving: StoredValue<bool>) -> AnyView {
    let (live, go, task, archiving) = (Live::expect(), use_go(), RwSignal::new(None), Submission::default());
    let (open, on_close) = (move |which| move || task.set(Some(which)), move || task.set(None));
    let id = StoredValue::new(template.read().id.clone());
    Effect::new(move || set_title(&template.read().name));
    let is_archived = Memo::new(move |_| template.read().is_archived);
    let set_archived = move |wanted| {
        move || {
            archiving
                .run(api::templates::set_archived(&id.read_value(), wanted), move |_| live.refresh(Subject::Template))
        }
    };
    let delete = move || {
        is_leaving.set_value(true);
        api::templates::delete(&id.read_value()).inspect_err(move |_| _ = is_leaving.try_set_value(false)).boxed_local()
    };
    let dialog = move |task| {
        let now = template.get_untracked();
        match task {
            Task::Launch => view! { <LaunchDialog template=now values=values.get_untracked() on_close /> }.into_any(),
            Task::Edit | Task::Upgrade => {
                let editing = (now.id.clone(), now.attached);
                let newer = now.newer_version.clone().filter(|_| matches!(task, Task::Upgrade));
                let mut first = NewTemplate::from(now);
                first.version = newer.map(|version| version.id).or(first.version);
                view! { <TemplateDialog first editing on_close /> }.into_any()
            }
            Task::Delete => view! {
                <ConfirmDialog
                    title=format!("Delete “{}”?", now.name)
                    consequence="Its history goes with it. Jobs that were detached from it stay."
                    action="Delete"
                    request=delete
                    on_done=move || go.run(TEMPLATES.to_owned())
                    on_close
                />
            }
            .into_any(),
        }
    };
    let launch =
        move || view! { <Button icon=LuPlus label="Create instances" primary=true on_click=open(Task::Launch) /> };
    let newer = Memo::new(move |_| template.read().newer_version.clone());
    let upgrade = move || {
        let label = format!("Upgrade to v{}", newer.get()?.name);
        Some(
            view! { <button type="button" class="btn" on:click=move |_| task.set(Some(Task::Upgrade))>{label}</button> },
        )
    };
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href=TEMPLATES>"Job Templates"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{move || template.read().name.clone()}</h1>
                </div>
                {move || facts(template.get())}
            </div>
            {only_for(Role::JobOperator, move || view! {
                <div class="row">
                    {upgrade}
                    <Button icon=LuPencil label="Edit" on_click=open(Task::Edit) />
                    {move || (!is_archived.get()).then(launch)}
                    <Menu label="More actions" class="btn icon-only" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                        <MenuItem icon=LuArchive disabled=is_archived on_click=set_archived(true)>"Archive"</MenuItem>
                        {Sharer::menu_item(move || template.with(|it| (it.id.clone(), it.name.clone())))}
                        <MenuItem icon=LuTrash2 danger=true on_click=open(Task::Delete)>"Delete template"</MenuItem>
                    </Menu>
                </div>
            })}
        </header>
        <ErrorBanner message=archiving.message() />
        <Show when=move || is_archived.get()>
            <Banner tone=Tone::Neutral>
                <p>"This template is archived. It makes no further instance, and those that it has carry on."</p>
                <Button attr:data-needs="job_operator" icon=LuArchiveRestore label="Restore" on_click=set_archived(false) />
            </Banner>
        </Show>
        {instances(id, template.read_untracked().engine_type, no_instances, is_leaving)}
        {move || definition(&template.read(), &values.read())}
        {move || task.get().map(dialog)}
    }
    .into_any()
}

fn no_instances() -> AnyView {
    let text =
        "The jobs that you create from this template are listed here, with their runs, even once they are deleted.";
    view! { <EmptyState icon=LuLayoutTemplate title="No instances yet" text /> }.into_any()
}

fn facts(Template { id, pipeline, version, attached, updated_at, .. }: Template) -> AnyView {
    let path = format!("{}?version={}", pipeline_path(&pipeline.id), version.id);
    view! {
        <p class="facts">
            <span><a href=path>{pipeline.name}</a> " v" {version.name}</span>
            <span><a href=format!("/jobs?template={id}")>{format::plural(attached as usize, "attached job")}</a></span>
            <span>"Changed " <RelativeTime ms=updated_at /></span>
        </p>
    }
    .into_any()
}

fn definition(template: &Template, values: &Parameters) -> AnyView {
    let parameter = |(name, value): (&String, &String)| {
        let is_static = template.static_parameters.contains(name);
        let (tone, kind) = if is_static { (Tone::Neutral, "Static") } else { (Tone::Accent, "Dynamic") };
        view! { <dt class="mono">{name.clone()}</dt><dd class="row">{parameter_value(value)}<Badge tone>{kind}</Badge></dd> }
    };
    let parameters = match values.is_empty() {
        true => view! { <p class="definitions muted">"Its pipeline has none, so its instances are all alike."</p> }
            .into_any(),
        false => view! { <dl class="definitions">{values.iter().map(parameter).collect_view()}</dl> }.into_any(),
    };
    view! {
        <div class="field-columns template-definition">
            <section class="card" aria-label="Parameters"><h2 class="card-header">"Parameters"</h2>{parameters}</section>
            <section class="card" aria-label="Settings">
                <h2 class="card-header">"Settings"</h2>
                <dl class="definitions">{settings_facts(&template.settings, template.engine_type)}</dl>
            </section>
        </div>
    }
    .into_any()
}
