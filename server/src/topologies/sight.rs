//! What the acting user may see of a map.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use millrace_protocol::{Job, MapLink, MapNode, MapNodeType, TopologyMap};

use super::map::{Link, Map, Node};
use super::survey::{JobEnd, survey};
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, access, jobs};

pub struct Sight {
    /// Those that they may read, by id.
    pub jobs: BTreeMap<String, Job>,
    /// Those that they may not. Any other was deleted.
    hidden: BTreeSet<String>,
    ends: Vec<JobEnd>,
}

/// Those of these jobs that exist and that the acting user may read.
pub async fn readable_jobs(tx: &Tx, ids: BTreeSet<String>) -> Result<BTreeMap<String, Job>> {
    let existing = jobs::existing(tx, ids).await?;
    let found = jobs::get_many(tx, access::visible(tx, existing).await?).await?.into_iter();
    Ok(found.filter(|job| !job.is_draft_run()).map(|job| (job.id.clone(), job)).collect())
}

impl Sight {
    pub async fn of(tx: &Tx, hub: &Hub, map: &Map) -> Result<Self> {
        let jobs = readable_jobs(tx, map.jobs()).await?;
        let sources = map.nodes.iter().filter_map(|node| node.system.as_ref()?.found_in.clone());
        let mut others =
            jobs::existing(tx, sources.chain(map.jobs()).filter(|id| !jobs.contains_key(id)).collect()).await?;
        let visible = access::visible(tx, others.clone()).await?;
        others.retain(|id| !visible.contains(id));
        let in_order: Vec<_> = map.nodes.iter().filter_map(|node| jobs.get(&node.id)).collect();
        Ok(Self { ends: survey(tx, hub, in_order).await?, jobs, hidden: others })
    }

    /// Refuses the jobs that do not exist for the user.
    pub fn require(&self, jobs: &[String], field: &str) -> Result<()> {
        let Some(at) = jobs.iter().position(|id| !self.jobs.contains_key(id)) else {
            return Ok(());
        };
        Err(Error::bad_request("There is no such job. It may have been deleted.").at(format!("{field}[{at}]")))
    }

    /// Draws what the jobs now read and write, and tells each thing that this changes.
    pub fn draw(&self, map: &mut Map) -> Vec<String> {
        map.follow(&self.jobs, &self.ends)
    }

    /// As [`Self::draw`], and it takes off the jobs that were deleted.
    pub fn mend(&self, map: &mut Map) -> Vec<String> {
        let mut deleted = map.jobs();
        deleted.retain(|id| !self.jobs.contains_key(id) && !self.hidden.contains(id));
        deleted.iter().for_each(|id| map.remove(id));
        let loss = match deleted.len() {
            0 => None,
            1 => Some("One of its jobs was deleted.".to_owned()),
            count => Some(format!("{count} of its jobs were deleted.")),
        };
        loss.into_iter().chain(self.draw(map)).collect()
    }

    pub fn view(&self, map: &Map) -> TopologyMap {
        let mut stages = HashMap::<_, Vec<_>>::new();
        self.ends.iter().for_each(|end| stages.entry(&end.key).or_default().push(&end.stage));
        let link = |Link { from, to, ends }: &Link| {
            let stages: BTreeSet<_> = ends.iter().filter_map(|key| stages.get(key)).flatten().copied().collect();
            MapLink { from: from.clone(), to: to.clone(), stages: stages.into_iter().cloned().collect() }
        };
        let is_own =
            |link: &&Link| !link.ends.is_empty() && [&link.from, &link.to].iter().any(|id| self.jobs.contains_key(*id));
        let used: HashSet<_> = map.links.iter().filter(is_own).flat_map(|link| [&link.from, &link.to]).collect();
        let nodes = map.nodes.iter().map(|node| self.node(node, used.contains(&node.id))).collect();
        TopologyMap { nodes, links: map.links.iter().map(link).collect() }
    }

    /// `is_used` says that a job which they may read has it in its settings.
    fn node(&self, node: &Node, is_used: bool) -> MapNode {
        let is_hidden = |job: &String| self.hidden.contains(job);
        let (node_type, name, detail, kind) = match (&node.system, self.jobs.get(&node.id)) {
            (Some(system), _) if !is_used && system.found_in.as_ref().is_some_and(is_hidden) => {
                (MapNodeType::HiddenSystem, "A system", "Not shared with you", None)
            }
            (Some(system), _) => (MapNodeType::System, &*system.name, &*system.location, Some(system.kind)),
            (None, Some(job)) => (MapNodeType::Job, &*job.name, &*job.pipeline.name, None),
            (None, None) if is_hidden(&node.id) => (MapNodeType::HiddenJob, "A job", "Not shared with you", None),
            (None, None) => (MapNodeType::DeletedJob, "A job", "Deleted", None),
        };
        let (id, at) = (node.id.clone(), node.at.unwrap_or_default());
        MapNode { id, node_type, name: name.to_owned(), kind, detail: detail.to_owned(), at }
    }
}
