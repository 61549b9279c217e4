//! History as charts. The hub chooses the step and computes every line; these views only draw them.

mod axes;
mod board;
mod chart;
mod clock;
mod plot;
mod range;

pub use clock::Clock;
use leptos::prelude::*;
use millrace_protocol::{History, HistoryQuery, Job};

pub use self::axes::{level, reading};
use self::board::Board;
use self::chart::LineChart;
use self::range::RangeControl;
use crate::api::{self, Call, Live, Remote};
use crate::kit::now_ms;
use crate::page::{Address, FilterSelect, PageHeader, loaded};

const INSTANCE: &str = "instance";
const HUB: &str = "hub";

#[component]
pub fn JobCharts(job: String, instances: Signal<u32>) -> impl IntoView {
    let address = Address::new();
    // A new run changes what the latest run is.
    let changes = Live::expect().about(job.clone());
    let history = use_history(move || {
        changes.track();
        api::history::of(&["jobs", &job], &HistoryQuery { part: address.get(INSTANCE), ..range::query(address) })
    });
    // It may have had more instances in the past.
    let count = Memo::new(move |_| {
        let highest = history.with(|history| history.parts.last()?.parse().ok()).flatten();
        instances.get().max(highest.unwrap_or(0))
    });
    let has_choice = Memo::new(move |_| count.get() > 1 || address.get(INSTANCE).is_some());
    let option = |number: u32| (number.to_string(), format!("Instance {number}"));
    let options = Signal::derive(move || (1..=count.get()).map(option).collect::<Vec<_>>());
    let choice = move || {
        let select = || view! { <FilterSelect address name=INSTANCE label="Instance" any="All instances" options /> };
        has_choice.get().then(|| untrack(select).into_any())
    };
    view! { <Board address history><RangeControl address history has_runs=true />{choice}</Board> }.into_any()
}

#[component]
pub fn EngineCharts(engine: String) -> impl IntoView {
    let address = Address::new();
    let history = use_history(move || api::history::of(&["engines", &engine], &range::query(address)));
    view! { <Board address history><RangeControl address history /></Board> }.into_any()
}

#[component]
pub fn SystemPage() -> impl IntoView {
    let address = Address::new();
    let history = use_history(move || {
        api::history::of(&["system"], &HistoryQuery { part: address.get(HUB), ..range::query(address) })
    });
    let option = |name: &String| (name.clone(), name.clone());
    let options = Memo::new(move |_| {
        history.with(|history| history.parts.iter().map(option).collect::<Vec<_>>()).unwrap_or_default()
    });
    let shown = move || history.with(|history| history.part.clone()).flatten();
    view! {
        <div class="page">
            <PageHeader title="System" text="How the hub itself is doing. Jobs and the queue are counted over all hubs." />
            <div class="card">
                <Board address history>
                    <RangeControl address history />
                    <FilterSelect address name=HUB label="Hub" any="This hub" options />
                    <strong class="truncate">{shown}</strong>
                </Board>
            </div>
        </div>
    }
    .into_any()
}

/// The rates of the job's latest run, with no controls.
#[component]
pub fn ThroughputChart(job: Memo<Job>) -> impl IntoView {
    let run = Memo::new(move |_| job.with(|job| (job.id.clone(), job.run_count, job.status.is_inactive())));
    let address = Address::new();
    let part = Memo::new(move |_| address.get(INSTANCE));
    let history = use_history(move || {
        api::history::of(
            &["jobs", &run.read().0],
            &HistoryQuery { latest_run: Some(true), part: part.get(), ..HistoryQuery::default() },
        )
    });
    let chart = |history: Memo<History>| {
        let cursor = RwSignal::new(None);
        view! { {board::problem(history)} <LineChart history index=0 cursor /> }.into_any()
    };
    view! { <div class="run-chart">{loaded(history, chart)}</div> }.into_any()
}

/// Charts of a history that does not change. They share a cursor.
pub fn fixed_charts(history: History, clock: &Clock) -> AnyView {
    let (count, cursor) = (history.charts.len(), RwSignal::new(None));
    let history = Memo::new(move |_| history.clone());
    let charts: Vec<_> =
        (0..count).map(|index| view! { <LineChart history index cursor clock=clock.clone() /> }.into_any()).collect();
    view! { <div class="chart-grid">{charts}</div> }.into_any()
}

/// Asks again while there may be more, and the longer the step, the less often.
fn use_history(request: impl Fn() -> Call<History> + 'static) -> Remote<History> {
    const FAILED_MILLIS: i64 = 3_000;
    const LONGEST_MILLIS: i64 = 30_000;
    let request: Box<dyn Fn() -> Call<History>> = Box::new(request);
    let asked_at = StoredValue::new(0);
    let history = Remote::new(move || {
        asked_at.set_value(now_ms());
        request()
    });
    history.poll_while(move || {
        let pause = match history.error.read().as_ref() {
            Some(error) => error.may_pass().then_some(FAILED_MILLIS),
            None => history
                .with(|history| {
                    (history.is_live || history.problem.is_some()).then_some((history.step / 4).min(LONGEST_MILLIS))
                })
                .flatten(),
        };
        pause.is_some_and(|pause| now_ms() - asked_at.get_value() > pause)
    });
    history
}
