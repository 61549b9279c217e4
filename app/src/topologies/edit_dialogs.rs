//! The dialogs that edit a draft's map.

use leptos::prelude::*;
use millrace_protocol::{MapEdit, MapNode, MapNodeType, Named};

use super::create::{ids_of, job_choice};
use super::dialogs::Form;
use super::scene::KINDS;
use super::sheet::Sheet;
use crate::api;
use crate::kit::*;

pub fn add_jobs(sheet: Sheet) -> AnyView {
    let chosen = RwSignal::new(Vec::<Named>::new());
    let present = sheet.topology.get().map.nodes.into_iter().map(|node| node.id).collect();
    Form {
        title: "Add jobs".to_owned(),
        description: "The systems that they read and write are added too, and joined with those on the map.",
        action: "Add",
        fields: job_choice(chosen, present),
        request: Box::new(move |_| api::topologies::edit(&sheet.id(), MapEdit::AddJobs { jobs: ids_of(chosen) }, None)),
    }
    .show(sheet)
}

pub fn add_system(sheet: Sheet) -> AnyView {
    let (name, kind) = (RwSignal::new(String::new()), RwSignal::new(KINDS[0].1.to_owned()));
    let options = KINDS.map(|(_, label, _)| (label.to_owned(), label.to_owned())).to_vec();
    let edit = move || {
        let kind = KINDS.iter().find(|(_, label, _)| *kind.read() == *label).map(|(kind, ..)| *kind);
        MapEdit::AddSystem { name: name.get(), kind: kind.unwrap_or_default(), at: None }
    };
    Form {
        title: "Add a system".to_owned(),
        description: "For one that no job's settings name, such as a dashboard or the source of a file.",
        action: "Add",
        fields:
            view! { <TextField label="Name" value=name required=true /><SelectField label="Kind" value=kind options /> }
                .into_any(),
        request: Box::new(move |_| api::topologies::edit(&sheet.id(), edit(), None)),
    }
    .show(sheet)
}

pub fn rename(sheet: Sheet, system: MapNode) -> AnyView {
    let name = RwSignal::new(system.name);
    let edit = move || MapEdit::Rename { system: system.id.clone(), name: name.get() };
    Form {
        title: "Rename system".to_owned(),
        description: "Only its name on this map changes.",
        action: "Rename",
        fields: view! { <TextField label="Name" value=name required=true /> }.into_any(),
        request: Box::new(move |revision| api::topologies::edit(&sheet.id(), edit(), Some(revision))),
    }
    .show(sheet)
}

/// Links the node to another, or merges it into another.
pub fn join(sheet: Sheet, node: MapNode, merges: bool) -> AnyView {
    let is_offered = |other: &MapNode| other.id != node.id && (!merges || other.node_type == MapNodeType::System);
    let others = sheet.topology.get().map.nodes.into_iter().filter(is_offered);
    let options: Vec<_> = others.map(|other| (other.id, format!("{} ({})", other.name, other.detail))).collect();
    let other = RwSignal::new(options.first().map(|(id, _)| id.clone()).unwrap_or_default());
    let (action, label, description) = match merges {
        true => ("Merge", "Into", "For two names of one system. The other keeps its name, and takes this one's links."),
        false => ("Link", "To", "Says that records flow from this to the other, by some way that no stage names."),
    };
    let title = format!("{action} “{}”", node.name);
    let edit = move || match merges {
        true => MapEdit::Merge { system: node.id.clone(), into: other.get() },
        false => MapEdit::Link { from: node.id.clone(), to: other.get() },
    };
    let request = Box::new(move |_| api::topologies::edit(&sheet.id(), edit(), None));
    Form { title, description, action, fields: view! { <SelectField label value=other options /> }.into_any(), request }
        .show(sheet)
}
