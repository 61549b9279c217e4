//! A map as it is stored. Nothing here does IO.

mod following;
mod layout;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use millrace_model::{PlaceKind, Position};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Map {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// The keys of the ends whose links someone has removed, each with its job. They are not drawn again.
    left_out: BTreeMap<String, String>,
    /// It numbers the systems' ids, so that none is given twice.
    systems_added: u64,
    /// Once someone has moved a node, new ones do not disturb the others.
    pub is_placed_by_hand: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub id: String,
    /// None until it is placed.
    pub at: Option<Position>,
    /// None for a job.
    pub system: Option<System>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub kind: PlaceKind,
    pub name: String,
    pub location: String,
    /// The job whose settings it was found in. None if it was added by hand.
    pub found_in: Option<String>,
    pub is_named_by_hand: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub from: String,
    pub to: String,
    /// The keys of the job's ends that it stands for. None if it was drawn by hand.
    pub ends: BTreeSet<String>,
}

impl Link {
    pub fn touches(&self, id: &str) -> bool {
        self.from == id || self.to == id
    }
}

impl Map {
    pub fn of_jobs(jobs: impl IntoIterator<Item = String>) -> Self {
        let mut map = Self::default();
        map.add_jobs(jobs);
        map
    }

    pub fn jobs(&self) -> BTreeSet<String> {
        self.nodes.iter().filter(|node| node.system.is_none()).map(|node| node.id.clone()).collect()
    }

    pub fn node_mut(&mut self, id: &str) -> Option<&mut Node> {
        self.nodes.iter_mut().find(|node| node.id == id)
    }

    /// Those that it has are passed over.
    pub fn add_jobs(&mut self, jobs: impl IntoIterator<Item = String>) {
        let mut known = self.jobs();
        let new = jobs.into_iter().filter(|id| known.insert(id.clone()));
        self.nodes.extend(new.map(|id| Node { id, at: None, system: None }));
    }

    pub fn add_system(&mut self, system: System, at: Option<Position>) -> String {
        self.systems_added += 1;
        let id = format!("system-{}", self.systems_added);
        self.nodes.push(Node { id: id.clone(), at, system: Some(system) });
        id
    }

    pub fn remove(&mut self, id: &str) {
        self.unlink(|link| link.touches(id));
        self.left_out.retain(|_, job| job != id);
        self.nodes.retain(|node| node.id != id);
    }

    pub fn link(&mut self, new: Link) {
        match self.links.iter_mut().find(|link| link.from == new.from && link.to == new.to) {
            Some(link) => link.ends.extend(new.ends),
            None => self.links.push(new),
        }
    }

    pub fn unlink(&mut self, is_meant: impl Fn(&Link) -> bool) {
        let jobs = self.jobs();
        for Link { from, to, ends } in self.links.extract_if(.., |link| is_meant(link)) {
            let job = if jobs.contains(&from) { from } else { to };
            self.left_out.extend(ends.into_iter().map(|key| (key, job.clone())));
        }
    }

    pub fn merge(&mut self, system: &str, into: &str) {
        let renamed = |id: String| if id == system { into.to_owned() } else { id };
        for Link { from, to, ends } in Vec::from_iter(self.links.extract_if(.., |link| link.touches(system))) {
            let (from, to) = (renamed(from), renamed(to));
            if from != to {
                self.link(Link { from, to, ends });
            }
        }
        self.nodes.retain(|node| node.id != system);
    }

    /// Removes the systems that were found in a job, and that no link leads to or from any more.
    pub fn sweep(&mut self) {
        let linked: HashSet<_> = self.links.iter().flat_map(|link| [&link.from, &link.to]).collect();
        let is_found = |node: &Node| node.system.as_ref().is_some_and(|system| system.found_in.is_some());
        self.nodes.retain(|node| !is_found(node) || linked.contains(&node.id));
    }
}
