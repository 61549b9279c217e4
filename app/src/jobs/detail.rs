//! One job's page: its pipeline with live counts, its throughput and its history.

use std::sync::Arc;

use futures_util::future::try_join;
use icondata_lu::LuCompass;
use leptos::prelude::*;
use leptos_router::components::Redirect;
use leptos_router::hooks::use_params_map;
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::{Job, JobMetrics, JobStatus, Snapshot, Subject};

use super::header::JobHeader;
use super::monitor::*;
use super::parameters::parameter_value;
use super::{draft_run_path, is_busy};
use crate::api::{self, Live, Remote};
use crate::canvas::PipelineView;
use crate::engines::badges;
use crate::kit::*;
use crate::page::{loaded, use_go};

#[component]
pub fn JobPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| view! { <JobLoader id /> })
}

#[component]
fn JobLoader(id: String) -> impl IntoView {
    let live = Live::expect();
    // The metrics are read after the job, so those of a job that has stopped are final.
    let state = Remote::new(move || {
        live.track(Subject::Job);
        let (job, metrics) = (api::jobs::get(&id), api::jobs::metrics(&id));
        async move { Ok((job.await?, metrics.await?)) }
    });
    let missing = Memo::new(move |_| state.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    state.poll_while(move || !missing.get() && state.with(|(job, _)| is_busy(job)) == Some(true));

    // Deleted while on screen, here or elsewhere.
    let go = use_go();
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
        false => loaded(state, |state| {
            let job = Memo::new(move |_| state.read().0.clone());
            let metrics = Memo::new(move |_| state.read().1.clone());
            if job.read().is_draft_run() {
                return view! { <Redirect path=draft_run_path(&job.read()) options=crate::replacing() /> }.into_any();
            }
            view! { <JobHeader job /> <Monitor job metrics /> }.into_any()
        }),
    };
    view! { <div class="page">{content}</div> }
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Stages,
    Errors,
    Alerts,
    Snapshots,
    Runs,
    Settings,
}

const TABS: [(Tab, &str); 6] = [
    (Tab::Stages, "Stages"),
    (Tab::Errors, "Error records"),
    (Tab::Alerts, "Alerts"),
    (Tab::Snapshots, "Snapshots"),
    (Tab::Runs, "Runs"),
    (Tab::Settings, "Settings"),
];

#[component]
fn Monitor(job: Memo<Job>, metrics: Memo<JobMetrics>) -> impl IntoView {
    let ids = Memo::new(move |_| job.with(|job| (job.pipeline.id.clone(), job.version.id.clone())));
    let drawing = Remote::new(move || {
        let (pipeline, version) = ids.get();
        try_join(api::pipelines::version(&pipeline, &version), api::system_catalog())
    });
    let counts = Signal::derive(move || metrics.read().counts.clone());
    let running = Signal::derive(move || job.read().status == JobStatus::Active);

    loaded(drawing, move |drawing| {
        let catalog = StoredValue::new(Arc::new(drawing.read().1.clone()));
        let document = Memo::new(move |_| drawing.read().0.document.clone());
        let expanded = Memo::new(move |_| document.read().expanded(&catalog.read_value()));
        let (rules, tab) =
            (Rules::watch(Signal::derive(move || Some(job.get())), expanded), RwSignal::new(Tab::Stages));
        let tabs = TABS.map(|(tab, label)| (tab, Signal::stored(label.to_owned()))).to_vec();
        let mark = Callback::new(move |tab| (tab == Tab::Alerts).then(|| rules.mark()).into_any());
        let panel = move || match tab.get() {
            Tab::Stages => {
                view! { <StageTable stages=Signal::derive(move || titles(&expanded.read())) counts /> }.into_any()
            }
            Tab::Errors => view! { <ErrorRecords job document=expanded /> }.into_any(),
            Tab::Alerts => view! { <Alerts rules document=expanded /> }.into_any(),
            Tab::Snapshots => snapshots(job, catalog),
            Tab::Runs => view! { <RunHistory job /> }.into_any(),
            Tab::Settings => (move || settings(&job.read_untracked(), &document.read())).into_any(),
        };
        let picture =
            move || view! { <PipelineView pipeline=document.get() catalog=catalog.get_value() counts running /> };
        view! {
            <section class="card job-canvas">{picture}</section>
            <section class="card job-numbers">
                <TotalsPanel records=Signal::derive(move || metrics.read().counts.records) />
                <ThroughputChart metrics running />
            </section>
            <section class="card">
                <Tabs label="Details" tabs selected=tab mark />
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

fn settings(job: &Job, document: &Pipeline) -> AnyView {
    let parameter = |(name, default): (&String, &String)| {
        let own = job.parameters.get(name);
        view! {
            <dt class="mono">{name.clone()}</dt>
            <dd class="row">
                {parameter_value(own.unwrap_or(default))}
                {own.is_none().then(|| view! { <Badge>"Default"</Badge> })}
            </dd>
        }
    };
    let labels = if job.labels.is_empty() { "Any engine".into_any() } else { badges(&job.labels) };
    view! {
        <dl class="definitions">
            <dt>"Job id"</dt>
            <dd class="mono">{job.id.clone()}</dd>
            <dt>"Created"</dt>
            <dd>{format::date_time(job.created_at)}</dd>
            <dt>"Engine labels"</dt>
            <dd>{labels}</dd>
            {document.parameters.iter().map(parameter).collect_view()}
        </dl>
    }
    .into_any()
}
