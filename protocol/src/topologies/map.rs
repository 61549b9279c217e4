//! A topology's map as one user sees it, and the edits that they can make.

use std::collections::{BTreeMap, VecDeque};

use millrace_model::{PlaceKind, Position};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TopologyMap {
    pub nodes: Vec<MapNode>,
    pub links: Vec<MapLink>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MapNode {
    /// A job's own id, or one for a system that holds within the map.
    pub id: String,
    #[serde(rename = "type")]
    pub node_type: MapNodeType,
    pub name: String,
    /// A system's.
    pub kind: Option<PlaceKind>,
    /// Where a system is, as in `Kafka · broker:9092`, or a job's pipeline.
    pub detail: String,
    pub at: Position,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MapNodeType {
    Job,
    /// One that the user may not read.
    HiddenJob,
    DeletedJob,
    System,
    /// One that is known only from the settings of hidden jobs.
    HiddenSystem,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MapLink {
    pub from: String,
    pub to: String,
    /// The stages of its job whose counts are the link's. None for a link that was drawn by hand.
    pub stages: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlowDirection {
    #[default]
    Downstream,
    Upstream,
}

/// Each is applied to the draft as it then is, so that the edits of two editors are both kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum MapEdit {
    /// With the systems that they read and write.
    AddJobs {
        jobs: Vec<String>,
    },
    AddSystem {
        name: String,
        #[serde(default)]
        kind: PlaceKind,
        /// Unless it is given, below all else.
        at: Option<Position>,
    },
    /// Jobs or systems. A system that is removed is not proposed again for the jobs that it had.
    Remove {
        nodes: Vec<String>,
    },
    Link {
        from: String,
        to: String,
    },
    Unlink {
        from: String,
        to: String,
    },
    /// Says that two systems are one, which keeps the name of `into`.
    Merge {
        system: String,
        into: String,
    },
    Rename {
        system: String,
        name: String,
    },
    Move {
        node: String,
        to: Position,
    },
    Arrange,
    /// Mends every mismatch.
    Match,
    /// Makes the draft a copy of this version.
    Restore {
        version: i64,
    },
}

impl TopologyMap {
    pub fn node(&self, id: &str) -> Option<&MapNode> {
        self.nodes.iter().find(|node| node.id == id)
    }

    /// The ids of all that the links lead to from these nodes, each with the fewest links that it takes.
    pub fn reach<'a>(&'a self, starts: &[&'a str], direction: FlowDirection) -> BTreeMap<&'a str, usize> {
        let mut onward = BTreeMap::<&str, Vec<&str>>::new();
        for MapLink { from, to, .. } in &self.links {
            let (near, far) = if direction == FlowDirection::Downstream { (from, to) } else { (to, from) };
            onward.entry(near).or_default().push(far);
        }
        let (mut reached, mut pending) = (BTreeMap::new(), VecDeque::from_iter(starts.iter().map(|id| (*id, 0))));
        while let Some((id, steps)) = pending.pop_front() {
            for next in onward.remove(id).unwrap_or_default() {
                reached.entry(next).or_insert(steps + 1);
                pending.push_back((next, steps + 1));
            }
        }
        reached
    }
}
