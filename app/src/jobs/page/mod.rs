//! One job's page: its header, and a tab for each way to look at it.

mod header;
mod instances;
mod offsets;
mod settings;

use std::sync::Arc;

use futures_util::future::try_join;
use header::JobHeader;
use icondata_lu::LuCompass;
use instances::Instances;
use leptos::prelude::*;
use leptos_router::components::Redirect;
use leptos_router::hooks::use_params_map;
use millrace_model::Catalog;
use millrace_protocol::{Job, Role, Snapshot, Subject};
use offsets::Offsets;
use settings::Settings;

use super::actions::Actions;
use super::live::{JobMonitor, set_monitor};
use super::monitor::*;
use super::{is_busy, path_of};
use crate::api::{self, Live, Remote};
use crate::charts::JobCharts;
use crate::engines::admit_new_engines;
use crate::kit::*;
use crate::logs::JobLogs;
use crate::page::{Address, loaded, use_go};
use crate::people::Me;
use crate::schedules::JobSchedules;
use crate::subscriptions::Deliveries;
use crate::topologies::JobLineage;

/// Each tab's name in the address, and its label.
const TABS: [(&str, &str); 13] = [
    ("", "Monitor"),
    ("instances", "Instances"),
    ("charts", "Charts"),
    ("errors", "Errors"),
    ("logs", "Logs"),
    ("snapshots", "Snapshots"),
    ("alerts", "Alerts"),
    ("notifications", "Notifications"),
    ("lineage", "Lineage"),
    ("history", "History"),
    ("offsets", "Offsets"),
    ("schedules", "Schedules"),
    ("settings", "Settings"),
];

/// A set-based job has one instance, and no record passes through its engine.
const ONLY_FOR_RECORDS: [&str; 5] = ["instances", "charts", "errors", "snapshots", "alerts"];

#[component]
pub fn JobPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| view! { <JobLoader id /> })
}

#[component]
fn JobLoader(id: String) -> impl IntoView {
    let (live, go) = (Live::expect(), use_go());
    let changed = live.about(id.clone());
    let state = Remote::new(move || {
        changed.track();
        // Its pipeline may have a newer version.
        live.track(Subject::Pipeline);
        api::jobs::get(&id)
    });
    let missing = Memo::new(move |_| state.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    state.poll_while(move || !missing.get() && state.with(is_busy) == Some(true));

    // Deleted while on screen, here or elsewhere.
    let actions = Actions::new(Callback::new(move |_| go.run("/jobs".to_owned())));
    Effect::new(move || {
        if missing.get() && state.value.read_untracked().is_some() {
            go.run("/jobs".to_owned());
        }
    });

    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Job not found" text="It may have been deleted.">
                <a class="btn primary" href="/jobs">"Go to jobs"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(state, move |job| {
            if job.read().is_draft_run() {
                return view! { <Redirect path=path_of(&job.read()) options=crate::replacing() /> }.into_any();
            }
            admit_engines_of(job);
            view! { <JobHeader job actions /> <JobTabs job actions /> {actions.dialog()} }.into_any()
        }),
    };
    view! { <div class="page">{content}</div> }
}

/// The job may move to an engine that is newer than this page, and its records are fetched from there.
fn admit_engines_of(job: Memo<Job>) {
    let holders = Memo::new(move |_| job.read().past_engines.clone());
    let engines = Remote::new(move || {
        let holders = holders.get();
        async move {
            let mut engines = if holders.is_empty() { Vec::new() } else { api::engines::list().await? };
            engines.retain(|engine| holders.iter().any(|holder| holder.id == engine.id));
            Ok(engines)
        }
    });
    admit_new_engines(engines, move || {
        job.track();
        matches!(document().query_selector("dialog[open]"), Ok(None))
    });
}

#[component]
fn JobTabs(job: Memo<Job>, actions: Actions) -> impl IntoView {
    let ids = Memo::new(move |_| job.with(|job| (job.id.clone(), job.version.id.clone())));
    let drawing = Remote::new(move || try_join(api::jobs::version(&ids.read().0), api::system_catalog()));
    let [selected, stage] = ["tab", "stage"].map(|key| Address::new().bind(key));
    let engine_type = job.read_untracked().engine_type;
    let sees_lineage = untrack(|| Me::expect().has(Role::TopologyUser));
    let offered = move || {
        let permitted = TABS.into_iter().filter(move |(name, _)| sees_lineage || *name != "lineage");
        permitted.filter(move |(name, _)| !engine_type.is_set_based() || !ONLY_FOR_RECORDS.contains(name))
    };
    let tab = Memo::new(move |_| offered().find(|(name, _)| *selected.read() == *name));
    // The address may name a tab that there is not.
    Effect::new(move |_| tab.read().is_none().then(|| selected.set(String::new())));

    loaded(drawing, move |drawing| {
        let catalog = StoredValue::new(Arc::new(drawing.read().1.of(engine_type).clone()));
        let document = Memo::new(move |_| drawing.read().0.document.clone());
        let expanded = Memo::new(move |_| document.read().expanded(&catalog.read_value()));
        let rules = Rules::watch(Signal::derive(move || Some(job.get())), expanded);
        let tabs = offered().map(|(name, label)| (name.to_owned(), Signal::stored(label.to_owned()))).collect();
        let mark = Callback::new(move |name: String| (name == "alerts").then(|| rules.mark()).into_any());
        let id = move || job.read_untracked().id.clone();
        let panel = move || {
            match tab.get().map_or("", |(name, _)| name) {
            "instances" => view! { <Instances job /> }.into_any(),
            "charts" => {
                let instances = Signal::from(Memo::new(move |_| job.read().settings.instance_count));
                view! { <JobCharts job=id() instances /> }.into_any()
            }
            "errors" => view! { <ErrorRecords job document=expanded stage /> }.into_any(),
            "logs" => view! { <JobLogs job=id() stages=Signal::derive(move || titles(&expanded.read())) /> }.into_any(),
            "snapshots" => snapshots(job, catalog),
            "alerts" => view! {
                <p class="all-alerts"><a href=format!("/alerts?about={}", id())>"All its alerts, with those of SLAs and stalls"</a></p>
                <Alerts rules document=expanded />
            }
            .into_any(),
            "notifications" => view! { <Deliveries about=id() /> }.into_any(),
            "lineage" => view! { <JobLineage job=id() /> }.into_any(),
            "history" => view! { <RunHistory job /> }.into_any(),
            "offsets" => view! { <Offsets job /> }.into_any(),
            "schedules" => view! { <JobSchedules job=Signal::from(job) /> }.into_any(),
            "settings" => view! { <Settings job document actions /> }.into_any(),
            _ if engine_type.is_set_based() => untrack(|| set_monitor(job, document, catalog.get_value())),
            _ => view! { <JobMonitor job document catalog=catalog.get_value() /> }.into_any(),
        }
        };
        view! {
            <section class="card">
                <Tabs label="Details" tabs selected mark />
                <div class="job-panel monitor" role="tabpanel">{panel}</div>
            </section>
        }
        .into_any()
    })
}

fn snapshots(job: Memo<Job>, catalog: StoredValue<Arc<Catalog>>) -> AnyView {
    let viewed = RwSignal::new(None::<Snapshot>);
    let dialog = move |snapshot| {
        view! { <SnapshotDialog snapshot catalog=catalog.get_value() on_close=move || viewed.set(None) /> }
    };
    view! {
        <Snapshots job capturing=RwSignal::new(false) on_view=move |snapshot| viewed.set(Some(snapshot)) />
        {move || viewed.get().map(dialog)}
    }
    .into_any()
}
