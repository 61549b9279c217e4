//! The Topologies page: those that there are, and those that the hub proposes.

use icondata_lu::{LuPlus, LuRefreshCw, LuWaypoints};
use leptos::prelude::*;
use millrace_protocol::{Named, Role, Subject, TopologyProposal, TopologySummary};

use super::create::CreateDialog;
use super::tables::none_yet;
use super::topology_path;
use crate::api::{self, Live, Remote};
use crate::jobs::names;
use crate::kit::*;
use crate::page::{Address, Listing, PageHeader, Window, rows, table};
use crate::people::only_for;

const COLUMNS: &[(&str, &str)] = &[("Name", ""), ("Version", ""), ("Jobs", ""), ("Health", ""), ("Changed", "")];
const PROPOSAL_COLUMNS: &[(&str, &str)] = &[("Jobs", ""), ("Joined by", ""), ("Drawn in", ""), ("Actions", "actions")];

/// The name and the jobs that the dialog starts with, while it is open.
type Creating = RwSignal<Option<(String, Vec<Named>)>>;

#[component]
pub fn TopologiesPage() -> impl IntoView {
    let (live, creating) = (Live::expect(), Creating::new(None));
    let listing = Listing::filtered(Subject::Topology, Address::new(), &[], move |query| {
        [Subject::Job, Subject::Sla].into_iter().for_each(|subject| live.track(subject));
        api::topologies::list(&query)
    });
    let open = move || creating.set(Some(Default::default()));
    let new_button = move || view! { <Button icon=LuPlus label="New topology" primary=true on_click=open /> };
    let empty = move || {
        let text =
            "A topology is a live map of jobs and the systems between them. Choose its jobs, or take a proposal.";
        view! { <EmptyState icon=LuWaypoints title="No topologies yet" text /> }.into_any()
    };
    let list =
        listing.view("Search topologies", empty, |items| table("Topologies", COLUMNS, rows(items, |one| &one.id, row)));
    let dialog = move |(name, jobs)| view! { <CreateDialog name jobs on_close=move || creating.set(None) /> };
    view! {
        <div class="page">
            <PageHeader title="Topologies" text="Maps of jobs and the systems between them.">
                {only_for(Role::TopologyEditor, new_button)}
            </PageHeader>
            {list}
            {proposals(creating)}
        </div>
        {move || creating.get().map(dialog)}
    }
    .into_any()
}

fn row(topology: Memo<TopologySummary>) -> AnyView {
    let cells = move || {
        let TopologySummary { latest, has_draft, jobs, running, troubled, updated_at, .. } = topology.get();
        let (tone, health) = match (troubled, running) {
            (0, 0) => (Tone::Neutral, "None running".to_owned()),
            (0, _) => (Tone::Success, format!("{running} running")),
            _ => (Tone::Danger, format!("{troubled} in trouble")),
        };
        view! {
            <td>{latest.map(|number| format!("v{number} "))}{has_draft.then(|| view! { <Badge tone=Tone::Warning>"Draft"</Badge> })}</td>
            <td>{jobs}</td>
            <td><StatusPill tone live={running > 0}>{health}</StatusPill></td>
            <td class="muted"><RelativeTime ms=updated_at /></td>
        }
    };
    view! {
        <tr>
            <td class="name wide">
                <a class="row-link" href=topology_path(&topology.read().id)>{move || topology.read().name.clone()}</a>
                <div class="detail truncate">{move || topology.read().description.clone()}</div>
            </td>
            {cells}
        </tr>
    }
    .into_any()
}

/// The hub reads every job's pipeline for these, so they do not follow each change of a job.
fn proposals(creating: Creating) -> AnyView {
    let window = Window::default();
    let found = Remote::new(move || api::topologies::proposals(window.size()));
    let row = move |TopologyProposal { name, jobs, systems, drawn_in }| {
        let (count, listed) = (format::plural(jobs.len(), "job"), names(&jobs));
        let systems = names(&systems.into_iter().map(|name| Named { id: String::new(), name }).collect::<Vec<_>>());
        let review = move || {
            let start = (name.clone(), jobs.clone());
            view! { <button type="button" class="btn small" on:click=move |_| creating.set(Some(start.clone()))>"Review"</button> }
        };
        view! {
            <tr>
                <td class="name">{listed}<div class="detail">{count}</div></td>
                <td class="prose muted">{systems}</td>
                <td class="prose muted dash-if-empty">{(!drawn_in.is_empty()).then(|| names(&drawn_in))}</td>
                <td class="actions">{only_for(Role::TopologyEditor, review)}</td>
            </tr>
        }
    };
    let content = move || match found.with(|page| page.items.clone()) {
        None => found.error.read().is_none().then(|| view! { <Loading /> }).into_any(),
        Some(items) if items.is_empty() => none_yet("None of the jobs that you can see reads what another writes."),
        Some(items) => table("Proposals", PROPOSAL_COLUMNS, items.into_iter().map(row).collect_view().into_any()),
    };
    view! {
        <section class="card">
            <div class="card-header">
                <div><h2>"Proposed"</h2><p class="detail">"Groups of jobs that feed each other."</p></div>
                <IconButton icon=LuRefreshCw label="Look again" on_click=move || found.reload() />
            </div>
            <ErrorBanner message=found.message() on_retry=move || found.reload() />
            {content}
            {window.more(Signal::derive(move || found.with(|page| page.total).unwrap_or(0)))}
        </section>
    }
    .into_any()
}
