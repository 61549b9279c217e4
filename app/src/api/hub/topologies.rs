//! The routes of topologies. `version` is a version's number or `draft`; without it, the hub chooses.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{asking, page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ListQuery) -> Call<Page<TopologySummary>> {
    page("topologies", query).call()
}

pub fn with_job(job: &str) -> Call<Page<TopologySummary>> {
    super::get(&["topologies"]).query("job", Some(job)).call()
}

pub fn get(id: &str, version: Option<String>) -> Call<Topology> {
    super::get(&["topologies", id]).query("version", version).call()
}

pub fn create(new: &NewTopology) -> Call<Topology> {
    post(&["topologies"]).json(new).call()
}

pub fn retitle(id: &str, title: &TopologyTitle) -> Call<Topology> {
    Request::hub(Method::PUT, &["topologies", id]).json(title).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["topologies", id])
}

pub fn edit(id: &str, edit: MapEdit, revision: Option<i64>) -> Call<Topology> {
    post(&["topologies", id, "draft"]).json(&EditMap { edit, revision }).call()
}

pub fn discard(id: &str, revision: i64) -> Call<Topology> {
    Request::hub(Method::DELETE, &["topologies", id, "draft"]).query("revision", Some(revision)).call()
}

pub fn publish(id: &str, request: &PublishTopology) -> Call<Topology> {
    post(&["topologies", id, "versions"]).json(request).call()
}

/// The latest `count`.
pub fn versions(id: &str, count: u32) -> Call<Page<TopologyVersion>> {
    super::get(&["topologies", id, "versions"]).query("limit", Some(count)).call()
}

pub fn health(id: &str, version: Option<String>) -> Call<Vec<JobHealth>> {
    super::get(&["topologies", id, "health"]).query("version", version).call()
}

/// Starts or stops all its jobs.
pub fn act(id: &str, action: JobAction, version: Option<String>) -> Call<Vec<BulkResult>> {
    post(&["topologies", id, action.path()]).query("version", version).call()
}

/// The largest `count`.
pub fn proposals(count: u32) -> Call<Page<TopologyProposal>> {
    super::get(&["topology-proposals"]).query("limit", Some(count)).call()
}

pub fn propose(jobs: Vec<String>) -> Call<TopologyMap> {
    post(&["topology-proposals"]).json(&ChosenJobs { jobs }).call()
}

pub fn lineage(of: String, direction: FlowDirection) -> Call<Lineage> {
    asking(&["lineage"], &LineageQuery { of, direction: Some(direction) }).call()
}
