//! The Monitor tab: the pipeline with its rates, its errors and its slowest stage, as the hub pushes them.

mod feed;
mod sets;

use std::sync::Arc;

use feed::{Contact, Feed};
use icondata_lu::LuHourglass;
use leptos::prelude::*;
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::{ChartUnit, Counts, InstanceState, Job, JobStatus, ProblemKind, Totals};
pub use sets::set_monitor;

use super::monitor::{StageTable, TotalsPanel, titles};
use super::{is_busy, job_path};
use crate::canvas::PipelineView;
use crate::charts::{ThroughputChart, reading};
use crate::kit::{Icon, StatusPill, Tone};
use crate::page::{Address, FilterSelect};

/// The charts go by the same parameter.
const INSTANCE: &str = "instance";

#[component]
pub fn JobMonitor(job: Memo<Job>, document: Memo<Pipeline>, catalog: Arc<Catalog>) -> impl IntoView {
    let (catalog, address, id) = (StoredValue::new(catalog), Address::new(), job.read_untracked().id.clone());
    let feed = Feed::of(id.clone());
    let chosen = Memo::new(move |_| address.get(INSTANCE)?.parse::<u32>().ok());
    let counts = Memo::new(move |_| {
        let metrics = feed.metrics.read();
        let Some(number) = chosen.get() else { return metrics.counts.clone() };
        metrics.instances.iter().find(|one| one.instance == number).map(|one| one.counts.clone()).unwrap_or_default()
    });
    // The last reports of an instance that has stopped or is out of touch say nothing of the present.
    let at_work = Memo::new(move |_| {
        let (job, chosen) = (job.read(), chosen.get());
        let heard =
            job.instances.iter().filter(|one| one.problem.as_ref().is_none_or(|it| it.kind != ProblemKind::EngineAway));
        let numbers = heard.filter(|one| one.state == InstanceState::Running).map(|one| one.number);
        numbers.filter(|number| chosen.is_none_or(|chosen| chosen == *number)).collect::<Vec<_>>()
    });
    let rate = move |count: &dyn Fn(&Counts) -> u64| {
        feed.rate(&at_work.read(), count).map(|rate| reading(ChartUnit::PerSecond, rate))
    };

    let link_label = Callback::new(move |(stage, output): (String, usize)| {
        rate(&|counts| counts.stages.get(&stage).and_then(|stage| stage.outputs.get(output)).copied().unwrap_or(0))
    });
    let total_rate = Callback::new(move |read: fn(Totals) -> u64| rate(&|counts| read(counts.records)));
    let errors_at = Callback::new(move |stage: String| {
        let filter = if stage.is_empty() { stage } else { format!("&stage={}", js_sys::encode_uri_component(&stage)) };
        format!("{}?tab=errors{filter}", job_path(&id))
    });
    let slowest = Memo::new(move |_| slowest(&counts.read()));
    let badge = Callback::new(move |id: String| {
        let mark = |(_, share): (_, u64)| view! { <span class="stage-mark slowest"><Icon icon=LuHourglass />{format!("Slowest: {share}% of the time")}</span> };
        (move || slowest.get().filter(|(stage, _)| *stage == id).map(mark)).into_any()
    });
    let running = Signal::derive(move || job.read().status == JobStatus::Active);
    let picture = move || {
        view! { <PipelineView pipeline=document.get() catalog=catalog.get_value() counts running badge link_label errors_at /> }
    };
    let stages = Memo::new(move |_| titles(&document.read().expanded(&catalog.read_value())));
    view! {
        <div class="job-canvas">
            <div class="live-bar">{instance_choice(job, address)}<span role="status" aria-label="Counts">{freshness(job, feed)}</span></div>
            {picture}
        </div>
        <div class="job-numbers">
            <TotalsPanel records=Signal::derive(move || counts.read().records) rate=total_rate errors_at />
            <ThroughputChart job />
        </div>
        <StageTable stages counts errors_at />
    }
    .into_any()
}

/// The stage that has worked longest in this run, and its share of all stages' time in percent.
fn slowest(counts: &Counts) -> Option<(String, u64)> {
    let all: f64 = counts.stages.values().map(|stage| stage.busy_nanos as f64).sum();
    let (id, stage) = counts.stages.iter().max_by_key(|(_, stage)| stage.busy_nanos)?;
    // Opening and closing take time too, which says nothing of a run that read no record.
    (stage.busy_nanos > 0 && counts.records.input > 0)
        .then(|| (id.clone(), (100.0 * stage.busy_nanos as f64 / all).round() as u64))
}

fn instance_choice(job: Memo<Job>, address: Address) -> AnyView {
    let count = Memo::new(move |_| job.read().instances.len());
    let has_choice = Memo::new(move |_| count.get() > 1 || address.get(INSTANCE).is_some());
    let options = Signal::derive(move || {
        (1..=count.get()).map(|at| (at.to_string(), format!("Instance {at}"))).collect::<Vec<_>>()
    });
    let select = move || {
        view! { <FilterSelect address name=INSTANCE label="Instance" any="All instances" options /> }.into_any()
    };
    (move || has_choice.get().then(|| untrack(select))).into_any()
}

/// Says how current the counts are.
fn freshness(job: Memo<Job>, feed: Feed) -> AnyView {
    let look = Memo::new(move |_| match (feed.contact(), job.with(|job| (is_busy(job), job.run_count))) {
        (Contact::Lost, _) => (Tone::Danger, "Out of date: the hub does not answer"),
        (_, (false, 0)) => (Tone::Neutral, "Not run yet"),
        (_, (false, _)) => (Tone::Neutral, "Last run"),
        (Contact::Opening, _) => (Tone::Neutral, "Connecting"),
        (Contact::Pushed, _) => (Tone::Success, "Live"),
        (Contact::Polled, _) => (Tone::Warning, "No live connection: asking each second"),
    });
    let pill = move || {
        let (tone, label) = look.get();
        view! { <StatusPill tone live={tone == Tone::Success}>{label}</StatusPill> }
    };
    pill.into_any()
}
