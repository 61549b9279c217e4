//! The Monitor panel, which follows the selection on the canvas, and the Test Run History tab.

use icondata_lu::{LuFlaskConical, LuX};
use leptos::prelude::*;
use millrace_protocol::{Job, JobMetrics, Named};

use super::TestRun;
use crate::charts::ThroughputChart;
use crate::designer::dock::DockHeader;
use crate::designer::preview::Previewer;
use crate::jobs::StatusBadge;
use crate::jobs::monitor::*;
use crate::kit::*;
use crate::local::{hub_or_engine, is_local};

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Statistics,
    Errors,
    Alerts,
    Snapshots,
    History,
}

const TABS: [(Tab, &str); 5] = [
    (Tab::Statistics, "Statistics"),
    (Tab::Errors, "Errors"),
    (Tab::Alerts, "Alerts"),
    (Tab::Snapshots, "Snapshots"),
    (Tab::History, "History"),
];

#[component]
pub fn MonitorPanel() -> impl IntoView {
    let run = TestRun::expect();
    let without = move || {
        view! { <DockHeader><h2>"Monitor"</h2></DockHeader><div class="dock-body monitor">{never_ran(run)}</div> }
            .into_any()
    };
    with_job(run, move |job| view! { <Monitor job /> }.into_any(), without)
}

#[component]
pub fn TestRunHistory() -> impl IntoView {
    let run = TestRun::expect();
    let history = with_job(run, |job| view! { <RunHistory job /> }.into_any(), move || never_ran(run));
    view! { <div class="monitor">{history}</div> }.into_any()
}

/// Builds `content` once for the pipeline's draft run, and `without` while it has none.
fn with_job(
    run: TestRun,
    content: impl Fn(Memo<Job>) -> AnyView + Send + 'static,
    without: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    let id = Memo::new(move |_| run.job.read().as_ref().map(|job| job.id.clone()));
    let body = move || match id.get().and_then(|_| run.job.get_untracked()) {
        Some(first) => untrack(|| content(Memo::new(move |_| run.job.get().unwrap_or_else(|| first.clone())))),
        None => untrack(&without),
    };
    body.into_any()
}

fn never_ran(run: TestRun) -> AnyView {
    crate::page::loaded(run.state, |_| {
        let (title, text) = match is_local() {
            true => ("No runs yet", "Choose Start in the toolbar to run this pipeline on the engine."),
            false => (
                "No test runs yet",
                "Choose Test Run in the toolbar to run this draft on its authoring engine, for as long as you like.",
            ),
        };
        view! { <EmptyState icon=LuFlaskConical title text /> }.into_any()
    })
}

#[component]
fn Monitor(job: Memo<Job>) -> impl IntoView {
    let (run, previewer) = (TestRun::expect(), Previewer::expect());
    let (editor, document) = (run.editor, run.expanded);
    let focus = Memo::new(move |_| selected_stages(run));
    let tabs = TABS.into_iter().filter(|(tab, _)| run.has(*tab));
    let tabs = tabs.map(|(tab, label)| (tab, Signal::stored(label.to_owned()))).collect();
    let mark = Callback::new(move |tab| (tab == Tab::Alerts).then(|| run.rules.mark()).into_any());
    let tab = Memo::new(move |_| run.tab.get());
    let content = move || {
        match tab.get() {
        Tab::Statistics if editor.is_set_based() => untrack(|| set_statistics(run, job, focus)),
        Tab::Statistics => view! { <Narrowing focus /><Statistics job focus /> }.into_any(),
        Tab::Errors => view! { <Narrowing focus /><ErrorRecords job document only=focus /> }.into_any(),
        Tab::Alerts => view! { <Alerts rules=run.rules document /> }.into_any(),
        Tab::Snapshots => {
            view! { <Snapshots job capturing=run.capturing on_view=move |snapshot| previewer.open_snapshot(snapshot) /> }
                .into_any()
        }
        Tab::History => view! { <RunHistory job /> }.into_any(),
    }
    };
    let difference = Memo::new(move |_| {
        let has_changed = run.logic.read().as_ref().is_some_and(|logic| *logic != editor.logic.get().without_tests());
        has_changed.then(|| match editor.read_only.get() {
            _ if is_local() => {
                "The pipeline has changed since this run began. The changes take effect at the next start."
            }
            true => "This test run is of a draft that differs from the version on the canvas.",
            false => "The draft has changed since this test run began. The changes take effect at the next start.",
        })
    });
    view! {
        <DockHeader>
            <span role="status" aria-label=hub_or_engine("Test run status", "Run status")><StatusBadge job /></span>
            <Tabs label="Monitor" tabs selected=run.tab mark />
        </DockHeader>
        <section class="dock-body monitor" aria-label="Monitor" tabindex="0">
            <ErrorBanner message=run.state.message() on_retry=move || run.state.reload() />
            <ProblemBanner job />
            {move || difference.get().map(|text| view! { <Banner tone=Tone::Accent><p>{text}</p></Banner> })}
            {content}
        </section>
    }
    .into_any()
}

