//! Bringing a map in line with what its jobs read and write, while keeping what people have done to it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use millrace_model::Flow;
use millrace_protocol::Job;

use super::{Link, Map, System};
use crate::topologies::places::{Meeting, meetings};
use crate::topologies::survey::JobEnd;

/// Those of a map's jobs that the user may read, by id.
type Jobs = BTreeMap<String, Job>;

impl Map {
    /// Tells each thing that it changes. `ends` are those of `jobs`; the links of other jobs stay as they are.
    pub fn follow(&mut self, jobs: &Jobs, ends: &[JobEnd]) -> Vec<String> {
        let mut changes = self.drop_stale_links(jobs, ends);
        let mut drawn = Drawn::of(self);
        for meeting in meetings(ends.iter().filter(|end| !self.left_out.contains_key(&end.key))) {
            let system = self.system_for(&meeting, &mut drawn);
            for end in meeting.owners.iter().chain(&meeting.readers) {
                let (job, system) = (end.job.clone(), system.clone());
                let (from, to) = if end.flow == Flow::Writes { (job, system) } else { (system, job) };
                let at = *drawn.links.entry((from.clone(), to.clone())).or_insert_with(|| {
                    let (job, verb) = (&jobs[&end.job].name, verb(end.flow));
                    changes.push(format!("“{job}” {verb} “{}”, which the map does not show.", end.name));
                    self.links.push(Link { from, to, ends: BTreeSet::new() });
                    self.links.len() - 1
                });
                self.links[at].ends.insert(end.key.clone());
            }
        }
        self.sweep();
        changes
    }

    fn drop_stale_links(&mut self, jobs: &Jobs, ends: &[JobEnd]) -> Vec<String> {
        let current: HashSet<_> = ends.iter().map(|end| &end.key).collect();
        self.left_out.retain(|key, job| current.contains(key) || !jobs.contains_key(job));
        let mut changes = Vec::new();
        self.links.retain_mut(|link| {
            let (job, flow, system) = match (jobs.get(&link.from), jobs.get(&link.to)) {
                _ if link.ends.is_empty() => return true,
                (Some(job), _) => (job, Flow::Writes, &link.to),
                (_, Some(job)) => (job, Flow::Reads, &link.from),
                (None, None) => return true,
            };
            link.ends.retain(|key| current.contains(key));
            if link.ends.is_empty() {
                let system = self.nodes.iter().find(|node| node.id == *system).and_then(|node| node.system.as_ref());
                let name = system.map_or("", |system| &system.name);
                changes.push(format!("“{}” no longer {} “{name}”.", job.name, verb(flow)));
            }
            !link.ends.is_empty()
        });
        changes
    }

    /// The one that an owner is linked to; or else one that a reader has had to itself; or else a new one.
    fn system_for(&mut self, meeting: &Meeting, drawn: &mut Drawn) -> String {
        let systems_of = |end: &&JobEnd| drawn.systems.get(&end.key).into_iter().flatten();
        if let Some(own) = meeting.owners.iter().flat_map(systems_of).next() {
            return own.clone();
        }
        let JobEnd { kind, name, location, job, .. } = meeting.owners[0].clone();
        let found = System { kind, name, location, found_in: Some(job), is_named_by_hand: false };
        let Some(unfed) = meeting.readers.iter().flat_map(systems_of).find(|id| !drawn.fed.contains(*id)).cloned()
        else {
            return self.add_system(found, None);
        };
        if let Some(system) = self.node_mut(&unfed).and_then(|node| node.system.as_mut())
            && !system.is_named_by_hand
        {
            *system = found;
        }
        drawn.fed.insert(unfed.clone());
        unfed
    }
}

/// An index of a map's links.
#[derive(Default)]
struct Drawn {
    /// The place of each in the map, by where it leads from and to.
    links: HashMap<(String, String), usize>,
    /// By the keys of the ends that are linked to them.
    systems: HashMap<String, Vec<String>>,
    /// The systems that a job's stage writes to.
    fed: HashSet<String>,
}

impl Drawn {
    fn of(map: &Map) -> Self {
        let (mut drawn, jobs) = (Self::default(), map.jobs());
        for (at, Link { from, to, ends }) in map.links.iter().enumerate() {
            drawn.links.insert((from.clone(), to.clone()), at);
            let system = if jobs.contains(from) { to } else { from };
            drawn.fed.extend((system == to && !ends.is_empty()).then(|| system.clone()));
            ends.iter().for_each(|key| drawn.systems.entry(key.clone()).or_default().push(system.clone()));
        }
        drawn
    }
}

fn verb(flow: Flow) -> &'static str {
    if flow == Flow::Writes { "writes" } else { "reads" }
}
