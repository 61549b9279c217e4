//! Beside the map: what is selected, what flows from or to it, and what can be done with it.

use icondata_lu::{LuArrowLeft, LuArrowRight, LuLink, LuMerge, LuPencil, LuTrash2, LuX};
use leptos::prelude::*;
use millrace_protocol::{FlowDirection, MapNode, MapNodeType, Totals};

use super::health::per_second;
use super::scene::{face_of, link_of};
use super::sheet::{Selection, Sheet, Task};
use crate::canvas::{Link, StageIcon};
use crate::jobs::{ProblemLine, job_path};
use crate::kit::*;

#[component]
pub fn Inspector(sheet: Sheet) -> impl IntoView {
    // A move changes nothing that is shown here.
    let unplaced = |node: MapNode| MapNode { at: Default::default(), ..node };
    let node = Memo::new(move |_| sheet.selected_node().map(unplaced));
    let all = Memo::new(move |_| sheet.topology.get().map.nodes.into_iter().map(unplaced).collect::<Vec<_>>());
    let content = move || match (node.get(), sheet.selection.get()) {
        (Some(node), _) => untrack(|| node_details(sheet, node)),
        (None, Some(Selection::Link(link))) => untrack(|| link_details(sheet, link)),
        (None, _) => view! {
            <h2>"On this map"</h2>
            <p class="muted">"Choose a job or a system to see what is downstream of it."</p>
            {move || node_list(sheet, "Jobs and systems", all.get())}
        }
        .into_any(),
    };
    view! { <aside class="map-inspector" aria-label="Selection">{content}</aside> }.into_any()
}

fn heading(sheet: Sheet, title: String) -> AnyView {
    let close = move || sheet.selection.set(None);
    view! { <div class="spread"><h2>{title}</h2><IconButton icon=LuX label="Deselect" on_click=close /></div> }
        .into_any()
}

fn node_details(sheet: Sheet, node: MapNode) -> AnyView {
    let (is_system, own) = (node.node_type == MapNodeType::System, node.clone());
    let edits = move || {
        let of_system = is_system.then(|| {
            view! {
                <Button icon=LuPencil label="Rename" on_click=sheet.ask(Task::RenameSystem(own.clone())) />
                <Button icon=LuMerge label="Merge into" on_click=sheet.ask(Task::Merge(own.clone())) />
            }
        });
        let link = view! { <Button icon=LuLink label="Link to" on_click=sheet.ask(Task::Link(own.clone())) /> };
        sheet
            .is_editable
            .get()
            .then(|| view! { <div class="map-actions">{link}{of_system}{remove_button(sheet)}</div> })
    };
    view! {
        {heading(sheet, node.name.clone())}
        <p class="muted">{face_of(&node).label}</p>
        {(node.node_type == MapNodeType::Job).then(|| job_details(sheet, node.id.clone()))}
        {edits}
        {flow(sheet, node.id)}
    }
    .into_any()
}

fn job_details(sheet: Sheet, id: String) -> AnyView {
    let (health, path, marks) = (sheet.health, job_path(&id), sheet.health.marks(id.clone()));
    let job = Memo::new(move |_| health.with(&id, |one| one.job.clone()));
    let figure = move |label: &'static str, read: fn(Totals) -> u64| {
        let text = move || {
            let job = job.get()?;
            Some(with_rate(read(job.records), health.rate(&job.id, &|counts| read(counts.records))))
        };
        view! { <dt>{label}</dt><dd>{text}</dd> }.into_any()
    };
    view! {
        {marks}
        {move || job.get().map(|job| view! { <ProblemLine job /> })}
        <dl>{figure("In", |all| all.input)}{figure("Out", |all| all.output)}{figure("Errors", |all| all.error)}</dl>
        <a class="btn" href=path>"Open job"</a>
    }
    .into_any()
}

fn link_details(sheet: Sheet, link: Link) -> AnyView {
    let name = |id| sheet.topology.read().map.node(id).map(|node| node.name.clone()).unwrap_or_default();
    let title = format!("{} → {}", name(&link.from.stage), name(&link.to));
    let traffic = move || {
        let topology = sheet.topology.read();
        match topology.map.links.iter().find(|own| link_of(own) == link).and_then(|own| sheet.health.traffic(own)) {
            Some((total, rate)) => format!("Records through its stages: {}", with_rate(total, rate)),
            None => "No job that you can see counts its records.".to_owned(),
        }
    };
    view! {
        {heading(sheet, title)}
        <p class="muted">{traffic}</p>
        {move || sheet.is_editable.get().then(|| view! { <div class="map-actions">{remove_button(sheet)}</div> })}
    }
    .into_any()
}

fn remove_button(sheet: Sheet) -> AnyView {
    view! { <Button icon=LuTrash2 label="Remove" on_click=move || sheet.remove_selection() /> }.into_any()
}

fn with_rate(total: u64, rate: Option<f64>) -> String {
    format::count(total) + &rate.map(|rate| format!(" ({})", per_second(rate))).unwrap_or_default()
}

/// The buttons that highlight what is upstream or downstream, and a list of that.
fn flow(sheet: Sheet, id: String) -> AnyView {
    let toggle = move |direction, icon, label: &'static str| {
        let is_on = move || sheet.tracing.get() == Some(direction);
        let press = move |_| sheet.tracing.set((!is_on()).then_some(direction));
        view! { <button type="button" class="btn" aria-pressed=move || is_on().to_string() on:click=press><Icon icon />{label}</button> }
            .into_any()
    };
    let reached = Memo::new(move |_| {
        let (direction, topology) = (sheet.tracing.get()?, sheet.topology.read());
        let mut steps = Vec::from_iter(topology.map.reach(&[&id], direction));
        steps.sort_by_key(|(_, steps)| *steps);
        Some(steps.into_iter().filter_map(|(id, _)| topology.map.node(id).cloned()).collect::<Vec<_>>())
    });
    let list = move || match reached.get()? {
        nodes if nodes.is_empty() => Some(view! { <p class="muted">"Nothing, on this map."</p> }.into_any()),
        nodes => Some(node_list(sheet, "Reached", nodes)),
    };
    view! {
        <div class="map-actions map-flow">
            {toggle(FlowDirection::Upstream, LuArrowLeft, "Upstream")}
            {toggle(FlowDirection::Downstream, LuArrowRight, "Downstream")}
        </div>
        {list}
    }
    .into_any()
}

fn node_list(sheet: Sheet, label: &'static str, nodes: Vec<MapNode>) -> AnyView {
    let item = |node: MapNode| {
        let face = face_of(&node);
        let select = move |_| sheet.selection.set(Some(Selection::Node(node.id.clone())));
        view! { <li><button type="button" on:click=select><StageIcon shapes=face.icon role=face.role />{face.title}</button></li> }
    };
    view! { <ul class="node-list" aria-label=label>{nodes.into_iter().map(item).collect_view()}</ul> }.into_any()
}