/// The run's stages that are selected on the canvas, by themselves or as part of a fragment.
fn selected_stages(run: TestRun) -> Vec<Named> {
    let (inner, selected, logic) =
        (run.editor.selected_inner.get(), run.editor.selected_stages.get(), run.logic.read());
    let mut stages = titles(&run.expanded.read());
    stages.retain(|Named { id, .. }| match &inner {
        Some(inner) => inner == id,
        None => {
            let holder = logic.as_ref().and_then(|logic| logic.box_of(id)).unwrap_or(id);
            selected.iter().any(|selected| selected == holder)
        }
    });
    stages
}

fn set_statistics(run: TestRun, job: Memo<Job>, focus: Memo<Vec<Named>>) -> AnyView {
    let stage = RwSignal::new(String::new());
    Effect::new(move |_| stage.set(focus.read().first().map(|first| first.id.clone()).unwrap_or_default()));
    latest_set_run(job, Signal::derive(move || titles(&run.expanded.read())), stage)
}

/// Says that only some stages are shown, and leads back to all.
#[component]
fn Narrowing(focus: Memo<Vec<Named>>) -> impl IntoView {
    let editor = TestRun::expect().editor;
    let subject = move || match focus.read().as_slice() {
        [stage] => stage.name.clone(),
        stages => format::plural(stages.len(), "stage"),
    };
    view! {
        <Show when=move || !focus.read().is_empty()>
            <div class="monitor-focus">
                <strong class="truncate">{subject}</strong>
                <button type="button" class="btn ghost small" on:click=move |_| editor.select_stage(None)>
                    <Icon icon=LuX />
                    "Show all stages"
                </button>
            </div>
        </Show>
    }
    .into_any()
}

#[component]
fn Statistics(job: Memo<Job>, focus: Memo<Vec<Named>>) -> impl IntoView {
    let run = TestRun::expect();
    let metrics =
        Memo::new(move |_| run.state.value.get().flatten().map_or_else(JobMetrics::default, |(_, metrics)| metrics));
    let numbers = move || {
        match focus.get().as_slice() {
        [] => view! {
            <div class="job-numbers">
                <TotalsPanel records=Signal::derive(move || metrics.read().counts.records) />
                {match run.is_controlled() {
                    true => view! { <p class="muted run-chart">"The job's page on the hub has its charts, error records and log."</p> }.into_any(),
                    false => view! { <ThroughputChart job /> }.into_any(),
                }}
            </div>
        }
        .into_any(),
        [Named { id, .. }] => {
            let (id, document, catalog) = (id.clone(), run.expanded.get(), run.editor.catalog.get());
            let outputs = document.stage(&id).map(|stage| document.outputs_of(&catalog, stage)).unwrap_or_default();
            let counts = Memo::new(move |_| metrics.read().counts.stages.get(&id).cloned().unwrap_or_default());
            view! { <div class="job-numbers"><StageNumbers outputs counts /></div> }.into_any()
        }
        _ => ().into_any(),
    }
    };
    let stages = Memo::new(move |_| {
        Some(focus.get()).filter(|focus| !focus.is_empty()).unwrap_or_else(|| titles(&run.expanded.read()))
    });
    view! {
        {numbers}
        <StageTable
            stages
            counts=Signal::derive(move || metrics.read().counts.clone())
            on_pick=move |id| run.editor.select_stage(Some(id))
        />
    }
    .into_any()
}
