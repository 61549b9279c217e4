//! The Sequences page.

use icondata_lu::{LuListChecks, LuPlus};
use leptos::prelude::*;
use millrace_protocol::{Role, Sequence, SequenceStep, Subject};

use super::controls::{Controls, Task, dialogs, status_pill};
use super::runs::summary;
use super::sequence_path;
use crate::api;
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};
use crate::people::only_for;

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Latest run", ""), ("Progress", ""), ("Started", ""), ("Actions", "actions")];

#[component]
pub fn SequencesPage() -> impl IntoView {
    let (listing, task) = (Listing::new(Subject::Sequence, api::sequences::list), RwSignal::new(None));
    let new_button = move || {
        only_for(
            Role::JobOperator,
            move || view! { <Button icon=LuPlus label="New sequence" primary=true on_click=move || task.set(Some(Task::Create)) /> },
        )
    };
    let empty = move || {
        let text =
            "A sequence runs jobs in steps. The jobs of a step run side by side, once the step before has finished.";
        view! { <EmptyState icon=LuListChecks title="No sequences yet" text>{new_button()}</EmptyState> }.into_any()
    };
    let list = listing.view("Search sequences", empty, move |items| {
        table("Sequences", COLUMNS, rows(items, |sequence| &sequence.id, move |sequence| row(sequence, task)))
    });
    view! {
        <div class="page">
            <PageHeader title="Sequences" text="Jobs that wait for one another.">{new_button()}</PageHeader>
            {list}
        </div>
        {dialogs(task)}
    }
    .into_any()
}

fn row(sequence: Memo<Sequence>, task: RwSignal<Option<Task>>) -> AnyView {
    let latest = move || {
        let run = sequence.get().run;
        view! {
            <td>{status_pill(run.as_ref())}</td>
            <td class="prose muted dash-if-empty">{run.as_ref().map(summary)}</td>
            <td class="muted dash-if-empty">{run.map(|run| view! { <RelativeTime ms=run.started_at /> })}</td>
        }
    };
    view! {
        <tr>
            <td class="name wide">
                <a class="row-link" href=sequence_path(&sequence.read().id)>{move || sequence.read().name.clone()}</a>
                <div class="detail truncate">{move || outline(&sequence.read().steps)}</div>
            </td>
            {latest}
            <td class="actions"><Controls sequence task small=true /></td>
        </tr>
    }
    .into_any()
}

/// `Orders + Customers → Join`
fn outline(steps: &[SequenceStep]) -> String {
    let names =
        |step: &SequenceStep| step.jobs.iter().map(|part| part.job.name.clone()).collect::<Vec<_>>().join(" + ");
    steps.iter().map(names).collect::<Vec<_>>().join(" → ")
}
