//! Topologies in a terminal.

use anyhow::Result;
use millrace_protocol::{
    BulkResult, JobHealth, Lineage, MapNode, Named, ReachedNode, Topology, TopologyMap, TopologyProposal,
    TopologySummary, TopologyVersion,
};
use serde::Serialize;

use crate::output::{self, word};

pub fn list(topologies: &[TopologySummary], json: bool) -> Result<()> {
    table(topologies, json, ["ID", "NAME", "VERSION", "JOBS", "RUNNING", "TROUBLED"], |one| {
        let versions = one.latest.map(|number| number.to_string()).into_iter().chain(one.has_draft.then(draft));
        let [jobs, running, troubled] = [one.jobs, one.running, one.troubled].map(|count| count.to_string());
        [one.id.clone(), one.name.clone(), versions.collect::<Vec<_>>().join(", "), jobs, running, troubled]
    })
}

pub fn topology(topology: &Topology, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(topology)?);
    }
    let version = topology.version.map_or_else(draft, |number| format!("version {number}"));
    output::line(format_args!("{}  {}  {version}", topology.summary.id, topology.summary.name))?;
    map(&topology.map)?;
    Ok(topology.mismatches.iter().try_for_each(|mismatch| output::line(format_args!("mismatch: {mismatch}")))?)
}

pub fn map(map: &TopologyMap) -> Result<()> {
    table(&map.nodes, false, ["ID", "TYPE", "NAME", "DETAIL", "FEEDS"], |node| {
        let fed = map.links.iter().filter(|link| link.from == node.id).filter_map(|link| map.node(&link.to));
        let fed = fed.map(|node| node.name.as_str()).collect::<Vec<_>>().join(", ");
        [node.id.clone(), type_of(node), node.name.clone(), node.detail.clone(), fed]
    })
}

pub fn health(jobs: Vec<JobHealth>, json: bool) -> Result<()> {
    table(&jobs, json, ["ID", "JOB", "STATUS", "RECORDS", "NOTES"], |JobHealth { job, is_breached, .. }| {
        let notes = [
            job.problem.as_ref().map(|problem| problem.message.clone()),
            is_breached.then(|| "It breaches a data SLA.".to_owned()),
            job.newer_version.as_ref().map(|newer| format!("Its pipeline is at v{}.", newer.name)),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
        [job.id.clone(), job.name.clone(), word(&job.status), output::totals(job.records), notes]
    })
}

pub fn proposals(proposals: &[TopologyProposal], json: bool) -> Result<()> {
    table(proposals, json, ["NAME", "THROUGH", "DRAWN IN", "JOBS"], |one| {
        let names = one.drawn_in.iter().map(|topology| topology.name.as_str()).collect::<Vec<_>>();
        let jobs = one.jobs.iter().map(|Named { id, name }| format!("{name} ({id})")).collect::<Vec<_>>();
        [one.name.clone(), one.systems.join(", "), names.join(", "), jobs.join(", ")]
    })
}

pub fn history(versions: &[TopologyVersion], json: bool) -> Result<()> {
    table(versions, json, ["VERSION", "PUBLISHED", "BY", "JOBS", "MESSAGE"], |one| {
        let (when, message) = (output::moment(one.published_at), one.message.replace('\n', " "));
        [one.number.to_string(), when, one.published_by.clone(), one.jobs.to_string(), message]
    })
}

pub fn results(results: &[BulkResult], json: bool) -> Result<()> {
    table(results, json, ["ID", "JOB", "EFFECT", "MESSAGE"], |BulkResult { job, effect, message }| {
        [job.id.clone(), job.name.clone(), word(effect), message.clone()]
    })
}

pub fn lineage(lineage: &Lineage, json: bool) -> Result<()> {
    if json {
        return Ok(output::json(lineage)?);
    }
    table(&lineage.reached, false, ["STEPS", "TYPE", "NAME", "DETAIL", "ID"], |ReachedNode { steps, node }| {
        [steps.to_string(), type_of(node), node.name.clone(), node.detail.clone(), node.id.clone()]
    })
}

fn type_of(node: &MapNode) -> String {
    node.kind.map_or_else(|| word(&node.node_type), |kind| word(&kind))
}

fn draft() -> String {
    "draft".to_owned()
}

fn table<T: Serialize, const N: usize>(
    items: &[T],
    json: bool,
    heading: [&str; N],
    row: impl Fn(&T) -> [String; N],
) -> Result<()> {
    Ok(if json { output::json(&items) } else { output::table(heading, items.iter().map(row)) }?)
}
