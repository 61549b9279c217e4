//! One deployment's page: what holds it up, its Pods and its spec.

use icondata_lu::{LuChevronRight, LuCompass};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{Deployment, DeploymentPod, EngineSpec, PodState, Subject};

use super::LIST_PATH;
use super::controls::{Controls, Task, dialogs, readiness, status_pill};
use crate::api::{self, Live, Remote};
use crate::engines::{badges, engine_path};
use crate::kit::*;
use crate::page::{loaded, rows, table};

const COLUMNS: &[(&str, &str)] = &[("Pod", ""), ("State", ""), ("Revision", ""), ("Jobs", "")];

#[component]
pub fn DeploymentPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| load(id)))
}

fn load(id: String) -> AnyView {
    let live = Live::expect();
    let deployment = Remote::new(move || {
        live.track(Subject::Deployment);
        live.track(Subject::Engine);
        api::provisioning::get(&id)
    });
    let missing = Memo::new(move |_| deployment.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Deployment not found" text="It may have been deleted.">
                <a class="btn primary" href=LIST_PATH>"Go to deployments"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(deployment, details),
    };
    view! { <div class="page">{content}</div> }.into_any()
}

fn details(deployment: Memo<Deployment>) -> AnyView {
    let task = RwSignal::new(None);
    Effect::new(move || set_title(&deployment.read().name));
    let facts = move || {
        let it = deployment.get();
        view! {
            <span>{readiness(&it)}</span>
            <span>"Revision " {it.revision}</span>
            {it.agent.map(|agent| view! { <span>"Agent: " {agent.name}</span> })}
        }
    };
    let (pods, spec) = (Memo::new(move |_| deployment.get().pods), Memo::new(move |_| deployment.get().spec));
    let has_pods = Memo::new(move |_| !pods.read().is_empty());
    let pod_table = move || match has_pods.get() {
        true => table("Pods", COLUMNS, rows(pods, |pod| &pod.name, pod_row)),
        false => view! { <p class="muted card-note">"It has no Pods."</p> }.into_any(),
    };
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href=LIST_PATH>"Deployments"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{move || deployment.get().name}</h1>
                    <span role="status" aria-label="Deployment status">{move || status_pill(&deployment.read())}</span>
                </div>
                <p class="facts">{facts}</p>
            </div>
            <div class="row"><Controls deployment task /></div>
        </header>
        <ErrorBanner message=Signal::derive(move || deployment.get().trouble) />
        {waiting_notice(deployment, task)}
        <section class="card"><div class="card-header"><h2>"Pods"</h2></div>{pod_table}</section>
        <section class="card"><div class="card-header"><h2>"Each engine"</h2></div>{move || spec_facts(spec.get())}</section>
        {dialogs(task)}
    }
    .into_any()
}

fn waiting_notice(deployment: Memo<Deployment>, task: RwSignal<Option<Task>>) -> AnyView {
    let awaited = Memo::new(move |_| deployment.read().awaited_jobs());
    let notice = move |jobs| {
        let jobs = format::plural(jobs, "job");
        view! {
            <Banner tone=Tone::Warning>
                <p>"Waiting for " {jobs} " to leave. One that cannot move stays until it is stopped; its engine's page says why."</p>
                <button type="button" class="btn small" on:click=move |_| task.set(Some(Task::Force(deployment.get())))>"Force"</button>
            </Banner>
        }
    };
    (move || Some(awaited.get()).filter(|jobs| *jobs > 0).map(notice)).into_any()
}

fn pod_row(pod: Memo<DeploymentPod>) -> AnyView {
    let cells = move || {
        let DeploymentPod { name, revision, state, trouble, engine } = pod.get();
        let (tone, label) = match state {
            PodState::Starting if trouble.is_some() => (Tone::Danger, "Cannot start"),
            PodState::Starting if engine.is_some() => (Tone::Warning, "Out of touch"),
            PodState::Starting => (Tone::Accent, "Starting"),
            PodState::Running => (Tone::Success, "Running"),
            PodState::Draining => (Tone::Warning, "Draining"),
            PodState::Leaving => (Tone::Neutral, "Leaving"),
        };
        let name = match &engine {
            Some(engine) => view! { <a class="row-link" href=engine_path(&engine.id)>{name}</a> }.into_any(),
            None => name.into_any(),
        };
        view! {
            <td class="name wide">{name}<div class="cluster-trouble">{trouble}</div></td>
            <td><StatusPill tone>{label}</StatusPill></td>
            <td>{revision}</td>
            <td class="dash-if-empty">{engine.map(|engine| engine.active_jobs)}</td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}

fn spec_facts(spec: EngineSpec) -> AnyView {
    let limit = |limit: Option<u32>, unit| limit.map_or("No limit".to_owned(), |limit| format!("{limit} {unit}"));
    let libraries = if spec.libraries.is_empty() { "The usual ones".into_any() } else { badges(&spec.libraries) };
    let pod_override = Some(spec.pod_override).filter(|yaml| !yaml.trim().is_empty());
    view! {
        <dl class="definitions">
            <dt>"Image"</dt><dd class="mono">{spec.image}</dd>
            <dt>"Type"</dt><dd>{spec.engine_type.label()}</dd>
            <dt>"Labels"</dt><dd>{badges(&spec.labels)}</dd>
            <dt>"Stage libraries"</dt><dd>{libraries}</dd>
            <dt>"CPU"</dt><dd>{limit(spec.cpu_millis, "millicores")}</dd>
            <dt>"Memory"</dt><dd>{limit(spec.memory_mib, "MiB")}</dd>
            {pod_override.map(|yaml| view! { <dt>"Override"</dt><dd class="mono pod-override">{yaml}</dd> })}
        </dl>
    }
    .into_any()
}
