//! One job's page: its pipeline with live counts, its throughput and its history.

use std::sync::Arc;

use futures_util::future::try_join;
use futures_util::{FutureExt, TryFutureExt};
use icondata_lu::{LuChevronRight, LuCompass, LuEllipsis, LuRotateCcw, LuTrash2};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{Job, JobMetrics, JobStatus, Subject, Totals};

use super::chart::ThroughputChart;
use super::controls::{DeleteJobDialog, JobStatusPill, StartStopButton};
use super::errors::ErrorRecords;
use super::{engine_names, is_busy, tables};
use crate::api::{self, Live, Remote};
use crate::canvas::PipelineView;
use crate::engines::{admit_new_engines, use_engines};
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, use_go};
use crate::pipelines::pipeline_path;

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
            view! { <JobHeader job /> <Monitor job metrics /> }.into_any()
        }),
    };
    view! { <div class="page">{content}</div> }
}

#[derive(Clone, Copy)]
enum Task {
    ResetOrigin,
    Delete,
}

#[component]
fn JobHeader(job: Memo<Job>) -> impl IntoView {
    let Job { name, pipeline, version, .. } = job.get_untracked();
    set_title(&name);
    let (go, toasts, task) = (use_go(), Toasts::expect(), RwSignal::new(None));
    // The job may move to an engine that is newer than this page, and its error records are fetched from there.
    admit_new_engines(use_engines(), move || task.read().is_none());
    let on_close = move || task.set(None);
    let dialog = move |task| match task {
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
    let problem = Memo::new(move |_| job.read().problem.clone().map(|text| (disabled.get(), text)));
    let banner = |(busy, text): (bool, String)| {
        view! { <Banner tone=if busy { Tone::Warning } else { Tone::Danger }><p>{text}</p></Banner> }
    };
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
                    <span><a href=pipeline_path(&pipeline.id)>{pipeline.name}</a> " v" {version.name}</span>
                    {move || engine_names(&job.read()).map(|names| view! { <span>"On " {names}</span> })}
                    <span>"Status changed " {move || view! { <RelativeTime ms=since.get() /> }}</span>
                </p>
            </div>
            <div class="row">
                <StartStopButton job />
                <Menu label="More actions" class="btn icon-only" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                    <MenuItem icon=LuRotateCcw disabled on_click=move || task.set(Some(Task::ResetOrigin))>
                        "Reset origin"
                    </MenuItem>
                    <MenuItem icon=LuTrash2 disabled danger=true on_click=move || task.set(Some(Task::Delete))>
                        "Delete job"
                    </MenuItem>
                </Menu>
            </div>
        </header>
        {move || problem.get().map(banner)}
        {move || task.get().map(dialog)}
    }
    .into_any()
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Stages,
    Errors,
    Runs,
    Settings,
}

#[component]
fn Monitor(job: Memo<Job>, metrics: Memo<JobMetrics>) -> impl IntoView {
    let Job { id, pipeline, version, .. } = job.get_untracked();
    let live = Live::expect();
    let drawing =
        Remote::new(move || try_join(api::pipelines::version(&pipeline.id, &version.id), api::system_catalog()));
    let runs = Remote::new(move || {
        live.track(Subject::Job);
        api::jobs::runs(&id)
    });
    let counts = Signal::derive(move || metrics.read().counts.clone());
    let running = Signal::derive(move || job.read().status == JobStatus::Active);

    loaded(drawing, move |drawing| {
        let (version, catalog) = drawing.get();
        let (pipeline, catalog) = (version.document, Arc::new(catalog));
        let document = StoredValue::new(pipeline.clone());
        let tab = RwSignal::new(Tab::Stages);
        let tabs =
            [(Tab::Stages, "Stages"), (Tab::Errors, "Error records"), (Tab::Runs, "Runs"), (Tab::Settings, "Settings")];
        let tabs = tabs.map(|(tab, label)| (tab, Signal::stored(label.to_owned()))).to_vec();
        let panel = move || match tab.get() {
            Tab::Stages => tables::stages(document, counts),
            Tab::Errors => view! { <ErrorRecords job runs document /> }.into_any(),
            Tab::Runs => tables::runs(job, runs),
            Tab::Settings => tables::settings(&job.get_untracked(), &document.read_value()),
        };
        view! {
            <section class="card job-canvas"><PipelineView pipeline catalog counts running /></section>
            <section class="card job-numbers">
                <TotalsPanel records=Signal::derive(move || metrics.read().counts.records) />
                <ThroughputChart metrics running />
            </section>
            <section class="card">
                <Tabs label="Details" tabs selected=tab />
                <div class="job-panel" role="tabpanel">{panel}</div>
            </section>
        }
        .into_any()
    })
}

#[component]
fn TotalsPanel(records: Signal<Totals>) -> impl IntoView {
    let total = move |label: &'static str, read: fn(Totals) -> u64| {
        view! { <div><dt>{label}</dt><dd>{move || format::count(read(records.get()))}</dd></div> }
    };
    view! {
        <dl class="totals">
            {total("Records in", |records| records.input)}
            {total("To destinations", |records| records.output)}
            {total("Error records", |records| records.error)}
        </dl>
    }
}
