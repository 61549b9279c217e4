//! All that is kept of one run.

use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{InstanceCounts, InstanceOffset, Job, Run, RunEvent, RunSummary};

use super::history::{millis_of, result, version_label};
use super::sets::{row_totals, set_run};
use super::{OffsetView, StageTable, TotalsPanel};
use crate::api::{self, Live, Remote};
use crate::jobs::{parameter_value, total_cells};
use crate::kit::*;
use crate::page::{loaded, table};

const INSTANCE_COLUMNS: &[(&str, &str)] =
    &[("Instance", ""), ("Input", "number"), ("Output", "number"), ("Errors", "number")];
const EVENT_COLUMNS: &[(&str, &str)] = &[("Time", ""), ("Instance", ""), ("What happened", "")];

#[component]
pub fn SummaryDialog(job: Job, run: Run, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (changed, title) = (Live::expect().about(job.id.clone()), format!("Summary of run #{}", run.number));
    let (id, is_set_based) = (StoredValue::new(job.id), job.engine_type.is_set_based());
    let summary = Remote::new(move || {
        changed.track();
        api::jobs::run_summary(&id.read_value(), &run.id)
    });
    summary.poll_while(move || summary.with(|summary| summary.run.outcome.is_none()) == Some(true));
    let content = loaded(summary, move |summary| {
        let records = Signal::derive(move || summary.read().counts.records);
        let (totals, by_stage) = match is_set_based {
            true => {
                let (run, stages) = (Signal::derive(move || summary.read().run.clone()), summary.get().stages);
                (row_totals(records), set_run(id.get_value(), run, Signal::stored(stages), RwSignal::default()))
            }
            false => (view! { <TotalsPanel records /> }.into_any(), stages(summary)),
        };
        let events = Memo::new(move |_| summary.read().events.clone());
        let offsets = Memo::new(move |_| summary.read().offsets.clone());
        let offset = |InstanceOffset { instance, offset }| view! { <OffsetView instance offset=Some(offset) /> };
        view! {
            <div class="run-summary monitor">
                {totals}
                {move || facts(summary.get(), is_set_based)}
                {by_stage}
                <h3>"Events"</h3>
                {table("Events", EVENT_COLUMNS, (move || events.get().into_iter().map(event).collect_view()).into_any())}
                <Show when=move || !offsets.read().is_empty()>
                    <h3>"Closing offsets"</h3>
                    <div class="offsets">{move || offsets.get().into_iter().map(offset).collect_view()}</div>
                </Show>
            </div>
        }
        .into_any()
    });
    view! { <Dialog title description=job.name wide=true on_close>{content}<DialogDone on_close /></Dialog> }.into_any()
}

/// The counts by stage and, where there are several, by instance.
fn stages(summary: Memo<RunSummary>) -> AnyView {
    let chosen = RwSignal::new(String::new());
    let counts = Signal::derive(move || {
        let summary = summary.read();
        let own = summary.instances.iter().find(|one| one.instance.to_string() == *chosen.read());
        own.map_or(&summary.counts, |one| &one.counts).clone()
    });
    let options = Memo::new(move |_| {
        let mut options = vec![(String::new(), "All instances".to_owned())];
        options.extend(
            summary.read().instances.iter().map(|one| (one.instance.to_string(), format!("Instance {}", one.instance))),
        );
        options
    });
    let instance = |one: &InstanceCounts| view! { <tr><td class="name">"#" {one.instance}</td>{total_cells(one.counts.records, EngineType::Collector)}</tr> };
    let instances = move || summary.read().instances.iter().map(instance).collect_view();
    let several = move || summary.read().instances.len() > 1;
    view! {
        <Show when=several>
            {table("Instances", INSTANCE_COLUMNS, instances.into_any())}
            <div class="inline-field"><SelectField label="Stages of" value=chosen options /></div>
        </Show>
        <StageTable stages=summary.read().stages.clone() counts />
    }
    .into_any()
}

fn event(RunEvent { at, instance, message, .. }: RunEvent) -> impl IntoView {
    view! {
        <tr>
            <td class="muted"><time>{format::date_time(at)}</time></td>
            <td>{instance.map(|number| format!("#{number}"))}</td>
            <td class="prose">{message}</td>
        </tr>
    }
}

fn facts(RunSummary { run, started_by, parameters, .. }: RunSummary, is_set_based: bool) -> AnyView {
    let millis = millis_of(&run);
    let rate = format::compact(1000.0 * run.records.input as f64 / millis.max(1.0));
    let engines: Vec<&str> = run.engines.iter().map(|engine| engine.name.as_str()).collect();
    let engines = (!engines.is_empty()).then(|| format!(", on {}", engines.join(", ")));
    let parameter =
        |(name, value): (String, String)| view! { <dt class="mono">{name}</dt><dd>{parameter_value(&value)}</dd> };
    view! {
        <dl class="definitions">
            <dt>"Result"</dt>
            <dd>{result(run.outcome.as_ref())}</dd>
            <dt>"Version"</dt>
            <dd>{version_label(&run.version)} {engines}</dd>
            <dt>"Started"</dt>
            <dd>{format::date_time(run.started_at)} ", by " {started_by}</dd>
            <dt>"Duration"</dt>
            <dd>{format::duration(millis)}{(!is_set_based).then(|| format!(", at {rate} records a second"))}</dd>
            {parameters.into_iter().map(parameter).collect_view()}
        </dl>
    }
    .into_any()
}
