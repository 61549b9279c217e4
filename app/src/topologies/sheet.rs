//! The topology that is open, and what every part of its page shares.

use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::{FlowDirection, JobAction, MapEdit, MapNode, Topology, WhichMap};

use super::health::Health;
use crate::api::{self, Remote};
use crate::canvas::Link;
use crate::kit::Toasts;
use crate::page::Address;

/// The parameter of the address that says which map is shown.
pub const VERSION: &str = "version";

#[derive(Clone, PartialEq)]
pub enum Selection {
    Node(String),
    Link(Link),
}

/// What a dialog is open for.
#[derive(Clone)]
pub enum Task {
    AddJobs,
    AddSystem,
    RenameSystem(MapNode),
    Link(MapNode),
    Merge(MapNode),
    Retitle,
    Publish,
    Discard,
    Restore(i64),
    Delete,
    Act(JobAction),
}

#[derive(Clone, Copy)]
pub struct Sheet {
    pub topology: Memo<Topology>,
    pub health: Health,
    pub selection: RwSignal<Option<Selection>>,
    /// Which way the flow from the selected node is highlighted.
    pub tracing: RwSignal<Option<FlowDirection>>,
    pub task: RwSignal<Option<Task>>,
    pub is_editable: Memo<bool>,
    pub address: Address,
    remote: Remote<Topology>,
    toasts: Toasts,
}

impl Sheet {
    pub fn new(remote: Remote<Topology>, topology: Memo<Topology>, address: Address) -> Self {
        Self {
            topology,
            health: Health::of(topology),
            selection: RwSignal::new(None),
            tracing: RwSignal::new(None),
            task: RwSignal::new(None),
            is_editable: Memo::new(move |_| topology.with(|it| it.may_write && it.version.is_none())),
            address,
            remote,
            toasts: Toasts::expect(),
        }
    }

    pub fn id(self) -> String {
        self.topology.read_untracked().summary.id.clone()
    }

    pub fn revision(self) -> i64 {
        self.topology.read_untracked().summary.revision
    }

    pub fn selected_node(self) -> Option<MapNode> {
        let Selection::Node(id) = self.selection.get()? else { return None };
        self.topology.read().map.node(&id).cloned()
    }

    pub fn ask(self, task: Task) -> impl Fn() + Send + Sync + 'static {
        move || self.task.set(Some(task.clone()))
    }

    pub fn open_draft(self) {
        self.address.set(&[(VERSION, WhichMap::DRAFT)]);
    }

    /// Shows what the hub has answered a change with: the draft, or the latest version.
    pub fn show(self, topology: Topology) {
        let is_draft = topology.version.is_none() && topology.summary.latest.is_some();
        self.remote.value.set(Some(topology));
        self.address.set(&[(VERSION, if is_draft { WhichMap::DRAFT } else { "" })]);
    }

    /// For an edit that overwrites nothing of another editor's, and so needs no revision.
    pub fn edit(self, edit: MapEdit) {
        // A card that is let go stays there while the hub is asked.
        if let (MapEdit::Move { node, to }, Some(topology)) = (&edit, &mut *self.remote.value.write()) {
            topology.map.nodes.iter_mut().filter(|other| other.id == *node).for_each(|node| node.at = *to);
        }
        let request = api::topologies::edit(&self.id(), edit, None);
        spawn_local(async move {
            match request.await {
                _ if self.task.is_disposed() => {}
                Ok(topology) => self.show(topology),
                Err(error) => {
                    self.toasts.error(error);
                    self.remote.reload();
                }
            }
        });
    }

    pub fn remove_selection(self) {
        match self.selection.write().take() {
            Some(Selection::Node(id)) => self.edit(MapEdit::Remove { nodes: vec![id] }),
            Some(Selection::Link(Link { from, to })) => self.edit(MapEdit::Unlink { from: from.stage, to }),
            None => {}
        }
    }
}

/// Names the map that this is, for a request.
pub fn version_of(topology: &Topology) -> Option<String> {
    Some(topology.version.map_or_else(|| WhichMap::DRAFT.to_owned(), |number| number.to_string()))
}
