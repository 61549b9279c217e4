//! One topology's page: its map, its jobs, its data SLAs and its history.

use icondata_lu::{LuBox, LuCompass, LuNetwork, LuPlus};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{MapEdit, MapNodeType, Named, Subject};

use super::board::Board;
use super::dialogs::dialogs;
use super::header::Header;
use super::inspector::Inspector;
use super::sheet::{Sheet, Task, VERSION};
use super::tables::{history, jobs};
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::{Address, loaded};
use crate::slas::SlaPanel;

/// Each tab's name in the address, and its label.
const TABS: [(&str, &str); 4] = [("", "Map"), ("jobs", "Jobs"), ("slas", "Data SLAs"), ("history", "History")];

#[component]
pub fn TopologyPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| load(id)))
}

fn load(id: String) -> AnyView {
    let (live, address) = (Live::expect(), Address::new());
    let version = Memo::new(move |_| address.get(VERSION));
    let remote = Remote::new(move || {
        // Whether the map still matches depends on its jobs and their connections.
        [Subject::Topology, Subject::Job, Subject::Connection].into_iter().for_each(|subject| live.track(subject));
        api::topologies::get(&id, version.get())
    });
    let missing = Memo::new(move |_| remote.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    let content = move || {
        match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Topology not found" text="It may have been deleted, or have no such version.">
                <a class="btn primary" href="/topologies">"Go to topologies"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(remote, move |topology| details(Sheet::new(remote, topology, address))),
    }
    };
    view! { <div class="page topology-page">{content}</div> }.into_any()
}

fn details(sheet: Sheet) -> AnyView {
    let selected = sheet.address.bind("tab");
    let tab = Memo::new(move |_| TABS.into_iter().find(|(name, _)| *selected.read() == *name));
    // The address may name a tab that there is not.
    Effect::new(move |_| tab.read().is_none().then(|| selected.set(String::new())));
    let tabs = TABS.map(|(name, label)| (name.to_owned(), Signal::stored(label.to_owned()))).into();
    let named_jobs = Memo::new(move |_| {
        let jobs = sheet.topology.get().map.nodes.into_iter().filter(|node| node.node_type == MapNodeType::Job);
        jobs.map(|node| Named { id: node.id, name: node.name }).collect::<Vec<_>>()
    });
    let panel = move || {
        let name = tab.get().map_or("", |(name, _)| name);
        untrack(|| match name {
            "jobs" => jobs(sheet),
            "slas" => view! { <SlaPanel topology=sheet.id() jobs=named_jobs.into() /> }.into_any(),
            "history" => history(sheet),
            _ => map(sheet),
        })
    };
    view! {
        <Header sheet />
        <ErrorBanner message=sheet.health.jobs.message() on_retry=move || sheet.health.jobs.reload() />
        <section class="card"><Tabs label="Details" tabs selected /><div role="tabpanel">{panel}</div></section>
        {dialogs(sheet)}
    }
    .into_any()
}

fn map(sheet: Sheet) -> AnyView {
    let tools = move || {
        view! {
            <div class="map-tools">
                <Button icon=LuPlus label="Add jobs" on_click=sheet.ask(Task::AddJobs) />
                <Button icon=LuBox label="Add system" on_click=sheet.ask(Task::AddSystem) />
                <Button icon=LuNetwork label="Arrange" on_click=move || sheet.edit(MapEdit::Arrange) />
                <span class="detail truncate">"Drag a card to move it, or its dot to link it. Each edit is saved."</span>
            </div>
        }
    };
    view! {
        {move || sheet.is_editable.get().then(tools)}
        <div class="map-frame"><Board sheet /><Inspector sheet /></div>
    }
    .into_any()
}
