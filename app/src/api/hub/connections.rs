//! Connections, as the hub keeps them.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ListQuery) -> Call<Page<Connection>> {
    page("connections", query).call()
}

/// As many as one page holds.
pub fn of_type(connection_type: &str) -> Call<Page<Connection>> {
    let query = ListQuery { limit: Some(u32::MAX), ..ListQuery::default() };
    page("connections", &query).query("type", Some(connection_type)).call()
}

pub fn get(id: &str) -> Call<Connection> {
    super::get(&["connections", id]).call()
}

/// Without an id, it creates one.
pub fn save(id: Option<&str>, new: &NewConnection) -> Call<Connection> {
    id.map_or_else(|| post(&["connections"]), |id| Request::hub(Method::PUT, &["connections", id])).json(new).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["connections", id])
}

pub fn uses(id: &str) -> Call<ConnectionUses> {
    super::get(&["connections", id, "uses"]).call()
}

pub fn match_in(pipeline: &str, request: &MatchConnection) -> Call<PipelineSummary> {
    post(&["pipelines", pipeline, "match-connection"]).json(request).call()
}
