//! A run's counts: in all, stage by stage, and for one stage.

use leptos::prelude::*;
use millrace_model::{EVENT_OUTPUT, MAIN_OUTPUT};
use millrace_protocol::{Counts, Named, StageCounts, Totals};

use crate::jobs::total_cells;
use crate::kit::format;
use crate::page::{rows, table};

const STAGE_COLUMNS: &[(&str, &str)] = &[
    ("Stage", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
    ("Discarded", "number"),
    ("Busy time", "number"),
    ("Share of time", ""),
];

#[component]
pub fn TotalsPanel(
    #[prop(into)] records: Signal<Totals>,
    #[prop(default = "To destinations")] output_label: &'static str,
) -> impl IntoView {
    let total = move |label: &'static str, read: fn(Totals) -> u64| {
        view! { <div><dt>{label}</dt><dd>{move || format::count(read(records.get()))}</dd></div> }
    };
    view! {
        <dl class="totals">
            {total("Records in", |records| records.input)}
            {total(output_label, |records| records.output)}
            {total("Error records", |records| records.error)}
        </dl>
    }
    .into_any()
}

/// With `on_pick`, each stage's name is a button that gives its id.
#[component]
pub fn StageTable(
    #[prop(into)] stages: Signal<Vec<Named>>,
    #[prop(into)] counts: Signal<Counts>,
    #[prop(into, optional)] on_pick: Option<Callback<String>>,
) -> impl IntoView {
    let counts = Memo::new(move |_| {
        let counts = counts.get();
        (counts.stages.values().map(|stage| stage.busy_nanos).sum::<u64>(), counts)
    });
    let row = move |stage: Memo<Named>| {
        let id = StoredValue::new(stage.read().id.clone());
        let cells = move || {
            let (all_nanos, counts) = &*counts.read();
            let stage = counts.stages.get(&*id.read_value()).cloned().unwrap_or_default();
            view! {
                {total_cells(totals_of(&stage))}
                <td class="number">{format::count(stage.discarded)}</td>
                <td class="number">{format::duration(stage.busy_nanos as f64 / 1e6)}</td>
                <td>{share(stage.busy_nanos, *all_nanos)}</td>
            }
        };
        let title = move || stage.read().name.clone();
        let name = match on_pick {
            Some(on_pick) => {
                let pick = move |_| on_pick.run(id.get_value());
                view! { <button type="button" class="stage-pick" on:click=pick>{title}</button> }.into_any()
            }
            None => title.into_any(),
        };
        view! { <tr><td class="name">{name}</td>{cells}</tr> }.into_any()
    };
    table("Stages", STAGE_COLUMNS, rows(stages, |stage| &stage.id, row))
}

/// One stage's totals, and where its records went. `outputs` are the names of its outputs, in order.
#[component]
pub fn StageNumbers(outputs: Vec<String>, counts: Memo<StageCounts>) -> impl IntoView {
    let ways = move || {
        let counts = counts.get();
        let sent = |(at, name): (usize, &String)| (way_name(name), counts.outputs.get(at).copied().unwrap_or(0));
        let mut ways: Vec<_> = outputs.iter().enumerate().map(sent).collect();
        if outputs.iter().all(|name| name == EVENT_OUTPUT) {
            ways.insert(0, ("Written".to_owned(), counts.output));
        }
        ways.extend([("Sent to error".to_owned(), counts.error), ("Discarded".to_owned(), counts.discarded)]);
        let all = ways.iter().map(|(_, records)| records).sum();
        let way = |(name, records): (String, u64)| {
            view! { <dt>{name}</dt><dd class="number">{format::count(records)}</dd><dd>{share(records, all)}</dd> }
        };
        ways.into_iter().map(way).collect_view()
    };
    view! {
        <TotalsPanel records=Signal::derive(move || totals_of(&counts.read())) output_label="Records out" />
        <div class="stage-ways"><h3>"Where its records went"</h3><dl>{ways}</dl></div>
    }
    .into_any()
}

fn way_name(output: &str) -> String {
    match output {
        MAIN_OUTPUT => "Passed on".to_owned(),
        EVENT_OUTPUT => "Events".to_owned(),
        _ => format!("Output “{output}”"),
    }
}

fn totals_of(stage: &StageCounts) -> Totals {
    Totals { input: stage.input, output: stage.output, error: stage.error }
}

fn share(part: u64, whole: u64) -> AnyView {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    view! { <div class="share" style=format!("--share: {share:.1}%")>{format!("{share:.0}%")}</div> }.into_any()
}
