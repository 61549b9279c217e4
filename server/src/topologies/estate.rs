//! The map of all the jobs that a user may read, which is never stored: what it proposes, and what flows where.

use std::collections::{BTreeSet, HashMap, HashSet};

use millrace_protocol::{
    JobQuery, JobSort, Lineage, LineageQuery, ListQuery, MapNode, MapNodeType, Named, Page, ReachedNode, TopologyMap,
    TopologyProposal,
};

use super::map::Map;
use super::sight::Sight;
use super::views;
use crate::error::{Error, Result};
use crate::store::{Tx, page_in};
use crate::text::{MAX_NAME_CHARS, tamed_within};
use crate::{Hub, jobs};

const MAX_JOBS: usize = 10_000;

/// Its nodes have no positions, and each comes before those that it feeds.
pub async fn map(tx: &Tx, hub: &Hub) -> Result<TopologyMap> {
    let jobs = jobs::matching(tx, &JobQuery { sort: Some(JobSort::Name), ..JobQuery::default() }).await?;
    if jobs.len() > MAX_JOBS {
        let message = format!("You may read {} jobs, and at most {MAX_JOBS} are mapped at once.", jobs.len());
        return Err(Error::conflict(format!("{message} Choose some, or ask within a topology.")));
    }
    let mut map = Map::of_jobs(jobs.into_iter().map(|job| job.id));
    let sight = Sight::of(tx, hub, &map).await?;
    let draw = move || {
        sight.draw(&mut map);
        let (mut view, ranks): (_, HashMap<_, _>) =
            (sight.view(&map), map.order().into_iter().zip(0_usize..).collect());
        view.nodes.sort_by_key(|node| ranks[&*node.id]);
        view
    };
    tokio::task::spawn_blocking(draw).await.map_err(Error::internal)
}

/// The largest first.
pub async fn proposals(tx: &Tx, hub: &Hub, query: &ListQuery) -> Result<Page<TopologyProposal>> {
    let (map, topologies) = (map(tx, hub).await?, views::with_jobs(tx).await?);
    let propose = |group: Vec<&MapNode>| {
        let (jobs, systems): (Vec<_>, Vec<_>) = group.into_iter().partition(|node| node.node_type == MapNodeType::Job);
        let [first, .., last] = jobs[..] else {
            return None;
        };
        let has_all = |(_, own): &&(_, BTreeSet<String>)| jobs.iter().all(|job| own.contains(&job.id));
        Some(TopologyProposal {
            name: tamed_within(&format!("{} to {}", first.name, last.name), MAX_NAME_CHARS),
            drawn_in: topologies.iter().filter(has_all).map(|(topology, _): &(Named, _)| topology.clone()).collect(),
            jobs: jobs.iter().map(|job| Named { id: job.id.clone(), name: job.name.clone() }).collect(),
            systems: systems.iter().map(|system| system.name.clone()).collect(),
        })
    };
    let mut proposals: Vec<_> = groups(&map).into_iter().filter_map(propose).collect();
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.jobs.len()));
    Ok(page_in(proposals, |proposal| &proposal.name, query))
}

/// Only a system that is both written and read joins jobs: two that send mail have nothing to do with each other.
fn groups(map: &TopologyMap) -> Vec<Vec<&MapNode>> {
    let places: HashMap<_, _> = map.nodes.iter().map(|node| &node.id).zip(0_usize..).collect();
    let links: Vec<_> = map.links.iter().map(|link| (places[&link.from], places[&link.to])).collect();
    let (feeding, fed): (HashSet<_>, HashSet<_>) = links.iter().copied().unzip();
    let joins = |at: usize| map.nodes[at].node_type == MapNodeType::Job || feeding.contains(&at) && fed.contains(&at);
    let mut neighbours = vec![Vec::new(); map.nodes.len()];
    for (from, to) in links.into_iter().filter(|&(from, to)| joins(from) && joins(to)) {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let group = |start: usize| {
        let (mut group, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            group.insert(at);
            pending.append(&mut neighbours[at]);
        }
        group.into_iter().map(|at| &map.nodes[at]).collect()
    };
    (0..map.nodes.len()).map(group).collect()
}

pub fn lineage(map: &TopologyMap, query: &LineageQuery) -> Result<Lineage> {
    let spelt = |name: &str| name.trim().trim_end_matches('/').to_lowercase();
    let (wanted, direction) = (spelt(&query.of), query.direction.unwrap_or_default());
    let has_name = |node: &MapNode| matches!(node.node_type, MapNodeType::Job | MapNodeType::System);
    let is_meant = |node: &&MapNode| node.id == query.of || has_name(node) && spelt(&node.name) == wanted;
    let of: Vec<_> = map.nodes.iter().filter(is_meant).collect();
    if of.is_empty() {
        return Err(Error::not_found("job or system").at("of"));
    }
    let steps = map.reach(&of.iter().map(|node| &*node.id).collect::<Vec<_>>(), direction);
    let reached = |node: &MapNode| Some(ReachedNode { steps: *steps.get(&*node.id)?, node: node.clone() });
    let mut reached: Vec<_> = map.nodes.iter().filter_map(reached).collect();
    reached.sort_by_key(|reached| reached.steps);
    Ok(Lineage { of: of.into_iter().cloned().collect(), direction, reached })
}
