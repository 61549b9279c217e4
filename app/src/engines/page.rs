//! One engine's page: its load, its pipelines, its charts and its log.

use icondata_lu::LuCompass;
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{Engine, Subject};

use super::header::{header, notices};
use super::label_badges;
use super::state::Gauge;
use super::tasks::Tasks;
use crate::api::{self, Live, Remote};
use crate::charts::EngineCharts;
use crate::jobs::JobsOnEngine;
use crate::kit::*;
use crate::logs::EngineLogs;
use crate::page::{Address, loaded, use_go};

/// Each tab's name in the address, and its label.
const TABS: [(&str, &str); 4] = [("", "Pipelines"), ("charts", "Charts"), ("logs", "Logs"), ("libraries", "Libraries")];

#[component]
pub fn EnginePage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| page(id)))
}

fn page(id: String) -> AnyView {
    let (live, go, tasks) = (Live::expect(), use_go(), Tasks::new());
    let engine = Remote::new(move || {
        live.track(Subject::Engine);
        api::engines::get(&id)
    });
    let missing = Memo::new(move |_| engine.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    engine.poll_while(move || !missing.get() && engine.with(Engine::is_online) == Some(true));
    // Removed while on screen, here or elsewhere.
    Effect::new(move || {
        if missing.get() && engine.value.read_untracked().is_some() {
            go.run("/engines".to_owned());
        }
    });
    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Engine not found" text="It may have been removed.">
                <a class="btn primary" href="/engines">"Go to engines"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(engine, move |engine| {
            (header(engine, tasks), notices(engine), summary(engine), tabs(engine)).into_any()
        }),
    };
    view! { <div class="page engine-page job-list">{content}</div> {tasks.dialog()} }.into_any()
}

fn summary(engine: Memo<Engine>) -> AnyView {
    let gauge = |(gauge, title): (Gauge, &'static str)| {
        view! { <div><dt>{title}</dt><dd>{gauge.view(engine)}<p class="detail">{move || gauge.scale(&engine.read())}</p></dd></div> }
    };
    let libraries = move || format!("{} installed", engine.read().profile.libraries.len());
    view! {
        <dl class="card engine-summary">
            {Gauge::ALL.into_iter().zip(["CPU", "Memory", "Jobs"]).map(gauge).collect_view()}
            <div><dt>"Labels"</dt><dd>{label_badges(engine)}</dd></div>
            <div><dt>"Libraries"</dt><dd><a href="?tab=libraries">{libraries}</a></dd></div>
        </dl>
    }
    .into_any()
}

fn tabs(engine: Memo<Engine>) -> AnyView {
    let (selected, id) = (Address::new().bind("tab"), engine.read().id.clone());
    let tab = Memo::new(move |_| TABS.iter().position(|(name, _)| *selected.read() == *name));
    // The address may name a tab that there is not.
    Effect::new(move |_| tab.read().is_none().then(|| selected.set(String::new())));
    let panel = move || match (tab.get().map(|at| TABS[at].0), id.clone()) {
        (Some("charts"), engine) => view! { <EngineCharts engine /> }.into_any(),
        (Some("logs"), engine) => view! { <EngineLogs engine /> }.into_any(),
        (Some("libraries"), engine) => untrack(|| super::libraries::libraries(engine)),
        (_, engine) => view! { <JobsOnEngine engine /> }.into_any(),
    };
    let tabs = TABS.map(|(name, label)| (name.to_owned(), Signal::stored(label.to_owned()))).to_vec();
    view! { <section class="card"><Tabs label="Details" tabs selected /><div class="monitor" role="tabpanel">{panel}</div></section> }
        .into_any()
}
