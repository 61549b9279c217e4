//! The Instances tab: where each copy of the pipeline is, and how it fares.

use icondata_lu::LuBoxes;
use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{Instance, Job};

use crate::jobs::status::problem_line;
use crate::jobs::{instance_state, total_cells};
use crate::kit::*;
use crate::page::table;

const COLUMNS: &[(&str, &str)] = &[
    ("Instance", ""),
    ("State", ""),
    ("For", ""),
    ("Engine", ""),
    ("Last report", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Errors", "number"),
];

#[component]
pub fn Instances(job: Memo<Job>) -> impl IntoView {
    let never = move || {
        let count = format::plural(job.read().settings.instance_count as usize, "instance");
        view! { <EmptyState icon=LuBoxes title="No instances yet" text=format!("Starting the job starts {count}.") /> }
    };
    let rows = move || {
        let children = move |at: usize| row(Memo::new(move |_| job.read().instances.get(at).cloned()));
        view! { <For each=move || 0..job.read().instances.len() key=|at| *at children /> }.into_any()
    };
    view! { <Show when=move || !job.read().instances.is_empty() fallback=never>{table("Instances", COLUMNS, rows())}</Show> }
        .into_any()
}

fn row(instance: Memo<Option<Instance>>) -> AnyView {
    // The numbers change each second. The rest holds still, so that its link keeps the focus.
    let steady =
        Memo::new(move |_| Some(Instance { records: Default::default(), reported_at: None, ..instance.get()? }));
    let standing = |instance: Instance| {
        let state = instance_state(&instance);
        let engine =
            instance.engine.map(|engine| view! { <a href=format!("/engines/{}", engine.id)>{engine.name}</a> });
        view! {
            <td class="name">"#" {instance.number}</td>
            <td class="prose">{state}{instance.problem.map(problem_line)}</td>
            <td class="muted"><Age ms=instance.since /></td>
            <td>{engine.map_or("—".into_any(), IntoAny::into_any)}</td>
        }
    };
    let numbers = |instance: Instance| {
        let reported = instance.reported_at.map_or("—".into_any(), |ms| view! { <Age ms /> " ago" }.into_any());
        view! { <td class="muted">{reported}</td>{total_cells(instance.records, EngineType::Collector)} }
    };
    view! { <tr>{move || steady.get().map(standing)}{move || instance.get().map(numbers)}</tr> }.into_any()
}
