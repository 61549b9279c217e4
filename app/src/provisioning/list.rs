//! The Deployments page.

use icondata_lu::{LuBoxes, LuPlus};
use leptos::prelude::*;
use millrace_protocol::{Deployment, Subject};

use super::controls::{Controls, Task, dialogs, readiness, status_pill};
use super::{agents, deployment_path, use_agents};
use crate::api::{self, Live};
use crate::engines::badges;
use crate::kit::*;
use crate::page::{Address, Listing, PageHeader, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Status", ""), ("Engines", ""), ("Labels", ""), ("Agent", ""), ("Actions", "actions")];

#[component]
pub fn DeploymentsPage() -> impl IntoView {
    let (live, agents, task) = (Live::expect(), use_agents(), RwSignal::new(None));
    let listing = Listing::filtered(Subject::Deployment, Address::new(), &[], move |query| {
        live.track(Subject::Engine);
        api::provisioning::list(&query)
    });
    let has_agent = Memo::new(move |_| agents.with(|all| !all.is_empty()) == Some(true));
    let create = move || task.set(Some(Task::Create));
    let new_button = move || {
        has_agent.get().then(|| view! { <Button icon=LuPlus label="New deployment" primary=true on_click=create /> })
    };
    let empty = move || {
        let text =
            "A deployment is a number of identical engines, which an agent keeps running in its Kubernetes cluster.";
        view! { <EmptyState icon=LuBoxes title="No deployments yet" text>{new_button}</EmptyState> }.into_any()
    };
    let list = listing.view("Search deployments", empty, move |items| {
        table("Deployments", COLUMNS, rows(items, |deployment| &deployment.id, move |deployment| row(deployment, task)))
    });
    view! {
        <div class="page">
            <PageHeader title="Deployments" text="Engines on Kubernetes.">{new_button}</PageHeader>
            {list}
            {agents::card(agents)}
        </div>
        {dialogs(task)}
    }
    .into_any()
}

fn row(deployment: Memo<Deployment>, task: RwSignal<Option<Task>>) -> AnyView {
    let state = move || {
        let it = deployment.get();
        view! {
            <td>{status_pill(&it)}</td>
            <td>{readiness(&it)}</td>
            <td>{badges(&it.spec.labels)}</td>
            <td class="muted dash-if-empty">{it.agent.map(|agent| agent.name)}</td>
        }
    };
    view! {
        <tr>
            <td class="name wide">
                <a class="row-link" href=deployment_path(&deployment.read().id)>{move || deployment.get().name}</a>
                <div class="detail truncate">{move || deployment.get().spec.image}</div>
                <div class="cluster-trouble">{move || deployment.read().first_trouble().cloned()}</div>
            </td>
            {state}
            <td class="actions"><Controls deployment task small=true /></td>
        </tr>
    }
    .into_any()
}
