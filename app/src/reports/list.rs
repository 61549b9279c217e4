//! The Reports page.

use icondata_lu::{LuFileChartColumn, LuPlus};
use leptos::prelude::*;
use millrace_protocol::{ReportDefinition, Role, Subject};

use super::controls::{Controls, Task, dialogs, target_link};
use super::report_path;
use crate::api;
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};
use crate::people::only_for;

const COLUMNS: &[(&str, &str)] = &[("Name", ""), ("Period", ""), ("Recipients", ""), ("Actions", "actions")];

#[component]
pub fn ReportsPage() -> impl IntoView {
    let (listing, task) = (Listing::new(Subject::Report, api::reports::list), RwSignal::new(None));
    let new_button = move || {
        let create = move || task.set(Some(Task::Create));
        only_for(
            Role::ReportingOperator,
            move || view! { <Button icon=LuPlus label="New report" primary=true on_click=create /> },
        )
    };
    let empty = move || {
        let text = "A report tells exactly how many records a job or a topology delivered in a period, and where to.";
        view! { <EmptyState icon=LuFileChartColumn title="No reports yet" text>{new_button()}</EmptyState> }.into_any()
    };
    let list = listing.view("Search reports", empty, move |items| {
        table("Reports", COLUMNS, rows(items, |definition| &definition.id, move |definition| row(definition, task)))
    });
    view! {
        <div class="page">
            <PageHeader title="Reports" text="What your jobs delivered, on demand or on a schedule.">{new_button()}</PageHeader>
            {list}
        </div>
        {dialogs(task)}
    }
    .into_any()
}

fn row(definition: Memo<ReportDefinition>, task: RwSignal<Option<Task>>) -> AnyView {
    let facts = move || {
        let ReportDefinition { period, time_zone, recipients, .. } = definition.get();
        view! {
            <td>{period.to_string()}<div class="detail">{time_zone}</div></td>
            <td class="prose muted dash-if-empty">{(!recipients.is_empty()).then(|| recipients.join(", "))}</td>
        }
    };
    view! {
        <tr>
            <td class="name">
                <a class="row-link" href=report_path(&definition.read().id)>{move || definition.read().name.clone()}</a>
                <div class="detail deed">{move || target_link(definition.get())}</div>
            </td>
            {facts}
            <td class="actions"><Controls definition task small=true /></td>
        </tr>
    }
    .into_any()
}
