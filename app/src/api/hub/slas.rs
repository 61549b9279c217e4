//! The routes of data SLAs.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{get, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(topology: &str) -> Call<Vec<Sla>> {
    get(&["topologies", topology, "slas"]).call()
}

pub fn create(topology: &str, sla: &NewSla) -> Call<Sla> {
    post(&["topologies", topology, "slas"]).json(sla).call()
}

pub fn edit(id: &str, sla: &NewSla) -> Call<Sla> {
    Request::hub(Method::PUT, &["slas", id]).json(sla).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["slas", id])
}
