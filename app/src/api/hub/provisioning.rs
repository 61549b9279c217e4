//! The routes of agents and deployments.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn agents() -> Call<Vec<Agent>> {
    super::get(&["agents"]).call()
}

pub fn add_agent(agent: &NewAgent) -> Call<AgentToken> {
    post(&["agents"]).json(agent).call()
}

pub fn replace_token(agent: &str) -> Call<AgentToken> {
    post(&["agents", agent, "token"]).call()
}

pub fn remove_agent(id: &str) -> Call<()> {
    remove(&["agents", id])
}

pub fn list(query: &ListQuery) -> Call<Page<Deployment>> {
    page("deployments", query).call()
}

pub fn get(id: &str) -> Call<Deployment> {
    super::get(&["deployments", id]).call()
}

/// Without an `id`, it creates one.
pub fn save(id: Option<&str>, new: &NewDeployment) -> Call<Deployment> {
    id.map_or_else(|| post(&["deployments"]), |id| Request::hub(Method::PUT, &["deployments", id])).json(new).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["deployments", id])
}

/// `verb` is `start`, `stop` or `force`.
pub fn act(id: &str, verb: &str) -> Call<Deployment> {
    post(&["deployments", id, verb]).call()
}

pub fn scale(id: &str, count: u32) -> Call<Deployment> {
    post(&["deployments", id, "scale"]).json(&DeploymentScale { count }).call()
}
