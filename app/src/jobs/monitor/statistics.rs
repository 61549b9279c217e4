//! A run's counts: in all, stage by stage, and for one stage.

use leptos::prelude::*;
use millrace_model::{EVENT_OUTPUT, MAIN_OUTPUT};
use millrace_protocol::{Counts, Named, StageCounts, Totals};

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

/// Picks one of the totals.
type Total = fn(Totals) -> u64;

#[component]
pub fn TotalsPanel(
    #[prop(into)] records: Signal<Totals>,
    #[prop(default = "To destinations")] output_label: &'static str,
    /// Says how fast a total rises.
    #[prop(optional)]
    rate: Option<Callback<Total, Option<String>>>,
    /// Gives the address of a stage's error records, or for no stage that of all.
    #[prop(optional)]
    errors_at: Option<Callback<String, String>>,
) -> impl IntoView {
    let total = move |label: &'static str, read: Total, path: Option<String>| {
        let number = Signal::derive(move || read(records.get()));
        let rate = move || rate?.run(read).map(|rate| view! { <span class="rate">{rate}</span> });
        view! { <div><dt>{label} " " {rate}</dt><dd>{linked_count(number, path)}</dd></div> }
    };
    view! {
        <dl class="totals">
            {total("Records in", |records| records.input, None)}
            {total(output_label, |records| records.output, None)}
            {total("Error records", |records| records.error, errors_at.map(|path| path.run(String::new())))}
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
    /// Gives the address of a stage's error records.
    #[prop(optional)]
    errors_at: Option<Callback<String, String>>,
) -> impl IntoView {
    let counts = Memo::new(move |_| {
        let counts = counts.get();
        (counts.stages.values().map(|stage| stage.busy_nanos).sum::<u64>(), counts)
    });
    let row = move |stage: Memo<Named>| {
        let id = StoredValue::new(stage.read().id.clone());
        let own = Memo::new(move |_| counts.read().1.stages.get(&*id.read_value()).cloned().unwrap_or_default());
        let cell = |read: fn(&StageCounts) -> u64| {
            view! { <td class="number">{move || format::count(read(&own.read()))}</td> }
        };
        let cells = view! {
            {cell(|own| own.input)}
            {cell(|own| own.output)}
            <td class="number" class:has-errors=move || own.read().error != 0>
                {linked_count(Signal::derive(move || own.read().error), errors_at.map(|path| path.run(id.get_value())))}
            </td>
            {cell(|own| own.discarded)}
            <td class="number">{move || format::duration(own.read().busy_nanos as f64 / 1e6)}</td>
            <td>{move || share(own.read().busy_nanos, counts.read().0)}</td>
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

/// It leads to `path` while it is more than none. The link stays as the number changes, and so keeps the focus.
fn linked_count(number: Signal<u64>, path: Option<String>) -> AnyView {
    view! { <a class="count-link" href=move || path.clone().filter(|_| number.get() > 0)>{move || format::count(number.get())}</a> }.into_any()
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
